"""Wang's (2002) decision network twice: from psygain's parts, and as one would usually write it in Brian2.

The conventional one has explicit AMPA and GABA synapses, Brian2's own Poisson input and the exact magnesium block.
Its NMDA gates are pooled, as in Brian2's published example; explicit ones would be several times slower.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from psygain.circuits import decision_circuit

TRIALS, SECONDS, BIN = 30, 4.0, 0.05
# From 1 s to 3 s each pool gets 40 Hz more input, tilted by a coherence that makes "a" win every trial.
_ON = (np.arange(80) >= 20) & (np.arange(80) < 60)
STIMULUS = {"a": 40 * (1 + 0.512) * _ON, "b": 40 * (1 - 0.512) * _ON}
MEASURES = {  # the population and the bins
    "spontaneous": (2, slice(10, 20)),
    "winner": (0, slice(50, 60)),
    "loser": (1, slice(50, 60)),
    "delay": (0, slice(70, 80)),
    "interneuron": (3, slice(50, 60)),
}


def conventional(folder: str) -> None:
    """Build it, then run a trial for each line of input and print the loop's seconds and the rates."""
    import brian2 as b2
    from brian2 import Hz, ms, nF, nS

    b2.set_device("cpp_standalone", build_on_run=False)
    membrane = """
    dv/dt = (-(g_leak + g_gaba) * (v + 70 * mV) - g_fast * v - i_nmda) / capacity : volt (unless refractory)
    i_nmda = g_nmda * v / (1 + exp(-0.062 * v / mV) / 3.57) : amp
    dg_fast/dt = -g_fast / (2 * ms) : siemens
    dg_gaba/dt = -g_gaba / (5 * ms) : siemens
    g_nmda : siemens
    """
    release = """
    ds/dt = -s / (100 * ms) + 0.5 / ms * x * (1 - s) : 1
    dx/dt = -x / (2 * ms) : 1
    pool : integer (constant)
    """
    firing = {"threshold": "v > -50 * mV", "reset": "v = -55 * mV", "method": "euler"}
    pyramids = b2.NeuronGroup(
        1600, membrane + release, refractory=2 * ms, namespace={"g_leak": 25 * nS, "capacity": 0.5 * nF}, **firing
    )
    baskets = b2.NeuronGroup(
        400, membrane, refractory=1 * ms, namespace={"g_leak": 20 * nS, "capacity": 0.2 * nF}, **firing
    )
    pyramids.pool = np.repeat([0, 1, 2], [240, 240, 1120])
    pyramids.v = baskets.v = "-60 * mV + 10 * mV * rand()"
    pools = b2.NeuronGroup(3, "total : 1")

    def connect(source, target, model="", only=None, **options):
        synapses = b2.Synapses(source, target, model, **options)
        synapses.connect(j=only) if only else synapses.connect()
        return synapses

    def weight(source):
        return f"(1 + 0.7 * int(pool_post < 2) * (int({source} == pool_post) - 0.15) / 0.85)"

    recurrent = connect(pyramids, pyramids, "w : siemens", on_pre="g_fast += w", delay=0.5 * ms)
    recurrent.w = f"0.05 * nS * {weight('pool_pre')}"
    slow = connect(pools, pyramids, "w : siemens\ng_nmda_post = w * total_pre : siemens (summed)")
    slow.w = f"0.165 * nS * {weight('i')}"
    parts = [
        pyramids, baskets, pools, recurrent, slow,
        connect(pyramids, baskets, on_pre="g_fast += 0.04 * nS", delay=0.5 * ms),
        connect(baskets, pyramids, on_pre="g_gaba += 1.3 * nS", delay=0.5 * ms),
        connect(baskets, baskets, on_pre="g_gaba += 1.0 * nS", delay=0.5 * ms),
        connect(pyramids, pyramids, only="i", on_pre="x += 1", delay=0.5 * ms),
        connect(pyramids, pools, "total_post = s_pre : 1 (summed)", only="pool_pre"),
        connect(pools, baskets, "g_nmda_post = 0.13 * nS * total_pre : siemens (summed)"),
        b2.PoissonInput(pyramids, "g_fast", 1000, 2.4 * Hz, 2.1 * nS),
        b2.PoissonInput(baskets, "g_fast", 1000, 2.4 * Hz, 1.62 * nS),
    ]  # fmt: skip
    stimulus = b2.TimedArray(np.column_stack(list(STIMULUS.values())) * Hz, dt=BIN * b2.second)
    dots = b2.PoissonGroup(480, "stimulus(t, i // 240)")
    monitors = [b2.SpikeMonitor(group) for group in (pyramids[:240], pyramids[240:480], pyramids[480:], baskets)]
    network = b2.Network(*parts, dots, connect(dots, pyramids, only="i", on_pre="g_fast += 2.1 * nS"), *monitors)
    network.run(SECONDS * b2.second, namespace={"stimulus": stimulus})
    b2.device.build(directory=folder, run=False, with_output=False)
    for _ in sys.stdin:
        b2.device.run(with_output=False)
        rates = [np.histogram(monitor.t_[:], 80, (0, SECONDS))[0] / len(monitor.source) / BIN for monitor in monitors]
        print(b2.device._last_run_time, *_measures(np.transpose(rates)), flush=True)


def side_by_side() -> tuple[float, float, str]:
    """Return each side's seconds for a simulated second, and how well their rates agree."""
    circuit, ours, theirs = decision_circuit(), [], []
    circuit.simulate(0.1)
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, Path(__file__), folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as peer,
    ):
        for seed in range(TRIALS):
            print(file=peer.stdin, flush=True)
            theirs.append([float(word) for word in peer.stdout.readline().split()])
            started = time.perf_counter()
            run = circuit.simulate(SECONDS, extra_input_hz=STIMULUS, bin_width=BIN, seed=seed)
            ours.append([time.perf_counter() - started, *_measures(run.rate.to_numpy())])
    ours, theirs = np.array(ours), np.array(theirs)
    errors = np.sqrt((ours.var(axis=0, ddof=1) + theirs.var(axis=0, ddof=1)) / TRIALS)
    rates = list(zip(MEASURES, ours.mean(axis=0)[1:], theirs.mean(axis=0)[1:], errors[1:], strict=True))
    agree = all(abs(our - their) < 3 * error for _, our, their, error in rates)
    listed = ", ".join(f"{name} {our:.2f} and {their:.2f} ± {error:.2f}" for name, our, their, error in rates)
    note = f"rates {'agree within' if agree else 'DIFFER by over'} 3 standard errors of the difference, in Hz: {listed}"
    return statistics.median(ours[:, 0]) / SECONDS, statistics.median(theirs[:, 0]) / SECONDS, note


def _measures(rates: np.ndarray) -> list[float]:
    return [float(rates[bins, population].mean()) for population, bins in MEASURES.values()]


if __name__ == "__main__":
    conventional(sys.argv[1])
