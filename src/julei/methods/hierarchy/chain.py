"""Any linkage in any space, on held rows.

Reducible linkages follow the nearest-neighbour chain. Centroid and median always merge the cheapest
pair. Either walk runs until it lacks a row, and then asks for that and the ones most likely to follow.
"""

import math
from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.jit import kernel, part, scratch
from julei.engine.threads import parallel_map
from julei.errors import InputError
from julei.methods.hierarchy.formulas import Linkage
from julei.methods.hierarchy.held import (
    COLUMNS,
    DONE,
    SHRINK,
    SPARE,
    Held,
    admit,
    merge,
    nearest_in_row,
    new_held,
    row_of,
    shrink,
)
from julei.methods.hierarchy.tree import by_height
from julei.search.neighbours import by_tiles
from julei.search.sweeps import Edges
from julei.search.tournament import set_cost, tournament
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import rectangle
from julei.spaces.space import Space, take

_BATCH = 32
_WORK_PER_CALL = 1 << 27  # cells


class _Walk(NamedTuple):
    partners: Array
    costs: Array
    checked: Array  # how many merges were done when the partner was found; −1 for never
    queue: Array  # the chain, its length first; or a tournament of the costs
    wanted: Array


def merge_rows(space: Space, sizes: Array, linkage: Linkage, repeats: bool) -> Edges:
    """With `repeats`, a size is that many identical rows; otherwise distances are between clusters already."""
    n = space.n
    held = new_held(sizes, linkage.rule)
    walk = _Walk(
        np.zeros(n, np.int64),
        np.full(n, -np.inf),
        np.full(n, -1),
        np.zeros(n + 1, np.int64),
        np.empty(_BATCH, np.int64),
    )
    unit = 2.0 ** math.frexp(rectangle(take(space, np.arange(1)), space).max())[1]
    how = 1 / unit, linkage.squared, repeats and bool((sizes != 1).any())
    asked = np.zeros(n, np.int64)  # when each object's row was last asked for

    def fetch(objects: Array) -> None:
        admit(held, objects, rectangle(take(space, objects), space), sizes, how)

    if n <= SPARE:
        _make_room(held, np.arange(n), asked)
        fetch(np.arange(n))
    elif not linkage.reducible:
        distances, walk.partners[:] = by_tiles(space, space, np.arange(n))
        walk.costs[:], walk.checked[:] = (distances / unit) ** (1 + linkage.squared), 0
    if not linkage.reducible:
        walk = walk._replace(queue=tournament(walk.costs))
    while held.counts[DONE] < n - 1:
        count = (_follow_chain if linkage.reducible else _merge_cheapest)(held, walk)
        if count < 0:
            raise InputError("The distances span too many orders of magnitude to be merged.")
        if n > SPARE and n - held.counts[DONE] < SHRINK * held.counts[COLUMNS]:
            shrink(held)
        if count:
            wanted = walk.wanted[:count].copy()
            _make_room(held, wanted, asked)
            parallel_map(fetch, [wanted[i : i + 2 * HEIGHT] for i in range(0, count, 2 * HEIGHT)])
        progress.pulse()
    heights = np.maximum(held.facts[: n - 1, 2], 0.0)
    firsts, seconds = held.pairs[: n - 1, :2].T.astype(np.int64, order="C")
    merges = Edges(firsts, seconds, (np.sqrt(heights) if linkage.squared else heights) * unit)
    return by_height(merges) if linkage.reducible else merges


def _make_room(held: Held, wanted: Array, asked: Array) -> None:
    """Give the wanted objects the first free slots. Rows of single objects can be made again, so old ones go."""
    owners = held.owners[held.owners >= 0]
    singles = owners[held.born[owners] == 0]
    if len(singles) + len(wanted) > SPARE:
        dropped = singles[np.argsort(asked[singles], kind="stable")[: SPARE // 4]]
        held.owners[held.slots[dropped]], held.slots[dropped] = -1, -1
    slots = np.flatnonzero(held.owners[: len(owners) + len(wanted)] < 0)[: len(wanted)]
    held.owners[slots], held.slots[wanted], asked[wanted] = wanted, slots, held.counts[DONE]


@part()
def _is_known(held: Held, walk: _Walk, x: int) -> bool:
    return 0 <= held.born[walk.partners[x]] <= walk.checked[x] and held.born[x] <= walk.checked[x]


@kernel
def _follow_chain(held: Held, walk: _Walk) -> int:
    """Returns how many rows are wanted, or −1 if the distances have overflowed."""
    chain, work = walk.queue, 0
    while held.counts[DONE] < len(held.born) - 1 and work < _WORK_PER_CALL and not _is_sparse(held):
        if chain[0] == 0:
            chain[0], chain[1] = 1, held.members[0]  # the first cluster is the one kept in every merge
        x, y = chain[chain[0]], chain[max(chain[0] - 1, 1)]
        if held.slots[x] < 0 or held.slots[y] < 0:
            walk.wanted[0], guide = (x, y) if held.slots[x] < 0 else (y, x)
            return _guess(held, walk, held.pool[row_of(held, guide) :], True) if held.slots[guide] >= 0 else 1
        if not _is_known(held, walk, x):
            walk.costs[x], walk.partners[x] = nearest_in_row(held, x, False)
            walk.checked[x], work = held.counts[DONE], work + held.counts[COLUMNS]
        partner = walk.partners[x]
        if partner < 0:
            return -1
        if x != y and (partner == y or walk.costs[x] >= walk.costs[y] or _on_chain(chain, partner)):
            merge(held, min(x, y), max(x, y), walk.costs[y])
            chain[0] -= 2
        else:
            chain[0] += 1
            chain[chain[0]] = partner
    return 0


@part()
def _on_chain(chain: Array, cluster: int) -> bool:
    """Only rounding can lead back there, since two rows need not agree on their distance to the last bit."""
    found = False
    for member in chain[1 : chain[0] + 1]:
        found |= member == cluster
    return found


@part()
def _is_sparse(held: Held) -> bool:
    n = len(held.born)
    return n > SPARE and n - held.counts[DONE] < SHRINK * held.counts[COLUMNS]


@kernel
def _merge_cheapest(held: Held, walk: _Walk) -> int:
    """A single object only looks at single objects: a union that is nearer has it as its own partner."""
    work = 0
    while held.counts[DONE] < len(held.born) - 1 and work < _WORK_PER_CALL and not _is_sparse(held):
        x = walk.queue[1]
        y = walk.partners[x] if _is_known(held, walk, x) else x
        if walk.costs[x] == np.inf:
            return -1
        if held.slots[x] < 0 or held.slots[y] < 0:
            walk.wanted[0] = x if held.slots[x] < 0 else y
            by_row = held.born[x] > 0
            return _guess(held, walk, held.pool[row_of(held, x) :] if by_row else walk.costs, by_row)
        if y != x:
            merge(held, x, y, walk.costs[x])
            set_cost(walk.queue, walk.costs, y, np.inf)
        cost, walk.partners[x] = nearest_in_row(held, x, held.born[x] == 0)
        walk.checked[x], work = held.counts[DONE], work + held.counts[COLUMNS]
        set_cost(walk.queue, walk.costs, x, cost)
    return 0


@part(inline=False)
def _guess(held: Held, walk: _Walk, values: Array, by_column: bool) -> int:
    """After the one that is wanted, list the objects without a row that have the least values."""
    wanted, kept, count = walk.wanted, scratch(_BATCH, np.float64), 1
    worst, kept[0] = np.inf, -np.inf
    for j in range(held.counts[COLUMNS] if by_column else len(values)):
        if values[j] < worst:
            x = held.members[j] if by_column else j
            if held.slots[x] < 0 and x != wanted[0]:
                count = min(count + 1, _BATCH)
                at = count - 1
                while at > 1 and kept[at - 1] > values[j]:
                    kept[at], wanted[at], at = kept[at - 1], wanted[at - 1], at - 1
                kept[at], wanted[at] = values[j], x
                worst = kept[_BATCH - 1] if count == _BATCH else np.inf
    return count
