"""Merging only along the edges of a connectivity graph.

Ward, centroid and median compare whole clusters through their centres. The other linkages know only
the graph's own edges: where both parts of a union had one to a neighbour, the linkage combines them.
"""

import warnings
from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.jit import kernel, part
from julei.errors import InputError
from julei.methods.hierarchy.formulas import WARD, share_of, updated
from julei.methods.hierarchy.tree import new_merges
from julei.search.forest import components
from julei.search.rows import squared_distance
from julei.search.sweeps import MOST_TABLED, Edges, shortest_links
from julei.search.tournament import set_cost, tournament
from julei.spaces.pairwise import rectangle
from julei.spaces.space import Space, take

_WORK_PER_CALL = 1 << 21
_EDGES_AT_ONCE = 512


class _Graph(NamedTuple):
    """Edge e has the halves 2e and 2e + 1. Each cluster keeps a linked list of the halves at it."""

    ends: Array
    nexts: Array
    heads: Array
    costs: Array  # infinite once an edge has gone
    ranks: Array
    sizes: Array
    centres: Array  # no columns, unless the linkage goes by centres
    marks: Array  # the edge that the union under way has to each neighbour, or −1


def merge_along(space: Space, firsts: Array, seconds: Array, sizes: Array, rule: int, points: Array | None) -> Edges:
    """With `points`, heights are squared."""
    n = space.n
    firsts, seconds = _connected(space, firsts, seconds)
    ends = np.column_stack([firsts, seconds]).ravel()
    costs = np.zeros(len(firsts)) if points is not None else _lengths(space, firsts, seconds)
    centres = np.empty((n, 0)) if points is None else np.array(points)
    graph = _Graph(
        ends,
        np.empty(len(ends), np.int64),
        np.full(n, -1),
        costs,
        tournament(costs),
        np.array(sizes),
        centres,
        np.full(n, -1),
    )
    _link(graph, rule)
    merges, done = new_merges(n), 0
    while done < n - 1:
        done = _merge(graph, rule, merges, done)
        progress.pulse()
    return merges


def _connected(space: Space, firsts: Array, seconds: Array) -> tuple[Array, Array]:
    """Each edge once, with the closest pair between each two components added, as scikit-learn does."""
    groups, count, _ = components(space.n, firsts, seconds)
    if count > MOST_TABLED:
        raise InputError(f"The connectivity graph has {count:,} separate parts; at most {MOST_TABLED:,} are joined.")
    if count > 1:
        warnings.warn(
            f"The connectivity graph has {count} separate parts; they are joined at their closest rows.", stacklevel=5
        )
        links = shortest_links(space, groups, count, True, np.zeros(space.n))
        firsts, seconds = np.append(firsts, links.firsts), np.append(seconds, links.seconds)
    codes = np.sort((np.minimum(firsts, seconds) * np.int64(space.n) + np.maximum(firsts, seconds))[firsts != seconds])
    return np.divmod(codes[np.diff(codes, prepend=-1) > 0], space.n)


def _lengths(space: Space, firsts: Array, seconds: Array) -> Array:
    parts = []
    for start in range(0, len(firsts), _EDGES_AT_ONCE):
        rows, which = np.unique(firsts[start : start + _EDGES_AT_ONCE], return_inverse=True)
        others = take(space, seconds[start : start + _EDGES_AT_ONCE])
        parts.append(rectangle(take(space, rows), others)[which, np.arange(others.n)])
    return np.concatenate(parts)


@kernel
def _link(graph: _Graph, rule: int) -> None:
    for half in range(len(graph.ends)):
        graph.nexts[half], graph.heads[graph.ends[half]] = graph.heads[graph.ends[half]], half
        if half % 2 and graph.centres.shape[1]:
            _price(graph, rule, half // 2)


@part(inline=False)
def _price(graph: _Graph, rule: int, edge: int) -> None:
    a, b = graph.ends[2 * edge], graph.ends[2 * edge + 1]
    factor = 2 / (1 / graph.sizes[a] + 1 / graph.sizes[b]) if rule == WARD else 1.0
    set_cost(graph.ranks, graph.costs, edge, factor * squared_distance(graph.centres, a, graph.centres[b], 0.0))


@kernel
def _merge(graph: _Graph, rule: int, merges: Edges, done: int) -> int:
    ends, nexts, heads, costs, ranks, sizes, centres, marks = graph
    work = 0
    while done < len(merges.lengths) and work < _WORK_PER_CALL:
        edge = ranks[1]
        a, b = ends[2 * edge], ends[2 * edge + 1]
        merges.firsts[done], merges.seconds[done], merges.lengths[done] = a, b, costs[edge]
        facts = sizes[a], sizes[b], costs[edge], share_of(rule, sizes[a], sizes[b])
        set_cost(ranks, costs, edge, np.inf)
        for j in range(centres.shape[1]):
            centres[a, j] += facts[3] * (centres[b, j] - centres[a, j])
        sizes[a], done, kept = sizes[a] + sizes[b], done + 1, -1
        for side in (a, b):
            half = heads[side]
            while half >= 0:
                following, neighbour, own = nexts[half], ends[half ^ 1], half // 2
                if costs[own] < np.inf and marks[neighbour] < 0:
                    marks[neighbour], ends[half], nexts[half], kept = own, a, kept, half
                elif costs[own] < np.inf:
                    twin = marks[neighbour]
                    set_cost(ranks, costs, twin, updated(rule, costs[twin], costs[own], sizes[neighbour], facts))
                    set_cost(ranks, costs, own, np.inf)
                half, work = following, work + 1
        heads[a] = kept
        while kept >= 0:
            if centres.shape[1]:
                _price(graph, rule, kept // 2)
            marks[ends[kept ^ 1]], kept = -1, nexts[kept]
    return done
