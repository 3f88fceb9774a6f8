"""Cells beyond the range of the fitted rows: which they are, and how little a label can be trusted there.

A model's guide holds each input's fitted `ranges` and, from format 4 on, the `limits` outside which a cell is far.
For a column that wraps round, both are on the line that starts at its seam.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.tables.features import Coding, measured, unmeasured
from julei.tables.inputs import has_column_scales
from julei.tables.numbers import extremes
from julei.tables.preparation import Preparation, Prepared
from julei.tables.scale import Scaling

_MIN_MARGIN = 0.1  # of the fitted range, on each side
_ROWS_FOR_EACH_FALSE_FLAG = 400  # roughly, among new rows of the same normal columns
_OUTWARD = np.array([-1.0, 1.0])


class FarCells(NamedTuple):
    """Those of one input."""

    row_indices: Array
    is_above: Array
    overshoots: Array  # how many times further outside the range each lies than the limit does


class FarCounts(NamedTuple):
    """How many rows have a far cell, and for each input, how many cells are below and above its range."""

    rows: int = 0
    cells: Any = 0  # (inputs, 2), once there are any

    @classmethod
    def of(cls, far: dict[int, FarCells], n_inputs: int) -> "FarCounts":
        cells = np.zeros((n_inputs, 2), np.int64)
        for index, found in far.items():
            cells[index] = np.bincount(found.is_above, minlength=2)
        return cls(len(far_rows(far)), cells)

    def plus(self, other: "FarCounts") -> "FarCounts":
        return FarCounts(self.rows + other.rows, self.cells + other.cells)


def fit_ranges(preparation: Preparation, prepared: Prepared) -> Array:
    """Return each input's least and greatest value among the kept rows, or NaN. A matrix has no inputs."""
    if preparation.is_given:
        return np.empty((0, 2))
    if not len(prepared.kept):
        return np.full((len(preparation.codings), 2), np.nan)
    kept = prepared.kept if len(prepared.kept) < len(prepared.missing) else slice(None)
    pairs = zip(preparation.codings, prepared.values, strict=True)
    return np.array([extremes(coding.unwrap(values[kept])) for coding, values in pairs])


def spanning(ranges: Array, others: Array) -> Array:
    """Return the least ranges that hold both."""
    return _OUTWARD * np.fmax(_OUTWARD * ranges, _OUTWARD * others)


def with_ranges_widened(preparation: Preparation, guide: dict[str, Array], learned: Prepared) -> dict[str, Array]:
    """Stretch the ranges over rows that the model has learned from. The limits keep their margins."""
    if "limits" not in guide:
        return guide
    ranges = spanning(guide["ranges"], fit_ranges(preparation, learned))
    return guide | {"ranges": ranges, "limits": guide["limits"] + (ranges - guide["ranges"])}


def fit_limits(preparation: Preparation, ranges: Array, n_rows: float) -> Array:
    """Widen each range by a margin that new rows of the same population seldom pass.

    The extreme of n normal values lies near sqrt(2 ln n), so few rows and many columns need a wide margin.
    """
    limits = _widest_limits(preparation, ranges)
    if preparation.metric == "haversine":  # whose distances show any far place
        return np.tile(np.inf * _OUTWARD, (len(ranges), 1))
    if not has_column_scales(preparation.measure.metric):
        return limits
    stretch = math.sqrt(math.log(_ROWS_FOR_EACH_FALSE_FLAG * max(len(ranges), 1)) / math.log(max(n_rows, 2)))
    margin = min(max(stretch - 1, _MIN_MARGIN), 1.0)
    for index, (coding, ends) in enumerate(zip(preparation.codings, ranges, strict=False)):
        if coding.is_number and coding.column.weight:
            limits[index] = np.clip(_widened(coding, ends, margin), *limits[index])
    return limits


def _widest_limits(preparation: Preparation, ranges: Array) -> Array:
    """Put each number's limits as far outside its range as that is wide. Categories have none."""
    is_number = np.array([coding.is_number for coding in preparation.codings[: len(ranges)]], np.bool_)
    return np.where(is_number[:, None], ranges + np.diff(ranges) * _OUTWARD, np.inf * _OUTWARD)


def _widened(coding: Coding, ends: Array, margin: float) -> Array:
    """A skewed column is widened on its tamed scale, where its tail is like a normal one."""
    taming = Scaling(bend=coding.scaling.bend)
    tamed = taming.apply(measured(coding.column, ends))
    with np.errstate(over="ignore"):
        return unmeasured(coding.column, taming.invert(tamed + margin * np.ptp(tamed) * _OUTWARD))


def far_cells(preparation: Preparation, guide: dict[str, Array], values: list[Array]) -> dict[int, FarCells]:
    """Find the cells that are wild or outside their limits, by the position of their input."""
    if not guide:
        return {}
    ranges = guide["ranges"]
    limits = guide["limits"] if "limits" in guide else _widest_limits(preparation, ranges)
    found = {}
    for index, coding in enumerate(preparation.codings[: len(ranges)]):
        line = coding.unwrap(values[index])
        low, high = limits[index]
        least, greatest = extremes(line) if coding.is_number and len(line) else (low, high)
        if not (coding.wild or least < low or greatest > high):
            continue
        if len(row_indices := np.flatnonzero((line < low) | (line > high) | coding.is_wild(line))):
            found[index] = _described(row_indices, line[row_indices], ranges[index], limits[index])
    return found


def _described(row_indices: Array, values: Array, ends: Array, limits: Array) -> FarCells:
    sides = (values > ends.mean()).astype(np.intp)
    with np.errstate(divide="ignore", invalid="ignore"):
        overshoots = np.abs((values - ends[sides]) / (limits - ends)[sides])
    return FarCells(row_indices, sides, np.fmax(overshoots, 1.0))


def far_rows(far: dict[int, FarCells]) -> Array:
    return np.unique(np.concatenate([np.empty(0, np.intp), *(found.row_indices for found in far.values())]))


def confidence_ceilings(far: dict[int, FarCells], n_rows: int) -> Array:
    """Return the most confidence that each row may have: 1 up to the limits, and a half at twice as far out."""
    ceilings = np.ones(n_rows)
    for found in far.values():
        ceilings[found.row_indices] = np.minimum(ceilings[found.row_indices], 1 / found.overshoots)
    return ceilings
