from .gain.calibration import calibrate_discharge as calibrate_discharge
from .gain.counts import estimate_gain as estimate_gain
from .gain.measurement import measure_gain as measure_gain
from .gain.precision import log_precision_change as log_precision_change
from .hypotheses.comparison import compare as compare
from .hypotheses.hypothesis import Hypothesis as Hypothesis
