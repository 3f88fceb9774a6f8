"""The weighted summary that stands for a large input: an even sample, and more of the rows that lie far from it.

A row's chance is the same up to a fence, within which nearly all rows lie of some scout. Beyond it the chance
rises steeply, so that a small group far from the rest is kept whole, and a thin tail is not made a shell. Where
too many rows lie out there, those of highest priority are kept (Duffield, Lund and Thorup, JACM 2007). Either
way a row's weight goes as one over its chance, which keeps sums unbiased.
"""

from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.blocks import uniforms
from julei.methods.partition.draws import by_weight
from julei.search.closest import closest
from julei.tables.parts import Parts, picked, stacked
from julei.tables.pieces import Part
from julei.tables.prepare import Preparation
from julei.tables.table import Table

_SCOUTS, _ROUNDS = 8, 4  # so many in each round
_BEYOND, _STEEPNESS, _MOST_FAR = 0.001, 8, 0.1


class _Design(NamedTuple):
    preparation: Preparation
    scouts: Array
    fence: float
    rate: float  # the chance of a row within the fence
    most_far: int
    head: int  # the first rows, which are sure
    seed: int


class _Drawn(NamedTuple):
    table: Table | None
    urges: Array  # how many times the usual chance each row had
    draws: Array


def summarise(
    parts: Parts, preparation: Preparation, sample: Array, size: int, seed: int, head: int = 0
) -> tuple[Table, Array]:
    """About `size` rows, and their weights: 1 within the fence. `sample` holds prepared rows, drawn evenly."""
    progress.stage("Summarising the rows")
    scouts, fence = _scouted(preparation, sample, np.random.default_rng([seed, 0, 9]))
    design = _Design(preparation, scouts, fence, size / parts.n_rows, int(_MOST_FAR * size), head, seed)
    tables, *lines = zip(*parts.typed.map(_drawn, design), strict=True)
    urges, draws = map(np.concatenate, lines)
    kept, chances = _thinned(urges, draws, design, design.most_far)
    return parts.sample([picked(Part(stacked(tables), 0), kept)]), min(design.rate, 1.0) / chances


def _scouted(preparation: Preparation, rows: Array, random: np.random.Generator) -> tuple[Array, float]:
    """Rows spread over the sample, and the fence. A scout that few rows are nearest to would hide its group."""
    scouts, distances = rows[:0], np.ones(len(rows))
    for _ in range(_ROUNDS):
        scouts = np.vstack([scouts, rows[by_weight((distances / (distances.max() or 1.0)) ** 2, _SCOUTS, random)]])
        nearest, distances = closest(*preparation.measure.spaces(rows, scouts))
    scouts = scouts[np.bincount(nearest, minlength=len(scouts)) > _BEYOND * len(rows)]
    return scouts, float(np.quantile(closest(*preparation.measure.spaces(rows, scouts))[1], 1 - _BEYOND))


def _drawn(part: Part, design: _Design) -> _Drawn:
    prepared, urges = design.preparation.apply(part.table), np.ones(part.table.n_rows)
    if len(prepared.kept):
        distances = closest(*design.preparation.measure.spaces(prepared.rows, design.scouts))[1]
        far = np.flatnonzero(distances > design.fence)
        urges[prepared.kept[far]] = (distances[far] / np.maximum(design.fence, 1e-30 * distances[far])) ** _STEEPNESS
    urges[: max(design.head - part.start, 0)] = np.inf
    draws = uniforms(design.seed, part.start, len(urges))
    rows = _thinned(urges, draws, design, design.most_far + 1)[0]  # one more, which may set the threshold
    return _Drawn(picked(part, rows), urges[rows], draws[rows])


def _thinned(urges: Array, draws: Array, design: _Design, most_far: int) -> tuple[Array, Array]:
    """The rows that are drawn, and their chances."""
    rows = np.flatnonzero(draws < design.rate * urges)
    urges, keys, rate = urges[rows], draws[rows] / urges[rows], design.rate
    if len(far := keys[(urges > 1) & (urges < np.inf)]) > most_far and rate < 1:
        rate = max(np.partition(far, most_far)[most_far], 1e-300)
    kept = (urges == 1) | (keys < rate)
    return rows[kept], np.minimum(np.where(urges == 1, design.rate, rate * urges), 1.0)[kept]
