"""The error of the default force-matching tolerance at random settings, for `docs/validation.md`."""

import numpy as np
import radau

from psygain.predictive_coding import ForceMatching

SERIES = ["true_force", "action", "posterior_states", "posterior_causes", "posterior_state_sd", "posterior_cause_sd"]
# Attenuation; the state, prior and sensory log-precisions; amplitude.
LOW, HIGH = [0, -1, 0, 5, 0.1], [9, 11, 13, 11, 3]


def report(name: str, errors: list[float]) -> None:
    median, high, worst = np.quantile(errors, [0.5, 0.99, 1])
    print(f"{name}, {len(errors)} settings: median {median:.1e}, 99th percentile {high:.1e}, worst {worst:.1e}")


if __name__ == "__main__":
    against_itself, against_radau = [], []
    for index, (*setting, amplitude) in enumerate(np.random.default_rng(1).uniform(LOW, HIGH, (2000, 5))):
        model = ForceMatching(*setting)
        usual, exact = model.simulate(amplitude), model.simulate(amplitude, tolerance=1e-8)
        against_itself.append(max(abs(usual[name].to_numpy() - exact[name].to_numpy()).max() for name in SERIES))
        if index < 200:  # the baseline's sensory log-precision is fixed at the default
            force = ForceMatching(*setting[:3]).simulate(amplitude).true_force.to_numpy()
            against_radau.append(abs(force - radau.true_force(*setting[:3], amplitude, rtol=1e-7)).max())
    report("Every series against tolerance 1e-8", against_itself)
    report("Force against SciPy Radau at rtol 1e-7", against_radau)
