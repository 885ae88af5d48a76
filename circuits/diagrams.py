"""Drawing boxes and signed arrows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..core.axes import plain


class Link(NamedTuple):
    source: str
    target: str
    sign: int
    kind: str
    bend: float = 0.0


def draw_diagram(
    ax: Axes,
    places: Mapping[str, tuple[float, float]],
    labels: Mapping[str, str],
    links: list[Link],
    colours: Mapping[str, str],
) -> Axes:
    """Draw excitation with an arrowhead and inhibition with a bar, coloured by kind."""
    box = {"boxstyle": "round,pad=0.4", "facecolor": "0.96", "edgecolor": "0.4"}
    boxes = {
        node: ax.text(*place, plain(labels[node]), ha="center", va="center", fontsize=9, bbox=box)
        for node, place in places.items()
    }
    middle = np.mean([height for _, height in places.values()])
    for source, target, sign, kind, bend in links:
        style = {
            "arrowstyle": "-|>" if sign > 0 else "|-|,widthA=0,widthB=0.4",
            "color": colours[kind],
            "mutation_scale": 12,
            "linewidth": 1.2,
        }
        if source == target:  # a loop, on the side that faces away from the other boxes
            side, box_of = 1 if places[source][1] >= middle else -1, boxes[source]
            start, end = ((0.5 + way * 2 * bend, 0.5 + 0.62 * side) for way in (-1, 1))
            ax.annotate("", end, start, box_of, box_of, {**style, "connectionstyle": f"arc3,rad={-1.1 * side}"})
        else:
            outlines = {"patchA": boxes[source].get_bbox_patch(), "patchB": boxes[target].get_bbox_patch()}
            arrow = {**style, **outlines, "connectionstyle": f"arc3,rad={bend}", "shrinkB": 4}
            ax.annotate("", places[target], places[source], arrowprops=arrow, zorder=4)
    (left, bottom), (right, top) = np.min(list(places.values()), axis=0), np.max(list(places.values()), axis=0)
    ax.set(xlim=(left - 0.55, right + 0.55), ylim=(bottom - 0.6, top + 0.6))
    ax.set_axis_off()
    handles = [Line2D([], [], color=colour, label=kind) for kind, colour in colours.items()]
    handles += [
        Line2D([], [], color="black", marker=mark, linestyle="", label=name)
        for mark, name in ((">", "excites"), ("|", "inhibits"))
    ]
    ax.legend(
        handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=len(handles), frameon=False, fontsize=9
    )
    return ax
