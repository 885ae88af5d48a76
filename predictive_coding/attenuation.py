"""The equations of the sensory attenuation model (Adams, Brown & Friston 2014, Avant 5:51, Fig. 4).

Every constant is published: it is the one in the authors' own simulation. A bin is 100 ms.
"""

import dataclasses
import functools

import jax.numpy as jnp
import numpy as np

from ..core.checks import Floats
from ..generalized_filtering import Hierarchy, Level, World

TRIAL_BINS = 32
_DECAY_BINS = 4
_INTENTION_PEAK, _INTENTION_WIDTH = 15, 4


def intention(n_bins: int = TRIAL_BINS) -> Floats:
    """Return the prior means of the internal and external causes for one press of amplitude 1."""
    press = np.exp(-(((np.arange(n_bins) - _INTENTION_PEAK) / _INTENTION_WIDTH) ** 2))
    return np.column_stack([press, np.zeros(n_bins)])


def hierarchy(attenuation: float, sensory: float, state: float, prior: float) -> Hierarchy:
    """Return the agent and its world, given the attenuation and three log-precisions."""
    template = _template()
    level = template.levels[0].with_parameters(attenuation=attenuation, sensory=sensory, state=state)
    return dataclasses.replace(template, levels=[level], prior_log_precision=[prior, 0])


@functools.cache
def _template() -> Hierarchy:
    agent = Level(
        flow=lambda x, v, p: v - x / _DECAY_BINS,
        output=lambda x, v, p: [x[0], x[0] + x[1]],
        output_log_precision=lambda x, v, p: p["sensory"] - p["attenuation"] * jnp.tanh(v[0] + x[0]),
        state_log_precision=lambda x, v, p: p["state"],
        parameters=dict.fromkeys(["attenuation", "sensory", "state"], 0.0),
        initial_states=[0, 0],
        initial_causes=[0, 0],
        state_names=["internal", "external"],
        cause_names=["internal", "external"],
        output_names=["proprioceptive", "somatosensory"],
    )
    world = World(
        flow=lambda x, c, a, p: jnp.tanh(a) - x / _DECAY_BINS,
        output=lambda x, c, a, p: [x[0], x[0] + c[0]],
        initial_states=[0],
        n_causes=1,
        output_log_precision=8,
        state_log_precision=8,
        cause_log_precision=16,
        action_names=["press"],
    )
    # Only proprioception drives the reflex, and attenuation does not touch that gain.
    return Hierarchy([agent], state_order=4, cause_order=2, smoothness=0.5, world=world, action_precision=[1, 0])
