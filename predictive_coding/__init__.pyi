from .force_matching import ForceMatching as ForceMatching
from .regimes import Thresholds as Thresholds
