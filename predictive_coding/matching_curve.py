"""Produced against perceived force: the curve, its noise, and its use to predict an experiment."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..core.checks import Floats, positive, vector, whole_number
from ..core.errors import DivergenceError, InputError
from ..core.provenance import provenance
from ..generalized_filtering.batch import check_size
from .attenuation import TRIAL_BINS, intention
from .presses import MEASURES, press_trials

if TYPE_CHECKING:
    from .force_matching import ForceMatching

CURVE_AMPLITUDES = (0.5, 1.0, 1.5, 2.0)  # published: those of Fig. 7
MAX_AMPLITUDE = 8
_AMPLITUDE_STEP, _FINEST_STEP = 1 / 8, 1 / 1024
_STRAIGHT = 5e-4
# The curve steps when the peak moves to another bin. Steps up to this size are bridged; a larger one is a real jump.
_LARGEST_GAP = 0.15


def with_intervals(trials: xr.Dataset) -> xr.Dataset:
    """Add each measure's mean over the trials that did not fail, and the range of their central 90%."""
    summaries: dict[str, xr.DataArray] = {}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a measure may be NaN in every trial
        for name in MEASURES:
            low, high = trials[name].quantile([0.05, 0.95], "trial").drop_vars("quantile")
            summaries |= {f"{name}_mean": trials[name].mean("trial"), f"{name}_low": low, f"{name}_high": high}
    return trials.assign(summaries)


def curve(model: "ForceMatching", amplitudes: ArrayLike, repeats: int, seed: int | None, scheme: str) -> xr.Dataset:
    """Measure a press at each amplitude, without noise and then `repeats` times with it."""
    amplitudes, repeats = _non_negative("amplitudes", amplitudes), whole_number("repeats", repeats, low=0)
    check_size(len(amplitudes) * max(repeats, 1), TRIAL_BINS)
    priors = amplitudes[:, None, None] * intention()
    exact = press_trials(model, priors, scheme=scheme).stacked(model.parameters)
    result = exact[[*MEASURES, "status"]].rename(trial="amplitude").assign_coords(amplitude=amplitudes)
    if not repeats:
        return result
    noisy = press_trials(model, priors.repeat(repeats, axis=0), noise=True, seed=seed, scheme=scheme)
    trials = noisy.stacked(model.parameters)
    by_amplitude = {name: (("amplitude", "trial"), trials[name].to_numpy().reshape(-1, repeats)) for name in MEASURES}
    result = result.assign(with_intervals(xr.Dataset(by_amplitude)).drop_vars(MEASURES))
    return result.assign_attrs(seed=trials.seed, repeats=repeats, n_failed=exact.n_failed + trials.n_failed)


def predict(model: "ForceMatching", target_forces: ArrayLike, newtons_per_unit: float, scheme: str) -> xr.Dataset:
    """Read the curve at the gentlest press that feels like each target."""
    newtons, scale = _non_negative("target_forces", target_forces), positive("newtons_per_unit", newtons_per_unit)
    targets = newtons / scale
    points, end = _trace_curve(model, targets.max(), scheme)
    _, felt, _ = points.T
    after = np.searchsorted(np.maximum.accumulate(felt), targets).clip(1, len(points) - 1)
    below, above = points[after - 1], points[after]
    with np.errstate(invalid="ignore", divide="ignore"):
        between = below + ((targets - below[:, 1]) / (above[:, 1] - below[:, 1]))[:, None] * (above - below)
    status = np.select(
        [targets > felt.max(), targets < felt[0], abs(above - below)[:, 1:].max(axis=1) > _LARGEST_GAP],
        [end, "Even rest feels stronger than this target.", "The curve jumps past this target."],
        "ok",
    ).astype(object)
    amplitude, _, produced = np.where(status == "ok", between.T, np.nan)
    columns = {"produced_force": produced * scale, "amplitude": amplitude, "status": status}
    attributes = provenance(
        model.parameters, scheme=scheme, newtons_per_unit=scale, n_failed=int((status != "ok").sum())
    )
    return xr.Dataset({name: ("target_force", v) for name, v in columns.items()}, {"target_force": newtons}, attributes)


def _trace_curve(model: "ForceMatching", largest: float, scheme: str) -> tuple[Floats, str]:
    """Return rows of amplitude, matched force and peak force until `largest` is felt, and why the rows end."""

    def measure(amplitude: float) -> Floats:
        trial = model.simulate(amplitude, scheme=scheme)
        return np.array([amplitude, trial["matched_force"].item(), trial["peak_force"].item()])

    def extend_to(end: Floats) -> None:
        """Add points until straight lines between them follow the curve."""
        start = points[-1]
        middle = measure((start[0] + end[0]) / 2)
        if abs(middle - (start + end) / 2).max() < _STRAIGHT or end[0] - start[0] < _FINEST_STEP:
            points.extend([middle, end])
        else:
            extend_to(middle)
            extend_to(end)

    points = [measure(0.0)]
    try:
        while len(points) < 2 or (points[-1][1] < largest and points[-1][0] < MAX_AMPLITUDE):
            extend_to(measure(points[-1][0] + _AMPLITUDE_STEP))
    except DivergenceError as error:
        return np.array([*points, points[-1]]), f"Beyond amplitude {points[-1][0]:.3g}: {error}"
    return np.array(points), f"No press up to amplitude {MAX_AMPLITUDE} feels this strong."


def _non_negative(name: str, values: ArrayLike) -> Floats:
    array = vector(name, values)
    if not array.size or array.min() < 0:
        raise InputError(f"{name} must hold at least one number, and none below zero; got {values!r:.80}.")
    return array
