"""Fitting a preparation to a table."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from julei.engine.arrays import Array
from julei.spaces.measure import Measure, fit_measure
from julei.spaces.metrics import Metric
from julei.tables.codings import Recipe, are_slips, count_wild_in_all, fit_codings
from julei.tables.column import Column
from julei.tables.features import Coding, observed
from julei.tables.inputs import BY_CELL, check_inputs, input_values, latitude_first
from julei.tables.observed import Observed
from julei.tables.preparation import GIVEN, Preparation, Prepared
from julei.tables.reduce import principal_components
from julei.tables.table import Table

if TYPE_CHECKING:
    from julei.tables.whole import Whole

__all__ = ["GIVEN", "Preparation", "Prepared", "canonical_order", "prepare"]

_EARTH_KILOMETRES = 6371.0088


def prepare(
    table: Table,
    inputs: list[Column],
    weights: Array | None,
    scale: str,
    metric: Metric,
    p: float | None = None,
    reduce: float | None = None,
    whole: "Whole | None" = None,
) -> tuple[Preparation, Prepared]:
    """Fit a preparation to a table, or to the `whole` of which that is a sample, and apply it to the table."""
    inputs = sorted(inputs, key=latitude_first) if metric.name == "haversine" else inputs
    values = input_values(table, inputs)
    check_inputs(inputs, values, weights, scale, metric, reduce)
    recipe = Recipe(inputs, scale, metric, p, whole.parts.n_rows if whole else table.n_rows)
    codings = whole.codings(recipe) if whole else _codings(recipe, values, weights)
    draft = Preparation(codings, recipe.scale, metric.name, Measure("euclidean"))
    features, missing = draft.features(values)
    kept = missing < len(values)
    basis = features
    basis_weights = None if weights is None else weights[kept]
    if whole:
        basis = whole.extremes(draft) if metric.name in BY_CELL else basis
        basis = whole.stand_in(draft, weighted=False) if metric.rows == "whitened" else basis
    elif reduce or metric.rows in ("whitened", "ranged"):
        # Sums over the rows must not feel their order.
        order = np.arange(len(features)) if metric.rows == "ranged" else canonical_order(features, basis_weights)
        order = order[~np.isin(np.flatnonzero(kept)[order], draft.wild_rows(values))]
        basis = features[order]
        basis_weights = None if basis_weights is None else basis_weights[order]
    if reduce:
        spanned = (whole.stand_in(draft, weighted=True), None) if whole else (basis, basis_weights)
        components = principal_components(*spanned, reduce)
        draft = replace(draft, components=components)
        basis = components.project(basis)
    preparation = replace(draft, measure=_measure(draft, basis, p))
    return preparation, preparation.embedded(table, values, features, missing)


def _codings(recipe: Recipe, values: list[Array], weights: Array | None) -> list[Coding]:
    """Fit the codings without the wild cells, unless those turn out to be no slips."""
    periods = recipe.screened_periods()

    def as_given(index: int) -> Observed:
        return observed(recipe.inputs[index], values[index], weights)

    def screened(index: int) -> Observed:
        column = observed(recipe.inputs[index], values[index], weights)
        return column.screened(periods[index]) if index in periods else column

    codings = fit_codings(recipe, screened)
    wilds = {index: coding.wild for index, coding in enumerate(codings) if coding.wild}
    if not wilds or are_slips(recipe, wilds, partial(count_wild_in_all, recipe.inputs, wilds, values)):
        return codings
    return fit_codings(recipe, as_given)


def canonical_order(rows: Array, *keys: Array | None) -> Array:
    """The rows by their values, then by other keys: an order that shuffling, units and origins leave alone."""
    order = np.argsort(rows[:, 0])
    first = rows[:, 0][order]
    if (first[1:] > first[:-1]).all():
        return order
    frame = pl.DataFrame({str(i): key for i, key in enumerate([*rows.T, *keys]) if key is not None})
    return frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series().to_numpy().astype(np.intp)


def _measure(draft: Preparation, rows: Array, p: float | None) -> Measure:
    if draft.metric == "haversine":
        return replace(fit_measure(draft.metric, rows, p=p), power=_EARTH_KILOMETRES)
    if draft.metric not in ("gower", "matching", "jaccard"):
        return fit_measure(draft.metric, rows, p=p)
    # Gower's formula is simple matching on nominal columns and Jaccard's on presence ones, and knows
    # about weights and missing cells.
    kinds = {"nominal": "nominal", "binary": "nominal", "presence": "presence"}
    columns = [draft.codings[index].column for index in draft.feature_inputs]
    by_feature = ["nominal" if draft.metric == "matching" else kinds.get(column.kind, "numeric") for column in columns]
    return fit_measure("gower", rows, p=p, weights=_gower_weights(draft, rows), kinds=by_feature)


def _gower_weights(draft: Preparation, rows: Array) -> Array:
    """Share the weight of a circle or a sphere among its coordinates by their ranges, so that it is not stretched."""
    inputs = draft.feature_inputs
    weights = np.array([draft.codings[index].column.weight for index in inputs], np.float64)
    for shape in draft.shapes:
        features = np.isin(inputs, shape)
        ranges = np.nan_to_num(np.fmax.reduce(rows[:, features]) - np.fmin.reduce(rows[:, features]))
        weights[features] *= len(shape) * (ranges / ranges.sum() if ranges.any() else 1 / len(ranges))
    return weights
