import numpy as np
import pytest

from psygain.analysis import calibrate_discharge, estimate_gain, log_precision_change, measure_gain
from psygain.circuits import higher_circuit, sensory_circuit
from psygain.circuits.library import DISCHARGE_STRENGTH
from psygain.core import InputError

INPUTS = np.tile([1.0, 2, 3], 40)


def poisson_cells(seed, rate=5.0, slope=0.4):
    """Ten cells whose rate is exponential in the input, counted for half a second."""
    counts = np.random.default_rng(seed).poisson(0.5 * rate * np.exp(slope * (INPUTS - 2))[:, None], (len(INPUTS), 10))
    return estimate_gain(counts, INPUTS, window=0.5)


def covers(result, name, truth):
    return bool(result[f"{name}_low"] < truth < result[f"{name}_high"])


def test_intervals_cover_the_known_values_of_poisson_cells_95_times_in_100():
    truths = {"rate": 5, "gain": 2, "noise_variance": 1, "fisher_information": 4}
    results = [poisson_cells(seed) for seed in range(300)]
    for name, truth in truths.items():
        assert np.mean([covers(result, name, truth) for result in results]) == pytest.approx(0.95, abs=0.04), name
    changes = [log_precision_change(poisson_cells(1000 + seed, rate=15), result) for seed, result in enumerate(results)]
    assert np.mean([covers(change, "change", 2 * np.log(3)) for change in changes]) == pytest.approx(0.95, abs=0.04)


def test_two_levels_give_the_stated_formula():
    result = estimate_gain([7, 32, 9, 30, 8, 34, 8, 32], [0, 10] * 4, window=2)
    assert result.gain == pytest.approx(np.sqrt(4 * 16) * np.log(4) / 10)


def test_blocks_keep_repeated_trials_from_looking_like_more_evidence():
    counts = np.random.default_rng(0).poisson(10 * INPUTS)
    once = estimate_gain(counts, INPUTS, window=1)
    blocked = estimate_gain(counts.repeat(4), INPUTS.repeat(4), window=1, blocks=np.arange(len(INPUTS)).repeat(4))
    assert blocked.gain_high == pytest.approx(float(once.gain_high))


def test_silent_and_flat_cells_give_bounds_and_no_precision():
    silent, flat, reference = estimate_gain(0 * INPUTS, INPUTS, window=0.5), poisson_cells(0, slope=0), poisson_cells(1)
    assert (silent.status, flat.status) == ("silent", "unresolved")
    assert silent.gain_high == pytest.approx(-np.log(0.025) / (40 * 0.5) / 2)
    for result in (silent, flat):
        change = log_precision_change(result, reference)
        assert np.isnan(change.change)
        assert change.change_low == -np.inf < change.change_high < 0


@pytest.mark.parametrize(("build", "message"), [
    (lambda: estimate_gain(INPUTS / 7, INPUTS, window=1), "whole numbers"),
    (lambda: estimate_gain(-INPUTS, INPUTS, window=1), "below zero"),
    (lambda: estimate_gain(INPUTS[1:], INPUTS, window=1), "must have shape"),
    (lambda: estimate_gain(INPUTS, 0 * INPUTS, window=1), "between 2 and"),
    (lambda: estimate_gain([1, 2], [1, 2], window=1), "at least 4 trials"),
    (lambda: estimate_gain(INPUTS, INPUTS, window=0), "window must be positive"),
    (lambda: log_precision_change(poisson_cells(0), poisson_cells(1, slope=-0.4)), "no log ratio"),
    (lambda: measure_gain(sensory_circuit(), duration=2), "at least 4"),
    (lambda: calibrate_discharge(k=0), "k must be at least 1"),
])  # fmt: skip
def test_bad_input_gets_one_error_that_names_the_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_measured_gain_is_the_slope_of_the_input_output_curve():
    low, high = sensory_circuit().input_output([-50, 50], duration=60, seed=0).rate.sel(population="pyramidal")
    gain = measure_gain(sensory_circuit(), duration=60, seed=0)
    assert gain.gain == pytest.approx(float(high - low) / 100, rel=0.1)


def test_saturated_and_silent_circuits_are_named_with_a_bound():
    saturated = measure_gain(higher_circuit().with_receptors(nmda_pyramidal=1.3), duration=6, seed=0)
    silent = measure_gain(sensory_circuit().with_receptors(ampa=0.3), duration=6, seed=0)
    assert (saturated.status, silent.status) == ("saturated", "silent")
    assert saturated.rate > 50
    assert 0 < silent.gain_high < saturated.gain_high < 0.02


def test_the_shipped_calibration_can_be_rerun():
    assert covers(calibrate_discharge(duration=20, seed=1), "strength", DISCHARGE_STRENGTH)
