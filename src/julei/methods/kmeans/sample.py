"""A weighted stand-in for the rows, on which starts are sought."""

from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Memory, all_weights
from julei.methods.kmeans.seeding import kmeans_plus_plus
from julei.search.duplicates import distinct_rows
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
    firsts, kinds = distinct_rows(rows.rows)
    return rows if len(firsts) > 0.9 * len(kinds) else Sample(rows.rows[firsts], np.bincount(kinds, rows.weights))
