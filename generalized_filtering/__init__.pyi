from .hierarchy import Hierarchy as Hierarchy
from .parts import Level as Level
from .parts import World as World
from .verbs import generate as generate
from .verbs import infer as infer
from .verbs import infer_batch as infer_batch
from .verbs import simulate as simulate
from .verbs import simulate_batch as simulate_batch
