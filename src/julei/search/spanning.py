"""The minimum spanning tree, by Borůvka's rounds: every component takes its shortest link out.

Few columns use the k-d tree. Many columns, other spaces, and rounds in which the tree stops pruning
use lists of neighbours as far as those go, and then sweeps over all pairs. Ties need no rule: a cycle of
links can only be of one length, and the union-find drops one of them. Few rows take Prim's algorithm.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, scratch
from julei.engine.threads import parallel_map
from julei.search.descent import cheapest
from julei.search.forest import components
from julei.search.index import FEW, Index
from julei.search.kdtree import GROUP, INVERSE, LEAF, KdTree, read_point, set_line
from julei.search.knn import scanned
from julei.search.square import prim
from julei.search.sweeps import MOST_TABLED, Edges, shortest_links
from julei.spaces.pairwise import square

_REMEMBERED, _TASK_CELLS = 256, 1 << 31
_PRIM_ROWS = 400  # times the root of the columns
_FEW_LINES = 6  # with four columns or fewer, the tree always prunes
_SWEEP_ADVANTAGE = 6  # n² over this many points in leaves cost as much as a sweep


class _Round(NamedTuple):
    """All by place in the tree."""

    groups: Array
    partners: Array  # the nearest point of another component, or −1 if it is not known
    squares: Array  # the squared distance to it, or a lower bound
    bounds: Array  # for each component, the shortest link known
    holders: Array  # and the point that it starts from


def spanning_tree(index: Index, floors: Array | None = None) -> Edges:
    """Shortest first. No edge is shorter than the `floors` of its ends, which are keys in the index's order."""
    n, floors = index.n, np.zeros(index.n) if floors is None else floors
    if n <= min(_PRIM_ROWS * (index.width if index.is_squared else 8) ** 0.5, FEW):
        edges = prim(square(index.space), floors).renamed(index.order)
    else:
        edges = Edges(*map(np.concatenate, zip(*_rounds(index, floors), strict=True))).renamed(index.order)
    edges = edges.picked(edges.lengths.argsort())  # not stable, but the same for the same edges
    return Edges(edges.firsts, edges.seconds, index.distances(edges.lengths))


def _rounds(index: Index, floors: Array) -> list[Edges]:
    n, found = index.n, list[Edges]()
    groups, count = np.arange(n, dtype=np.int32), n
    if index.is_squared and not index.is_wide and index.lists is None:
        tree, partners, squares = index.boxed.tree, np.full(n, -1, np.int32), floors.copy()
        set_line(tree, INVERSE, floors)
        while count > 1 and (
            links := _links_by_tree(
                tree, _Round(groups, partners, squares, np.full(count, np.inf), np.zeros(count, np.int32))
            )
        ):
            groups, count = _contract(groups, count, links, found)
    if count > 1 and (index.lists or count**2 > 32 * n):
        lists = scanned(index, 1)
        while count > 1 and (links := _links_by_lists(*lists, floors, groups, count)):
            groups, count = _contract(groups, count, links, found)
    while count > 1:
        groups, count = _contract(groups, count, _links_by_sweep(index, floors, groups, count), found)
    return found


def _contract(groups: Array, count: int, links: Edges, found: list[Edges]) -> tuple[Array, int]:
    numbers, count, joined = components(count, groups.take(links.firsts), groups.take(links.seconds))
    found.append(links.picked(np.flatnonzero(joined)))
    return numbers.take(groups), count


def _links_by_sweep(index: Index, floors: Array, groups: Array, count: int) -> Edges:
    every_pair = count <= MOST_TABLED and count**2 <= 32 * index.n
    if index.is_matrix:  # which is read fastest in its own order
        return shortest_links(index.space, groups, count, every_pair, floors)
    order = np.argsort(groups, kind="stable")  # a group's rows then share their limits
    return shortest_links(index.space_of(order), groups[order], count, every_pair, floors[order]).renamed(order)


def _links_by_lists(keys: Array, places: Array, floors: Array, groups: Array, count: int) -> Edges | None:
    """The shortest links of those components for which the lists of neighbours settle it. Shortest first."""
    links = Edges(np.zeros(count, np.int64), np.zeros(count, np.int64), np.full(count, np.inf))
    limits = np.full(count, np.inf)
    _offer_listed(keys, places, floors, groups, links, limits)
    settled = np.flatnonzero((links.lengths <= limits) & (links.lengths < np.inf))
    return links.picked(settled[links.lengths[settled].argsort(kind="stable")]) if len(settled) else None


@kernel
def _offer_listed(keys: Array, places: Array, floors: Array, groups: Array, links: Edges, limits: Array) -> None:
    """A component's limit is the least that a link to a row outside the lists can be."""
    for i in range(len(keys)):
        limits[groups[i]] = min(limits[groups[i]], max(keys[i, -1], floors[i]))
        for t, j in enumerate(places[i]):
            if groups[j] != groups[i]:
                length = max(keys[i, t], floors[i], floors[j])
                for group in (groups[i], groups[j]):
                    if length < links.lengths[group]:
                        links.firsts[group], links.seconds[group], links.lengths[group] = i, j, length


def _links_by_tree(tree: KdTree, state: _Round) -> Edges | None:
    n = len(state.groups)
    set_line(tree, GROUP, state.groups)
    _offer_known(state)
    size = max(1024 if n <= 1024 else 256, min(n // 64, 4096))
    if tree.leaves.shape[1] > _FEW_LINES:  # a task may meet every point, and Ctrl-C waits for it
        size = min(size, max(64, _TASK_CELLS // (n * tree.leaves.shape[1])))
    starts = range(0, n, size)

    def search(start: int) -> int:
        return _search(tree, state, start, min(start + size, n), np.empty((2, tree.leaves.shape[1])))

    trial = starts[len(starts) // 32 :: 16]
    if (
        n > 1024
        and tree.leaves.shape[1] > _FEW_LINES
        and sum(parallel_map(search, trial)) * LEAF * len(starts) / len(trial) > n * n / _SWEEP_ADVANTAGE
    ):
        return None
    parallel_map(search, starts)
    _offer_known(state)
    return Edges(state.holders, state.partners[state.holders], state.bounds)


@kernel
def _offer_known(state: _Round) -> None:
    """A partner that is still outside is still the nearest, and bounds its component's link."""
    for place in range(len(state.groups)):
        partner, group = state.partners[place], np.uint64(state.groups[place])
        if partner < 0:
            continue
        if state.groups[np.uint64(partner)] == state.groups[place]:
            state.partners[place] = -1
        elif state.squares[place] < state.bounds[group]:
            state.bounds[group], state.holders[group] = state.squares[place], place


@kernel
def _search(tree: KdTree, state: _Round, start: int, stop: int, queries: Array) -> int:
    """What a task learns of a component's bound stays in the task, so that threads cannot change the result.

    The last point searched is an anchor: a neighbour in its component cannot be much nearer to the outside.
    """
    remembered, bounds, total = scratch(_REMEMBERED, np.int64), scratch(_REMEMBERED, np.float64), 0
    for slot in range(_REMEMBERED):
        remembered[slot] = -1
    query, anchor, anchored, reach = queries[0], queries[1], -1, 0.0
    for place in range(np.uint64(start), np.uint64(stop)):
        group = state.groups[place]
        slot = group & (_REMEMBERED - 1)
        if remembered[slot] != group:
            remembered[slot], bounds[slot] = group, state.bounds[np.uint64(group)]
        if state.partners[place] < 0 and state.squares[place] < bounds[slot]:
            read_point(tree, np.int64(place), query)
            if anchored == group and reach * reach > bounds[slot]:
                apart = 0.0
                for line in range(len(query) - 2):
                    apart += (query[line] - anchor[line]) ** 2
                state.squares[place] = max(state.squares[place], max(reach - np.sqrt(apart), 0.0) ** 2)
            if state.squares[place] < bounds[slot]:
                cost, partner, met = cheapest(tree, query, np.int64(place) // LEAF, bounds[slot], np.inf, True)
                state.squares[place], state.partners[place], total = cost, partner, total + met
                query, anchor, anchored, reach = anchor, query, group, np.sqrt(cost) * (1 - 1e-12)
        if state.partners[place] >= 0:
            bounds[slot] = min(bounds[slot], state.squares[place])
    return total
