"""A circuit's wiring as a graph."""

from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
from matplotlib.axes import Axes

from ..core.axes import BLUE, GREEN, RED, axes_or_new
from .diagrams import Link, draw_diagram

if TYPE_CHECKING:
    from .circuit import Circuit

_DISCHARGE = "corollary discharge"
_STYLES = {"ampa": ("AMPA", BLUE, 0.12), "nmda": ("NMDA", GREEN, 0.24), "gaba": ("GABA-A", RED, 0.18)}


def wiring_graph(circuit: "Circuit") -> nx.MultiDiGraph:
    """Return the populations, the corollary discharge if there is one, and their projections."""
    graph = nx.MultiDiGraph()
    for group in circuit.populations:
        graph.add_node(group.name, size=group.size, excitatory=group.cell.excitatory, input_hz=group.input_hz)
    for link in circuit.projections:
        sign = -1 if link.receptor == "gaba" else 1
        graph.add_edge(link.source, link.target, receptor=link.receptor, sign=sign, total_ns=link.total_ns)
    for group in circuit.populations:
        if group.discharge_hz:
            graph.add_edge(_DISCHARGE, group.name, receptor="ampa", sign=1, input_hz=group.discharge_hz)
        if group.discharge_ns:
            graph.add_edge(_DISCHARGE, group.name, receptor="nmda", sign=1, total_ns=group.discharge_ns)
    return graph


def draw_wiring(graph: nx.MultiDiGraph, ax: Axes | None = None) -> Axes:
    """Draw the populations on a ring."""
    angles = np.pi * (0.5 + (2 * np.arange(len(graph)) + 1) / len(graph))
    places = {
        node: (float(np.cos(angle)), float(np.sin(angle).round(9))) for node, angle in zip(graph, angles, strict=True)
    }
    labels = {
        node: f"{node}\n{about['size']:,} cells\n{about['input_hz']:,g} Hz input" if about else node
        for node, about in graph.nodes(data=True)
    }
    links = [
        Link(source, target, about["sign"], _STYLES[about["receptor"]][0], _STYLES[about["receptor"]][2])
        for source, target, about in graph.edges(data=True)
    ]
    colours = {name: colour for name, colour, _ in _STYLES.values()}
    return draw_diagram(axes_or_new(ax, size=(6.5, 5.5)), places, labels, links, colours)
