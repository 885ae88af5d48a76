"""The numerical parts, each against an answer found another way."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import Polynomial
from scipy import integrate, interpolate, linalg

from psygain.generalized_filtering import Hierarchy, Level, rosenbrock, series
from psygain.generalized_filtering.coordinates import advance, smoothness_precision
from psygain.generalized_filtering.free_energy import Belief, Equations, Evidence
from psygain.generalized_filtering.linear_algebra import exponential_column, last_variances_and_log_determinant, solver

seeds = st.integers(0, 2**16)


@pytest.fixture(autouse=True, scope="module")
def _float64():
    with jax.enable_x64(True):
        yield


@pytest.mark.parametrize("smoothness", [0.125, 0.5, 3])
def test_precision_of_derivatives_inverts_their_covariance(smoothness):
    def correlation(lag):
        return jnp.exp(-(lag**2) / (4 * smoothness**2))

    derivatives = []
    for _ in range(7):
        derivatives.append(float(correlation(0.0)))
        correlation = jax.grad(correlation)
    covariance = np.array([[(-1) ** i * derivatives[i + j] for j in range(4)] for i in range(4)])
    precision, log_determinant = smoothness_precision(4, smoothness)
    np.testing.assert_allclose(precision @ covariance, np.eye(4), atol=1e-10)
    assert log_determinant == pytest.approx(-np.linalg.slogdet(covariance)[1])


@given(seeds, st.integers(1, 8))
def test_local_polynomials_recover_a_polynomials_derivatives(seed, count):
    curve = Polynomial(np.random.default_rng(seed).normal(size=count), domain=[0, 20])
    orders = series.local_polynomials(curve(np.arange(21.0))[:, None], count)
    for time in (5, 10, 16):
        np.testing.assert_allclose(orders[time, :, 0], [curve.deriv(k)(time) for k in range(count)], atol=1e-9)
    np.testing.assert_allclose(orders[:, 0, 0], curve(np.arange(21.0)), atol=1e-9)


def test_spline_is_scipys_through_held_ends():
    samples = np.random.default_rng(0).normal(size=(12, 2))
    expected = interpolate.make_interp_spline(np.arange(-80, 92), np.pad(samples, ((80, 80), (0, 0)), "edge"), k=5)
    for time, orders in enumerate(series.spline(samples)):
        np.testing.assert_allclose(advance(orders, 0.3), [expected(time + 0.3, k) for k in range(6)], atol=1e-9)


def test_smooth_noise_has_unit_variance_and_the_models_autocorrelation():
    noise = series.smooth_noise(np.random.default_rng(0), (200_000, 1), 1.5)[:, 0]
    for lag in (0, 1, 3):
        assert np.mean(noise * np.roll(noise, lag)) == pytest.approx(np.exp(-(lag**2) / 9), abs=0.02)


@given(seeds, st.floats(-3, 1.3))
def test_exponential_is_scipys(seed, log_scale):
    matrix = np.random.default_rng(seed).normal(size=(9, 9)) * 10**log_scale
    expected = (linalg.expm(matrix) - np.eye(9))[:, 0]
    np.testing.assert_allclose(jax.jit(exponential_column)(matrix), expected, atol=1e-5 * abs(expected).max())


def test_exponential_keeps_a_slow_mode_beside_a_very_stiff_one():
    matrix = np.array([[0, 0, 0], [1, -0.1, 0], [0, 1e14, -1e14]])
    np.testing.assert_allclose(exponential_column(matrix)[1:], -np.expm1(-0.1) / 0.1, rtol=1e-10)


@pytest.mark.parametrize("size", [5, 80])
def test_solver_solves_at_either_size(size):
    matrix = np.random.default_rng(0).normal(size=(size, size))
    np.testing.assert_allclose(solver(matrix)(matrix @ np.arange(size)), np.arange(size), atol=1e-8)


def test_variances_survive_a_precision_that_float64_cannot_hold():
    # The sum of the two variables is known 1e18 times as precisely as their difference.
    variances, log_determinant = last_variances_and_log_determinant(jnp.array([[1e9, 1e9], [1, -1.0]]), 2)
    np.testing.assert_allclose(variances, 0.25, rtol=1e-6)
    assert log_determinant == pytest.approx(2 * np.log(2e9))


def test_rosenbrock_step_has_order_five():
    def rate(time, state):
        return jnp.array([jnp.cos(time) * state[0] ** 2, -state[1] * state[0]])

    def error(size):
        end, _ = rosenbrock.step(rate, jnp.zeros(()), jnp.array([0.5, 1.0]), jnp.array(size))
        return abs(end[0] - 1 / (2 - np.sin(size)))

    assert np.log2(error(0.1) / error(0.05)) == pytest.approx(6, abs=0.3)


def test_stiff_bin_agrees_with_radau():
    def rate(time, state):
        return jnp.array([state[1], 1e4 * ((1 - state[0] ** 2) * state[1] - state[0]) + jnp.sin(time)])

    expected = integrate.solve_ivp(jax.jit(rate), (0, 1), [2, 0.0], "Radau", rtol=1e-9, atol=1e-9).y[:, -1]
    end, _ = rosenbrock.solve_bin(rate, jnp.array([2, 0.0]), jnp.array(0.01), jnp.array(1e-8))
    np.testing.assert_allclose(end, expected, rtol=1e-5)


def test_gradient_is_that_of_the_energy_by_finite_differences():
    """Two nonlinear levels, with state-dependent precision on outputs and on motion."""

    def parts(lib, x, v):
        flow = lib.array([lib.sin(x[0]) * v[0], v[1] - x[1] ** 2])
        outputs = lib.array([x[0] * v[0], lib.exp(x[1]) + v[1]])
        return flow, outputs, lib.array([1 + x[0] * v[0], 2 - v[1] ** 2]), lib.array([lib.cos(x[0]), x[1] + v[1]])

    def level(index):
        def part(which):
            def function(x, v, p):
                return parts(jnp, jnp.full(2, x[0]), jnp.full(2, v[0]))[which][index]

            return function

        roles = dict(
            zip(["flow", "output", "output_log_precision", "state_log_precision"], map(part, range(4)), strict=True)
        )
        return Level(**roles, initial_states=[0], initial_causes=[0])

    model = Hierarchy(
        [level(0), level(1)], prior_log_precision=0.5, state_order=3, cause_order=1, expectation_log_precision=-1
    )
    generator = np.random.default_rng(1)
    start, sensations, prior = (
        generator.normal(size=12) / 2,
        generator.normal(size=(4, 1)),
        generator.normal(size=(4, 1)),
    )
    order_precision = smoothness_precision(4, 0.5)[0]

    def lay_out(expectations):
        return np.hstack(
            [expectations[:8].reshape(4, 2), np.vstack([expectations[8:].reshape(2, 2), np.zeros((2, 2))])]
        )

    def predict(point):
        flow, outputs, _, _ = parts(np, point[:2], point[2:])
        return np.r_[outputs, 0, flow]

    def differences(function, point):
        return np.array(
            [(function(point + step) - function(point - step)) / 2e-6 for step in 1e-6 * np.eye(len(point))]
        )

    # Higher orders see the Jacobian as a constant, and the last motion error is measured from where it stands.
    slopes = differences(predict, lay_out(start)[0])

    def energy(expectations):
        orders = lay_out(expectations)
        targets = np.hstack(
            [
                sensations,
                orders[:, 2:3],
                orders[:, 3:] - prior,
                np.vstack([orders[1:, :2], lay_out(start)[3] @ slopes[:, 3:]]),
            ]
        )
        errors = targets - np.vstack([predict(orders[0]), orders[1:] @ slopes])
        _, _, on_outputs, on_motion = parts(np, orders[0, :2], orders[0, 2:])
        log_precision = np.r_[on_outputs, 0.5, on_motion]
        weak_prior = np.exp(-1) * np.sum(orders * (order_precision @ orders))
        return (
            np.sum(errors * (order_precision @ errors) * np.exp(log_precision)) - 4 * log_precision.sum() + weak_prior
        ) / 2

    evidence = Evidence(jnp.array(sensations), jnp.array(prior), jnp.ones(1))
    gradient = jax.jit(lambda values: Belief(Equations(model.structure, values), jnp.array(start), evidence).gradient())
    np.testing.assert_allclose(gradient(model.values), differences(energy, start), rtol=1e-5, atol=1e-6)
