"""A weighted stand-in for the rows, on which starts are sought."""

from functools import partial

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Memory, all_weights
from julei.methods.kmeans.seeding import kmeans_plus_plus
from julei.methods.partition.draws import Sample, by_weight, coreset, coreset_over
from julei.search.centres import arrange
from julei.search.duplicates import distinct_rows
from julei.search.nearest import nearest, nearest_in_block
from julei.search.screen import Screened, screen

_SCOUT_ROWS, _SCOUTS = 1024, 16


def sample(data: Screened, size: int, random: np.random.Generator) -> Sample:
    if data.source.resident or data.source.shape[0] <= 1.5 * size:
        picked, weights = coreset_of(data, size, random)
        return Sample(data.source.take(picked), weights)
    scouts = _scouts(data, coreset_over(data.source, None, 1, _SCOUT_ROWS, random), random)
    return coreset_over(
        data.source, partial(nearest_in_block, centres=arrange(scouts, data.frame)), _SCOUTS, size, random
    )


def _scouts(data: Screened, some: Sample, random: np.random.Generator) -> Array:
    return kmeans_plus_plus(screen(Memory(*some, effort=0), data.frame), _SCOUTS, random)


def coreset_of(data: Screened, size: int, random: np.random.Generator) -> tuple[Array | slice, Array]:
    """Which rows, and their weights: all if they are few, and otherwise about `size`."""
    source, weights = data.source, all_weights(data.source)
    if len(weights) <= 1.5 * size:
        return slice(None), weights
    scouted = source.take(by_weight(weights, _SCOUT_ROWS, random))
    return coreset(*nearest(data, _scouts(data, Sample(scouted, np.ones(_SCOUT_ROWS)), random)), weights, size, random)


def folded(rows: Sample) -> Sample:
    """Identical dense rows as one row with their summed weight; the same object if there are few."""
    if not isinstance(rows.rows, np.ndarray):
        return rows
    firsts, kinds = distinct_rows(rows.rows)
    return rows if len(firsts) > 0.9 * len(kinds) else Sample(rows.rows[firsts], np.bincount(kinds, rows.weights))
