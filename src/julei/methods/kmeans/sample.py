"""A weighted stand-in for the rows, on which starts are sought."""

from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Memory, all_weights
from julei.methods.kmeans.seeding import kmeans_plus_plus
from julei.methods.partition.draws import by_weight, coreset
from julei.search.duplicates import distinct_rows
from julei.search.nearest import nearest
from julei.search.screen import Screened, screen

_SCOUT_ROWS, _SCOUTS = 1024, 16


class Sample(NamedTuple):
    rows: Any
    weights: Array


def sample(data: Screened, size: int, random: np.random.Generator) -> Sample:
    picked, weights = coreset_of(data, size, random)
    return Sample(data.source.take(picked), weights)


def coreset_of(data: Screened, size: int, random: np.random.Generator) -> tuple[Array | slice, Array]:
    """Which rows, and their weights: all if they are few, and otherwise about `size`."""
    source, weights = data.source, all_weights(data.source)
    if len(weights) <= 1.5 * size:
        return slice(None), weights
    scouted = source.take(by_weight(weights, _SCOUT_ROWS, random))
    scouts = kmeans_plus_plus(screen(Memory(scouted, effort=0), data.frame), _SCOUTS, random)
    return coreset(*nearest(data, scouts), weights, size, random)


def folded(rows: Sample) -> Sample:
    """Identical dense rows as one row with their summed weight; the same object if there are few."""
    if not isinstance(rows.rows, np.ndarray):
        return rows
    firsts, kinds = distinct_rows(rows.rows)
    return rows if len(firsts) > 0.9 * len(kinds) else Sample(rows.rows[firsts], np.bincount(kinds, rows.weights))
