"""Cortex, hippocampus, midbrain and striatum as a signed graph: Fig. 2 of Adams, Brown & Friston 2014.

It is drawn from that figure's caption, and is qualitative: nothing here is simulated.
"""

import itertools
import math

import networkx as nx
from matplotlib.axes import Axes

from ..core.axes import BLUE, axes_or_new
from ..core.checks import one_of
from ..core.errors import InputError
from .diagrams import Link, draw_diagram

_NODES = {  # label, region and place in the drawing
    "gamma": ("Gamma\ncoordination", "cortex", (0, 3)),
    "basket_cell": ("Parvalbumin\nbasket cells", "cortex", (1, 3)),
    "nmda": ("Prefrontal\nNMDA receptors", "cortex", (1.5, 4)),
    "prefrontal": ("Prefrontal\npyramidal cells", "cortex", (2, 3)),
    "cortical_precision": ("Prefrontal D1,\ncortical precision", "cortex", (0, 2)),
    "hippocampus": ("Hippocampus", "hippocampus", (0, 1)),
    "mesocortical": ("VTA dopamine\nto cortex", "midbrain", (1, 2)),
    "vta_interneuron": ("VTA\ninterneurons", "midbrain", (2, 2)),
    "mesolimbic": ("VTA dopamine\nto striatum", "midbrain", (1.3, 1)),
    "ventral_striatum": ("Ventral striatal\ndopamine", "striatum", (1.3, 0)),
    "nigral": ("SNc\ndopamine", "midbrain", (4.1, 3)),
    "corticostriatal": ("Corticostriatal\nglutamate", "striatum", (3, 2)),
    "cholinergic": ("Cholinergic\ninterneurons", "striatum", (4.6, 2)),
    "striatal_gaba": ("Dorsal striatal\nGABA neurons", "striatum", (3.7, 1)),
    "indirect_pathway": ("Indirect\npathway", "striatum", (3.7, 0)),
}
_EDGES = [  # source, target, sign, and the caption's mechanism; "implied" where the caption needs a link that it omits
    ("nmda", "prefrontal", 1, "i"),
    ("prefrontal", "mesocortical", 1, "i"),
    ("mesocortical", "cortical_precision", 1, "i"),
    ("prefrontal", "vta_interneuron", 1, "implied"),
    ("vta_interneuron", "mesolimbic", -1, "implied"),
    ("nigral", "striatal_gaba", -1, "ii"),
    ("nigral", "cholinergic", -1, "ii"),
    ("nigral", "corticostriatal", -1, "ii"),
    ("prefrontal", "corticostriatal", 1, "implied"),
    ("cholinergic", "striatal_gaba", 1, "implied"),
    ("corticostriatal", "striatal_gaba", 1, "implied"),
    ("striatal_gaba", "indirect_pathway", -1, "ii"),
    ("nmda", "basket_cell", 1, "iii"),
    ("basket_cell", "gamma", 1, "iii"),
    ("basket_cell", "prefrontal", -1, "implied"),
    ("hippocampus", "mesolimbic", 1, "iv"),
    ("mesolimbic", "ventral_striatum", 1, "iv"),
]


def pathway_graph() -> nx.DiGraph:
    """Return the graph. A node has a `label` and a `region`; an edge has a `sign` and the caption's `mechanism`."""
    graph = nx.DiGraph()
    graph.add_nodes_from(
        (node, {"label": label.replace("\n", " "), "region": region}) for node, (label, region, _) in _NODES.items()
    )
    graph.add_edges_from(
        (source, target, {"sign": sign, "mechanism": mechanism}) for source, target, sign, mechanism in _EDGES
    )
    return graph


def pathway_sign(*stops: str) -> int:
    """Return 1 if more of the first stop means more of the last, -1 if less, and 0 if routes of both signs join them.

    Stops in between narrow the routes. Between two stops that an edge joins, only that edge counts.
    """
    graph = pathway_graph()
    if len([one_of("stop", stop, _NODES) for stop in stops]) < 2:
        raise InputError("A pathway needs at least two stops.")
    total = 1
    for start, end in itertools.pairwise(stops):
        routes = [[(start, end)]] if graph.has_edge(start, end) else nx.all_simple_edge_paths(graph, start, end)
        signs = {math.prod(graph.edges[edge]["sign"] for edge in route) for route in routes}
        if not signs:
            raise InputError(f"No pathway leads from {start!r} to {end!r}.")
        total *= sum(signs)
    return total


def draw_pathways(ax: Axes | None = None) -> Axes:
    """Draw the graph."""
    kinds = {"implied": "implied by the caption"}
    links = [Link(source, target, sign, kinds.get(mechanism, "stated")) for source, target, sign, mechanism in _EDGES]
    places = {node: place for node, (_, _, place) in _NODES.items()}
    labels = {node: label for node, (label, _, _) in _NODES.items()}
    return draw_diagram(
        axes_or_new(ax, size=(10, 5.5)), places, labels, links, {"stated": BLUE, kinds["implied"]: "0.55"}
    )
