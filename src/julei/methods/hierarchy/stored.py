"""Any linkage in any space, from distances. Of many rows, only centroid and median hold every pair."""

import math

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array, aligned, round_up
from julei.engine.jit import kernel
from julei.engine.threads import parallel_map, threads
from julei.errors import InputError
from julei.methods.hierarchy.chain import merge_by_chains
from julei.methods.hierarchy.few import merge_few
from julei.methods.hierarchy.formulas import OVERFLOW, WARD, Adjustment, Linkage
from julei.methods.hierarchy.held import BATCH, DONE, WIDTH, Held, admit, hold_every_row, measure_batch, merge, new_held
from julei.methods.hierarchy.partners import WORK_PER_CALL, Partners, is_known, look
from julei.methods.hierarchy.tree import by_height
from julei.search.sweeps import Edges
from julei.search.tournament import set_cost, tournament
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import pair_cost, rectangle
from julei.spaces.space import Euclidean, Space, take

_SHARED_CELLS = 100_000  # in a row's making, below which waking a thread costs more than it saves


def merge_rows(space: Space, sizes: Array, linkage: Linkage, repeats: bool) -> Edges:
    """With `repeats`, a size is that many identical rows; otherwise distances are between clusters already."""
    unit, squares = 1.0, linkage.squared and not isinstance(space, Euclidean)
    if squares:
        unit = 2.0 ** math.frexp(rectangle(take(space, np.arange(1)), space).max())[1]
    elif linkage.squared and isinstance(space, Euclidean):
        space, unit = Euclidean(space.panels, space.n, 1.0, space.trust, False), space.unit
    how = 1 / unit, squares, repeats and linkage.rule == WARD and bool((sizes != 1).any())
    merges = (
        merge_few(space, sizes, linkage.rule, how)
        if is_few(space.n, pair_cost(space))
        else _merge_many(space, sizes, linkage, how)
    )
    return merges.rooted(unit) if linkage.squared else merges


def is_few(n: int, cost: int) -> bool:
    """Whether the whole square is quickest, at that cost of a pair. Merges slow down once it outgrows the cache."""
    return n <= (2048 if cost < 64 else 4096)


def _merge_many(space: Space, sizes: Array, linkage: Linkage, how: Adjustment) -> Edges:
    n, held = space.n, new_held(sizes, linkage.rule, not linkage.reducible)
    known = Partners(np.zeros(n, np.int64), np.full(n, -np.inf), np.full(n, -1))
    spare: list[Array] = []

    def make_rows(objects: Array) -> None:
        try:
            lines = spare.pop()
        except IndexError:
            lines = aligned((round_up(n, HEIGHT), BATCH), np.float64)
        measure_batch(space, take(space, objects), lines)
        admit(held, objects, lines, sizes, how)
        spare.append(lines)

    def fetch(objects: Array) -> None:
        with threads(1 if n * pair_cost(space) < _SHARED_CELLS else None):
            parallel_map(make_rows, [objects[i : i + BATCH] for i in range(0, len(objects), BATCH)])

    if linkage.reducible:
        merge_by_chains(held, known, fetch)
    else:
        hold_every_row(held, space, how)
        _by_cheapest(held, known)
    firsts, seconds = held.pairs[: n - 1, :2].T.astype(np.int64, order="C")
    merges = Edges(firsts, seconds, np.maximum(held.facts[: n - 1, 2], 0.0))
    return by_height(merges) if linkage.reducible else merges


def _by_cheapest(held: Held, known: Partners) -> None:
    ranks = tournament(known.costs)
    while held.counts[DONE] < len(held.born) - 1:
        if not _merge_cheapest(held, known, ranks):
            raise InputError(OVERFLOW)
        progress.pulse()


@kernel
def _merge_cheapest(held: Held, known: Partners, ranks: Array) -> bool:
    """A single object only looks at later single objects: of the cheapest pair, one sees the other."""
    for _ in range(WORK_PER_CALL // held.counts[WIDTH]):
        x = ranks[1]
        if held.counts[DONE] == len(held.born) - 1 or known.costs[x] == np.inf:
            return held.counts[DONE] == len(held.born) - 1
        if is_known(held, known, x):
            merge(held, x, known.partners[x], known.costs[x])
            set_cost(ranks, known.costs, known.partners[x], np.inf)
        look(held, known, x, held.born[x] == 0)
        set_cost(ranks, known.costs, x, known.costs[x])
    return True
