"""Drawing a message-passing graph."""

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from ..core.axes import GREEN, RED, SKY, axes_or_new, plain

_ROWS = {
    "sensation": "sensations",
    "sensory_error": "sensory errors",
    "state": "expected states",
    "state_error": "errors on motion",
    "cause": "expected causes",
    "cause_error": "errors on causes",
}
_UNITS = {"expectation": ("^", "black"), "error": ("^", RED), "sensation": ("o", "0.6"), "action": ("s", GREEN)}
_EDGES = {
    "descending": ("black", "prediction (descending or intrinsic)"),
    "ascending": (RED, "error (ascending or intrinsic)"),
    "modulatory": (SKY, "modulation of precision"),
    "reflex": (GREEN, "reflex"),
}
_MOST_NAMED = 8  # in one row


def draw_graph(graph: nx.MultiDiGraph, ax: Axes | None = None) -> Axes:
    """Draw each kind of unit of each level in a row of its own."""
    rows: dict[tuple[int, int], list[str]] = {}
    for node, unit in graph.nodes(data=True):
        variable = "sensation" if unit["unit"] == "action" else unit["variable"]
        row = rows.setdefault((unit["level"], list(_ROWS).index(variable)), [])
        row.insert(0 if unit["unit"] == "action" else len(row), node)
    rows = dict(sorted(rows.items()))
    ax = axes_or_new(ax, size=(7, 1 + 0.8 * len(rows)))

    places = {}
    for height, row in enumerate(rows.values()):
        actions = [node for node in row if graph.nodes[node]["unit"] == "action"]
        others = row[len(actions) :]
        across = [*np.linspace(-0.3, 0, len(actions) + 2)[1:-1], *(np.arange(len(others)) + 0.5) / len(others)]
        for node, x in zip(row, across, strict=True):
            places[node] = (x, height + 0.45 * (node in actions))
            marker, colour = _UNITS[graph.nodes[node]["unit"]]
            ax.plot(
                *places[node], marker=marker, color=colour, markersize=12 if len(row) <= _MOST_NAMED else 6, zorder=3
            )
            if len(row) <= _MOST_NAMED:
                side = -1 if x < 0.5 else 1
                ax.annotate(
                    plain(graph.nodes[node]["name"]), places[node], (11 * side, 0), textcoords="offset points",
                    ha="right" if side < 0 else "left", va="center", fontsize=8, zorder=4,
                    bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5},
                )  # fmt: skip

    for source, target, kind in graph.edges(data="kind"):
        # Opposite messages bend apart, and those that pass a row bend further, towards the middle, to clear its units.
        (x, start), (_, end) = places[source], places[target]
        bend = 0.1 if abs(end - start) == 1 and kind != "modulatory" else 0.25 * np.sign((end - start) * (0.51 - x))
        bend = -0.15 if kind == "reflex" else bend
        ax.add_artist(
            FancyArrowPatch(
                places[source], places[target], connectionstyle=f"arc3,rad={bend}", color=_EDGES[kind][0],
                arrowstyle="-|>", mutation_scale=10, shrinkA=9, shrinkB=9, linewidth=1,
            )
        )  # fmt: skip

    names = list(_ROWS.values())
    several = max(level for level, _ in rows) > 1
    ax.set_yticks(range(len(rows)), [names[row] + f", level {level}" * (several and level > 0) for level, row in rows])
    ax.set(xticks=[], xlim=(min(min(x for x, _ in places.values()) - 0.15, 0), 1.05), ylim=(-0.4, len(rows) - 0.6))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    kinds = {kind for *_, kind in graph.edges(data="kind")}
    handles = [Line2D([], [], color=colour, label=label) for kind, (colour, label) in _EDGES.items() if kind in kinds]
    ax.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    return ax
