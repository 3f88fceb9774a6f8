"""Fitting the codings of all inputs together: their wild cells, their geometry and their balance."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.threads import Outcome, parallel_map
from julei.spaces.metrics import Metric
from julei.tables.circle import DEGREES, Axis, Circle, fit_circle
from julei.tables.column import Column
from julei.tables.features import Coding, Observe, balanced, fit_coding, is_number, measured
from julei.tables.inputs import BY_CELL, are_degrees, has_column_scales, places_among, wants_unscaled
from julei.tables.observed import Observed
from julei.tables.scale import Scaling
from julei.tables.wild import Wild

_THREADED_ROWS = 20_000
_MAX_WILD_SHARE = 0.1  # of the rows; a table with more wild cells is heavy-tailed by nature
_ALWAYS_FEW = 5  # wild cells, however short the table
_ROUNDING_VARIANCE = 1e-28  # of points on the unit circle that are one point


class Recipe(NamedTuple):
    """What the codings are fitted for."""

    inputs: list[Column]
    asked_scale: str
    metric: Metric
    p: float | None
    n_rows: int

    @property
    def scale(self) -> str:
        return "none" if self.asked_scale == "auto" and wants_unscaled(self.metric) else self.asked_scale

    @property
    def is_default(self) -> bool:
        """Whether the scale was left to us, under a metric for which columns have scales."""
        return self.asked_scale == "auto" and has_column_scales(self.metric)

    def screened_periods(self) -> dict[int, float]:
        """Return the inputs in which wild cells are sought, each with its period, or 0 if it does not wrap round."""
        if not self.is_default:
            return {}
        longitudes = places_among(self.inputs)[1:]
        return {
            index: DEGREES if column in longitudes else column.period
            for index, column in enumerate(self.inputs)
            if is_number(column) and column.treatment != "rank" and column.weight
        }


def are_slips(recipe: Recipe, wilds: dict[int, Wild], count_rows_wild_in_all: Callable[[], int]) -> bool:
    """Say whether the wild cells that were found are to be treated as such.

    Many are a sign of heavy tails. A row that is wild in every one of several numbers holds no slip either: it is
    an object unlike all others, which may have a cluster to itself.
    """
    if sum(wild.cells for wild in wilds.values()) > max(_ALWAYS_FEW, _MAX_WILD_SHARE * recipe.n_rows):
        return False
    numbers = [column for column in recipe.inputs if is_number(column)]
    n_measurements = len(numbers) - bool(places_among(numbers))
    return len(wilds) < len(numbers) or n_measurements < 2 or not count_rows_wild_in_all()


def count_wild_in_all(inputs: list[Column], wilds: dict[int, Wild], values: list[Array]) -> int:
    masks = [wild.among(measured(inputs[index], values[index])) for index, wild in wilds.items()]
    return int(np.count_nonzero(np.all(masks, axis=0)))


def fit_codings(recipe: Recipe, observe: Observe) -> list[Coding]:
    places = _place_codings(recipe, observe)

    def fit(index: int) -> Coding:
        return places[index] if index in places else _coding(recipe, index, observe)

    codings = for_each_column(fit, len(recipe.inputs), recipe.n_rows)
    codings = [own._replace(wild=None) if own.wild and not own.wild.cells else own for own in codings]
    if recipe.metric.rows == "whitened":  # whitening would blow an arc's slight curvature up into an axis
        codings = [coding.flattened() for coding in codings]
    if recipe.metric.name in BY_CELL:
        return codings
    power = {"manhattan": 1, "chebyshev": 1}.get(recipe.metric.name, recipe.p or 2)
    return balanced(codings, observe, recipe.scale, power)


def for_each_column(step: Callable[[int], Outcome], n_columns: int, n_rows: int) -> list[Outcome]:
    return parallel_map(step, range(n_columns)) if n_rows > _THREADED_ROWS else list(map(step, range(n_columns)))


def _coding(recipe: Recipe, index: int, observe: Observe) -> Coding:
    column = recipe.inputs[index]
    if column.kind == "cyclic":
        return _cyclic_coding(column, observe(index), recipe.scale)
    if recipe.metric.name not in BY_CELL:
        return fit_coding(column, observe(index), recipe.scale)
    if is_number(column) and (recipe.scale == "rank" or column.treatment == "rank"):
        return fit_coding(column, observe(index), "rank")
    return Coding(column, wild=observe(index).wild if recipe.is_default and is_number(column) else None)


def _cyclic_coding(column: Column, values: Observed, scale: str) -> Coding:
    """The circle is as large as one number would be under the scale."""
    directions = values.directions(column.period)
    variance = _sample_variance(directions.variance, values)
    own_units = column.period / (2 * math.pi)
    radii = {"none": own_units, "center": own_units, "minmax": 0.5, "range": 0.5}
    radius = radii.get(scale, _radius(variance, 1 / 12 if scale == "rank" else 1.0))
    circle = fit_circle("cycle", column.period, directions, values.ends, radius)
    resultant = math.hypot(directions.sines.mean, directions.cosines.mean)
    mean_point = (0.0, radius * (resultant - 1))
    return _on_circle(column, values, circle, mean_point, variance * radius**2)


def _place_codings(recipe: Recipe, observe: Observe) -> dict[int, Coding]:
    """Put a latitude and a longitude on one sphere, whose radius gives them the variance of two numbers."""
    columns = places_among(recipe.inputs)
    if not (columns and recipe.is_default and all(column.weight for column in columns)):
        return {}
    indices = [recipe.inputs.index(column) for column in columns]
    latitudes, longitudes = map(observe, indices)
    if not are_degrees(latitudes.ends, longitudes.ends):
        return {}
    north = latitudes.directions(DEGREES)
    east = longitudes.directions(DEGREES)
    # As if the two were independent, so that each column's own sums suffice. That is exact for a small region.
    variance = _sample_variance(north.variance + north.cosines.mean**2 * east.variance, latitudes)
    radius = _radius(variance, 2.0)
    axes: list[Axis] = ["latitude", "longitude"]
    codings = {}
    for index, axis, values, directions in zip(indices, axes, (latitudes, longitudes), (north, east), strict=True):
        circle = fit_circle(axis, DEGREES, directions, values.ends, radius)._replace(tilt=north.mean)
        mean_place = (0.0,) * circle.n_features
        codings[index] = _on_circle(recipe.inputs[index], values, circle, mean_place, float(radius > 0))
    return codings


def _on_circle(column: Column, values: Observed, circle: Circle, fill: tuple[float, ...], variance: float) -> Coding:
    scaling = Scaling(circle.mean, 1 / circle.unit if circle.unit else 0.0)
    return Coding(column, scaling, fill, variance=variance, wild=values.wild, circle=circle)


def _sample_variance(variance: float, values: Observed) -> float:
    return variance * values.size / max(values.size - 1, 1)


def _radius(unit_variance: float, wanted_variance: float) -> float:
    return math.sqrt(wanted_variance / unit_variance) if unit_variance > _ROUNDING_VARIANCE else 0.0
