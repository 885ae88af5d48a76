import dataclasses
import json
import pickle

import numpy as np
import pytest
import radau
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from psygain.core import DivergenceError
from psygain.predictive_coding import ForceMatching, Thresholds

HEALTHY = ForceMatching()


@settings(max_examples=15)
@given(st.floats(0, 8), st.floats(0, 9), st.floats(2, 11), st.floats(0.2, 2))
def test_force_agrees_with_radau_at_any_setting(attenuation, state, prior, amplitude):
    trial = ForceMatching(attenuation, state, prior).simulate(amplitude)
    np.testing.assert_allclose(
        trial.true_force, radau.true_force(attenuation, state, prior, amplitude, rtol=1e-6), atol=1e-3
    )


@pytest.mark.parametrize(("regime", "peak", "matched"), [("healthy", 1.852, 1.397), ("catatonia", 0.767, 0.715)])
def test_one_step_a_bin_gives_spms_forces(regime, peak, matched):
    trial = ForceMatching.regime(regime).simulate(scheme="spm")
    assert (trial.peak_force, trial.matched_force) == pytest.approx((peak, matched), abs=6e-4)


@pytest.mark.parametrize("setting", [(6, 1, 3), (6, 0, 2), (8, 5, 7)])
def test_one_step_a_bin_refuses_where_spm_is_silently_wrong(setting):
    with pytest.raises(DivergenceError, match=r"moved a state-dependent log-precision .* scheme='adaptive'"):
        ForceMatching(*setting).simulate(scheme="spm")
    solved = ForceMatching(*setting).simulate()
    assert solved.peak_force < 4
    assert solved.false_cause_z > -1


@pytest.mark.parametrize("regime", ["healthy", "catatonia", "compensated", "delusion"])
def test_each_named_regime_gets_its_own_label_and_a_converged_trial(regime):
    model = ForceMatching.regime(regime)
    label, trial = model.classify(), model.simulate()
    assert label.regime == model.classify(scheme="spm").regime == regime
    assert label.peak_force == trial.true_force.max()
    finer = model.simulate(tolerance=trial.tolerance / 2)
    assert abs(trial.posterior_causes - finer.posterior_causes).max() < 5e-4


@pytest.mark.parametrize(("changes", "cause"), [
    ({"attenuation": 2}, "lost attenuation"),
    ({"compensation": -3}, "weak priors"),
    ({"attenuation": 5.5, "compensation": -3}, "weak priors"),
    ({"attenuation": 0, "compensation": 0.2}, "lost attenuation"),
    ({"attenuation": 1, "compensation": -3}, "lost attenuation and weak priors"),
    ({"attenuation": 3, "compensation": -1}, "lost attenuation with weak priors"),
    ({"sensory_log_precision": 13}, "raised sensory precision"),
])  # fmt: skip
def test_catatonia_names_its_cause(changes, cause):
    label = ForceMatching(**changes).classify()
    assert (label.regime, label.cause) == ("catatonia", cause)


def test_thresholds_are_settable_and_tried_in_order():
    assert ForceMatching.regime("delusion").classify(Thresholds(false_cause_z=-5)).regime == "compensated"
    assert ForceMatching.regime("catatonia").classify(Thresholds(force_ratio=0.3)).regime == "compensated"
    assert ForceMatching.regime("catatonia").classify(Thresholds(false_cause_z=-0.01)).regime == "catatonia"


def test_compensation_adds_to_both_precisions():
    xr.testing.assert_equal(ForceMatching(2, 4, 6, compensation=4).simulate(), ForceMatching(2, 8, 10).simulate())


def test_matched_force_is_the_lower_bound_at_the_peak():
    trial = ForceMatching(percept_z=1).simulate()
    peak = trial.isel(time=int(trial.true_force.argmax("time"))).sel(state="internal")
    assert trial.matched_force == peak.posterior_states - peak.posterior_state_sd


def test_false_cause_ignores_bins_with_a_real_external_force():
    pull = -np.exp(-((np.arange(80) - 60) ** 2) / 16) * (np.arange(80) > 45)
    trial = HEALTHY.simulate(external_force=pull)
    assert (trial.posterior_causes / trial.posterior_cause_sd).sel(cause="external").min() < -2
    assert trial.false_cause_z == pytest.approx(float(HEALTHY.simulate().false_cause_z), abs=1e-3)
    assert np.isnan(HEALTHY.simulate(external_force=np.ones(8)).false_cause_z)


def test_replayed_force_is_felt_on_the_skin_and_not_in_the_muscle():
    run = HEALTHY.replay("produced")
    muscle, skin = run.sensations[32:].to_numpy().T
    np.testing.assert_allclose(skin - muscle, HEALTHY.simulate().true_force, atol=1e-12)


def test_noisy_repeats_scatter_as_spms_do():
    trials = HEALTHY.repeat(200, seed=1, scheme="spm")
    assert trials.peak_force_mean == pytest.approx(1.864, abs=0.01)
    assert trials.peak_force.std() == pytest.approx(0.025, rel=0.3)
    inside = (trials.peak_force_low <= trials.peak_force) & (trials.peak_force <= trials.peak_force_high)
    assert inside.mean() == 0.9


def test_curve_is_single_trials_with_intervals_around_them():
    curve = HEALTHY.matching_curve([2, 1], repeats=40, seed=0)
    assert curve.peak_force.sel(amplitude=2) == HEALTHY.simulate(2).peak_force
    assert ((curve.matched_force_low < curve.matched_force) & (curve.matched_force < curve.matched_force_high)).all()
    assert curve.peak_force_high[1] < curve.peak_force_low[0]


@pytest.mark.parametrize("regime", ["healthy", "catatonia", "delusion"])
def test_prediction_inverts_the_curve_in_newtons(regime):
    model = ForceMatching.regime(regime)
    curve = model.matching_curve([1.9, 0.6, 1.1])
    prediction = model.predict(2 * curve.matched_force, newtons_per_unit=2)
    np.testing.assert_allclose(prediction.produced_force, 2 * curve.peak_force, atol=2e-3)
    np.testing.assert_allclose(prediction.amplitude, curve.amplitude, atol=2e-3)


def test_an_unreachable_target_is_nan_with_its_reason():
    prediction = HEALTHY.predict([1, 10])
    assert list(prediction.produced_force.isnull()) == [False, True]
    assert "No press" in prediction.status[1].item()
    assert prediction.n_failed == 1


def test_results_round_trip_through_netcdf_with_their_provenance(tmp_path):
    model = ForceMatching(attenuation=5)
    results = [
        model.simulate(noise=True, seed=2**40),
        model.repeat(3),
        model.classify(),
        model.predict([1]),
        model.matching_curve(repeats=2),
    ]
    for index, result in enumerate(results):
        result.to_netcdf(tmp_path / f"{index}.nc")
        xr.testing.assert_identical(xr.load_dataset(tmp_path / f"{index}.nc"), result)
        assert (json.loads(result.parameters)["attenuation"], result.format_version) == (5, 1)
        assert "jax" in json.loads(result.versions)


def test_a_result_is_an_ordinary_dataset_that_shares_nothing():
    trial = HEALTHY.simulate()
    built = xr.Dataset(
        {name: (array.dims, array.to_numpy()) for name, array in trial.items()},
        {name: axis.to_numpy() for name, axis in trial.coords.items()},
        trial.attrs,
    )
    xr.testing.assert_identical(trial, built)
    trial.time.attrs["units"] = "bins"
    trial.true_force[:] = 0
    trial.coords["state"] = ["mine", "theirs"]
    again = HEALTHY.simulate()
    assert (again.time.attrs, again.true_force.max(), again.state[0]) == ({}, again.peak_force, "internal")


def test_a_model_is_a_value():
    HEALTHY.simulate()
    assert pickle.loads(pickle.dumps(HEALTHY)) == HEALTHY
    assert {dataclasses.replace(HEALTHY, attenuation=2)} == {ForceMatching.regime("catatonia")}
