"""Plots of the force-matching task."""

import itertools
from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from ...core.axes import BLUE, PALETTE, RED, axes_or_new, plain

_VERIDICAL = "no illusion"


def plot_matching_curve(curve: xr.Dataset, ax: Axes | None = None, *, label: str = "model", color: str = BLUE) -> Axes:
    """Plot `ForceMatching.matching_curve`, with bars over the central 90% of its noisy repeats if it has any."""
    ax = axes_or_new(ax)
    ax.plot(curve.matched_force, curve.peak_force, "o-", color=color, markersize=4, label=plain(label))
    if "peak_force_low" in curve:
        ax.vlines(curve.matched_force_mean, curve.peak_force_low, curve.peak_force_high, color=color)
        ax.hlines(curve.peak_force_mean, curve.matched_force_low, curve.matched_force_high, color=color)
    return against_identity(ax, "Matched external force (model units)", "Self-generated force (model units)")


def plot_prediction(prediction: xr.Dataset, ax: Axes | None = None, *, measured: pd.DataFrame | None = None) -> Axes:
    """Plot `ForceMatching.predict`, over the forces that `read_measured_forces` read, with each target's mean."""
    ax, prediction = axes_or_new(ax), prediction.sortby("target_force")
    groups: Iterable[tuple[object, pd.DataFrame]] = [] if measured is None else measured.groupby("group", sort=False)
    for (group, rows), colour, marker in zip(groups, itertools.cycle(PALETTE[1:]), itertools.cycle("osD^vP")):
        means = rows.groupby("target")["force"].mean()
        if len(means) < len(rows):
            ax.plot(rows["target"], rows["force"], ".", color=colour, alpha=0.3, markersize=4)
        ax.plot(means.index, means, marker, color=colour, label=plain(f"measured: {group}" if group else "measured"))
    marker = "." if prediction.sizes["target_force"] < 20 else ""
    ax.plot(prediction.target_force, prediction.produced_force, marker=marker, color=BLUE, label="predicted")
    return against_identity(ax, "Target force (N)", "Produced force (N)")


def plot_regime(label: xr.Dataset, ax: Axes | None = None) -> Axes:
    """Plot the measures behind `ForceMatching.classify`, each beside its threshold."""
    ax = axes_or_new(ax, size=(5, 2.4))
    names = {"peak_force": "peak force", "false_cause_z": "false cause (z)", "illusion": "illusion"}
    rows = np.arange(len(names))
    ax.barh(rows, [float(label[name]) for name in names], height=0.5, color=BLUE, label="measured")
    thresholds = [float(label[f"{name}_threshold"]) for name in names]
    ax.vlines(thresholds, rows - 0.4, rows + 0.4, color=RED, label="assumed threshold")
    ax.set_yticks(rows, list(names.values()))
    ax.set(xlabel="Value at amplitude 1 (forces in model units)", ylim=(len(rows) - 0.5, -0.5))
    ax.set_title(label.regime.item(), loc="left")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize=8, borderaxespad=0)
    return ax


def against_identity(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    """Add the line on which forces are judged truly, the labels and the legend."""
    if _VERIDICAL not in ax.get_legend_handles_labels()[1]:
        ax.axline((0, 0), slope=1, color="0.5", linestyle="--", linewidth=0.9, label=_VERIDICAL)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    entries = sorted(zip(*ax.get_legend_handles_labels(), strict=True), key=lambda entry: entry[1] == _VERIDICAL)
    ax.legend(*zip(*entries, strict=True), frameon=False, fontsize=9)
    return ax
