"""Drawing a tree, without recursion and in time that does not depend on how much of it is left out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon

from julei.engine.arrays import Array
from julei.engine.checks import check_choice, check_number
from julei.methods.hierarchy.tree import node_starts
from julei.report.style import INK, colour, plain_axes, users_text
from julei.report.text import short

_MOST_NAMES = 200


class _Layout(NamedTuple):
    """The drawn nodes: leaves from left to right, then merges from the lowest."""

    nodes: Array
    across: Array
    heights: Array
    clusters: Array  # −1 above the cut
    children: Array  # of each merge, as places in `nodes`

    @property
    def leaves(self) -> int:
        return len(self.children) + 1


def draw_dendrogram(
    matrix: Array,
    names: Callable[[Array], list[str]],
    clusters: Array | None,
    ax: Axes | None = None,
    orientation: str = "top",
    hang: float | None = None,
    max_leaves: int = 60,
    label: str = "Height",
) -> Axes:
    check_choice("orientation", orientation, ("top", "bottom", "left", "right"))
    check_number("max_leaves", max_leaves, 2, whole=True)
    check_number("hang", hang, 0, also=(None,))
    ax, layout, upright = plain_axes(ax), _lay_out(matrix, clusters, max_leaves), orientation in ("top", "bottom")
    top, turn = float(matrix[:, 2].max()) or 1.0, slice(None, None, 1 if upright else -1)
    above = np.empty(len(layout.nodes))
    above[layout.children], above[-1] = layout.heights[layout.leaves :, None], 1.06 * top
    feet = layout.heights.copy()
    feet[: layout.leaves] = 0.0 if hang is None else above[: layout.leaves] - hang * top
    _draw_branches(ax, layout, feet, turn)
    floor = min(feet[: layout.leaves].min(), 0.0) - (0.2 * top if hang is not None else 0.0)
    if clusters is not None:
        _draw_boxes(ax, layout, feet, floor - 0.015 * top, turn)
    along, up = (ax.xaxis, ax.yaxis) if upright else (ax.yaxis, ax.xaxis)
    set_along, set_up = (ax.set_xlim, ax.set_ylim) if upright else (ax.set_ylim, ax.set_xlim)
    set_along(*[-0.8, layout.leaves - 0.2][turn])
    set_up(*(floor - 0.03 * top, 1.08 * top)[:: 1 if orientation in ("top", "right") else -1])
    up.set_label_text(label, **users_text())
    up.set_ticks([tick for tick in up.get_major_locator().tick_values(0, top) if 0 <= tick <= 1.08 * top])
    along.set_ticks([])
    ax.spines["bottom" if upright else "left"].set_visible(False)
    if layout.leaves <= _MOST_NAMES:
        _draw_names(ax, _leaf_names(matrix, layout, names), feet, orientation, hang is not None)
    return ax


def _lay_out(matrix: Array, clusters: Array | None, max_leaves: int) -> _Layout:
    n, starts = len(matrix) + 1, node_starts(matrix)
    merges = np.arange(max(n - max_leaves, 0), n - 1)
    children = matrix[merges, :2].astype(np.intp)
    leaves = children[children < n + merges[0]]
    nodes = np.concatenate([leaves[np.argsort(starts[leaves])], n + merges])
    place = {node: index for index, node in enumerate(nodes.tolist())}
    children = np.array([[place[a], place[b]] for a, b in children.tolist()])
    across = np.arange(len(nodes), dtype=float)
    for index, pair in enumerate(children, len(leaves)):
        across[index] = across[pair].mean()
    heights, sizes = (
        np.where(nodes < n, leaf, matrix[np.maximum(nodes - n, 0), column]) for leaf, column in ((0, 2), (1, 3))
    )
    own = np.full(len(nodes), -1)
    if clusters is not None:  # a cluster's rows stand together, so a node is within one if its two ends are
        in_order = np.empty(n, np.intp)
        in_order[starts[:n]] = clusters
        first, last = in_order[starts[nodes]], in_order[starts[nodes] + sizes.astype(np.intp) - 1]
        own = np.where(first == last, first, -1)
    return _Layout(nodes, across, heights, own, children)


def _draw_branches(ax: Axes, layout: _Layout, feet: Array, turn: slice) -> None:
    lines, colours = [], []
    for merge, pair in enumerate(layout.children.tolist(), layout.leaves):
        height, (left, right) = layout.heights[merge], layout.across[pair]
        lines += [
            [(left, height), (right, height)],
            *([(layout.across[c], feet[c]), (layout.across[c], height)] for c in pair),
        ]
        owners = (merge, *(child if child < layout.leaves else merge for child in pair))
        colours += [colour(cluster) if cluster >= 0 else INK for cluster in layout.clusters[list(owners)].tolist()]
    ax.add_collection(
        LineCollection(list(np.array(lines)[:, :, turn]), colors=colours, linewidths=1.2, capstyle="projecting")
    )


def _draw_boxes(ax: Axes, layout: _Layout, feet: Array, floor: float, turn: slice) -> None:
    """Each reaches the cut, or further if an inversion or a hanging leaf of its cluster lies above that."""
    inside = layout.clusters >= 0
    level = (
        layout.heights[inside].max(initial=0)
        + layout.heights[layout.leaves :][~inside[layout.leaves :]].min(initial=1.06 * layout.heights.max())
    ) / 2
    for cluster in np.unique(layout.clusters[inside]).tolist():
        own = layout.clusters == cluster
        left, right, top = (layout.across[own].min() - 0.4, layout.across[own].max() + 0.4, max(level, feet[own].max()))
        corners = np.array([(left, floor), (left, top), (right, top), (right, floor)])[:, turn]
        ax.add_patch(
            Polygon(
                corners,
                facecolor=(colour(cluster), 0.08),
                edgecolor=(colour(cluster), 0.7),
                linewidth=0.7,
                linestyle="--",
            )
        )


def _leaf_names(matrix: Array, layout: _Layout, names: Callable[[Array], list[str]]) -> list[str]:
    n, leaves = len(matrix) + 1, layout.nodes[: layout.leaves]
    named = iter(names(leaves[leaves < n]))
    return [short(next(named), 20) if node < n else f"({int(matrix[node - n, 3]):,})" for node in leaves.tolist()]


def _draw_names(ax: Axes, names: list[str], feet: Array, orientation: str, hanging: bool) -> None:
    upright, outward = orientation in ("top", "bottom"), -1 if orientation in ("top", "right") else 1
    room = (ax.bbox.width if upright else ax.bbox.height) * 72 / ax.figure.dpi / len(names)
    style: dict[str, Any] = {"fontsize": float(np.clip(0.85 * room, 4, 10)), "rotation": 90 * upright, **users_text()}
    if hanging:
        style |= {"ha": "right" if outward < 0 else "left", "va": "center", "rotation_mode": "anchor"}
        turn = slice(None, None, 1 if upright else -1)
        for place, name in enumerate(names):
            ax.annotate(name, (place, feet[place])[turn], (0, 2 * outward)[turn], textcoords="offset points", **style)  # type: ignore[arg-type]
        return
    axis = ax.xaxis if upright else ax.yaxis
    axis.set_ticks_position({"top": "bottom", "bottom": "top", "left": "right", "right": "left"}[orientation])  # type: ignore[arg-type]
    axis.set_ticks(range(len(names)), names, **style)
    axis.set_tick_params(length=0)
