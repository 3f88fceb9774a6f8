"""Finding identical rows by hashing."""

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.jit import kernel
from julei.spaces.given import Objects

_TELLING, _PROBED, _VARIED = 16, 4096, 0.9


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Where each distinct row first stands, and for every row, which of those it equals bit for bit."""
    n = len(rows)
    firsts, kinds, table = np.empty(n, np.int64), np.empty(n, np.int64), np.zeros(2 << n.bit_length(), np.int32)
    return firsts[: _number_rows(frozen(rows).view(np.uint32), table, firsts, kinds)], kinds


def has_many_copies(objects: Objects) -> bool:
    """By a sample, for searches that are too quick to pay for finding only a few."""
    if not objects.measure or objects.n < 4 * _PROBED:
        return False
    probe = objects.rows[:: objects.n // _PROBED + 1]
    return len(distinct_rows(probe)[0]) < _VARIED * len(probe)


def distinct_objects(objects: Objects) -> tuple[Array, Array]:
    """The same for objects, of which those in a square matrix are equal at a distance of 0."""
    if objects.measure:
        rows = objects.rows  # adding 0 makes −0 the same as 0; and a few columns often tell all rows apart
        found = distinct_rows(rows[:, :: rows.shape[1] // _TELLING + 1] + 0.0)
        return found if len(found[0]) == len(rows) or rows.shape[1] < _TELLING else distinct_rows(rows + 0.0)
    own = np.arange(len(objects.rows)) if objects.chosen is None else objects.chosen
    equals = (objects.rows == 0).argmax(axis=1)[own]
    return distinct_rows(np.where(objects.rows[own, equals] == 0, equals, own)[:, None])


@kernel
def _number_rows(words: Array, table: Array, firsts: Array, kinds: Array) -> int:
    count, mask = 0, np.uint64(len(table) - 1)
    for i in range(len(words)):
        code = np.uint64(0)
        for j in range(words.shape[1]):
            code = (code ^ words[i, j] ^ code >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
        slot = code >> np.uint64(32) & mask
        while table[slot]:
            differs = 0
            for j in range(words.shape[1]):
                differs |= words[i, j] ^ words[firsts[table[slot] - 1], j]
            if not differs:
                break
            slot = slot + np.uint64(1) & mask
        if not table[slot]:
            firsts[count], table[slot] = i, count + 1
            count += 1
        kinds[i] = table[slot] - 1
    return count
