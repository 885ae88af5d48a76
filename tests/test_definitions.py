"""Models are checked when built, are frozen, and share compiled code without ever being stale."""

import dataclasses
import json
import math

import jax
import jax.numpy as jnp
import models
import numpy as np
import pytest

from psygain.core import InputError, ModelError, compilation
from psygain.generalized_filtering import Hierarchy, Level, World, infer, infer_batch, simulate
from psygain.predictive_coding import ForceMatching

leaky = models.leaky


def small(level=None, **settings):
    return Hierarchy([level or leaky()], **{"state_order": 2, **settings})


@pytest.mark.parametrize(("build", "message"), [
    (lambda: leaky(parameters={"tau": np.nan}), "parameter 'tau' must be finite; got NaN"),
    (lambda: leaky(parameters={"tau": "four"}), "parameter 'tau' must be a real number"),
    (lambda: leaky(parameters={"taus": 4}), "Unknown parameter 'tau'. Did you mean 'taus'"),
    (lambda: leaky().with_parameters(tao=3), "Did you mean 'tau'"),
    (lambda: leaky().with_parameters(tau=[1, 2]), "must keep its shape"),
    (lambda: leaky(initial_state=[0]), "Did you mean 'initial_states'"),
    (lambda: leaky(initial_states=[[0]]), "flat list"),
    (lambda: leaky(flow=None), "give both"),
    (lambda: leaky(flow=lambda x, v, p: [x[0], v[0]]), "flow has the wrong shape: it gives 2 values"),
    (lambda: leaky(flow=lambda x, v, p: np.tanh(x)), r"JAX cannot trace flow\(x, v, p\) .*line \d+.* jax.numpy"),
    (lambda: leaky(output=lambda x, v, p: math.exp(x[0])), "JAX cannot trace output"),
    (lambda: leaky(output=lambda x, v, p: x if x[0] > 0 else -x), "in place of `if`"),
    (lambda: leaky(output=lambda x, v: x), "positional arguments"),
    (lambda: leaky(output=lambda x, v, p: x[1]), "IndexError"),
    (lambda: leaky(output=lambda x, v, p: np.eye(2) @ x), "vectors of length 1 and 1"),
    (lambda: leaky(output=lambda x, v, p: jnp.outer(x, x)), "must return a real vector"),
    (lambda: leaky(output=lambda x, v, p: x * np.array([1, np.nan])), "closes over contains NaN"),
    (lambda: leaky(output_log_precision=[1, 2]), "there are 1 outputs"),
    (lambda: leaky(state_log_precision=np.exp(8)), "natural logarithm"),
    (lambda: leaky(state_names=["a", "b"]), "state_names must be 1 different"),
    (lambda: small(smoothness=0), "smoothness must be positive"),
    (lambda: small(smoothness=-1), "smoothness must be positive"),
    (lambda: small(smoothnes=1), "Did you mean 'smoothness'"),
    (lambda: small(cause_order=3), "cause_order must be at most 2"),
    (lambda: small(state_order=2.5), "whole number"),
    (lambda: small(prior_log_precision=[1, 2]), "one for each of 1"),
    (lambda: small(action_precision=-1), "must not be negative"),
    (lambda: small(world=World(output=lambda x, c, a, p: [a[0], a[0]])), "world's output has the wrong shape"),
    (lambda: Hierarchy(leaky()), "list of at least one Level"),
    (lambda: Hierarchy([leaky(), leaky(output=lambda x, v, p: [x[0], v[0]])]), r"levels\[0\] has 1 causes"),
    (lambda: Hierarchy([leaky(state_names=["a"])] * 2), "Names must differ"),
    (lambda: Hierarchy([leaky(flow=lambda x, v, p: -x, initial_states=np.zeros(1000))]), "between 1 and"),
    (lambda: infer(small(), np.zeros((2, 8))), r"sensations must have shape \[time, 1\].*\(2, 8\)"),
    (lambda: infer(small(), []), "at least one bin"),
    (lambda: infer(small(), None), "sensations"),
    (lambda: infer(small(), None, [1]), "sensations"),
    (lambda: infer(small(), [0, np.inf]), r"got inf at index \[1\]"),
    (lambda: infer(small(), [np.nan] * 3), "Every sample"),
    (lambda: infer(small(), [0, 1], [0, np.nan]), "prior_causes must be finite; got NaN"),
    (lambda: infer(small(), [0, 1], [0, 1, 2]), "sensations has 2, prior_causes has 3"),
    (lambda: infer(small(), [0], scheme="SPM"), "Did you mean 'spm'"),
    (lambda: infer(small(), [0], prior_cause=[0]), "Did you mean 'prior_causes'"),
    (lambda: infer(small(), np.zeros(1_000_001)), "past the limit"),
    (lambda: infer(leaky(), [0]), "must be a Hierarchy"),
    (lambda: infer_batch([small(), small(state_order=3)], [0]), "only numbers may differ"),
    (lambda: simulate(small(), n_bins=3), "no world"),
    (lambda: simulate(ForceMatching().hierarchy), "length of the run is unknown"),
    (lambda: ForceMatching(attenuation=np.nan), "attenuation must be finite; got NaN"),
    (lambda: ForceMatching(atenuation=2), "Did you mean 'attenuation'"),
    (lambda: ForceMatching(attenuation=[1, 2]), "one number"),
    (lambda: ForceMatching.regime("catatonic"), "Did you mean 'catatonia'"),
    (lambda: ForceMatching().simulate(-1), "amplitude must be at least 0"),
    (lambda: ForceMatching().simulate(noise=0.1), "True or False"),
    (lambda: ForceMatching().simulate(prior_causes=np.zeros((2, 32))), r"\[time, 2\]"),
    (lambda: ForceMatching().simulate(external_force=[0, np.nan]), "external_force must be finite; got NaN"),
    (lambda: ForceMatching().simulate(prior_causes=np.zeros((4, 2)), external_force=[0]), "disagree"),
    (lambda: ForceMatching().repeat(10**9), "past the limit"),
    (lambda: ForceMatching().matching_curve(repeats=10**9), "past the limit"),
    (lambda: ForceMatching().predict([1], newtons_per_unit=0), "must be positive"),
])  # fmt: skip
def test_bad_input_gets_one_error_that_names_the_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_function_without_a_derivative_is_refused_clearly():
    def opaque(x, v, p):
        return jax.pure_callback(np.sin, jax.ShapeDtypeStruct((1,), x.dtype), x)

    with pytest.raises(ModelError, match="cannot differentiate"):
        infer(small(leaky(output=opaque)), [0])


def settled(output):
    model = Hierarchy([Level(output=output, initial_causes=[0], output_log_precision=20)], state_order=1, cause_order=1)
    return lambda: infer(model, np.ones(4)).posterior_causes[-1].item()


@pytest.mark.parametrize("wrap", [lambda function: function, jax.jit], ids=["plain", "jitted"])
@pytest.mark.parametrize("as_array", [False, True])
def test_a_closed_over_value_is_captured_when_the_level_is_built(wrap, as_array):
    gain = np.array([2.0]) if as_array else 2.0
    scaled = wrap(lambda v: gain * v)

    def output(x, v, p):
        return scaled(v)

    first = settled(output)
    gain *= 2
    second = settled(output)
    gain *= 2
    assert (first(), second()) == pytest.approx((0.5, 0.25))


def test_a_model_is_frozen_and_owns_its_numbers():
    weights = np.array([[2.0]])
    model = models.static_gaussian(weights, 20, 0)
    weights[:] = 100
    assert infer(model, np.ones(4)).posterior_causes[-1].item() == pytest.approx(0.5)
    assert json.loads(infer(model, np.ones(4)).parameters)["levels"][0]["parameters"] == {"W": [[2.0]]}
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.smoothness = 1
    with pytest.raises(ValueError, match="read-only"):
        model.levels[0].parameters["W"][0] = 1


@pytest.mark.parametrize("scheme", ["adaptive", "spm"])
def test_new_values_and_lengths_never_recompile(monkeypatch, scheme):
    before = infer(small(), np.ones(8), scheme=scheme).posterior_states[-1]
    ForceMatching().simulate(scheme=scheme)
    monkeypatch.setattr(compilation, "_load_or_compile", lambda *_: pytest.fail("compiled again"))
    other = small(
        leaky(parameters={"tau": 2}, output_log_precision=3, initial_states=[1]), smoothness=1, descent_rate=2
    )
    assert infer(other, np.ones(100), scheme=scheme, tolerance=1e-4).posterior_states[7] != before
    ForceMatching(5, 5, 7, 7, 1, 2).simulate(0.7, external_force=np.zeros(77), noise=True, seed=1, scheme=scheme)
