"""Whether the intervals on attenuation are honest, and whether the time step matters, for `docs/validation.md`."""

import numpy as np

from psygain.analysis import log_precision_change, measure_gain
from psygain.circuits import higher_circuit, sensory_circuit

SEEDS, LONG = range(1, 21), 900
HEALTHY, LESIONED, HIGHER = sensory_circuit(), sensory_circuit().with_receptors(nmda_interneuron=0.3), higher_circuit()
CHANGES = {  # two circuits, each with its movement
    "healthy attenuation": ((HEALTHY, 0), (HEALTHY, 1)),
    "attenuation at interneuron NMDA 0.3": ((LESIONED, 0), (LESIONED, 1)),
    "rise of the priors at D1 = 1": ((HIGHER.with_receptors(d1=1), 0), (HIGHER, 0)),
}


def change(pair, **options) -> tuple[float, float]:
    """Return the estimate and the half-width of its interval."""
    result = log_precision_change(*(measure_gain(circuit, movement=movement, **options) for circuit, movement in pair))
    return float(result.change), float(result.change_high - result.change)


if __name__ == "__main__":
    for name, pair in CHANGES.items():
        truth, truth_half = change(pair, duration=LONG, seed=0)
        estimates, halves = np.transpose([change(pair, seed=seed) for seed in SEEDS])
        covered = np.sum(abs(estimates - truth) <= halves)
        print(f"{name}: {truth:.2f} ± {truth_half:.2f} over {LONG} s")
        print(
            f"  {covered} of {len(SEEDS)} seeds cover it, with half-widths of {halves.min():.2f} to {halves.max():.2f}"
        )
        fine, fine_half = change(pair, duration=120, seed=0, time_step_ms=0.025)
        print(
            f"  a quarter of the time step changes it by {fine - truth:.2f} ± {np.hypot(fine_half, truth_half):.2f}",
            flush=True,
        )
