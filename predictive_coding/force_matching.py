"""The force-matching task."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..core.checks import MAX_LOG_PRECISION, known_keywords, number, one_of
from ..generalized_filtering import Hierarchy
from . import attenuation as equations
from . import matching_curve, regimes
from .matching_curve import CURVE_AMPLITUDES
from .presses import DEFAULT_TOLERANCE, press_trials, series_of_one_trial


@known_keywords
@dataclasses.dataclass(frozen=True)
class ForceMatching:
    """An agent that presses on its own finger and judges the force (Adams, Brown & Friston 2014).

    The defaults are the paper's healthy agent. `docs/force-matching.md` has the equations and the results' names.

    Parameters
    ----------
    attenuation : float
        How many log units sensory precision falls while the agent believes that it is pressing.
    state_log_precision : float
        Of the motion of the internal and external forces.
    prior_log_precision : float
        Of the prior on the internal cause: how firmly the agent intends the press.
    sensory_log_precision : float
        Of both senses, at rest.
    compensation : float
        Added to both the state and the prior log-precision.
    percept_z : float
        The perceived force lies this many posterior sds below the posterior mean. The default is the authors'
        number for a 90% bound; the normal quantile is 1.645.
    """

    attenuation: float = 6.0
    state_log_precision: float = 4.0
    prior_log_precision: float = 6.0
    sensory_log_precision: float = 8.0
    compensation: float = 0.0
    percept_z: float = 1.694

    def __post_init__(self) -> None:
        # Two of these are summed into one log-precision.
        limit = MAX_LOG_PRECISION / 2
        vars(self).update(
            {name: number(name, value, low=-limit, high=limit) for name, value in self.parameters.items()}
        )

    @classmethod
    def regime(cls, name: str) -> Self:
        """Return the paper's "healthy", "catatonia", "compensated" or "delusion" agent."""
        return cls(**regimes.PUBLISHED[one_of("regime", name, regimes.PUBLISHED)])

    @property
    def parameters(self) -> dict[str, float]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @functools.cached_property
    def hierarchy(self) -> Hierarchy:
        """The model as the engine sees it, which also gives and draws its message-passing graph."""
        state, prior = self.state_log_precision + self.compensation, self.prior_log_precision + self.compensation
        return equations.hierarchy(self.attenuation, self.sensory_log_precision, state, prior)

    def __reduce__(self) -> tuple[type[Self], tuple[float, ...]]:
        # The cached hierarchy holds traced functions, which cannot be sent to another process.
        return type(self), tuple(self.parameters.values())

    @known_keywords
    def simulate(
        self,
        amplitude: float = 1.0,
        *,
        prior_causes: ArrayLike | None = None,
        external_force: ArrayLike | None = None,
        noise: bool = False,
        seed: int | None = None,
        scheme: str = "adaptive",
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> xr.Dataset:
        """Run one trial.

        Parameters
        ----------
        amplitude : float
            Scales the intention, which is the prior mean of the internal cause.
        prior_causes : array_like, shape (time, 2), optional
            Prior means of the internal and the external cause, in place of the paper's press at bin 15 of 32.
        external_force : array_like, shape (time,), optional
            A force applied from outside.
        noise, seed
            Whether to add the world's noise, and its seed. Without a seed, one is drawn and recorded.
        scheme : {"adaptive", "spm"}
            "adaptive" solves the equations. "spm" takes the published figures' one step a bin.
        tolerance : float
            The relative error allowed in one step of the adaptive scheme.

        Returns
        -------
        xarray.Dataset
            The time courses, and `peak_force`, `matched_force`, `illusion` and `false_cause_z`.
        """
        prior, external = series_of_one_trial(amplitude, prior_causes, external_force)
        trials = press_trials(self, prior, external, noise=noise, seed=seed, scheme=scheme, tolerance=tolerance)
        return trials.single({**self.parameters, "amplitude": float(amplitude)})

    @known_keywords
    def repeat(
        self,
        n_trials: int = 32,
        amplitude: float = 1.0,
        *,
        prior_causes: ArrayLike | None = None,
        external_force: ArrayLike | None = None,
        seed: int | None = None,
        scheme: str = "adaptive",
    ) -> xr.Dataset:
        """Run noisy trials: what `simulate` returns, along a `trial` axis.

        Each measure also has a `_mean`, and a `_low` and a `_high` that enclose the central 90% of trials.
        """
        prior, external = series_of_one_trial(amplitude, prior_causes, external_force)
        trials = press_trials(self, prior, external, n_trials=n_trials, noise=True, seed=seed, scheme=scheme)
        return matching_curve.with_intervals(trials.stacked({**self.parameters, "amplitude": float(amplitude)}))

    @known_keywords
    def replay(self, force: str = "produced", amplitude: float = 1.0, *, scheme: str = "adaptive") -> xr.Dataset:
        """Press, then rest while the "produced" or the "perceived" force of that press is applied from outside.

        This is the 64-bin run of the paper's Figs. 6 and 8.
        """
        source = {"produced": "true_force", "perceived": "perceived_force"}
        variable = source[one_of("force", force, source)]
        press = self.simulate(amplitude, scheme=scheme)
        prior = np.pad(equations.intention(), ((0, equations.TRIAL_BINS), (0, 0)))
        external = np.pad(press[variable].to_numpy(), (equations.TRIAL_BINS, 0))
        return self.simulate(amplitude, prior_causes=prior, external_force=external, scheme=scheme)

    @known_keywords
    def matching_curve(
        self,
        amplitudes: Sequence[float] = CURVE_AMPLITUDES,
        *,
        repeats: int = 0,
        seed: int | None = None,
        scheme: str = "adaptive",
    ) -> xr.Dataset:
        """Return the noise-free measures at each amplitude: `peak_force` against `matched_force` is Fig. 7.

        With `repeats`, that many noisy trials at each amplitude add the means and intervals of `repeat`.
        """
        return matching_curve.curve(self, amplitudes, repeats, seed, scheme)

    @known_keywords
    def predict(
        self, target_forces: ArrayLike, *, newtons_per_unit: float = 1.0, scheme: str = "adaptive"
    ) -> xr.Dataset:
        """Predict the `produced_force` of a participant who matches each target by pressing directly, in newtons.

        The target is the model's `matched_force`, and the response is its `peak_force`. A target that no press
        feels like is NaN, and its `status` says why.
        """
        return matching_curve.predict(self, target_forces, newtons_per_unit, scheme)

    @known_keywords
    def classify(self, thresholds: regimes.Thresholds | None = None, *, scheme: str = "adaptive") -> xr.Dataset:
        """Return the `regime` at amplitude 1, beside the measures and thresholds behind it.

        For catatonia, `cause` says which departure from the healthy agent brought it about.
        """
        return regimes.classify(self, thresholds or regimes.Thresholds(), scheme)
