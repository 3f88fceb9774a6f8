"""Rows of distances that are computed when first needed, and catch up on merges when next read.

No column is ever written across rows: each row replays the log of merges for itself. Only unions and
a bounded number of single objects have a row, and rows shrink as clusters go.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, aligned, round_up
from julei.engine.jit import kernel, part
from julei.engine.memory import require
from julei.engine.simd import lanes, least, load, lowest_bit, minimum, pack, zeros
from julei.methods.hierarchy.formulas import WARD, share_of, updated

SPARE = 512  # rows of single objects that are kept
SHRINK = 0.8  # the share of live columns at which rows are packed
DONE, WIDTH, COLUMNS = range(3)
_PAD = 32
_INSTEAD = "Use ward, centroid, median or single linkage on Euclidean distances, which need no such rows, or kmeans."


class Held(NamedTuple):
    """A cluster goes by the number of one of its objects. In a row, what is not another cluster is NaN."""

    rule: int
    counts: Array  # merges DONE, the WIDTH of a row in the pool, and how many COLUMNS of it are in use
    pool: Array
    owners: Array  # the cluster in each slot of the pool, or −1
    slots: Array  # each cluster's slot, or −1
    synced: Array  # how many merges its row has replayed
    born: Array  # the number of the merge that made it, from 1; 0 for a single object; −1 once it has gone
    sizes: Array
    places: Array  # its column
    members: Array  # the cluster in each column
    columns: Array  # (2, width): by column, sizes, and 0 for a single object or else NaN
    pairs: Array  # the log: for each merge, the clusters kept and gone, then their columns
    facts: Array  # and what `updated` needs of it


def new_held(sizes: Array, rule: int) -> Held:
    n = len(sizes)
    width = round_up(n, _PAD)
    # Unions number at most min(merges, clusters left), so rows times width peak when half have gone.
    cells = min(n * width, int((n / 2 + _PAD) * (n / 2 / SHRINK + _PAD)) + (SPARE + 64) * width)
    require(8 * cells, f"In the worst case, the distances that this tree keeps for {n:,} rows", _INSTEAD)
    columns = np.full((2, width), np.nan)
    columns[0, :n], columns[1, :n] = sizes, 0.0
    nothing, zero, each = np.full(n, -1), np.zeros(n, np.int64), np.arange(n)
    raw = np.empty(cells + 8)  # untouched, so it takes memory only as slots are used
    pool = raw[-raw.ctypes.data % 64 // 8 :][:cells]
    counts, pairs, facts = np.array([0, width, n]), aligned((n, 4), np.uint32), aligned((n, 4), np.float64)
    return Held(
        rule,
        counts,
        pool,
        nothing,
        nothing.copy(),
        zero,
        zero.copy(),
        np.array(sizes),
        each,
        each.copy(),
        columns,
        pairs,
        facts,
    )


@part()
def _replay(held: Held, row: Array, size: float, start: int, side: int) -> None:
    for t in range(np.uint64(start), np.uint64(held.counts[DONE])):
        a, b, facts = held.pairs[t, side], held.pairs[t, side + 1], held.facts[t]
        row[a] = updated(held.rule, row[a], row[b], size, (facts[0], facts[1], facts[2], facts[3]))
        row[b] = np.nan


@part(inline=False)
def row_of(held: Held, cluster: int) -> int:
    """Bring a cluster's row up to date, and return where it starts in the pool."""
    start = held.slots[cluster] * held.counts[WIDTH]
    _replay(held, held.pool[start:], held.sizes[cluster], held.synced[cluster], 2)
    held.synced[cluster] = held.counts[DONE]
    return start


@kernel
def admit(held: Held, objects: Array, distances: Array, initial: Array, how: tuple[float, bool, bool]) -> None:
    """Make the rows of single objects from their distances to all objects, whose sizes are `initial`."""
    factor, squared, repeats = how
    for index in range(len(objects)):
        x, line = objects[index], distances[index]
        for j in range(len(line)):
            line[j] = (line[j] * factor) ** 2 if squared else line[j] * factor
        if repeats and held.rule == WARD:  # what merging identical rows would have made of the distances
            for j in range(len(line)):
                line[j] *= 2 * initial[x] * initial[j] / (initial[x] + initial[j])
        line[x] = np.nan
        _replay(held, line, initial[x], 0, 0)
        row = held.pool[held.slots[x] * held.counts[WIDTH] :][: held.counts[WIDTH]]
        _gather(line, held.members[: held.counts[COLUMNS]], row)
        held.synced[x] = held.counts[DONE]


@part()
def _gather(source: Array, picked: Array, row: Array) -> None:
    for j in range(len(picked)):
        row[j] = source[np.uint64(picked[j])]
    for j in range(len(picked), len(row)):
        row[j] = np.nan


@part(inline=False)
def nearest_in_row(held: Held, cluster: int, singles_only: bool) -> tuple[float, int]:
    """The least distance in a cluster's row and the cluster there, the first among equals; or −1."""
    row = held.pool[row_of(held, cluster) :]
    best, where, step = np.inf, -1, 4 * lanes(row)
    for at in range(0, held.counts[WIDTH], step):
        values = load(row, at, 4) + (load(held.columns, (1, at), 4) if singles_only else zeros(row, 1, 4))
        if pack(values < best):
            best = least(minimum(values, np.inf))
            where = at + lowest_bit(pack(values <= best))
    return best, held.members[where] if where >= 0 else -1


@part(inline=False)
def merge(held: Held, a: int, b: int, distance: float) -> None:
    """Make a the union of a and b."""
    width, t = held.counts[WIDTH], held.counts[DONE]
    kept, gone, sizes = held.pool[row_of(held, a) :][:width], held.pool[row_of(held, b) :], held.columns[0]
    facts = held.sizes[a], held.sizes[b], distance, share_of(held.rule, held.sizes[a], held.sizes[b])
    for j in range(width):
        kept[j] = updated(held.rule, kept[j], gone[j], sizes[j], facts)
    for index, value in enumerate((a, b, held.places[a], held.places[b])):
        held.pairs[t, index], held.facts[t, index] = value, facts[index]
    held.sizes[a] = sizes[held.places[a]] = facts[0] + facts[1]
    kept[held.places[a]] = kept[held.places[b]] = held.columns[1, held.places[a]] = np.nan
    held.owners[held.slots[b]], held.slots[b], held.born[b] = -1, -1, -1
    held.counts[DONE] = held.synced[a] = held.born[a] = t + 1


def shrink(held: Held) -> None:
    """Drop the columns of clusters that have gone, and the gaps between rows."""
    live = np.flatnonzero(held.born[held.members[: held.counts[COLUMNS]]] >= 0)
    owners, width = held.owners[held.owners >= 0], round_up(len(live), _PAD)
    _pack(held, owners, live, width)
    held.owners[:], held.slots[owners] = -1, np.arange(len(owners))
    held.owners[: len(owners)], held.members[: len(live)] = owners, held.members[live]
    held.places[held.members[: len(live)]], held.columns[:, : len(live)] = np.arange(len(live)), held.columns[:, live]
    held.counts[WIDTH], held.counts[COLUMNS] = width, len(live)


@kernel
def _pack(held: Held, owners: Array, live: Array, width: int) -> None:
    for slot in range(len(owners)):  # every cell moves towards the front, so none is overwritten unread
        _gather(held.pool[row_of(held, owners[slot]) :], live, held.pool[slot * width : (slot + 1) * width])
