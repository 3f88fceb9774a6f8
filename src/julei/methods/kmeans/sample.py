"""A weighted stand-in for the rows, on which starts are sought."""

from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.blocks import Memory, all_weights
from julei.engine.jit import kernel
from julei.methods.kmeans.seeding import kmeans_plus_plus
from julei.search.nearest import nearest
from julei.search.screen import Screened, screen

_SCOUT_ROWS, _SCOUTS = 1024, 16


class Sample(NamedTuple):
    rows: Any
    weights: Array


def sample(data: Screened, size: int, random: np.random.Generator) -> Sample:
    """All rows if they are few. Otherwise about `size` of them, weighted so that sums are unbiased.

    A row's chance rises with its distance from a few scouts and with how few rows share its scout, so
    that a small group far from the rest is kept (Bachem et al., "Practical coreset constructions for
    machine learning", arXiv:1703.06476).
    """
    source, n = data.source, data.source.shape[0]
    weights = all_weights(source)
    if n <= 1.5 * size:
        return Sample(source.take(slice(None)), weights)
    running = np.cumsum(weights)
    scouted = source.take(np.searchsorted(running, random.random(_SCOUT_ROWS) * running[-1]))
    scouts = kmeans_plus_plus(screen(Memory(scouted, effort=0), data.frame), _SCOUTS, random)
    labels, chances = nearest(data, scouts)
    chances *= 0.3 * size / (np.einsum("i,i", chances, weights) or 1.0)
    rarity = 0.1 * size / _SCOUTS / np.maximum(np.bincount(labels, weights), 1e-200)
    chances += (rarity + 0.6 * size / data.weight)[labels]
    chances *= weights
    picked = np.flatnonzero(random.random(n) < chances)
    return Sample(source.take(picked), weights[picked] / np.minimum(chances[picked], 1.0))


def folded(rows: Sample) -> Sample:
    """Identical dense rows as one row with their summed weight; the same object if there are few."""
    if not isinstance(rows.rows, np.ndarray):
        return rows
    n = len(rows.weights)
    firsts, weights = np.empty(n, np.int64), np.empty(n)
    table = np.zeros(4 << n.bit_length(), np.int32)
    count = _fold(frozen(rows.rows).view(np.uint32), frozen(rows.weights), table, firsts, weights)
    return rows if count > 0.9 * n else Sample(rows.rows[firsts[:count]], weights[:count])


@kernel
def _fold(words: Array, weights: Array, table: Array, firsts: Array, sums: Array) -> int:
    count, mask = 0, np.uint64(len(table) - 1)
    for i in range(len(words)):
        code = np.uint64(0)
        for word in words[i]:
            code = (code ^ word ^ code >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
        slot = code >> np.uint64(32) & mask
        while table[slot]:
            differs = 0
            for j in range(words.shape[1]):
                differs |= words[i, j] ^ words[firsts[table[slot] - 1], j]
            if not differs:
                break
            slot = slot + np.uint64(1) & mask
        if not table[slot]:
            firsts[count], sums[count], table[slot] = i, 0.0, count + 1
            count += 1
        sums[table[slot] - 1] += weights[i]
    return count
