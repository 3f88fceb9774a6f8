"""What each cluster is like, in the table's own units."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.tables.column import CATEGORICAL, Column
from julei.tables.columns import row_weights
from julei.tables.encoding import encode
from julei.tables.limits import EPOCH
from julei.tables.plan import Plan
from julei.tables.prepare import Preparation
from julei.tables.table import Table

ASIDE = -2
Value = float | str | datetime.date | None


class Mark(NamedTuple):
    """The category that sets a cluster apart most, with its share there and among all rows."""

    level: str
    share: float
    overall: float


class Trait(NamedTuple):
    """One column, cluster by cluster, and last for all rows together. Missing cells are left out."""

    column: Column
    values: list[Value]  # the mean, or the commonest category
    shares: list[float] | None  # that category's share
    effects: Array  # how far each cluster's value lies from the whole table's, in deviations
    importance: float  # the share of the column's variance that lies between clusters
    contrasts: Array  # the effect size: how far each cluster lies from the other rows, in deviations
    marks: Sequence[Mark] = ()  # of a column of categories, to which its contrasts refer


class Profile:
    """Sums by cluster for each column that is shown, to which parts of a table can be added."""

    def __init__(self, plan: Plan, preparation: Preparation) -> None:
        longitude = preparation.codings[1].column if preparation.metric == "haversine" else None
        shown = [c for c in plan.columns if c.role in ("input", "describe") and c.kind != "text"]
        self._weights, self._tallies = plan.weights_column, list[_Categories | _Numbers | _Angles]()
        for column in shown:
            kind = _Categories if column.kind in CATEGORICAL else _Angles if column == longitude else _Numbers
            self._tallies.append(kind(column))

    def add(self, table: Table, labels: Array) -> "Profile":
        """Noise counts among all rows, as a group that is not shown. Rows labelled `ASIDE` do not count."""
        weights = row_weights(table, self._weights) if self._weights else 1.0
        weights, labels = (labels != ASIDE) * weights, np.maximum(labels + 1, 0).astype(np.intp)
        for tally in self._tallies:
            values = encode(table, tally.column)
            known = values >= 0 if tally.column.levels else ~np.isnan(values)
            if known.any():
                tally.add(*(line if known.all() else line[known] for line in (values, labels, weights)))
        return self

    def merge(self, other: "Profile") -> "Profile":
        """Add the sums of other rows."""
        for tally, theirs in zip(self._tallies, other._tallies, strict=True):
            tally.merge(theirs)  # type: ignore[arg-type]
        return self

    def traits(self, order: Array) -> list[Trait]:
        """`order` lists the labels as they are to be shown."""
        with np.errstate(invalid="ignore", divide="ignore"):
            found = [tally.trait(np.append(order + 1, 0)) for tally in self._tallies]
        empty = list[Value]([None] * (len(order) + 1)), None, np.zeros(len(order)), 0.0, np.zeros(len(order))
        pairs = zip(found, self._tallies, strict=True)
        return [_without_last(trait) if trait else Trait(tally.column, *empty) for trait, tally in pairs]


def _without_last(trait: Trait) -> Trait:
    column, values, shares, effects, importance, contrasts, marks = trait
    values, shares = values[:-2] + values[-1:], shares and shares[:-2] + shares[-1:]
    return Trait(column, values, shares, effects[:-1], importance, contrasts[:-1], marks[:-1])


class _Numbers:
    def __init__(self, column: Column) -> None:
        self.column, self._origin, self._unit, self._sums, self._squares = column, 0.0, 0.0, np.zeros((2, 0)), 0.0

    def add(self, values: Array, labels: Array, weights: Array) -> None:
        if not self._unit:
            self._origin, self._unit = float(np.median(values[:: len(values) // 999 + 1])), float(np.ptp(values)) or 1.0
        offsets, known = (values - self._origin) / self._unit, self._sums.shape[1]
        sums = np.array([np.bincount(labels, line, known) for line in (weights, weights * offsets)], np.float64)
        sums[:, :known] += self._sums
        self._sums, self._squares = sums, self._squares + float(np.einsum("i,i,i", weights, offsets, offsets))

    def merge(self, other: "_Numbers") -> None:
        if not self._unit:
            self._origin, self._unit = other._origin, other._unit
        if other._unit:
            shift, stretch = (other._origin - self._origin) / self._unit, other._unit / self._unit
            (sizes, sums), k = other._sums, max(other._sums.shape[1], self._sums.shape[1])
            self._sums = np.pad(self._sums, [(0, 0), (0, k - self._sums.shape[1])])
            self._sums[:, : len(sizes)] += [sizes, shift * sizes + stretch * sums]
            self._squares += shift * (shift * sizes.sum() + 2 * stretch * sums.sum()) + stretch**2 * other._squares

    def trait(self, order: Array) -> Trait | None:
        sizes, sums = np.pad(self._sums, [(0, 0), (0, len(order))])[:, order]
        if not sizes.any():
            return None
        overall, is_date = sums.sum() / sizes.sum(), self.column.kind == "date"
        deviation = np.sqrt(self._squares / sizes.sum() - overall**2)
        effects = np.nan_to_num((sums / sizes - overall) / deviation, posinf=0, neginf=0)
        means: list[Value] = []
        for mean in (self._origin + self._unit * np.append(sums / sizes, overall)).tolist():
            means.append(None if np.isnan(mean) else EPOCH + datetime.timedelta(mean) if is_date else mean)
        importance = float(np.average(effects**2, weights=sizes))
        return Trait(self.column, means, None, effects, importance, _against_the_rest(effects, sizes))


class _Angles:
    """Longitudes, whose mean must not jump at the date line."""

    def __init__(self, column: Column) -> None:
        self.column, self._sines, self._cosines = column, _Numbers(column), _Numbers(column)

    def add(self, degrees: Array, labels: Array, weights: Array) -> None:
        self._sines.add(np.sin(np.radians(degrees)), labels, weights)
        self._cosines.add(np.cos(np.radians(degrees)), labels, weights)

    def merge(self, other: "_Angles") -> None:
        self._sines.merge(other._sines)
        self._cosines.merge(other._cosines)

    def trait(self, order: Array) -> Trait | None:
        sines, cosines = self._sines.trait(order), self._cosines.trait(order)
        if sines is None or cosines is None:
            return None
        means = np.degrees(np.arctan2(np.array(sines.values, np.float64), np.array(cosines.values, np.float64)))
        values: list[Value] = [None if np.isnan(mean) else mean for mean in means.tolist()]
        importance = (sines.importance + cosines.importance) / 2
        contrasts = np.hypot(sines.contrasts, cosines.contrasts) / np.sqrt(2)
        return Trait(self.column, values, None, np.zeros(len(order)), importance, contrasts)


class _Categories:
    """Only the pairs that occur are counted: clusters × levels can be far more than the rows."""

    def __init__(self, column: Column) -> None:
        self.column, self._pairs, self._counts = column, np.empty(0, np.intp), np.empty(0)

    def add(self, codes: Array, labels: Array, weights: Array) -> None:
        self._count(labels * len(self.column.levels) + codes.astype(np.intp), weights)

    def merge(self, other: "_Categories") -> None:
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


def _against_the_rest(effects: Array, sizes: Array) -> Array:
    """A large cluster is most of the table, so it differs far more from the other rows than from all."""
    rest = 1 - sizes / sizes.sum()
    return np.divide(effects, rest, out=np.zeros(len(rest)), where=rest > 1e-12)
