"""The Brian2 network behind every circuit. Only `worker.py` imports this, in a process of its own.

Projections are all-to-all and uniform, so a cell needs only each population's mean gate, and a step costs time in
proportion to cells rather than synapses. Every parameter is a variable, so that new values need no new build.
"""

from typing import Any

import brian2 as b2
import numpy as np
from brian2 import ms, mV, second

from .runs import AMPA_DECAY_MS, DELAY_MS, MAX_BINS, MOST_INPUT_SPIKES, NOISE_BASE, NOISE_MULTIPLIER, Layout

# Published: Brunel & Wang 2001. Excitatory currents reverse at 0 mV, and GABA-A's at rest.
_CONSTANTS = {
    "v_rest": -70 * mV,
    "v_threshold": -50 * mV,
    "v_reset": -55 * mV,
    "tau_ampa": AMPA_DECAY_MS * ms,
    "tau_nmda_rise": 2 * ms,
    "tau_nmda": 100 * ms,
    "nmda_opening": 0.5 / ms,
}

_MEMBRANE = """
dv/dt = int(t >= ready) * current / capacitance : volt
current = (g_leak + g_gaba) * (v_rest - v) - (g_afferent * s_afferent + g_ampa + g_nmda * unblocked) * v : amp
ds_afferent/dt = -s_afferent / tau_ampa : 1
ready : second
uniform : 1
carry : 1
g_discharge : siemens (shared)
g_leak : siemens (shared, constant)
g_afferent : siemens (shared, constant)
capacitance : farad (shared, constant)
refractory_time : second (shared, constant)
bin_width : second (shared, constant)
duration : second (shared, constant)
"""
_NMDA_RELEASE = """
ds_nmda/dt = -s_nmda / tau_nmda + nmda_opening * transmitter * (1 - s_nmda) : 1
dtransmitter/dt = -transmitter / tau_nmda_rise : 1
"""
_FAST_GATE = """
dgate/dt = -gate / decay : 1
dpeak/dt = clip(gate - peak, 0, inf) / dt : 1
decay : second (constant)
"""


def build_network(layout: Layout) -> tuple[b2.Network, dict[str, Any], dict[str, Any]]:
    """Return the network, the namespace to run it in, and the variables to read afterwards."""
    clock = b2.Clock(layout.time_step_ms * ms, name="every_step")
    # NMDA gates are slow, so their mean is taken every tenth step. At 0.1 ms it then lags by the synaptic delay.
    slow_clock = b2.Clock(10 * clock.dt, name="every_tenth_step")
    table = np.zeros((MAX_BINS, len(layout.sizes)))
    namespace = {
        **_CONSTANTS,
        # These are indexed by bin: one "second" of theirs is one bin.
        "afferent_rate": b2.TimedArray(table * b2.Hz, dt=1 * second, name="afferent_rate"),
        "discharge_conductance": b2.TimedArray(table * b2.siemens, dt=1 * second, name="discharge_conductance"),
    }
    gates = {
        f"{receptor}_{source}": receptor
        for source, excitatory in enumerate(layout.excitatory)
        for receptor in (("ampa", "nmda") if excitatory else ("gaba",))
    }
    groups = [_cells(index, layout, gates, clock) for index in range(len(layout.sizes))]
    objects, results = [*groups], {"end": clock.variables["t"]}
    for index, (cells, excitatory) in enumerate(zip(groups, layout.excitatory, strict=True)):
        # Gates decay after the cells have used them, as a conductance kept in each cell would.
        fast = b2.NeuronGroup(1, _FAST_GATE, method="euler", clock=clock, order=1, name=f"fast_{index}")
        release = "gate_post += 1.0 / N_pre"
        synapses = [b2.Synapses(cells, fast, on_pre=release, delay=DELAY_MS * ms, clock=clock, name=f"release_{index}")]
        means = {"ampa" if excitatory else "gaba": fast}
        if excitatory:
            means["nmda"] = b2.NeuronGroup(1, "gate : 1", clock=slow_clock, order=-1, name=f"slow_{index}")
            summed = "gate_post = s_nmda_pre / N_pre : 1 (summed)"
            synapses.append(b2.Synapses(cells, means["nmda"], summed, clock=slow_clock, name=f"mean_{index}"))
        for link in synapses:
            link.connect()
        for receptor, mean in means.items():
            for target in groups:
                setattr(target, f"{receptor}_{index}", b2.linked_var(mean, "gate"))
        monitor = b2.SpikeMonitor(cells, name=f"spikes_{index}")
        objects += [*means.values(), *synapses, monitor]
        results |= {
            f"times_{index}": monitor.variables["t"],
            f"cells_{index}": monitor.variables["i"],
            f"count_{index}": monitor.variables["N"],
            f"peak_{index}": fast.variables["peak"],
        }
    return b2.Network(objects, name="network"), namespace, results


def _cells(index: int, layout: Layout, gates: dict[str, str], clock: b2.Clock) -> b2.NeuronGroup:
    excitatory = layout.excitatory[index]
    equations = [_MEMBRANE, _magnesium_block(), _NMDA_RELEASE * excitatory]
    terms = {"ampa": ["0 * siemens"], "nmda": ["g_discharge"], "gaba": ["0 * siemens"]}
    for gate, receptor in gates.items():
        equations += [f"w_{gate} : siemens (shared, constant)", f"{gate} : 1 (linked)"]
        terms[receptor].append(f"w_{gate} * {gate}")
    equations += [f"g_{receptor} = {' + '.join(summed)} : siemens" for receptor, summed in terms.items()]
    cells = b2.NeuronGroup(
        layout.sizes[index],
        "\n".join(equations),
        threshold="v > v_threshold",
        reset="v = v_reset\nready = t + refractory_time - dt / 2" + "\ntransmitter += 1" * excitatory,
        method="euler",
        clock=clock,
        name=f"cells_{index}",
    )
    now = f"floor((t + dt / 2) / bin_width) * second, {index}"
    statements = [f"g_discharge = discharge_conductance({now})", _poisson_input(f"afferent_rate({now}) * dt")]
    cells.run_regularly("\n".join(statements), when="before_groups", name=f"inputs_{index}")
    return cells


def _magnesium_block() -> str:
    """Return the block at 1 mM as a cubic, which is within 0.03% from rest to threshold and far cheaper than exp."""
    volts = np.linspace(-70, -50, 101)
    exact = 1 / (1 + np.exp(-0.062 * volts) / 3.57)
    cubic, square, linear, constant = map(float, np.polyfit(volts, exact, 3, w=1 / exact))
    return f"unblocked = (({cubic} * v / mV + {square}) * v / mV + {linear}) * v / mV + {constant} : 1"


def _poisson_input(expected: str) -> str:
    """Return statements that draw a step's input spikes, by comparing one uniform number with their distribution."""
    lines = [f"expected = {expected}", "chance_0 = exp(-expected)", "up_to_0 = chance_0"]
    for count in range(1, MOST_INPUT_SPIKES):
        lines += [
            f"chance_{count} = chance_{count - 1} * expected / {count}",
            f"up_to_{count} = up_to_{count - 1} + chance_{count}",
        ]
    lines += [
        f"scrambled = {NOISE_MULTIPLIER}.0 * uniform + carry / {NOISE_BASE}.0",
        "carry = floor(scrambled)",
        "uniform = scrambled - carry",
        "s_afferent += " + " + ".join(f"int(uniform >= up_to_{count})" for count in range(MOST_INPUT_SPIKES)),
    ]
    return "\n".join(lines)
