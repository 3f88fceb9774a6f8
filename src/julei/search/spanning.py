"""The minimum spanning tree, by Borůvka's rounds: every component takes its shortest link out.

Few columns use the k-d tree. Many columns, other spaces, and rounds in which the tree stops pruning
use sweeps over all pairs. Ties need no rule: a cycle of links can only be of one length, and the
union-find drops one of them.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, scratch
from julei.engine.threads import parallel_map
from julei.search.descent import cheapest
from julei.search.forest import components
from julei.search.index import Index
from julei.search.kdtree import GROUP, INVERSE, LEAF, KdTree, read_point, set_line
from julei.search.leaves import FUSED, Boxed
from julei.search.neighbours import MOST_TREE_COLUMNS
from julei.search.sweeps import MOST_TABLED, Edges, shortest_links

_REMEMBERED, _TASK_CELLS = 256, 1 << 31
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
    n, searched, found = len(index.order), index.searched, list[Edges]()
    groups, count, floors = np.arange(n, dtype=np.int32), n, np.zeros(n) if floors is None else floors
    if isinstance(searched, Boxed) and searched.fold <= FUSED and len(searched.tree.leaves[0]) - 2 <= MOST_TREE_COLUMNS:
        set_line(searched.tree, INVERSE, floors)
        partners, squares = np.full(n, -1, np.int32), floors.copy()
        while count > 1 and (
            links := _links_by_tree(
                searched.tree, _Round(groups, partners, squares, np.full(count, np.inf), np.zeros(count, np.int32))
            )
        ):
            groups, count = _contract(groups, count, links, found)
    space = index.space() if count > 1 else None
    while space and count > 1:
        every_pair = count <= MOST_TABLED and count**2 <= 32 * n
        groups, count = _contract(groups, count, shortest_links(space, groups, count, every_pair, floors), found)
    edges = _sorted([edges.renamed(index.order) for edges in found])
    return edges._replace(lengths=index.distances(edges.lengths))


def _sorted(found: list[Edges]) -> Edges:
    firsts, seconds, lengths = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(lengths)  # not stable, but the same for the same edges
    return Edges(firsts, seconds, lengths).picked(order)


def _contract(groups: Array, count: int, links: Edges, found: list[Edges]) -> tuple[Array, int]:
    numbers, count, joined = components(count, groups.take(links.firsts), groups.take(links.seconds))
    found.append(links.picked(np.flatnonzero(joined)))
    return numbers.take(groups), count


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
                square, partner, scanned = cheapest(tree, query, np.int64(place) // LEAF, bounds[slot], np.inf, True)
                state.squares[place], state.partners[place], total = square, partner, total + scanned
                query, anchor, anchored, reach = anchor, query, group, np.sqrt(square) * (1 - 1e-12)
        if state.partners[place] >= 0:
            bounds[slot] = min(bounds[slot], state.squares[place])
    return total
