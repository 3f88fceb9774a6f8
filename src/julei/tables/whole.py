"""The statistics that preparation needs, over every row of a large input."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.moments import Moments, pooled
from julei.engine.shelf import Shelf
from julei.tables.circle import Directions
from julei.tables.codings import Recipe, are_slips, count_wild_in_all, fit_codings
from julei.tables.column import Column
from julei.tables.columns import row_weights
from julei.tables.features import Coding, observed
from julei.tables.inputs import input_values
from julei.tables.observed import MOST_KNOTS, SHARES, Observed, Sorted, quantile_places
from julei.tables.outline import Found, Outline, Search, select
from julei.tables.parts import Parts
from julei.tables.pieces import Part
from julei.tables.prepare import Preparation
from julei.tables.scale import Scaling
from julei.tables.wild import Wild, find_wild


class _Tally(NamedTuple):
    rows: int
    weight: float
    low: float
    high: float
    levels: Sorted | None  # each different value and its weight, while they are few
    extremes: Sorted

    def wild(self, period: float) -> Wild | None:
        has_levels: Callable[[int], bool] = self.levels.has_levels if self.levels else lambda _: True
        return find_wild(self.extremes.values, self.extremes.masses, self.rows, self.weight, has_levels, period)


@dataclass
class Whole:
    parts: Parts
    weights: Column | None

    def codings(self, recipe: Recipe) -> list[Coding]:
        """Fit the codings to the whole columns.

        That is done twice: the quantiles settle each column's curve, and the moments are those of the curve.
        """
        progress.stage("Sorting the columns")
        columns, tallies, wilds = self._screened(recipe)
        ranked = [recipe.scale == "rank" or column.treatment == "rank" for column in recipe.inputs]
        outlines = _outlines(columns, tallies, ranked)

        def observe(j: int) -> Observed:
            tally = tallies[j]
            if not tally.levels:
                return replace(outlines[j], wild=wilds.get(j))
            masses = tally.levels.masses * (max(tally.weight, tally.rows) / tally.weight)
            return Sorted(tally.levels.values, masses, wilds.get(j))

        curves = {j: coding.scaling for j, coding in enumerate(fit_codings(recipe, observe)) if j in outlines}
        spans = {j: outlines[j].curved(curve.curve).ends for j, curve in curves.items()}
        for j, parts in zip(curves, zip(*columns.map(_moments, curves, spans), strict=True), strict=True):
            (_, mean, variance), (low, high), size = pooled(parts), spans[j], outlines[j].size
            known = float(low + mean * (high - low)), float((high - low) * np.sqrt(variance * size / (size - 1)))
            outlines[j] = replace(outlines[j], known=known)
        return fit_codings(recipe, observe)

    def _screened(self, recipe: Recipe) -> tuple[Shelf, list[_Tally], dict[int, Wild]]:
        """Return each part's sorted columns without their wild cells, the columns' tallies, and what was left out."""
        inputs = recipe.inputs
        columns = self.parts.typed.kept(_sorted, inputs, self.weights)
        tallies = _totals(columns.map(_tallies, inputs), inputs)
        wilds = {j: wild for j, period in recipe.screened_periods().items() if (wild := tallies[j].wild(period))}
        slips = {j: wild for j, wild in wilds.items() if wild.cells}
        if not wilds or not are_slips(recipe, slips, lambda: sum(self.parts.typed.map(_wild_in_all, inputs, slips))):
            return columns, tallies, {}
        columns = columns.kept(_without, wilds)
        return columns, _totals(columns.map(_tallies, inputs), inputs), wilds

    def edges(self, column: Column, bins: int) -> list[float]:
        """The values at which a number is cut into grades of equal counts, of which the first is not empty."""
        number = [replace(column, kind="numeric", levels=(), edges=())]
        values = self.parts.typed.kept(_sorted, number, None)
        n, _, low, high, *_ = _totals(values.map(_tallies, number), number)[0]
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


def _wild_in_all(part: Part, inputs: list[Column], wilds: dict[int, Wild]) -> int:
    return count_wild_in_all(inputs, wilds, input_values(part.table, inputs))


def _without(columns: list[Sorted], wilds: dict[int, Wild]) -> list[Sorted]:
    return [column.without(wilds.get(j)) for j, column in enumerate(columns)]


def _tallies(columns: list[Sorted], inputs: list[Column]) -> list[_Tally]:
    tallies = []
    for own, column in zip(columns, inputs, strict=True):
        n, is_varied = len(own.values), not column.levels and own.has_levels(MOST_KNOTS + 1)
        weight, ends = n if own.weights is None else own.weights.sum(), own.ends if n else [np.inf, -np.inf]
        tallies.append(_Tally(n, float(weight), ends[0], ends[1], None if is_varied else own.folded(), own.extremes()))
    return tallies


def _totals(parts: Iterable[list[_Tally]], inputs: list[Column]) -> list[_Tally]:
    totals: list[_Tally] = []
    for tallies in parts:
        totals = list(map(_merged, totals, tallies, inputs)) or tallies
    return totals


def _merged(first: _Tally, second: _Tally, column: Column) -> _Tally:
    levels = None
    if first.levels and second.levels:
        levels = first.levels.merged(second.levels).folded()
        levels = levels if column.levels or len(levels.values) <= MOST_KNOTS else None
    low, high = min(first.low, second.low), max(first.high, second.high)
    extremes = first.extremes.merged(second.extremes).extremes()
    return _Tally(first.rows + second.rows, first.weight + second.weight, low, high, levels, extremes)


def _outlines(columns: Shelf, tallies: list[_Tally], ranked: list[bool]) -> dict[int, Outline]:
    """Of the columns that have too many different values to list."""
    searches, asked = {}, {}
    for j, (rows, weight, low, high, levels, _) in enumerate(tallies):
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
        found = Found(values, below * unit, upto * unit)
        outlines[j] = Outline(size, places, found, grid, cache(partial(_directions, columns, j)))
    return outlines


def _directions(columns: Shelf, index: int, period: float) -> Directions:
    return Directions.of_parts(columns.map(_part_directions, index, period))


def _part_directions(columns: list[Sorted], index: int, period: float) -> Directions:
    return columns[index].directions(period)


def _moments(columns: list[Sorted], curves: dict[int, Scaling], spans: dict[int, list[float]]) -> list[Moments]:
    """On a scale from 0 to 1, where squares neither overflow nor vanish."""
    scaled = {j: Scaling(low, (high - low) or 1.0, *curves[j][2:]) for j, (low, high) in spans.items()}
    return [Moments.of(scaling.apply(columns[j].values), columns[j].weights) for j, scaling in scaled.items()]


def _feature_moments(part: Part, draft: Preparation, weights: Column | None) -> Moments:
    features, row_indices = _usual_features(part, draft)
    return Moments.of(features, row_weights(part.table, weights)[row_indices] if weights else None)


def _feature_ends(part: Part, draft: Preparation) -> Array:
    return _ends(_usual_features(part, draft)[0])


def _usual_features(part: Part, draft: Preparation) -> tuple[Array, Array]:
    """Return the features of the rows that have a value and no wild cell, and which rows those are."""
    values = input_values(part.table, [coding.column for coding in draft.codings])
    features, missing = draft.features(values)
    kept = np.flatnonzero(missing < len(values))
    is_wild = np.isin(kept, draft.wild_rows(values))
    return (features[~is_wild], kept[~is_wild]) if is_wild.any() else (features, kept)


def _ends(rows: Array) -> Array:
    return np.array([end.reduce(rows, initial=np.nan) for end in (np.fmin, np.fmax)])
