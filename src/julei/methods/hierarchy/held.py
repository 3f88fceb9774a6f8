"""Rows of distances that are computed when first needed, and catch up on merges when next read.

No column is ever written across rows: each row replays the log of merges for itself. Only unions and
a bounded number of single objects have a row, and rows shrink as clusters go.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, aligned, round_up
from julei.engine.jit import kernel, part, scratch
from julei.engine.memory import require
from julei.engine.simd import (
    VECTOR_BYTES,
    gather,
    lanes,
    least,
    load,
    lowest_bit,
    minimum,
    pack,
    prefetch,
    store,
    transposed,
    zeros,
)
from julei.engine.threads import parallel_map
from julei.methods.hierarchy.formulas import Adjustment, adjusted, share_of, updated
from julei.spaces.formulas import HEIGHT, PANEL_BYTES, WIDE
from julei.spaces.pairwise import row_spans, write_all
from julei.spaces.space import Space, fill

BATCH = PANEL_BYTES // 8  # rows that are made together, one to a lane
SPARE = 512  # rows of single objects that are kept
SHRINK = 0.8  # the share of live columns at which rows are packed
DONE, WIDTH, COLUMNS = range(3)
_PAD, _LANES = 32, VECTOR_BYTES // 8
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
    columns: Array  # (3, width): sizes; then NaN but for 0 at single objects; then the same at all clusters
    pairs: Array  # the log: for each merge, the clusters kept and gone, then their columns
    facts: Array  # and what `updated` needs of it


def new_held(sizes: Array, rule: int, every_row: bool) -> Held:
    n = len(sizes)
    width = round_up(n, _PAD)
    # Unions number at most min(merges, clusters left), so rows times width peak when half have gone.
    cells = n * width if every_row else int((n / 2 + _PAD) * (n / 2 / SHRINK + _PAD)) + (SPARE + 64) * width
    require(8 * cells, f"In the worst case, the distances that this tree keeps for {n:,} rows", _INSTEAD)
    columns = np.full((3, width), np.nan)
    columns[0, :n], columns[1:, :n] = sizes, 0.0
    nothing, zero, each = np.full(n, -1), np.zeros(n, np.int64), np.arange(n)
    pool = aligned((cells,), np.float64, np.empty)  # untouched, so it takes memory only as slots are used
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
        np.minimum(np.arange(width), n - 1),
        columns,
        pairs,
        facts,
    )


@part()
def _facts(held: Held, t: int) -> tuple[float, float, float, float]:
    return held.facts[t, 0], held.facts[t, 1], held.facts[t, 2], held.facts[t, 3]


@part(inline=False)
def row_of(held: Held, cluster: int) -> int:
    """Bring a cluster's row up to date, and return where it starts in the pool."""
    start = held.slots[cluster] * held.counts[WIDTH]
    row, size = held.pool[start:], held.sizes[cluster]
    if 16 * (held.counts[DONE] - held.synced[cluster]) > held.counts[WIDTH]:  # a cold row is quicker read in order
        for at in range(0, held.counts[WIDTH], 8):
            prefetch(row, at)
    for t in range(np.uint64(held.synced[cluster]), np.uint64(held.counts[DONE])):
        a, b = held.pairs[t, 2], held.pairs[t, 3]
        row[a], row[b] = updated(held.rule, row[a], row[b], size, _facts(held, t)), np.nan
    held.synced[cluster] = held.counts[DONE]
    return start


@kernel
def measure_batch(space: Space, batch: Space, lines: Array) -> None:
    """Line j gets the distances from object j to a batch of objects."""
    for row in range(0, space.n, HEIGHT):
        fill(space, row, batch, 0, batch.n, lines[row:])


def hold_every_row(held: Held, space: Space, how: Adjustment) -> None:
    held.owners[:] = held.slots[:] = np.arange(space.n)
    write_all(space, space, held.slots * held.counts[WIDTH], False, held.pool)
    parallel_map(lambda span: _adjust_rows(held, *span, how), row_spans(space, space.n))


@kernel
def _adjust_rows(held: Held, first: int, last: int, how: Adjustment) -> None:
    for i in range(first, last):
        row = held.pool[i * held.counts[WIDTH] :]
        for at in range(0, held.counts[WIDTH], lanes(row)):
            values = adjusted(load(row, at, 1), load(held.columns, (0, at), 1), held.sizes[i], how)
            store(row, at, values + load(held.columns, (2, at), 1))
        row[i] = np.nan


@kernel
def admit(held: Held, objects: Array, lines: Array, initial: Array, how: Adjustment) -> None:
    """Make the rows of a batch of single objects, replaying all merges for all of them at once."""
    own, step = scratch(BATCH, np.float64), lanes(lines)
    for lane in range(BATCH):
        own[lane] = initial[objects[min(lane, len(objects) - 1)]]
    sizes = load(own, 0, WIDE)
    for j in range(len(initial) if how[1] or how[2] else 0):
        store(lines, (j, 0), adjusted(load(lines, (j, 0), WIDE), sizes, initial[j], how))
    for lane in range(len(objects)):
        lines[objects[lane], lane], held.synced[objects[lane]] = np.nan, held.counts[DONE]
    for t in range(np.uint64(held.counts[DONE])):
        a, b = held.pairs[t, 0], held.pairs[t, 1]
        store(
            lines,
            (a, 0),
            updated(held.rule, load(lines, (a, 0), WIDE), load(lines, (b, 0), WIDE), sizes, _facts(held, t)),
        )
    square = scratch((_LANES, _LANES), np.float64)
    for at in range(0, held.counts[WIDTH], step):
        for lane in range(len(objects)):
            prefetch(held.pool, held.slots[objects[lane]] * held.counts[WIDTH] + at + 64)
        for first in range(0, len(objects), step):
            veils = load(held.columns, (2, at), 1)
            store(square, (0, 0), transposed(gather(held.members, at, lines, first)) + veils)
            for lane in range(first, min(first + step, len(objects))):
                start = held.slots[objects[lane]] * held.counts[WIDTH]
                store(held.pool, start + at, load(square, (lane - first, 0), 1))


@part()
def _gather(source: Array, picked: Array, row: Array) -> None:
    for j in range(len(picked)):
        row[j] = source[np.uint64(picked[j])]
    for j in range(len(picked), len(row)):
        row[j] = np.nan


@part(inline=False)
def nearest_in_row(held: Held, cluster: int, later_singles: bool) -> tuple[float, int]:
    """The least distance in a cluster's row and the cluster there, the first among equals; or −1.

    Distances between single objects never change, so `later_singles` needs no replay.
    """
    row = held.pool[held.slots[cluster] * held.counts[WIDTH] if later_singles else row_of(held, cluster) :]
    best, where, step = np.inf, -1, 4 * lanes(row)
    for at in range(held.places[cluster] // step * step if later_singles else 0, held.counts[WIDTH], step):
        values = load(row, at, 4) + (load(held.columns, (1, at), 4) if later_singles else zeros(row, 1, 4))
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
    for at in range(0, width, 2 * lanes(kept)):
        store(kept, at, updated(held.rule, load(kept, at, 2), load(gone, at, 2), load(sizes, at, 2), facts))
    for index, value in enumerate((a, b, held.places[a], held.places[b])):
        held.pairs[t, index], held.facts[t, index] = value, facts[index]
    held.sizes[a] = sizes[held.places[a]] = facts[0] + facts[1]
    kept[held.places[a]] = kept[held.places[b]] = held.columns[1, held.places[a]] = np.nan
    held.columns[1, held.places[b]] = held.columns[2, held.places[b]] = np.nan
    held.owners[held.slots[b]], held.slots[b], held.born[b] = -1, -1, -1
    held.counts[DONE] = held.synced[a] = held.born[a] = t + 1


def shrink(held: Held) -> None:
    """Drop the columns of clusters that have gone, and the gaps between rows."""
    live = np.flatnonzero(held.born[held.members[: held.counts[COLUMNS]]] >= 0)
    owners, width = held.owners[held.owners >= 0], round_up(len(live), _PAD)
    parallel_map(lambda i: _catch_up(held, owners[i : i + 64]), range(0, len(owners), 64))
    _pack(held, owners, live, width)
    held.owners[:], held.slots[owners] = -1, np.arange(len(owners))
    held.owners[: len(owners)], held.members[: len(live)] = owners, held.members[live]
    held.places[held.members[: len(live)]], held.columns[:, : len(live)] = np.arange(len(live)), held.columns[:, live]
    held.columns[:, len(live) :] = np.nan
    held.counts[WIDTH], held.counts[COLUMNS] = width, len(live)


@kernel
def _catch_up(held: Held, owners: Array) -> None:
    for owner in owners:
        row_of(held, owner)


@kernel
def _pack(held: Held, owners: Array, live: Array, width: int) -> None:
    for slot in range(len(owners)):  # every cell moves towards the front, so none is overwritten unread
        _gather(held.pool[row_of(held, owners[slot]) :], live, held.pool[slot * width : (slot + 1) * width])
