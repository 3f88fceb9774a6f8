"""The statistics that preparation needs, over every row of a large input."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.moments import Moments, pooled
from julei.engine.shelf import Shelf
from julei.tables.column import Column
from julei.tables.columns import row_weights
from julei.tables.features import Coding, Observe, observed
from julei.tables.inputs import input_values
from julei.tables.observed import MOST_KNOTS, SHARES, Observed, Sorted, quantile_places
from julei.tables.outline import Found, Outline, Search, select
from julei.tables.parts import Parts
from julei.tables.pieces import Part
from julei.tables.prepare import Preparation
from julei.tables.scale import Scaling


class _Tally(NamedTuple):
    rows: int
    weight: float
    low: float
    high: float
    levels: Sorted | None  # each different value and its weight, while they are few


@dataclass
class Whole:
    parts: Parts
    weights: Column | None

    def codings(self, inputs: list[Column], scale: str, fit: Callable[[Observe], list[Coding]]) -> list[Coding]:
        """What `fit` makes of the whole columns.

        It is called twice: the quantiles settle each column's curve, and the moments are those of the curve.
        """
        progress.stage("Sorting the columns")
        columns = self.parts.typed.kept(_sorted, inputs, self.weights)
        tallies = _totals(columns.map(_tallies, inputs), inputs)
        outlines = _outlines(columns, tallies, [scale == "rank" or column.treatment == "rank" for column in inputs])

        def observe(j: int) -> Observed:
            levels, rows, weight = tallies[j].levels, tallies[j].rows, tallies[j].weight
            return Sorted(levels.values, levels.masses * (max(weight, rows) / weight)) if levels else outlines[j]

        curves = {j: coding.scaling for j, coding in enumerate(fit(observe)) if j in outlines}
        spans = {j: outlines[j].curved(curve.curve).ends for j, curve in curves.items()}
        for j, parts in zip(curves, zip(*columns.map(_moments, curves, spans), strict=True), strict=True):
            (_, mean, variance), (low, high), size = pooled(parts), spans[j], outlines[j].size
            known = float(low + mean * (high - low)), float((high - low) * np.sqrt(variance * size / (size - 1)))
            outlines[j] = replace(outlines[j], known=known)
        return fit(observe)

    def edges(self, column: Column, bins: int) -> list[float]:
        """The values at which a number is cut into grades of equal counts, of which the first is not empty."""
        number = [replace(column, kind="numeric", levels=(), edges=())]
        values = self.parts.typed.kept(_sorted, number, None)
        n, _, low, high, _ = _totals(values.map(_tallies, number), number)[0]
        found = select(values, {0: Search(-(-np.arange(bins) * n // bins) + 0.5, low, high, n)})[0]
        second = select(values, {0: Search(found.upto[:1] + 0.5, low, high, n)})[0].values
        return list(np.unique(np.maximum(found.values[1:], second)).tolist())

    def stand_in(self, draft: Preparation, weighted: bool) -> Array:
        """A few rows with the mean and the covariance of all rows' features: two on each axis of its root."""
        weight, mean, scatter = pooled(
            self.parts.typed.map(_feature_moments, draft, self.weights if weighted else None)
        )
        deviations, d = np.sqrt(scatter.diagonal()), len(mean)
        values, vectors = np.linalg.eigh(scatter / np.outer(*[np.where(deviations > 0, deviations, 1.0)] * 2))
        stretch = (2 * d - 1) / 2 * (1.0 if weighted else weight / max(weight - 1, 1))
        axes = (vectors * np.sqrt(np.maximum(values, 0) * stretch)).T * deviations
        return mean + np.vstack([axes, -axes])

    def extremes(self, draft: Preparation) -> Array:
        """Two rows: each feature's least and greatest value."""
        return _ends(np.vstack(list(self.parts.typed.map(_feature_ends, draft))))


def _sorted(part: Part, inputs: list[Column], weights: Column | None) -> list[Sorted]:
    masses = row_weights(part.table, weights) if weights else None
    return [observed(*pair, masses) for pair in zip(inputs, input_values(part.table, inputs), strict=True)]


def _tallies(columns: list[Sorted], inputs: list[Column]) -> list[_Tally]:
    tallies = []
    for own, column in zip(columns, inputs, strict=True):
        n, is_varied = len(own.values), not column.levels and own.has_levels(MOST_KNOTS + 1)
        weight, ends = n if own.weights is None else own.weights.sum(), own.ends if n else [np.inf, -np.inf]
        tallies.append(_Tally(n, float(weight), ends[0], ends[1], None if is_varied else own.folded()))
    return tallies


def _totals(parts: Iterable[list[_Tally]], inputs: list[Column]) -> list[_Tally]:
    totals: list[_Tally] = []
    for tallies in parts:
        totals = list(map(_merged, totals, tallies, inputs)) or tallies
    return totals


def _merged(first: _Tally, second: _Tally, column: Column) -> _Tally:
    levels = None
    if first.levels and second.levels:
        values = np.append(first.levels.values, second.levels.values)
        order = values.argsort(kind="stable")
        levels = Sorted(values[order], np.append(first.levels.masses, second.levels.masses)[order]).folded()
        levels = levels if column.levels or len(levels.values) <= MOST_KNOTS else None
    low, high = min(first.low, second.low), max(first.high, second.high)
    return _Tally(first.rows + second.rows, first.weight + second.weight, low, high, levels)


def _outlines(columns: Shelf, tallies: list[_Tally], ranked: list[bool]) -> dict[int, Outline]:
    """Of the columns that have too many different values to list."""
    searches, asked = {}, {}
    for j, (rows, weight, low, high, levels) in enumerate(tallies):
        if not levels:
            size = max(weight, rows)
            grid = np.linspace(0, size - 1, MOST_KNOTS if ranked[j] else 2).round()
            places = np.union1d(grid, quantile_places(SHARES, size)[1])
            targets = np.r_[np.finfo(float).tiny, np.minimum((places[1:-1] + 0.5) * (weight / size), weight), weight]
            searches[j], asked[j] = Search(targets, low, high, weight), (size, places, grid, size / weight)
    outlines = {}
    for j, (values, below, upto) in select(columns, searches).items():
        size, places, grid, unit = asked[j]
        values[-1] = tallies[j].high  # though its weight be lost in the rounding of the sum
        outlines[j] = Outline(size, places, Found(values, below * unit, upto * unit), grid)
    return outlines


def _moments(columns: list[Sorted], curves: dict[int, Scaling], spans: dict[int, list[float]]) -> list[Moments]:
    """On a scale from 0 to 1, where squares neither overflow nor vanish."""
    scaled = {j: Scaling(low, (high - low) or 1.0, *curves[j][2:]) for j, (low, high) in spans.items()}
    return [Moments.of(scaling.apply(columns[j].values), columns[j].weights) for j, scaling in scaled.items()]


def _feature_moments(part: Part, draft: Preparation, weights: Column | None) -> Moments:
    prepared = draft.apply(part.table)
    return Moments.of(prepared.rows, row_weights(part.table, weights)[prepared.kept] if weights else None)


def _feature_ends(part: Part, draft: Preparation) -> Array:
    return _ends(draft.features(input_values(part.table, [coding.column for coding in draft.codings]))[0])


def _ends(rows: Array) -> Array:
    return np.array([end.reduce(rows, initial=np.nan) for end in (np.fmin, np.fmax)])
