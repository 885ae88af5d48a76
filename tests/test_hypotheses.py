import json
import pickle

import numpy as np
import pytest
import xarray as xr

from psygain.analysis import Hypothesis, compare
from psygain.circuits import Receptors
from psygain.core import InputError
from psygain.predictive_coding import ForceMatching

OPTIONS = {"seed": 3}
LESION = Hypothesis({"sensory.nmda_interneuron": 0.3})
RIVALS = [Hypothesis(), LESION, Hypothesis({"sensory.gaba_pyramidal": 0.7}), Hypothesis({"sensory.nmda": 1}, "sham")]


@pytest.fixture(scope="module")
def compared():
    return compare(RIVALS, **OPTIONS)


def test_settings_reach_their_levels_and_combine():
    settings = {
        "ketamine": 0.5,
        "sensory.nmda": 0.5,
        "d1_agonist": 1,
        "d1": 0.5,
        "higher.benzodiazepine": 1,
        "d2_antagonist": 1,
        "gaba_synthesis_loss": 0.25,
    }
    case = Hypothesis(settings).case()
    gaba = {"gaba_pyramidal": 0.75, "gaba_interneuron": 0.75}
    assert case.sensory == Receptors(nmda_pyramidal=0.25, nmda_interneuron=0.25, d1=0.5, **gaba)
    assert case.higher == Receptors(nmda_pyramidal=0.5, nmda_interneuron=0.5, d1=1.5, d2=-1, gaba_decay=2, **gaba)
    assert pickle.loads(pickle.dumps(LESION)) == LESION


def test_each_link_follows_from_the_one_before(compared):
    healthy, lesion = compared.isel(hypothesis=0), compared.isel(hypothesis=1)
    rest, movement, _ = lesion.gain.to_numpy()
    assert lesion.attenuation == pytest.approx(2 * np.log(rest / movement))
    assert lesion.sensory_log_precision == pytest.approx(8 + 2 * np.log(rest / float(healthy.gain[0])))
    assert (healthy.sensory_log_precision_low, lesion.compensation_high) == (8, 0)
    model = ForceMatching(attenuation=lesion.attenuation, sensory_log_precision=lesion.sensory_log_precision)
    np.testing.assert_allclose(lesion.curve_peak_force, model.matching_curve().peak_force, atol=1e-6)
    assert (lesion.regime, lesion.regime_share.sel(label="catatonia")) == ("catatonia", 1)


def test_uncertainty_in_attenuation_becomes_uncertainty_in_force(compared):
    healthy = compared.isel(hypothesis=0)
    for end in ("low", "high"):
        expected = ForceMatching(attenuation=healthy[f"attenuation_{end}"]).simulate().peak_force
        assert healthy[f"peak_force_{end}"] == pytest.approx(float(expected), abs=0.004)


def test_a_prediction_does_not_depend_on_its_company(compared):
    alone, dosed = (
        LESION.predict(**OPTIONS),
        Hypothesis().dose_response("sensory.nmda_interneuron", [1, 0.3], **OPTIONS),
    )
    for name in ("attenuation_low", "peak_force_high", "rate"):
        np.testing.assert_array_equal(alone[name], compared[name][1])
        np.testing.assert_array_equal(dosed[name], compared[name][:2])
    assert alone.attenuation != LESION.predict(seed=4).attenuation


def test_rates_tell_apart_two_lesions_that_force_matching_cannot(compared):
    verdicts = compared[["apart_by_force_matching", "apart_by_firing_rates"]].to_dataarray()
    assert verdicts[:, 0, 1].to_numpy().tolist() == ["yes", "yes"]
    assert verdicts[:, 2, 1].to_numpy().tolist() == ["no", "yes"]
    assert verdicts[:, 0, 3].to_numpy().tolist() == ["no", "no"]


def test_a_result_survives_netcdf(compared, tmp_path):
    compared.to_netcdf(tmp_path / "compared.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "compared.nc"), compared)
    assert json.loads(compared.parameters)["settings"]["sham"] == {"sensory.nmda": 1}


def test_failed_circuits_are_undetermined_with_bounds_and_the_rest_go_on():
    runaway = {"higher.ampa": 10, "higher.gaba_interneuron": 10, "higher.gaba_pyramidal": 0, "higher.gaba_decay": 10}
    broken = [{"sensory.nmda_interneuron": 3}, {"higher.nmda_pyramidal": 1.3}, runaway, {}]
    result = compare([Hypothesis(settings) for settings in broken], seed=0, duration=6)
    assert (result.regime.to_numpy().tolist(), result.n_failed) == (["undetermined"] * 3 + ["healthy"], 3)
    for status, words in zip(
        result.status.to_numpy(),
        ["in movement is silent", "higher circuit is saturated", "ran away", "ok"],
        strict=True,
    ):
        assert words in status
    assert result.peak_force.isnull().sum() == 3
    assert 6 < result.attenuation_low[0] < result.attenuation_high[0] == np.inf
    assert result.apart_by_force_matching[0, 3] == "unsure"


@pytest.mark.parametrize(("build", "message"), [
    (lambda: Hypothesis({"sensory.nmda_interneuron": -0.3}), "sensory.nmda_interneuron=-0.3: .* at least 0"),
    (lambda: Hypothesis({"sensory.nmda_inter": 1}), "Did you mean 'sensory.nmda_interneuron'"),
    (lambda: Hypothesis({"ketamine": 2}), "dose of ketamine must be at most 1"),
    (lambda: Hypothesis({"higher.discharge_nmda_share": 0}), "no corollary discharge"),
    (lambda: Hypothesis("ketamine"), "must be a dict"),
    (lambda: LESION.predict(sed=1), "Did you mean 'seed'"),
    (lambda: LESION.predict(k=9), "k must be at most 4"),
    (lambda: LESION.predict(thresholds={}), "must be a Thresholds"),
    (lambda: LESION.dose_response("ketamine", []), "between 1 and"),
    (lambda: compare([LESION, LESION]), "name of its own"),
])  # fmt: skip
def test_bad_input_gets_one_error_that_names_the_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()
