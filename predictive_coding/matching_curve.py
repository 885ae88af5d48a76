"""Produced against perceived force: the curve, its noise, and its use to predict an experiment."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..core.checks import Floats, positive, vector, whole_number
from ..core.errors import InputError
from ..core.provenance import provenance
from ..generalized_filtering.batch import check_size
from .attenuation import TRIAL_BINS, intention
from .presses import MEASURES, press_trials

if TYPE_CHECKING:
    from .force_matching import ForceMatching

MAX_AMPLITUDE = 8
_AMPLITUDE_STEP, _FINEST_STEP = 1 / 16, 1 / 4096
_LARGEST_GAP = 0.15  # in force, between neighbouring points of the curve


def with_intervals(trials: xr.Dataset) -> xr.Dataset:
    """Add each measure's mean over the trials that did not fail, and the range of their central 90%."""
    summaries = {}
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
        share = (targets - below[:, 1]) / (above[:, 1] - below[:, 1])
    status = np.select(
        [targets > felt.max(), targets < felt[0], abs(above - below)[:, 1:].max(axis=1) > _LARGEST_GAP],
        [end, "Even rest feels stronger than this target.", "The curve jumps past this target."],
        "ok",
    ).astype(object)
    amplitude, _, produced = np.where(status == "ok", (below + share[:, None] * (above - below)).T, np.nan)
    columns = {"produced_force": produced * scale, "amplitude": amplitude, "status": status}
    attributes = provenance(
        model.parameters, scheme=scheme, newtons_per_unit=scale, n_failed=int((status != "ok").sum())
    )
    return xr.Dataset({name: ("target_force", v) for name, v in columns.items()}, {"target_force": newtons}, attributes)


def _trace_curve(model: "ForceMatching", largest: float, scheme: str) -> tuple[Floats, str]:
    """Return rows of amplitude, matched force and peak force until `largest` is felt, and why the rows end."""

    def measure(amplitude: float) -> tuple[Floats, str]:
        trials = press_trials(model, amplitude * intention(), scheme=scheme)
        forces = [trials.variables[name][1][0] for name in ("matched_force", "peak_force")]
        return np.array([amplitude, *forces]), trials.status[0]

    rest = model.simulate(0.0, scheme=scheme)
    points, step = [np.array([0, rest.matched_force, rest.peak_force])], _AMPLITUDE_STEP
    while len(points) < 2 or (points[-1][1] < largest and points[-1][0] < MAX_AMPLITUDE):
        point, status = measure(points[-1][0] + step)
        if status != "ok":
            return np.array([*points, points[-1]]), f"At amplitude {point[0]:.3g}: {status}"
        if abs(point - points[-1])[1:].max() > _LARGEST_GAP and step > _FINEST_STEP:
            step /= 2
        else:
            points.append(point)
            step = min(2 * step, _AMPLITUDE_STEP)
    return np.array(points), f"No press up to amplitude {MAX_AMPLITUDE} feels this strong."


def _non_negative(name: str, values: ArrayLike) -> Floats:
    array = vector(name, values)
    if not array.size or array.min() < 0:
        raise InputError(f"{name} must hold at least one number, and none below zero; got {values!r:.80}.")
    return array
