"""Plots of circuits and their gain."""

import itertools

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ...core.axes import BLUE, PALETTE, axes_or_new, legend_above, plain
from ...core.checks import one_of

_CELLS_SHOWN = 200


def plot_raster(run: xr.Dataset, ax: Axes | None = None) -> Axes:
    """Plot the spikes of `Circuit.simulate`, from about 200 cells spread over all populations."""
    ax, cells, times = axes_or_new(ax), run.spike_cell.to_numpy(), run.spike_time.to_numpy()
    edges = np.r_[0, run["size"].to_numpy().cumsum()]
    shown = cells % max(1, edges[-1] // _CELLS_SHOWN) == 0
    for name, (first, last), colour in zip(
        run.population.to_numpy(), itertools.pairwise(edges), itertools.cycle(PALETTE)
    ):
        own = shown & (first <= cells) & (cells < last)
        ax.plot(times[own], cells[own], ".", color=colour, markersize=1.5, rasterized=True, label=plain(name))
    ax.set(xlabel="Time (s)", ylabel="Cell", xlim=(0, run.sizes["time"] * run.bin_width), ylim=(0, edges[-1]))
    return legend_above(ax, markerscale=6)


def plot_rates(run: xr.Dataset, ax: Axes | None = None) -> Axes:
    """Plot each population's rate in `Circuit.simulate`, with any movement shaded."""
    ax, edges = axes_or_new(ax), np.arange(run.sizes["time"] + 1) * run.bin_width
    for name, colour in zip(run.population.to_numpy(), itertools.cycle(PALETTE)):
        ax.stairs(run.rate.sel(population=name), edges, baseline=None, color=colour, linewidth=1.3, label=plain(name))
    if run.movement.any():
        ax.stairs(
            run.movement > 0,
            edges,
            fill=True,
            color="0.9",
            zorder=0,
            transform=ax.get_xaxis_transform(),
            label="movement",
        )
    ax.set(xlabel="Time (s)", ylabel="Rate (Hz)", xlim=edges[[0, -1]], ylim=(0, None))
    return legend_above(ax)


def plot_input_output(
    curve: xr.Dataset,
    ax: Axes | None = None,
    *,
    population: str | None = None,
    label: str | None = None,
    color: str = BLUE,
    linestyle: str = "-",
) -> Axes:
    """Plot `Circuit.input_output` for one population, by default the driven one."""
    ax, name = axes_or_new(ax), one_of("population", population or curve.driven, curve.population.to_numpy().tolist())
    rate = curve.rate.sel(population=name).sortby("input")
    ax.plot(rate.input, rate, marker=".", color=color, linestyle=linestyle, label=plain(label or name))
    ax.set(xlabel="Input to each cell (Hz)", ylabel=plain(f"Rate of {name} cells (Hz)"))
    ax.legend(frameon=False, fontsize=8)
    return ax


def plot_gain(gain: xr.Dataset, ax: Axes | None = None) -> Axes:
    """Plot the mean rates of `estimate_gain` or `measure_gain`, and the curve whose slope is the gain."""
    ax, inputs = axes_or_new(ax), gain.input.to_numpy()
    ax.plot(inputs, gain.mean_rate, "o", color="black", label="mean rate")
    offsets = np.linspace(inputs[0], inputs[-1], 41) - inputs.mean()
    fitted, low, high = (
        float(gain.rate) * np.exp(float((gain[name] / gain.rate).where(gain.status != "silent")) * offsets)
        for name in ("gain", "gain_low", "gain_high")
    )
    label = (
        f"gain {gain.gain:.3g}" if gain.status == "ok" else f"{gain.status.item()}: gain at most {gain.gain_high:.2g}"
    )
    ax.plot(inputs.mean() + offsets, fitted, color=BLUE, label=label)
    ax.fill_between(inputs.mean() + offsets, low, high, color=BLUE, alpha=0.2, linewidth=0)
    ax.set(xlabel="Input", ylabel="Rate (Hz)")
    return legend_above(ax)
