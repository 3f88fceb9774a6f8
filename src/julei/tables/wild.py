"""Wild cells: the few values, such as typing errors, that lie alone and far beyond the rest of their column.

A value is wild if the gap before it is wider than the column's own tail can explain, and if it has no company
out there. So neither a heavy tail nor a small distant group is wild. The rule reads only the column's extremes.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array

MIN_ROWS = 20  # fewer values show too little of a tail
MAX_WILD = 20  # at each end of a column; more are a part of the data, not slips
TAIL_VALUES = 25  # from which the tail index is estimated
EXTREMES = MAX_WILD + TAIL_VALUES + 1  # how many values the rule reads at each end
_MAX_WILD_SHARE = 0.03  # at each end, though a short column may have more
_MIN_TAIL_VALUES = 4  # in a column of nearly all zeros, fewer say nothing of what is usual
_TAIL_INDICES = 6.5  # a Pareto tail leaves a gap of that many, in logs, in about one column in a hundred
_TAIL_LENGTHS = 5.0  # and a gap must be that many times the length of the tail before it
_MIN_RATIO = 1.5  # so that a short tail, as of a uniform column, does not make a near value wild
_SHORT_COLUMN_ROWS = 12  # the least ratio grows by this over the rows, since a short column's range is unsure
_MAX_RATIO = 20.0  # beyond this, a value is wild however heavy the tail
_MIN_STEPS = 4.5  # among counts or grades, a gap of a few steps is ordinary
_TIGHT_GROUP_ROWS = 3  # that many values are a group if they are about as compact as the rest of the column
_LOOSE_GROUP_ROWS = 5  # and that many, if they are merely closer to each other than to the rest


class Wild(NamedTuple):
    """What a column's wild cells are told by."""

    low: float  # the least of the other values
    high: float  # the greatest of them
    reach: float  # a value is wild if it lies further than this outside them
    cells: int  # how many were wild among the fitted rows
    period: float = 0.0  # of a column that wraps round

    def among(self, values: Array) -> Array:
        """Return which values are wild. A missing one is not."""
        offsets = self._offsets(values)
        return np.abs(offsets) > (self.high - self.low) / 2 + self.reach

    def clip(self, values: Array) -> Array:
        """Move each value to the nearest point of the other values' range."""
        half = (self.high - self.low) / 2
        return self.low + half + np.clip(self._offsets(values), -half, half)

    def is_valid(self) -> bool:
        return all(map(math.isfinite, self)) and self.low <= self.high and min(self.reach, self.cells, self.period) >= 0

    def _offsets(self, values: Array) -> Array:
        offsets = values - (self.low + self.high) / 2
        return (offsets + self.period / 2) % self.period - self.period / 2 if self.period else offsets


def find_wild(
    extremes: Array, weights: Array, n_rows: int, total_weight: float, has_levels: Callable[[int], bool], period: float
) -> Wild | None:
    """Find a column's wild cells, if it has any.

    A small distant group is returned with `cells` of 0: it stays out of the scale too, but its rows are fitted.

    `extremes` holds its `EXTREMES` least and greatest values in rising order, and `weights` their rows' weights.
    `has_levels` says whether the whole column has at least so many different values.
    """
    values = extremes
    if (weights % 1 == 0).all():  # frequencies are repeats, but a survey's weights give a value no company
        values = extremes.repeat(np.minimum(weights, EXTREMES).astype(np.intp))
        n_rows = round(min(total_weight, 1e18))
    if n_rows < MIN_ROWS:
        return None
    if wild := _far_values(values, extremes, n_rows, has_levels, period, in_groups=False):
        return wild
    group = None if period else _far_values(values, extremes, n_rows, has_levels, period, in_groups=True)
    return group and group._replace(cells=0)


def _far_values(
    values: Array, extremes: Array, n_rows: int, has_levels: Callable[[int], bool], period: float, in_groups: bool
) -> Wild | None:
    """Find the values beyond a wide gap. Unless `in_groups` is set, they must have no company there."""
    n_low = _count_at_start(-values, n_rows, has_levels, in_groups)
    n_high = _count_at_start(values[::-1], n_rows, has_levels, in_groups)
    if not n_low + n_high:
        return None
    low = float(values[n_low])
    high = float(values[-1 - n_high])
    outside = extremes[(extremes < low) | (extremes > high)]
    narrowest_gap = float(np.maximum(low - outside, outside - high).min())
    wild = Wild(low, high, min(narrowest_gap / 2, high - low), len(outside), period)
    return wild if wild.among(outside).all() else None  # 179° is near −179°


def _count_at_start(falling: Array, n_rows: int, has_levels: Callable[[int], bool], in_groups: bool) -> int:
    """Count the wild values among the greatest. Distances run from the column's other end, past any wild there."""
    most = int(np.clip(max(math.sqrt(n_rows) / 3, _MAX_WILD_SHARE * n_rows), 3, MAX_WILD))
    origin = falling[-most - 1]
    distances = falling - origin
    rounding = 1e-14 * abs(origin)
    least_ratio = _MIN_RATIO + _SHORT_COLUMN_ROWS / n_rows
    tail_size = min(TAIL_VALUES, n_rows // 4)
    for count in np.flatnonzero(distances[:most] > least_ratio * (1 + 1e-6) * distances[1 : most + 1])[::-1] + 1:
        tail = distances[count : count + tail_size + 1]
        tail = tail[tail > rounding]
        outside = distances[:count]
        if len(tail) < _MIN_TAIL_VALUES or outside[-1] <= (1 + 1e-6) * _furthest_usual(tail):
            continue
        levels_needed = math.ceil(_MIN_STEPS * tail[0] / (outside[-1] - tail[0])) + 1 + len(np.unique(outside))
        if has_levels(levels_needed) and (in_groups or not _holds_group(outside, float(tail[0]))):
            return int(count)
    return 0


def _furthest_usual(tail: Array) -> float:
    """Return how far out the value beyond a tail of falling distances may lie.

    The tail index is Hill's (1975), without its largest term, which may be the gap before a group.
    """
    log_spacings = np.arange(1, len(tail)) * np.log(tail[:-1] / tail[1:])
    index = float(np.sort(log_spacings)[:-1].mean())
    by_index = tail[0] * math.exp(min(_TAIL_INDICES * index, math.log(_MAX_RATIO)))
    return float(max(by_index, tail[0] + _TAIL_LENGTHS * (tail[0] - tail[-1])))


def _holds_group(distances: Array, extent: float) -> bool:
    """Say whether some of the far values lie together. `extent` is that of the rest of the column."""
    inward = distances[:, None] - distances
    gaps = distances[:, None] - extent
    is_tight = (inward >= 0) & (inward <= np.maximum(extent / 2, gaps / 50))
    is_loose = (inward >= 0) & (inward <= gaps / 3)
    return bool(is_tight.sum(axis=1).max() >= _TIGHT_GROUP_ROWS or is_loose.sum(axis=1).max() >= _LOOSE_GROUP_ROWS)
