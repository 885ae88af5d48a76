"""Checking what a run is given: one model or several, and series that are shared or differ by trial."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import Floats, real_array, whole_number
from ..core.errors import InputError, ModelError
from .hierarchy import Hierarchy

MAX_BINS = 1_000_000
MAX_TOTAL_BINS = 10_000_000


class Given(NamedTuple):
    """A series as the user gave it, with the axis of `Hierarchy.labels` that its columns belong to."""

    values: ArrayLike | None
    axis: str
    measured: bool = False  # then it must be given, and NaN marks a missing sample


class Batch:
    """Trials of one structure and length. Without `many`, there is exactly one."""

    def __init__(
        self,
        models: Hierarchy | Sequence[Hierarchy],
        series: Mapping[str, Given],
        *,
        many: bool,
        n_bins: int | None = None,
        n_trials: int | None = None,
        needs_world: bool = False,
    ) -> None:
        self.models = _checked_models(models, many)
        if needs_world and self.models[0].world is None:
            raise ModelError("This hierarchy has no world to act in. Give it one, or use infer on measured sensations.")
        self.labels = self.models[0].labels
        arrays = {
            name: _checked_series(name, given, len(self.labels[given.axis]), many)
            for name, given in series.items()
            if given.values is not None or given.measured
        }
        lengths = {name: array.shape[1] for name, array in arrays.items()}
        if n_bins is not None:
            lengths["n_bins"] = whole_number("n_bins", n_bins, low=1)
        if not lengths:
            raise InputError(f"The length of the run is unknown: give {' or '.join(series)}, or n_bins.")
        self.n_bins = _agreed("bins", lengths)
        counts = {"models": len(self.models)} | {name: len(array) for name, array in arrays.items()}
        counts = {name: count for name, count in counts.items() if count > 1}
        if n_trials is not None:
            counts["n_trials"] = whole_number("n_trials", n_trials, low=1)
        self.n_trials = _agreed("trials", counts) if counts else 1
        check_size(self.n_trials, self.n_bins)
        self._series = {
            name: arrays.get(name, np.zeros((1, self.n_bins, len(self.labels[given.axis]))))
            for name, given in series.items()
        }

    def model(self, trial: int) -> Hierarchy:
        return self.models[trial % len(self.models)]

    def series(self, name: str, trial: int) -> Floats:
        """Return one trial's series, [time, channel]. One that was not given is zero."""
        return self._series[name][trial % len(self._series[name])]

    def stacked(self, name: str) -> Floats:
        """Return every trial's series, [trial, time, channel]."""
        return self._series[name].repeat(self.n_trials // len(self._series[name]), axis=0)


def check_size(n_trials: int, n_bins: int) -> None:
    """Refuse a run that is past the stated limits."""
    if n_bins > MAX_BINS or n_bins * n_trials > MAX_TOTAL_BINS:
        raise InputError(
            f"{n_trials:,} trial(s) of {n_bins:,} bins is past the limit of {MAX_BINS:,} bins a trial and "
            f"{MAX_TOTAL_BINS:,} in all."
        )


def _checked_models(models: Hierarchy | Sequence[Hierarchy], many: bool) -> Sequence[Hierarchy]:
    if isinstance(models, Hierarchy):
        return [models]
    if not (many and isinstance(models, Sequence) and models and all(isinstance(m, Hierarchy) for m in models)):
        raise ModelError(f"The model must be a Hierarchy{', or a list of them' * many}; got {models!r:.80}.")
    for index, model in enumerate(models):
        if (model.structure, model.labels) != (models[0].structure, models[0].labels):
            raise ModelError(
                f"models[{index}] has other functions, sizes or names than models[0]; only numbers may differ."
            )
    return models


def _checked_series(name: str, given: Given, channels: int, many: bool) -> Floats:
    array = real_array(name, given.values, allow_nan=given.measured)
    shape = array.shape
    if array.ndim == 1 and channels == 1:
        array = array[:, None]
    if array.ndim == 2:
        array = array[None]
    if array.ndim != 3 or len(shape) > 2 + many or array.shape[2] != channels or 0 in array.shape[:2]:
        wanted = f"[time, {channels}]" + f" or [trial, time, {channels}]" * many
        raise InputError(f"{name} must have shape {wanted}, with at least one bin; got shape {shape}.")
    if given.measured and np.isnan(array).all():
        raise InputError(f"Every sample of {name} is NaN. NaN marks a missing sample, and some must be present.")
    return array


def _agreed(unit: str, counts: Mapping[str, int]) -> int:
    if len(set(counts.values())) > 1:
        found = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise InputError(f"The shapes disagree on the number of {unit}: {found}.")
    return next(iter(counts.values()))
