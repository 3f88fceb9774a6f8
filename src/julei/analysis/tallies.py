"""Sums by cluster of one column, to which parts of a table can be added, and the trait that they give."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.tables.circle import range_start, wrapped
from julei.tables.column import Column
from julei.tables.limits import EPOCH

_ROUNDING = 1e-12  # of the origin about which values are summed
_TURN_DIGITS = 14  # so that a mean a rounding before midnight is 0, not 24
Value = float | str | datetime.date | None


class Mark(NamedTuple):
    """The category that sets a cluster apart most, with its share there and among all rows."""

    level: str
    share: float
    overall: float
    side: str = ""  # "≥" or "≤", where the shares include the levels beyond this one


class Trait(NamedTuple):
    """One column, cluster by cluster, and last for all rows together. Missing cells are left out."""

    column: Column
    values: list[Value]  # the mean, or the commonest category
    shares: list[float] | None  # that category's share
    effects: Array  # how far each cluster's value lies from the whole table's, in deviations
    importance: float  # the share of the column's variance that lies between clusters
    contrasts: Array  # the effect size: how far each cluster lies from the other rows, in deviations
    marks: Sequence[Mark] = ()  # of a column of categories, to which its contrasts refer
    concentrations: Sequence[float] = ()  # of angles: the mean resultant length, from 0 (all round) to 1 (all alike)
    medians: Sequence[str] = ()  # of ordered categories, whose effects are then those of their ranks


class NumberTally:
    def __init__(self, column: Column) -> None:
        self.column, self._origin, self._unit, self._sums, self._squares = column, 0.0, 0.0, np.zeros((2, 0)), 0.0

    def add(self, values: Array, labels: Array, weights: Array) -> None:
        if not self._unit:
            self._origin, self._unit = float(np.median(values[:: len(values) // 999 + 1])), float(np.ptp(values)) or 1.0
        offsets, known = (values - self._origin) / self._unit, self._sums.shape[1]
        sums = np.array([np.bincount(labels, line, known) for line in (weights, weights * offsets)], np.float64)
        sums[:, :known] += self._sums
        self._sums, self._squares = sums, self._squares + float(np.einsum("i,i,i", weights, offsets, offsets))

    def merge(self, other: "NumberTally") -> None:
        if not self._unit:
            self._origin, self._unit = other._origin, other._unit
        if other._unit:
            shift, stretch = (other._origin - self._origin) / self._unit, other._unit / self._unit
            (sizes, sums), k = other._sums, max(other._sums.shape[1], self._sums.shape[1])
            self._sums = np.pad(self._sums, [(0, 0), (0, k - self._sums.shape[1])])
            self._sums[:, : len(sizes)] += [sizes, shift * sizes + stretch * sums]
            self._squares += shift * (shift * sizes.sum() + 2 * stretch * sums.sum()) + stretch**2 * other._squares

    @property
    def deviation(self) -> float:
        """Over all rows, with n below the line."""
        size, total = self._sums.sum(axis=1)
        return float(self._unit * np.sqrt(max(self._squares / size - (total / size) ** 2, 0.0)))

    def sizes(self, order: Array) -> Array:
        return np.pad(self._sums[0], (0, len(order)))[order]

    def trait(self, order: Array) -> Trait | None:
        sizes, sums = np.pad(self._sums, [(0, 0), (0, len(order))])[:, order]
        if not sizes.any():
            return None
        overall, is_date = sums.sum() / sizes.sum(), self.column.kind == "date"
        deviation = np.sqrt(self._squares / sizes.sum() - overall**2)
        effects = np.nan_to_num((sums / sizes - overall) / deviation, posinf=0, neginf=0)
        means: list[Value] = []
        for mean in (self._origin + self._unit * np.append(sums / sizes, overall)).tolist():
            mean = 0.0 if abs(mean) < _ROUNDING * abs(self._origin) else mean  # what is left of a cluster of zeros
            means.append(None if np.isnan(mean) else EPOCH + datetime.timedelta(mean) if is_date else mean)
        importance = float(np.average(effects**2, weights=sizes))
        return Trait(self.column, means, None, effects, importance, _against_the_rest(effects, sizes))


class AngleTally:
    """A column that wraps round, whose means are those of directions."""

    def __init__(self, column: Column, period: float) -> None:
        self.column = column
        self._period = period
        self._sines = NumberTally(column)
        self._cosines = NumberTally(column)
        self._low = np.inf
        self._high = -np.inf

    def add(self, values: Array, labels: Array, weights: Array) -> None:
        angles = values * (2 * np.pi / self._period)
        self._sines.add(np.sin(angles), labels, weights)
        self._cosines.add(np.cos(angles), labels, weights)
        self._low = min(self._low, values.min())
        self._high = max(self._high, values.max())

    def merge(self, other: "AngleTally") -> None:
        self._sines.merge(other._sines)
        self._cosines.merge(other._cosines)
        self._low = min(self._low, other._low)
        self._high = max(self._high, other._high)

    def trait(self, order: Array) -> Trait | None:
        """An effect is the distance between mean points in the circle's plane, positive if the cluster's is later."""
        sines = self._sines.trait(order)
        cosines = self._cosines.trait(order)
        if sines is None or cosines is None:
            return None
        points = np.array(cosines.values, np.float64) + 1j * np.array(sines.values, np.float64)
        deviation = np.hypot(self._sines.deviation, self._cosines.deviation)
        signs = np.where(np.angle(points[:-1] * points[-1].conjugate()) < 0, -1, 1)
        effects = np.nan_to_num(signs * np.abs(points[:-1] - points[-1]) / deviation, posinf=0, neginf=0)
        start = range_start(self._low, self._high, self._period)
        turns = (np.angle(points) / (2 * np.pi)).round(_TURN_DIGITS)
        means = wrapped(turns * self._period, start, self._period)
        values: list[Value] = [None if np.isnan(mean) else mean for mean in means.tolist()]
        sizes = self._sines.sizes(order)
        importance = float(np.average(effects**2, weights=sizes))
        contrasts = _against_the_rest(effects, sizes)
        return Trait(self.column, values, None, effects, importance, contrasts, (), np.abs(points).tolist())


class CategoryTally:
    """Only the pairs that occur are counted: clusters × levels can be far more than the rows."""

    def __init__(self, column: Column) -> None:
        self.column, self._pairs, self._counts = column, np.empty(0, np.intp), np.empty(0)

    def add(self, codes: Array, labels: Array, weights: Array) -> None:
        self._count(labels * len(self.column.levels) + codes.astype(np.intp), weights)

    def merge(self, other: "CategoryTally") -> None:
        self._count(other._pairs, other._counts)

    def _count(self, pairs: Array, weights: Array) -> None:
        self._pairs, inverse = np.unique(np.append(self._pairs, pairs), return_inverse=True)
        self._counts = np.bincount(inverse, np.append(self._counts, weights)).astype(np.float64)

    def trait(self, order: Array) -> Trait | None:
        names, k, counts = self.column.levels, len(order), self._counts
        if not counts.any():
            return None
        cluster, level = np.divmod(self._pairs, len(names))
        cluster = np.argsort(order)[cluster]
        sizes = np.bincount(cluster, counts, k)
        within, overall = np.nan_to_num(counts / sizes[cluster]), np.bincount(level, counts, len(names)) / sizes.sum()
        lifts = np.nan_to_num((within - overall[level]) / np.sqrt(overall * (1 - overall))[level], posinf=0, neginf=0)

        def highest(keys: Array) -> list[Array]:
            """The level, share and lift of each cluster's pair with the highest key."""
            found, rising = [np.zeros(k, np.intp), np.zeros(k), np.zeros(k)], np.lexsort([-level, keys])
            for own, values in zip(found, (level, within, lifts), strict=True):
                own[cluster[rising]] = values[rising]
            return found

        (modes, shares, effects), (marked, marked_shares, marked_lifts) = highest(within), highest(lifts.round(9))
        mixed = 1 - overall @ overall
        importance = float(1 - (1 - counts @ within / sizes.sum()) / mixed) if mixed > 1e-12 else 0.0
        values: list[Value] = [names[mode] if size else None for mode, size in zip(modes, sizes, strict=True)]
        values, all_shares = [*values, names[overall.argmax()]], [*shares.tolist(), float(overall.max())]
        marks = list(map(Mark, [names[own] for own in marked], marked_shares.tolist(), overall[marked].tolist()))
        contrasts = _against_the_rest(marked_lifts * (sizes > 0), sizes)
        return Trait(self.column, values, all_shares, effects * (sizes > 0), importance, contrasts, marks)


class RankTally(CategoryTally):
    """Ordered categories, on which a cluster can be high or low without most of its rows giving one answer."""

    def trait(self, order: Array) -> Trait | None:
        """A mark is the share at or beyond a level, on the side to which the cluster leans."""
        by_category = super().trait(order)
        if by_category is None:
            return None
        levels = self.column.levels
        cluster, level = np.divmod(self._pairs, len(levels))
        counts = np.zeros((len(order), len(levels)))
        counts[np.argsort(order)[cluster], level] = self._counts
        sizes = counts.sum(axis=1)
        within = np.nan_to_num(counts / sizes[:, None])
        overall = counts.sum(axis=0) / sizes.sum()
        offsets = np.arange(len(levels)) - overall @ np.arange(len(levels))
        effects = np.nan_to_num(within @ offsets / np.sqrt(overall @ offsets**2), posinf=0, neginf=0)
        return by_category._replace(
            effects=effects,
            importance=float(np.average(effects**2, weights=sizes)),
            contrasts=_against_the_rest(effects, sizes),
            marks=[
                _tail_mark(levels, shares, overall, effect > 0) for shares, effect in zip(within, effects, strict=True)
            ],
            medians=[levels[median] for median in (within.cumsum(axis=1) >= 0.5).argmax(axis=1)],
        )


def _tail_mark(levels: Sequence[str], shares: Array, overall: Array, is_high: bool) -> Mark:
    """Find the end of the scale in which a cluster's share exceeds the whole table's the most."""
    direction = -1 if is_high else 1
    tail_shares = shares[::direction].cumsum()
    tail_overall = overall[::direction].cumsum()
    last = int((tail_shares - tail_overall)[:-1].round(9).argmax())
    side = "" if last == 0 else "≥" if is_high else "≤"
    return Mark(levels[::direction][last], float(tail_shares[last]), float(tail_overall[last]), side)


def _against_the_rest(effects: Array, sizes: Array) -> Array:
    """A large cluster is most of the table, so it differs far more from the other rows than from all."""
    rest = 1 - sizes / sizes.sum()
    return np.divide(effects, rest, out=np.zeros(len(rest)), where=rest > 1e-12)
