"""Drawing boxes and signed arrows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from ..core.axes import plain


class Link(NamedTuple):
    source: str
    target: str
    sign: int
    kind: str
    bend: float = 0.0


def draw_diagram(
    ax: Axes, places: Mapping[str, tuple[float, float]], labels: Mapping[str, str], links: list[Link], colours: Mapping[str, str]
) -> Axes:
    """Draw excitation with an arrowhead and inhibition with a bar, coloured by kind."""
    box = {"boxstyle": "round,pad=0.4", "facecolor": "0.96", "edgecolor": "0.4"}
    boxes = {
        node: ax.text(*place, plain(labels[node]), ha="center", va="center", fontsize=9, bbox=box)
        for node, place in places.items()
    }
    centre = np.mean(list(places.values()), axis=0)
    for source, target, sign, kind, bend in links:
        start = end = np.array(places[source], dtype=float)
        if source == target:  # a loop, on the side that faces away from the other boxes
            side = 1 if start[1] >= centre[1] else -1
            start, end, bend = start - [0.4 * bend, 0], end + [0.4 * bend, 0], -side * 2.2
        else:
            end = np.array(places[target])
        arrow = FancyArrowPatch(
            tuple(start), tuple(end), patchA=boxes[source].get_bbox_patch(), patchB=boxes[target].get_bbox_patch(),
            arrowstyle="-|>" if sign > 0 else "|-|,widthA=0,widthB=0.4", connectionstyle=f"arc3,rad={bend}",
            color=colours[kind], mutation_scale=12, shrinkB=4, linewidth=1.2, zorder=4,
        )  # fmt: skip
        ax.add_artist(arrow)
    (left, bottom), (right, top) = np.min(list(places.values()), axis=0), np.max(list(places.values()), axis=0)
    ax.set(xlim=(left - 0.55, right + 0.55), ylim=(bottom - 0.6, top + 0.6))
    ax.set_axis_off()
    handles = [Line2D([], [], color=colour, label=kind) for kind, colour in colours.items()]
    handles += [Line2D([], [], color="black", marker=mark, linestyle="", label=name) for mark, name in ((">", "excites"), ("|", "inhibits"))]
    ax.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=len(handles), frameon=False, fontsize=9)
    return ax
