import dataclasses

import numpy as np
import pytest
import xarray as xr
from scipy import integrate

from psygain.circuits import (
    INTERNEURON,
    PYRAMIDAL,
    Circuit,
    Population,
    Projection,
    Receptors,
    decision_circuit,
    higher_circuit,
    pathway_graph,
    pathway_sign,
    runner,
    sensory_circuit,
)
from psygain.core import DivergenceError, InputError

SENSORY = sensory_circuit()


def pair(pyramidal=None, interneuron=None, projections=(), **settings):
    """A circuit of the usual sizes, so that it needs no build of its own."""
    populations = [
        Population("e", PYRAMIDAL, 800, **{"input_hz": 0, **(pyramidal or {})}),
        Population("i", INTERNEURON, 200, **{"input_hz": 0, **(interneuron or {})}),
    ]
    return Circuit(populations, projections, **settings)


def steady_rate(cell, nmda_ns=0.0, ampa_ns=0.0, gaba_ns=0.0):
    """The rate of a cell under constant conductances, from the time that it takes to climb to threshold."""

    def ms_per_mv(v):
        excitation = ampa_ns + nmda_ns / (1 + np.exp(-0.062 * v) / 3.57)
        return 1e3 * cell.capacitance_nf / (-(cell.leak_ns + gaba_ns) * (v + 70) - excitation * v)

    return 1e3 / (cell.refractory_ms + integrate.quad(ms_per_mv, -55, -50)[0])


def settled(circuit, **options):
    return circuit.simulate(3, seed=0, **options).rate[20:].mean("time").to_numpy()


def test_nmda_current_fires_a_cell_at_the_rate_that_the_exact_magnesium_block_gives():
    rates = settled(pair({"discharge_ns": 150}, {"discharge_ns": 110}), movement=1)
    gate = 2.56 / 3.56
    np.testing.assert_allclose(
        rates, [steady_rate(PYRAMIDAL, 150 * gate), steady_rate(INTERNEURON, 110 * gate)], rtol=0.01
    )


def test_each_receptor_passes_the_mean_conductance_of_its_kinetics():
    ampa = pair({"discharge_ns": 150}, projections=[Projection("e", "i", "ampa", 90)])
    source, target = settled(ampa, movement=1)
    assert target == pytest.approx(steady_rate(INTERNEURON, ampa_ns=90 * source * 0.002), rel=0.05)

    gaba = pair({"discharge_ns": 200}, {"discharge_ns": 110}, [Projection("i", "e", "gaba", 20)], gaba_decay_ms=8)
    target, source = settled(gaba, movement=1)
    assert target == pytest.approx(steady_rate(PYRAMIDAL, 200 * 2.56 / 3.56, gaba_ns=20 * source * 0.008), rel=0.02)

    source, target = settled(pair({"discharge_ns": 150}, projections=[Projection("e", "i", "nmda", 120)]), movement=1)
    period = 1e3 / source

    def opening(time, gate):
        return -gate / 100 + 0.5 * np.exp(-(time % period) / 2) / -np.expm1(-period / 2) * (1 - gate)

    times = np.linspace(20 * period, 21 * period, 200)
    gate = integrate.solve_ivp(opening, (0, times[-1]), [0], t_eval=times, max_step=0.1).y.mean()
    assert target == pytest.approx(steady_rate(INTERNEURON, 120 * gate), rel=0.02)


def test_cells_get_independent_noise():
    run = pair({"input_hz": 2400}).simulate(20, bin_width=0.1, seed=0)
    counts = np.histogram2d(run.spike_time, run.spike_cell, [180, 800], [(2, 20), (0, 800)])[0]
    assert counts.sum(axis=1).var() / counts.var(axis=0).sum() == pytest.approx(1, abs=0.3)


def test_corollary_discharge_silences_the_sensory_circuit_while_it_lasts():
    run = SENSORY.simulate(4, movement=[0, 0, 1, 0], bin_width=1, seed=0)
    np.testing.assert_allclose(run.rate.sel(population="pyramidal")[1:], [9.4, 0.25, 9.4], atol=0.7)
    assert run.sizes["spike"] == (run.rate * run["size"]).sum().round()
    assert (run.spike_cell >= 800).sum() == (200 * run.rate.sel(population="interneuron")).sum().round()


def test_decision_network_picks_the_stronger_input_and_remembers_it():
    run = decision_circuit().simulate(4, bin_width=1, extra_input_hz={"b": [0, 70, 70, 0], "a": [0, 10, 10, 0]}, seed=0)
    assert 1.5 < run.rate.sel(time=0, population="nonselective") < 3.5
    assert run.rate.sel(time=3, population="b") > 10 > 3 > run.rate.sel(time=3, population="a")


def test_a_seed_fixes_the_result_for_any_number_of_workers(monkeypatch):
    curve = SENSORY.input_output([-100, 0, 0, 100], duration=1, seed=5)
    monkeypatch.setattr(runner, "usable_cores", lambda: 1)
    xr.testing.assert_identical(curve, SENSORY.input_output([-100, 0, 0, 100], duration=1, seed=5))
    low, one, other, high = curve.rate.sel(population="pyramidal").to_numpy()
    assert low < min(one, other) < max(one, other) < high


def test_a_runaway_network_raises():
    with pytest.raises(DivergenceError, match="ran away"):
        higher_circuit().with_receptors(ampa=10, gaba_interneuron=10, gaba_pyramidal=0, gaba_decay=10).simulate(
            1, seed=0
        )


def conductances(circuit):
    return {(link.receptor, link.target): link.total_ns for link in circuit.projections}


@pytest.mark.parametrize(("name", "changed"), [
    ("nmda_pyramidal", [("nmda", "pyramidal")]),
    ("nmda_interneuron", [("nmda", "interneuron")]),
    ("ampa", [("ampa", "pyramidal"), ("ampa", "interneuron")]),
    ("gaba_pyramidal", [("gaba", "pyramidal")]),
    ("gaba_interneuron", [("gaba", "interneuron")]),
    ("gaba_decay", []),
])  # fmt: skip
def test_a_scaling_touches_its_own_receptors_alone(name, changed):
    halved = SENSORY.with_receptors(**{name: 0.5})
    assert conductances(halved) == {
        key: value * (0.5 if key in changed else 1) for key, value in conductances(SENSORY).items()
    }
    ours, usual = halved.population("interneuron"), SENSORY.population("interneuron")
    ratios = (
        ours.discharge_ns / usual.discharge_ns,
        ours.cell.afferent_ns / usual.cell.afferent_ns,
        halved.gaba_decay_ms / 10,
    )
    assert ratios == tuple(0.5 if name == other else 1 for other in ("nmda_interneuron", "ampa", "gaba_decay"))


def test_dopamine_and_combination():
    modulated = higher_circuit().with_receptors(Receptors(d1=0.5, nmda_pyramidal=0.5), d1=0.5, d2=1, nmda_pyramidal=0.5)
    assert conductances(modulated)["nmda", "pyramidal"] == pytest.approx(261.6 * 0.25 * 1.3)
    assert conductances(modulated)["nmda", "interneuron"] == pytest.approx(206.4 * 1.3)
    assert [group.cell.leak_ns for group in modulated.populations] == pytest.approx([25 * 0.92 * 1.08, 20])
    assert SENSORY.with_receptors() == SENSORY


def test_wiring_graph():
    edges = {
        (source, target, about["receptor"], about["sign"])
        for source, target, about in sensory_circuit(1).graph().edges(data=True)
    }
    assert len(edges) == 7
    assert {("interneuron", "pyramidal", "gaba", -1), ("corollary discharge", "interneuron", "nmda", 1)} < edges


def test_pathway_signs_are_the_captions():
    assert pathway_sign("nmda", "prefrontal", "cortical_precision") == 1
    assert pathway_sign("nmda", "prefrontal", "ventral_striatum") == -1
    assert pathway_sign("nigral", "indirect_pathway") == pathway_sign("hippocampus", "ventral_striatum") == 1
    assert pathway_sign("nmda", "cortical_precision") == 0  # through basket cells, the sign turns
    assert {region for _, region in pathway_graph().nodes(data="region")} == {
        "cortex",
        "hippocampus",
        "midbrain",
        "striatum",
    }


@pytest.mark.parametrize(("build", "message"), [
    (lambda: SENSORY.with_receptors(nmda_interneuron=-0.1), "nmda_interneuron must be at least 0"),
    (lambda: SENSORY.with_receptors(nmda_interneurons=1), "Did you mean 'nmda_interneuron'"),
    (lambda: SENSORY.with_receptors(ampa=np.nan), "NaN"),
    (lambda: SENSORY.with_receptors({"ampa": 1}), "must be a Receptors"),
    (lambda: sensory_circuit(discharge_nmda_share=75), "at most 1"),
    (lambda: pair(projections=[Projection("e", "j", "ampa", 1)]), "Unknown population 'j'"),
    (lambda: pair(projections=[Projection("e", "i", "gaba", 1)]), "do not release"),
    (lambda: Circuit([SENSORY.populations[0]] * 2), "different names"),
    (lambda: dataclasses.replace(PYRAMIDAL, leak_ns=0), "positive"),
    (lambda: SENSORY.simulate(1.02), "whole number of bins"),
    (lambda: SENSORY.simulate(1, movement=[0, 1]), "each of the 20 bins"),
    (lambda: SENSORY.simulate(1, movement=-1), "movement must be at least 0"),
    (lambda: SENSORY.simulate(1, extra_input_hz={"pyramidal": -3000}), "total input"),
    (lambda: SENSORY.simulate(1, extra_input_hz={"pyramidal": 9000}), "at most 7000"),
    (lambda: SENSORY.simulate(1, extra_input_hz=np.ones(20)), "must be a dict"),
    (lambda: SENSORY.simulate(1, time_step_ms=0.03), "whole number of time steps"),
    (lambda: SENSORY.simulate(1e6), "past the limit"),
    (lambda: SENSORY.simulate(2000, bin_width=1), "past the limit"),
    (lambda: pathway_sign("nmda", "hipocampus"), "Did you mean 'hippocampus'"),
    (lambda: pathway_sign("gamma", "nmda"), "No pathway"),
])  # fmt: skip
def test_bad_input_gets_one_error_that_names_the_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()
