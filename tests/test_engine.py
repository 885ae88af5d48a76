"""What inference, action and generation should do, by answers that need no reference file."""

import dataclasses

import jax.numpy as jnp
import models
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from psygain.core import DivergenceError
from psygain.generalized_filtering import (
    Hierarchy,
    Level,
    World,
    generate,
    infer,
    infer_batch,
    simulate,
    simulate_batch,
)
from psygain.generalized_filtering.coordinates import smoothness_precision
from psygain.generalized_filtering.linearity import is_linear

SCHEMES = pytest.mark.parametrize("scheme", ["adaptive", "spm"])


@pytest.fixture(scope="module")
def convolved():
    return generate(models.convolution(), models.bump(), seed=3)


@pytest.fixture(scope="module")
def nonlinear():
    model = Hierarchy([models.leaky()], state_order=4)
    return model, generate(model, 2 * models.bump(), seed=1)


@SCHEMES
@given(seed=st.integers(0, 2**16))
def test_static_model_settles_on_the_gaussian_posterior_and_its_evidence(scheme, seed):
    generator = np.random.default_rng(seed)
    weights, data, mean = generator.normal(size=(3, 2)), generator.normal(size=3), generator.normal(size=2)
    sensory, prior = generator.uniform(0, 5, 3), generator.uniform(0, 5, 2)
    model = models.static_gaussian(weights, sensory, prior)
    end = infer(model, np.tile(data, (120, 1)), np.tile(mean, (120, 1)), scheme=scheme).isel(time=-1)

    covariance = np.linalg.inv(weights.T @ np.diag(np.exp(sensory)) @ weights + np.diag(np.exp(prior)))
    expected = covariance @ (weights.T @ (np.exp(sensory) * data) + np.exp(prior) * mean)
    np.testing.assert_allclose(end.posterior_causes, expected, atol=1e-6)
    np.testing.assert_allclose(end.posterior_cause_sd, np.sqrt(np.diag(covariance)), rtol=1e-9)
    np.testing.assert_allclose(end.weighted_sensory_error, np.exp(sensory) * (data - weights @ expected), atol=1e-3)

    marginal = weights @ np.diag(np.exp(-prior)) @ weights.T + np.diag(np.exp(-sensory))
    over_orders = np.kron(np.linalg.inv(smoothness_precision(3, 0.5)[0]), marginal)
    evidence = stats.multivariate_normal(cov=over_orders).logpdf(np.r_[data - weights @ mean, np.zeros(6)])
    assert float(end.free_energy_by_time) == pytest.approx(evidence, abs=1e-6)


@SCHEMES
def test_three_static_levels_share_the_error_by_their_variances(scheme):
    levels = [
        Level(output=lambda x, v, p: v, initial_causes=[0], output_log_precision=-np.log(v)) for v in (0.1, 0.2, 0.3)
    ]
    model = Hierarchy(levels, prior_log_precision=-np.log(0.4), state_order=2)
    np.testing.assert_allclose(
        infer(model, np.ones(100), scheme=scheme).posterior_causes[-1], [0.9, 0.7, 0.4], atol=1e-6
    )


@SCHEMES
def test_inference_recovers_a_nonlinear_models_states(nonlinear, scheme):
    model, data = nonlinear
    assert (
        models.rms(infer(model, data.sensations, scheme=scheme).posterior_states, data.true_states)
        < 0.1 * data.true_states.max()
    )


def test_halving_the_tolerance_changes_nothing_that_matters(nonlinear):
    model, data = nonlinear
    usual = infer(model, data.sensations)
    finer = infer(model, data.sensations, tolerance=usual.tolerance / 2)
    assert 0 < abs((usual.posterior_causes - finer.posterior_causes) / usual.posterior_cause_sd).max() < 1e-3


def test_exact_step_of_a_linear_model_is_what_the_solver_finds(convolved):
    linear = models.convolution()
    disguised = dataclasses.replace(linear.levels[0], output=lambda x, v, p: p["C"] @ x + 0 * jnp.sin(x[0]))
    assert is_linear(linear.levels[0].traced)
    assert not is_linear(disguised.traced)
    exact = infer(linear, convolved.sensations, models.bump())
    solved = infer(Hierarchy([disguised]), convolved.sensations, models.bump(), tolerance=1e-8)
    np.testing.assert_allclose(exact.posterior_causes, solved.posterior_causes, atol=1e-7)


@pytest.mark.parametrize("change", [
    {"flow": lambda x, v, p: x * v}, {"flow": lambda x, v, p: 1 / (2 + x)}, {"flow": lambda x, v, p: jnp.sign(x)},
    {"flow": lambda x, v, p: x.astype(int)}, {"state_log_precision": lambda x, v, p: v},
])  # fmt: skip
def test_nonlinear_levels_are_never_taken_for_linear(change):
    linear = {"flow": lambda x, v, p: [v[0] - x[0] / p["tau"]], "output": lambda x, v, p: 2 * x + 1}
    assert is_linear(models.leaky(**linear).traced)
    assert not is_linear(models.leaky(**{**linear, **change}).traced)


def test_solver_is_as_accurate_on_data_in_tiny_units():
    def run(unit):
        level = Level(
            flow=lambda x, v, p: 3 * v - x * x / p["unit"],
            output=lambda x, v, p: x,
            parameters={"unit": unit},
            initial_states=[0],
            initial_causes=[0],
        )
        return generate(Hierarchy([level]), unit * models.bump(), noise=False).true_states / unit

    np.testing.assert_allclose(run(1e-9), run(1), atol=1e-4)


@SCHEMES
def test_a_missing_channel_is_the_model_without_it(convolved, scheme):
    gappy = convolved.sensations.to_numpy().copy()
    gappy[:, 3] = np.nan
    fewer = dataclasses.replace(
        models.convolution().levels[0], parameters={"A": models.A, "B": models.B, "C": models.C[:3]}
    )
    with_gap, without = (
        infer(models.convolution(), gappy, scheme=scheme),
        infer(Hierarchy([fewer]), gappy[:, :3], scheme=scheme),
    )
    for name in ("posterior_causes", "posterior_state_sd", "free_energy"):
        np.testing.assert_allclose(with_gap[name], without[name], rtol=1e-7, atol=1e-9)
    assert with_gap.sensory_error.isnull().sum() == 32


def test_a_gap_widens_the_posterior_and_does_not_disturb_the_rest(convolved):
    hidden = np.zeros((32, 4), bool)
    hidden[[13, 20, 21, 22]] = True
    whole = infer(models.convolution(), convolved.sensations)
    gappy = infer(models.convolution(), np.ma.masked_array(convolved.sensations, hidden))
    assert (gappy.posterior_state_sd[21] > 5 * whole.posterior_state_sd[21]).all()
    errors = [
        models.rms(run.posterior_states[~hidden[:, 0]], convolved.true_states[~hidden[:, 0]]) for run in (whole, gappy)
    ]
    assert errors[1] < 1.5 * errors[0]


@SCHEMES
def test_a_later_sample_does_not_change_earlier_beliefs_across_blocks(nonlinear, scheme):
    model, data = nonlinear
    long = np.tile(data.sensations, (4, 1))
    whole = infer(model, long, scheme=scheme).posterior_causes
    for length in (3, 32, 33, 34, 70):
        np.testing.assert_allclose(
            infer(model, long[:length], scheme=scheme).posterior_causes[:-2], whole[: length - 2], atol=1e-12
        )
    # The input repeats, so once the start is forgotten the beliefs do.
    np.testing.assert_allclose(whole[40:60], whole[72:92], atol=1e-3)


def test_batch_equals_loop(nonlinear):
    model, data = nonlinear
    variants = [
        dataclasses.replace(model, levels=[model.levels[0].with_parameters(tau=tau)], smoothness=tau / 8)
        for tau in (2, 4, 6)
    ]
    sensations = np.array([data.sensations * scale for scale in (1, 0.5, -1)])
    batch = infer_batch(variants, sensations)
    for trial, variant in enumerate(variants):
        xr.testing.assert_allclose(
            batch.isel(trial=trial, drop=True).drop_vars("status"), infer(variant, sensations[trial])
        )


def test_a_failed_trial_raises_alone_and_is_nan_in_a_batch():
    model = Hierarchy([models.leaky(output=lambda x, v, p: jnp.sqrt(x + p["tau"]))], state_order=2)
    broken = dataclasses.replace(model, levels=[model.levels[0].with_parameters(tau=-1)])
    with pytest.raises(DivergenceError, match="not finite at bin 0"):
        infer(broken, np.full(40, 2.0))
    with pytest.warns(RuntimeWarning, match="1 of 3 trials failed"):
        batch = infer_batch([model, broken, model], np.full(40, 2.0))
    assert batch.n_failed == 1
    assert (
        list(batch.status == "ok")
        == list(batch.posterior_states.notnull().all(["time", "state"]))
        == [True, False, True]
    )


def test_a_blow_up_raises_with_its_bin():
    explosive = Level(flow=lambda x, v, p: x**2, output=lambda x, v, p: x, initial_states=[1 / 40.5])
    with pytest.raises(DivergenceError, match="bin 41"):
        generate(Hierarchy([explosive]), n_bins=100, noise=False)


def test_generation_without_noise_solves_the_flow():
    def flow(time, x):
        return models.A @ x + models.B[:, 0] * np.exp(-((time - 11) ** 2) / 16)

    expected = integrate.solve_ivp(flow, (0, 31), [0, 0], t_eval=np.arange(32), rtol=1e-10, atol=1e-10).y.T
    data = generate(models.convolution(), models.bump() ** 0.25, noise=False)
    np.testing.assert_allclose(data.true_states, expected, atol=5e-4)
    np.testing.assert_allclose(data.sensations, data.true_states.to_numpy() @ models.C.T, atol=1e-12)


def test_generated_noise_has_each_levels_state_dependent_precision():
    lower = Level(output=lambda x, v, p: v, initial_causes=[0], output_log_precision=lambda x, v, p: 2 + v)
    upper = Level(
        flow=lambda x, v, p: -20 * x,
        output=lambda x, v, p: v,
        initial_states=[0],
        initial_causes=[0],
        output_log_precision=1,
        state_log_precision=-4,
    )
    data = generate(Hierarchy([lower, upper], prior_log_precision=-1, smoothness=1), n_bins=20_000, seed=0)
    middle, top = data.true_causes.to_numpy().T
    standardised = [
        top * np.exp(-0.5),
        (middle - top) * np.exp(0.5),
        (data.sensations[:, 0] - middle) * np.exp(1 + middle / 2),
        20 * data.true_states[:, 0] * np.exp(-2),
    ]
    np.testing.assert_allclose(np.cov(standardised), np.eye(4), atol=0.06)


def thermostat(action_precision):
    level = Level(output=lambda x, v, p: v, initial_causes=[0], output_log_precision=0)
    room = World(output=lambda x, c, a, p: a + c, n_causes=1, output_log_precision=4)
    return Hierarchy(
        [level], prior_log_precision=12, state_order=2, world=room, action_precision=action_precision, action_decay=0
    )


@SCHEMES
def test_action_brings_the_world_to_the_prior_against_a_disturbance(scheme):
    wanted, draught = np.full(200, 2.0), np.full(200, -0.5)
    end = simulate(thermostat(1), wanted, draught, scheme=scheme).isel(time=-1)
    assert (end.sensations.item(), end.action.item()) == pytest.approx((2, 2.5), abs=1e-3)
    assert simulate(thermostat(0), wanted, draught, scheme=scheme).sensations[-1].item() == pytest.approx(
        -0.5, abs=1e-6
    )


def test_noise_depends_on_the_seed_and_the_trial_alone():
    few, many = (simulate_batch(thermostat(0), n_bins=500, n_trials=count, noise=True, seed=7) for count in (2, 5))
    xr.testing.assert_equal(few, many.isel(trial=slice(2)))
    noise = many.sensations[..., 0]
    np.testing.assert_allclose(np.cov(noise * np.exp(2)), np.eye(5), atol=0.2)
    unseeded = simulate(thermostat(0), n_bins=9, noise=True)
    xr.testing.assert_identical(unseeded, simulate(thermostat(0), n_bins=9, noise=True, seed=unseeded.seed))


def test_an_unconstrained_state_has_a_huge_sd_and_spoils_nothing():
    level = Level(
        flow=lambda x, v, p: [v[0] - x[0], 0], output=lambda x, v, p: x[0], initial_states=[0, 0], initial_causes=[0]
    )
    seen, unseen = infer(Hierarchy([level], state_order=2), np.ones(8)).posterior_state_sd[-1]
    alone = Level(flow=lambda x, v, p: v - x, output=lambda x, v, p: x, initial_states=[0], initial_causes=[0])
    assert unseen > 1e6
    assert seen == pytest.approx(infer(Hierarchy([alone], state_order=2), np.ones(8)).posterior_state_sd[-1].item())
