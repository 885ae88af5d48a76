"""From receptor to symptom. Every precision here is measured from spikes, in this run."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from ...analysis import Hypothesis, compare, plots
from ...circuits import MANIPULATIONS, draw_pathways, higher_circuit, pathway_graph, sensory_circuit
from ...core.axes import BLUE, GREEN
from ...core.errors import InputError
from ...predictive_coding import ForceMatching
from ..hypothesis import add_comparison, add_curves, add_dose_response, add_sensitivity, add_verdicts
from ..output import Output
from .run import Claim

_PAPER, _OURS = "Adams, Brown & Friston 2014", "psygain's circuits"
_LESION = {"sensory.nmda_interneuron": 0.3}
HEALTHY = Hypothesis()
CATATONIC = Hypothesis(_LESION, "interneuron NMDA 0.3")
DELUDED = Hypothesis({**_LESION, "higher.d1": 1}, "interneuron NMDA 0.3, higher D1")
TREATED = Hypothesis({**_LESION, "sensory.gaba": 1.5}, "interneuron NMDA 0.3, GABA 1.5")
PYRAMIDAL = Hypothesis({"sensory.nmda_pyramidal": 0.5}, "pyramidal NMDA 0.5")
SENSORY = [
    HEALTHY,
    CATATONIC,
    DELUDED,
    TREATED,
    PYRAMIDAL,
    Hypothesis({"sensory.gaba_pyramidal": 0.7}, "GABA on pyramids 0.7"),
]
TRAIT = Hypothesis({"higher.nmda": 0.5}, "higher NMDA 0.5")
HIGHER = [
    TRAIT,
    Hypothesis({"higher.nmda_pyramidal": 0.5}, "higher pyramidal NMDA 0.5"),
    Hypothesis({"higher.nmda_interneuron": 0.95}, "higher interneuron NMDA 0.95"),
    Hypothesis({"higher.nmda_interneuron": 0.5}, "higher interneuron NMDA 0.5"),
]
_DOSE = 0.5
DRUGS = {
    name: Hypothesis({name: _DOSE}, f"{name} {_DOSE}" + " (mechanism assumed)" * (name == "d2_antagonist"))
    for name in MANIPULATIONS
}
SEDATED = Hypothesis({**_LESION, "benzodiazepine": _DOSE}, f"interneuron NMDA 0.3, benzodiazepine {_DOSE}")
AMPA_KETAMINE = Hypothesis({"ketamine": _DOSE, "sensory.discharge_nmda_share": 0}, f"ketamine {_DOSE}, AMPA discharge")


def reproduce(output: Output, scheme: str, seed: int) -> list[Claim]:
    if scheme != "adaptive":
        raise InputError("The receptors reproduction runs under the adaptive scheme only.")
    groups = {
        "sensory_lesions": ("Lesions of the sensory circuit (± is the 95% interval)", SENSORY),
        "higher_lesions": ("NMDA loss in the higher circuit: the paper's trait hypothesis", HIGHER),
        "manipulations": ("Named manipulations", [*DRUGS.values(), AMPA_KETAMINE, SEDATED]),
    }
    result = compare([hypothesis for _, group in groups.values() for hypothesis in group], seed=seed)
    for name, (title, group) in groups.items():
        add_comparison(output, name, _only(result, group), title)
    output.summary["manipulation_evidence"] = {
        name: {"scales": each.scales, "evidence": each.evidence} for name, each in MANIPULATIONS.items()
    }
    add_curves(output, _only(result, [HEALTHY, CATATONIC, DELUDED]))
    add_verdicts(output, _only(result, SENSORY), only_alike=True)
    sensitivity = CATATONIC.sensitivity(seed=seed)
    add_sensitivity(output, sensitivity, CATATONIC.name)
    doses = HEALTHY.dose_response("sensory.nmda_interneuron", np.linspace(0, 1, 6), seed=seed)
    add_dose_response(output, doses, show=False)
    _circuits(output, seed)
    _chain(output, result, doses, seed)
    return _claims(result, sensitivity)


def _only(result: xr.Dataset, group: list[Hypothesis]) -> xr.Dataset:
    names = [hypothesis.name for hypothesis in group]
    return result.sel(hypothesis=names, rival=names)


def _claims(result: xr.Dataset, sensitivity: xr.Dataset) -> list[Claim]:
    healthy, catatonic, deluded, treated, pyramidal, trait, ketamine = (
        result.sel(hypothesis=each.name)
        for each in (HEALTHY, CATATONIC, DELUDED, TREATED, PYRAMIDAL, TRAIT, DRUGS["ketamine"])
    )
    moving = float(ForceMatching().classify().peak_force_threshold)
    through_ampa = sensitivity.isel(variant=int((sensitivity.discharge_nmda_share == 0).argmax("variant")))
    spared = "The paper's report: ketamine spares attenuation"
    return [
        Claim.equal(
            "The healthy circuits give a healthy agent (calibrated)", _OURS, "regime", healthy.regime.item(), "healthy"
        ),
        Claim.equal("Interneuron NMDA at 0.3 gives catatonia", _OURS, "regime", catatonic.regime.item(), "catatonia"),
        Claim.above(
            "Adding higher-level D1 gives movement back",
            _OURS,
            "the lower bound of peak force",
            deluded.peak_force_low,
            moving,
        ),
        Claim.equal(
            "That movement comes with a false external cause", _OURS, "regime", deluded.regime.item(), "delusion"
        ),
        Claim.above(
            "More GABA raises the catatonic force",
            _OURS,
            "the gap between the intervals",
            treated.peak_force_low - catatonic.peak_force_high,
            0,
        ),
        Claim.above(
            "Halving sensory pyramidal NMDA does not cause catatonia",
            _OURS,
            "the lower bound of peak force",
            pyramidal.peak_force_low,
            moving,
        ),
        Claim.above(
            "With an AMPA-borne discharge, the lesion raises attenuation",
            _OURS,
            "the lower bound of attenuation",
            through_ampa.attenuation_low,
            float(healthy.attenuation_high),
        ),
        Claim.below(
            "Higher-level NMDA loss weakens priors",
            f"{_PAPER}, the trait hypothesis",
            "the upper bound of their change",
            trait.compensation_high,
            0,
        ),
        Claim.above(
            spared,
            f"{_PAPER}, citing a personal communication",
            f"the upper bound of attenuation at a dose of {_DOSE}",
            ketamine.attenuation_high,
            float(healthy.attenuation_low),
        ),
    ]


def _circuits(output: Output, seed: int) -> None:
    """The paper's Fig. 2, and each circuit's wiring, spikes and rates."""
    edges = pd.DataFrame(
        {"source": source, "target": target, **about} for source, target, about in pathway_graph().edges(data=True)
    )
    output.figure("fig2_pathways", edges, (10, 5.5), lambda figure: draw_pathways(figure.subplots()))
    circuits = {"Sensory circuit": sensory_circuit(), "Higher circuit": higher_circuit()}
    movement = np.repeat([0, 1, 0], 20)
    runs = {
        title: circuit.simulate(3, movement=movement * (circuit == sensory_circuit()), seed=seed)
        for title, circuit in circuits.items()
    }

    def draw(figure: Figure) -> None:
        for (wiring, raster, rates), title in zip(figure.subplots(2, 3), circuits, strict=True):
            circuits[title].draw(wiring).set_title(title, fontweight="bold")
            plots.plot_raster(runs[title], raster)
            plots.plot_rates(runs[title], rates)

    table = pd.concat({title: run.rate.to_pandas() for title, run in runs.items()}, names=["circuit"]).reset_index()
    output.figure("circuits", table, (15, 8.5), draw)


def _chain(output: Output, result: xr.Dataset, doses: xr.Dataset, seed: int) -> None:
    """One lesion, followed from firing to force."""
    lesioned = sensory_circuit().with_receptors(nmda_interneuron=_LESION["sensory.nmda_interneuron"])
    curves = {
        (f"{name}, {state}", colour, style): circuit.input_output(
            np.arange(-300, 301, 100), movement=movement, seed=seed
        )
        for name, circuit, colour in [("healthy", sensory_circuit(), BLUE), ("NMDA 0.3", lesioned, GREEN)]
        for state, movement, style in [("rest", 0, "-"), ("movement", 1, "--")]
    }

    def draw(figure: Figure) -> None:
        gain, precision, force = figure.subplots(1, 3)
        for (label, colour, style), curve in curves.items():
            plots.plot_input_output(curve, gain, label=label, color=colour, linestyle=style)
        plots.plot_dose_response(doses, "attenuation", precision).set_xlabel(
            "NMDA on sensory interneurons (1 is healthy)"
        )
        plots.plot_hypotheses(_only(result, [HEALTHY, CATATONIC, TREATED, DELUDED]), "peak_force", force)
        force.set_yticklabels([label.get_text().replace(", ", ",\n") for label in force.get_yticklabels()])
        for ax, title in zip(
            figure.axes, ["Receptor to gain", "Gain to precision", "Precision to symptom"], strict=True
        ):
            ax.set_title(title, fontweight="bold", pad=22)

    table = pd.concat(
        {key[0]: curve.rate.to_pandas() for key, curve in curves.items()}, names=["condition"]
    ).reset_index()
    output.figure("receptor_to_symptom", table, (13, 4), draw)
