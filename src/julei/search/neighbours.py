"""Each row's nearest neighbour: through a k-d tree where that prunes, and otherwise tile by tile."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, frozen, round_up
from julei.engine.jit import kernel
from julei.engine.simd import lanes, load, lowest_bit, pack
from julei.engine.threads import parallel_map
from julei.search.descent import cheapest
from julei.search.index import FROM_SQUARES, MOST_TREE_COLUMNS, from_squares
from julei.search.kdtree import LEAF, KdTree, build
from julei.spaces.formulas import HEIGHT
from julei.spaces.measure import Measure
from julei.spaces.pairwise import row_spans
from julei.spaces.space import STRIP, Space, euclidean, fill, new_strip

_PROBES, _TASK = 32, 1024
_TILE_ADVANTAGE = 3  # a point in a leaf costs as much as this many in a tile


class Neighbours(NamedTuple):
    costs: Array
    rows: Array


def cheapest_others(points: Array, inverses: Array, asked: Array) -> Neighbours:
    """For the points `asked`, the other point of least squared distance over summed inverse sizes."""
    if points.shape[1] <= MOST_TREE_COLUMNS:
        tree = build(points, inverses)
        places = np.empty(len(points), np.int64)
        places[tree.order] = np.arange(len(points))
        turn = np.argsort(places[asked])  # neighbours in the tree search the same leaves
        queries = np.column_stack([points[asked[turn]], inverses[asked[turn]], asked[turn]])
        if found := _by_tree(tree, queries, places[asked[turn]] // LEAF):
            result = Neighbours(np.empty(len(asked)), np.empty(len(asked), np.int64))
            result.costs[turn], result.rows[turn] = found
            return result
    some, every = (space._replace(root=False) for space in euclidean([points[asked], points]))
    return by_tiles(some, every, asked, inverses[asked], inverses)


def nearest_rows(new: Array, rows: Array, measure: Measure) -> Neighbours:
    """The nearest of `rows` to each new row, and its distance. Both are as the measure embeds them."""
    if measure.metric.formula in FROM_SQUARES and rows.shape[1] <= MOST_TREE_COLUMNS:
        queries = np.column_stack([new, np.full((len(new), 2), [0.5, -1])])
        if found := _by_tree(build(rows), queries, np.full(len(new), -1), always=True):
            return Neighbours(from_squares(found.costs, measure), found.rows)
    queries_space, space = measure.spaces(new, rows)
    return by_tiles(queries_space, space, np.full(len(new), -1))


def _by_tree(tree: KdTree, queries: Array, homes: Array, always: bool = False) -> Neighbours | None:
    """None if a few trial searches show that tiles would be quicker."""
    queries, n = frozen(queries), len(queries)
    costs, places = np.empty(n), np.empty(n, np.int64)
    step = max(1, n // _PROBES)
    scanned = _search(tree, queries, homes, 0, n, step, costs, places) / -(-n // step)
    if step > 1:
        if not always and scanned * _TILE_ADVANTAGE > len(tree.leaves):
            return None
        size = max(16, min(_TASK, int(2e7 / (scanned * LEAF * queries.shape[1] + 1))))
        parallel_map(lambda i: _search(tree, queries, homes, i, min(i + size, n), 1, costs, places), range(0, n, size))
    return Neighbours(costs, tree.order[places])


@kernel
def _search(
    tree: KdTree, queries: Array, homes: Array, start: int, stop: int, step: int, costs: Array, places: Array
) -> int:
    total = 0
    for i in range(start, stop, step):
        costs[i], places[i], scanned = cheapest(tree, queries[i], homes[i], np.inf, np.inf, False)
        total += scanned
    return total


def by_tiles(
    queries: Space, space: Space, selves: Array, own: Array | None = None, inverses: Array | None = None
) -> Neighbours:
    """By brute force in any space, passing over the row `selves[i]` for query i. Ties go to the first."""
    padded = np.full(round_up(space.n, STRIP) + STRIP, np.nan)  # so that what lies past the last row never wins
    padded[: space.n] = 0.5 if inverses is None else inverses
    own = np.full(queries.n, 0.5) if own is None else own
    found = Neighbours(np.full(queries.n, np.inf), np.zeros(queries.n, np.int64))
    parallel_map(
        lambda span: _scan(queries, span, space, (selves, own, padded), new_strip(space), found),
        row_spans(queries, space.n),
    )
    return found


@kernel
def _scan(
    queries: Space,
    span: tuple[int, int],
    space: Space,
    sizes: tuple[Array, Array, Array],
    strip: Array,
    found: Neighbours,
) -> None:
    (first, last), (selves, own, inverses) = span, sizes
    for start in range(0, space.n, strip.shape[1]):
        stop = min(start + strip.shape[1], space.n)
        for row in range(first, last, HEIGHT):
            fill(queries, row, space, start, stop, strip)
            for i in range(row, min(row + HEIGHT, last)):
                best = found.costs[i]
                for at in range(0, stop - start, 2 * lanes(strip)):
                    bits = pack(load(strip, (i - row, at), 2) < (load(inverses, start + at, 2) + own[i]) * best)
                    while bits:
                        j = at + lowest_bit(bits)
                        bits &= bits - 1
                        cost = strip[i - row, j] / (inverses[start + j] + own[i])
                        if cost < best and start + j != selves[i]:
                            best, found.rows[i] = cost, start + j
                found.costs[i] = best
