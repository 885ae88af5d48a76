"""Circuits as guests: beside the user's Brian2, in other processes, without a compiler, and under Ctrl-C."""

import concurrent.futures
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from psygain.circuits import builds, higher_circuit, sensory_circuit

pytestmark = pytest.mark.skipif(not (shutil.which("g++") and shutil.which("make")), reason="needs g++ and make")

COUNT = "from psygain.circuits import sensory_circuit; print(sensory_circuit().simulate(0.3, seed=1).sizes['spike'])"
TINY = """
from psygain.circuits import PYRAMIDAL, Circuit, Population
print(Circuit([Population("cells", PYRAMIDAL, 20, 3000)]).simulate(1, seed=1).sizes["spike"])
"""


def start(code, folder, **environment):
    (folder / "tmp").mkdir(exist_ok=True)
    environment = {**os.environ, "TMPDIR": str(folder / "tmp"), **environment}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell that runs the tests in the background has Ctrl-C ignored, and its children would inherit that.
    listening = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    return subprocess.Popen([sys.executable, "-c", listening + code], cwd=folder, env=environment, **pipes)


def interrupt(process, folder, once_there_is):
    deadline = time.monotonic() + 120
    while not list(folder.glob(once_there_is)):
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.02)
    time.sleep(0.3)  # until the child is under way
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=10)
    assert (output, errors.splitlines()[-1]) == ("", "KeyboardInterrupt")
    assert not list((folder / "tmp").iterdir())


def test_new_doses_seeds_durations_and_circuits_of_one_size_never_recompile(monkeypatch):
    first = sensory_circuit().simulate(0.5, seed=1)
    monkeypatch.setattr(builds, "_programs", {})
    monkeypatch.setattr(builds, "_build", lambda *_: pytest.fail("compiled again"))
    with concurrent.futures.ThreadPoolExecutor() as threads:  # where Brian2 itself cannot even be imported
        other = threads.submit(higher_circuit().with_receptors(d1=1).simulate, 0.7, seed=2, bin_width=0.1).result()
    assert first.sizes["spike"] != other.sizes["spike"] > 0


def test_ctrl_c_during_a_build_leaves_nothing_and_two_processes_then_share_one_build(tmp_path):
    cache = {"PSYGAIN_CACHE_DIR": str(tmp_path / "cache")}
    interrupt(start(TINY, tmp_path, **cache), tmp_path, "tmp/*/code_objects/*.o")
    assert all(path.suffix == ".lock" for path in tmp_path.glob("cache/brian2/*"))

    results = [process.communicate() for process in [start(TINY, tmp_path, **cache) for _ in range(2)]]
    assert results[0] == results[1]
    assert int(results[0][0]) > 100
    (program,) = tmp_path.glob("cache/brian2/*/main")

    program.write_bytes(program.read_bytes()[:1000])
    assert start(TINY, tmp_path, **cache).communicate() == results[0]


def test_ctrl_c_during_a_run_raises_and_ends_the_run(tmp_path):
    sensory_circuit().simulate(0.1)
    interrupt(start(COUNT.replace("0.3", "500"), tmp_path), tmp_path, "tmp/*/log")
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):  # a process may end while we look
            assert str(tmp_path).encode() not in path.read_bytes()


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_without_a_compiler_it_says_so_once_and_gives_the_same_spikes(tmp_path, compiler):
    code = f"import warnings; warnings.simplefilter('always')\n{COUNT}\n{COUNT}"
    output, errors = start(code, tmp_path, CXX=compiler, PSYGAIN_CACHE_DIR=str(tmp_path / "cache")).communicate()
    assert errors.count("Circuits will run in NumPy") == 1
    expected = sensory_circuit().simulate(0.3, seed=1).sizes["spike"]
    assert list(map(int, output.split())) == pytest.approx([expected] * 2, abs=3)


def test_it_runs_in_the_middle_of_a_users_own_brian2_model_and_agrees_with_it(python):
    ours, theirs, untouched = python("-W", "ignore", "-c", """
import sys
from psygain.circuits import INTERNEURON, PYRAMIDAL, Circuit, Population
circuit = Circuit([Population("e", PYRAMIDAL, 800, 2300), Population("i", INTERNEURON, 200, 0)])
circuit.simulate(0.1)
assert "brian2" not in sys.modules

from brian2 import *
prefs.codegen.target = "numpy"
seed(0)
equations = "dv/dt = (-25*nS * (v + 70*mV) - g * v) / (0.5*nF) : volt (unless refractory)\\n"
equations += "dg/dt = -g / (2*ms) : siemens"
cells = NeuronGroup(800, equations, threshold="v > -50*mV", reset="v = -55*mV", refractory=2*ms, method="euler")
cells.v = -55 * mV
drive = PoissonInput(cells, "g", 10_000, 0.23 * Hz, 2.08 * nS)
run(0.3 * second)
spikes, device, noise = SpikeMonitor(cells), get_device(), np.random.get_state()[1].copy()
print(float(circuit.simulate(5, seed=0).rate[10:, 0].mean()))
untouched = get_device() is device and (np.random.get_state()[1] == noise).all() and defaultclock.t == 0.3 * second
run(1 * second)
print(spikes.num_spikes / 800, untouched)
""").split()  # fmt: skip
    np.testing.assert_allclose(float(ours), float(theirs), rtol=0.03)
    assert untouched == "True"
