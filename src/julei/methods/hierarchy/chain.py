"""Nearest-neighbour chains for reducible linkages: many at once, so that the rows they lack are made together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel, part, scratch
from julei.errors import InputError
from julei.methods.hierarchy.formulas import OVERFLOW
from julei.methods.hierarchy.held import BATCH, COLUMNS, DONE, SHRINK, SPARE, WIDTH, Held, merge, row_of, shrink
from julei.methods.hierarchy.partners import WORK_PER_CALL, Partners, is_known, look

_WANTED, _CHAINS, _SHORT = 32, 48, 32


class _Chains(NamedTuple):
    links: Array  # (chains, n, 2), each a ring: a cluster, and when it was born
    spans: Array  # (chains + 1, 2): each ring's first link and its end; then the next object to start from
    wanted: Array


def merge_by_chains(held: Held, known: Partners, fetch: Callable[[Array], None]) -> None:
    n = len(held.born)
    chains = _Chains(
        np.empty((_CHAINS, n, 2), np.int32), np.zeros((_CHAINS + 1, 2), np.int64), np.empty(_WANTED, np.int64)
    )
    singles = np.empty(0, np.int64)  # that have a row, the oldest first
    while held.counts[DONE] < n - 1:
        count = _follow_chains(held, known, chains)
        if count < 0:
            raise InputError(OVERFLOW)
        if n - held.counts[DONE] < SHRINK * held.counts[COLUMNS]:
            shrink(held)
        if count:
            singles = _make_room(held, singles[held.born[singles] == 0], chains.wanted[:count])
            fetch(singles[-count:])


def _make_room(held: Held, singles: Array, wanted: Array) -> Array:
    """Give the wanted objects the first free slots. Rows of single objects can be made again, so old ones go."""
    dropped, singles = np.split(singles, [max(0, len(singles) + len(wanted) - SPARE)])
    held.owners[held.slots[dropped]], held.slots[dropped] = -1, -1
    slots = np.flatnonzero(held.owners[: held.counts[DONE] + SPARE] < 0)[: len(wanted)]
    held.owners[slots], held.slots[wanted] = wanted, slots
    return np.concatenate([singles, wanted])


@kernel
def _follow_chains(held: Held, known: Partners, chains: _Chains) -> int:
    """Take each chain as far as it goes. Returns how many rows are wanted, or −1 if distances overflowed.

    A chain is only a memory of where to go back to. What makes a merge right is that each of the two is
    as near to the other as to anything, so chains may cross freely.
    """
    n, count, guide, steps = len(held.born), 0, -1, WORK_PER_CALL // held.counts[WIDTH]
    for chain in range(_CHAINS):
        links, span, lacking = chains.links[chain], chains.spans[chain], -1
        while lacking < 0 and held.counts[DONE] < n - 1 and steps and count < _WANTED:
            if span[0] == span[1]:
                span[0] = span[1] = 0
                _extend(held, links, span, _next_start(held, chains.spans[_CHAINS]))
            top = links[(span[1] - 1) % len(links)]
            x, born = int(np.int64(top[0])), top[1]
            if held.born[x] != born:
                span[1] -= 1
                continue
            y = known.partners[x] if is_known(held, known, x) else x
            if is_known(held, known, y) and known.costs[y] < known.costs[x]:
                _extend(held, links, span, y)
            elif held.slots[y] < 0 or (held.slots[x] < 0 and is_known(held, known, y)):
                lacking, guide = y if held.slots[y] < 0 else x, x if held.slots[x] >= 0 else guide
            elif is_known(held, known, y):
                merge(held, x, y, known.costs[x])
                top[1] = held.born[x] if span[1] - span[0] == 1 else -2
            else:
                look(held, known, y, False)
                steps -= 1
                if known.partners[y] < 0:
                    return -1
        for other in chains.wanted[:count]:
            if other == lacking:  # two chains have met: a short one starts afresh, and a long one waits
                lacking, span[0] = -1, span[1] if span[1] - span[0] < _SHORT else span[0]
        if lacking >= 0:
            chains.wanted[count], count = lacking, count + 1
    return (
        _guess(held, guide, chains.wanted, count)
        if 0 < count < BATCH and guide >= 0 and held.slots[guide] >= 0
        else count
    )


@part()
def _extend(held: Held, links: Array, span: Array, cluster: int) -> None:
    links[span[1] % len(links), 0], links[span[1] % len(links), 1] = cluster, held.born[cluster]
    span[0], span[1] = max(span[0], span[1] + 1 - len(links)), span[1] + 1


@part()
def _next_start(held: Held, cursor: Array) -> int:
    """Each single object in turn, then round and round whatever is left."""
    while True:
        lap, x = divmod(cursor[0], len(held.born))
        cursor[0] += 1
        if held.born[x] == 0 or (lap and held.born[x] > 0):
            return x


@part(inline=False)
def _guess(held: Held, guide: int, wanted: Array, count: int) -> int:
    """Fill a batch with the objects nearest to `guide`: when all chains wait on one cluster, they come next."""
    row, kept, sure, worst = held.pool[row_of(held, guide) :], scratch(BATCH, np.float64), count, np.inf
    for j in range(held.counts[COLUMNS]):
        if row[j] < worst and held.slots[held.members[j]] < 0:
            fresh = True
            for other in wanted[:sure]:
                fresh &= other != held.members[j]
            if fresh:
                count = min(count + 1, BATCH)
                at = count - 1
                while at > sure and kept[at - 1] > row[j]:
                    kept[at], wanted[at], at = kept[at - 1], wanted[at - 1], at - 1
                kept[at], wanted[at] = row[j], held.members[j]
                worst = kept[BATCH - 1] if count == BATCH else np.inf
    return count
