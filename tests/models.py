"""Hierarchies that several tests use, written as a user would write them."""

import jax.numpy as jnp
import numpy as np

from psygain.generalized_filtering import Hierarchy, Level, World

A = np.array([[-0.25, 1], [-0.5, -0.25]])
B = np.array([[1.0], [0]])
C = np.array([[0.125, 0.1633203706], [0.125, 0.06764951252], [0.125, -0.06764951252], [0.125, -0.1633203706]])


def bump(n_bins=32):
    return np.exp(-((np.arange(n_bins) - 11) ** 2) / 4)


def convolution(output_log_precision=8, **settings):
    level = Level(
        flow=lambda x, v, p: p["A"] @ x + p["B"] @ v,
        output=lambda x, v, p: p["C"] @ x,
        parameters={"A": A, "B": B, "C": C},
        initial_states=[0, 0],
        initial_causes=[0],
        output_log_precision=output_log_precision,
        state_log_precision=8,
    )
    return Hierarchy([level], **settings)


def static_gaussian(weights, sensory_log_precision, prior_log_precision, **settings):
    level = Level(
        output=lambda x, v, p: p["W"] @ v,
        parameters={"W": weights},
        initial_causes=np.zeros(np.shape(weights)[1]),
        output_log_precision=sensory_log_precision,
    )
    return Hierarchy([level], prior_log_precision=prior_log_precision, **{"state_order": 2, **settings})


def lorenz(state_log_precision):
    def flow(x, v, p):
        return jnp.array([18 * (x[1] - x[0]), 46.92 * x[0] - x[1] - 2 * x[0] * x[2], 2 * x[0] * x[1] - 4 * x[2]]) / 32

    level = Level(
        flow=flow,
        output=lambda x, v, p: x.sum(),
        initial_states=[1, 1, 16],
        initial_causes=[0],
        output_log_precision=0,
        state_log_precision=state_log_precision,
    )
    return Hierarchy([level], prior_log_precision=16, smoothness=0.125)


def pursuit(edge, top_state_log_precision):
    """Two nonlinear levels, a world, action on two of 19 channels, and a weak prior on the expectations."""

    def senses(x):
        retina = (x[2] < edge) * jnp.exp(-((np.arange(-8, 9) - x[2] + x[0]) ** 2))
        return jnp.concatenate([x[:2], retina])

    precisions = {"output_log_precision": 4, "initial_causes": [0]}
    eye = Level(
        flow=lambda x, v, p: [x[1], (v[0] - x[0]) / 4 - x[1] / 2, v[0] - x[2]],
        output=lambda x, v, p: senses(x),
        initial_states=[0, 0, 0],
        state_log_precision=4,
        **precisions,
    )
    rhythm = Level(
        flow=lambda x, v, p: v[0] * jnp.array([x[1], -x[0]]) / 8,
        output=lambda x, v, p: x[0],
        initial_states=[0, 0],
        state_log_precision=top_state_log_precision,
        **precisions,
    )
    world = World(
        flow=lambda x, c, a, p: [x[1], a[0] / 4 - x[1] / 8, c[0] - x[2]],
        output=lambda x, c, a, p: senses(x),
        initial_states=[0, 0, 0],
        n_causes=1,
    )
    return Hierarchy(
        [eye, rhythm],
        prior_log_precision=4,
        state_order=4,
        cause_order=1,
        expectation_log_precision=-8,
        world=world,
        action_precision=np.exp(4) * (np.arange(19) < 2),
    )


def birdsong():
    """Two chaotic levels, no top cause, and a descent rate."""

    def attractor(x, rayleigh):
        return jnp.array([10 * (x[1] - x[0]), (rayleigh - x[2]) * x[0] - x[1], x[0] * x[1] - 8 * x[2] / 3])

    syrinx = Level(
        flow=lambda x, v, p: attractor(x, v[0] - 4) / 16,
        output=lambda x, v, p: x[1:],
        initial_states=[1, 1, 32],
        initial_causes=[8],
        output_log_precision=2,
        state_log_precision=8,
    )
    centre = Level(
        flow=lambda x, v, p: attractor(x, 32) / 128,
        output=lambda x, v, p: x[2],
        initial_states=[1, 1, 8],
        output_log_precision=8,
        state_log_precision=8,
    )
    return Hierarchy([syrinx, centre], smoothness=1, descent_rate=np.exp(-2))


def leaky(**changes):
    """A small nonlinear level."""
    settings = {
        "flow": lambda x, v, p: jnp.tanh(v) - x / p["tau"],
        "output": lambda x, v, p: x + x**3 / 4,
        "parameters": {"tau": 4},
        "initial_states": [0],
        "initial_causes": [0],
        "output_log_precision": 6,
        "state_log_precision": 6,
    }
    return Level(**{**settings, **changes})


def rms(first, second):
    return float(np.sqrt(np.mean((np.asarray(first) - np.asarray(second)) ** 2)))
