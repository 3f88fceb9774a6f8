"""Any linkage in any space, on held rows. Centroid and median must merge the cheapest pair, and hold them all."""

import math

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array, aligned, round_up
from julei.engine.jit import kernel
from julei.engine.threads import parallel_map, threads
from julei.errors import InputError
from julei.methods.hierarchy.chain import merge_by_chains
from julei.methods.hierarchy.formulas import WARD, Linkage
from julei.methods.hierarchy.held import (
    BATCH,
    DONE,
    SPARE,
    WIDTH,
    Held,
    admit,
    hold_every_row,
    measure_batch,
    merge,
    new_held,
)
from julei.methods.hierarchy.partners import OVERFLOW, WORK_PER_CALL, Partners, is_known, look
from julei.methods.hierarchy.tree import by_height
from julei.search.sweeps import Edges
from julei.search.tournament import set_cost, tournament
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import pair_cost, rectangle
from julei.spaces.space import Space, take

_SHARED_CELLS = 100_000  # in a row's making, below which waking a thread costs more than it saves


def merge_rows(space: Space, sizes: Array, linkage: Linkage, repeats: bool) -> Edges:
    """With `repeats`, a size is that many identical rows; otherwise distances are between clusters already."""
    n = space.n
    every_row = n <= 2 * SPARE or not linkage.reducible
    held = new_held(sizes, linkage.rule, every_row)
    known = Partners(np.zeros(n, np.int64), np.full(n, -np.inf), np.full(n, -1))
    unit = 2.0 ** math.frexp(rectangle(take(space, np.arange(1)), space).max())[1] if linkage.squared else 1.0
    how = 1 / unit, linkage.squared, repeats and linkage.rule == WARD and bool((sizes != 1).any())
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

    if every_row:
        hold_every_row(held, space, how)
    if linkage.reducible:
        merge_by_chains(held, known, fetch, every_row)
    else:
        _by_cheapest(held, known)
    heights = np.maximum(held.facts[: n - 1, 2], 0.0)
    firsts, seconds = held.pairs[: n - 1, :2].T.astype(np.int64, order="C")
    merges = Edges(firsts, seconds, np.sqrt(heights) * unit if linkage.squared else heights)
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
