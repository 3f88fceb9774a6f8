"""The k-d tree of wide Euclidean rows, whose leaves are measured in single precision first."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.jit import part, scratch
from julei.engine.simd import fma, load, lowest_bit, pack, spread_rows, store, zeros
from julei.search.coarse import UNDERFLOW, Coarse
from julei.search.kdtree import LEAF, LEAF_VECTORS, KdTree
from julei.search.leaves import HOME, RANKED, Boxed, Walk, measure, next_in_tree, next_leaf, rows_of
from julei.search.rows import squared_distance
from julei.spaces.formulas import HEIGHT, PANEL_BYTES, WIDE

_SPAN, _VECTORS = PANEL_BYTES // 4, LEAF_VECTORS // 2


class Sieved(NamedTuple):
    tree: KdTree
    fold: int
    n: int
    points: Array  # by place
    panels: Array  # of their coarse space, and again as one column
    cells: Array
    scale: float  # from its squares to keys
    error: float


def sieved(boxed: Boxed, points: Array) -> Boxed | Sieved:
    coarse = Coarse.fitted(points)
    if (space := coarse.space(points)) is None:
        return boxed
    return Sieved(*boxed, frozen(points), space.panels, space.panels.reshape(-1, 1), coarse.unit**2, coarse.error)


@part(of=next_leaf, on=Sieved)
def _(sieve: Sieved, walk: Walk, radius: float, group: float) -> int:
    return next_in_tree(sieve, walk, radius, group)


@part(of=measure, on=Sieved)
def _(sieve: Sieved, walk: Walk, rows: int, leaf: int) -> int:
    """A key is left rough where it is surely beyond the row's radius or, unless keys are ranked, surely within."""
    lanes, starts = scratch(HEIGHT, np.int64), scratch(HEIGHT, np.int64)
    rough, slack = scratch((HEIGHT, LEAF), np.float32), scratch((HEIGHT, LEAF), np.float32)
    home, found, valid, size = walk.waiting[HOME] * LEAF, 0, rows_of(sieve.n, leaf), sieve.panels[0].size
    while rows:
        count = 0
        for t in range(HEIGHT):
            lanes[t] = lowest_bit(rows) if rows else lanes[0]
            starts[t] = (home + lanes[t]) // _SPAN * size + lanes[t] % _SPAN
            count, rows = count + (rows != 0), rows & (rows - 1)
        for at in range(0, min(LEAF, sieve.n - leaf * LEAF), _SPAN):
            _estimate(sieve, starts, sieve.panels[(leaf * LEAF + at) // _SPAN], at, rough, slack)
        for t in range(count):
            i, guesses, errors = lanes[t], load(rough, (t, 0), _VECTORS), load(slack, (t, 0), _VECTORS)
            near = valid & pack(guesses - errors <= walk.radii[i] / sieve.scale)
            if near:
                found |= 1 << i
                for j in range(LEAF):
                    walk.keys[i, j] = rough[t, j] * sieve.scale if near >> j & 1 else np.nan
                sure = 0 if walk.waiting[RANKED] else pack(guesses + errors < walk.radii[i] / sieve.scale)
                _settle(sieve.points, home + i, leaf * LEAF, near & ~sure, walk.keys[i])
    return found


@part()
def _settle(points: Array, place: int, start: int, others: int, keys: Array) -> None:
    while others:
        j, others = lowest_bit(others), others & (others - 1)
        keys[j] = squared_distance(points, start + j, points[place], 0.0)


@part()
def _estimate(sieve: Sieved, starts: Array, panel: Array, at: int, rough: Array, slack: Array) -> None:
    d, products = len(panel) - 1, zeros(panel, HEIGHT, WIDE)
    for j in range(d):
        products = fma(spread_rows(starts, 0, sieve.cells, j * _SPAN, HEIGHT), load(panel, (j, 0), WIDE), products)
    lengths = spread_rows(starts, 0, sieve.cells, d * _SPAN, HEIGHT) + load(panel, (d, 0), WIDE)
    store(rough, (0, at), fma(products, -2.0, lengths))
    store(slack, (0, at), fma(lengths, sieve.error, UNDERFLOW))
