"""What each cluster is like, in the table's own units."""

import datetime
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.tables.columns import CATEGORICAL, Column, encode
from julei.tables.plan import Plan

_EPOCH = datetime.date(1970, 1, 1)
Value = float | str | datetime.date | None


class Trait(NamedTuple):
    """One column, cluster by cluster, and last for all rows together. Missing cells are left out."""

    column: Column
    values: list[Value]  # the mean, or the commonest category
    shares: list[float] | None  # that category's share
    effects: Array  # how far each cluster's value lies from the whole table's, in deviations
    importance: float  # the share of the column's variance that lies between clusters


def traits(plan: Plan, labels: Array, k: int) -> list[Trait]:
    weights = plan.weights()
    weights = (labels >= 0) * (1.0 if weights is None else weights)
    shown = [c for c in plan.columns if c.role in ("input", "describe") and c.kind != "text"]
    return [
        _trait(column, encode(plan.table, column), np.maximum(labels, 0).astype(np.intp), weights, k)
        for column in shown
    ]


def _trait(column: Column, values: Array, labels: Array, weights: Array, k: int) -> Trait:
    if (missing := np.isnan(values)).any():
        values, labels, weights = values[~missing], labels[~missing], weights[~missing]
    sizes = np.bincount(labels, weights, k)
    if not sizes.any():
        return Trait(column, [None] * (k + 1), None, np.zeros(k), 0.0)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (_categories if column.kind in CATEGORICAL else _numbers)(column, values, labels, weights, sizes)


def _numbers(column: Column, values: Array, labels: Array, weights: Array, sizes: Array) -> Trait:
    origin, unit = float(values.min()), float(np.ptp(values)) or 1.0
    offsets = (values - origin) / unit
    sums = np.bincount(labels, weights * offsets, len(sizes))
    overall = sums.sum() / sizes.sum()
    effects = np.nan_to_num(
        (sums / sizes - overall) / np.sqrt(np.average((offsets - overall) ** 2, weights=weights)), posinf=0, neginf=0
    )
    means: list[Value] = []
    for mean in (origin + unit * np.append(sums / sizes, overall)).tolist():
        means.append(None if np.isnan(mean) else _EPOCH + datetime.timedelta(mean) if column.kind == "date" else mean)
    return Trait(column, means, None, effects, float(np.average(effects**2, weights=sizes)))


def _categories(column: Column, codes: Array, labels: Array, weights: Array, sizes: Array) -> Trait:
    # Only the pairs that occur are counted: clusters × levels can be far more than the rows.
    levels, k = len(column.levels), len(sizes)
    pairs, inverse = np.unique(labels * levels + codes.astype(np.intp), return_inverse=True)
    cluster, level = np.divmod(pairs, levels)
    counts = np.bincount(inverse, weights)
    within, overall = np.nan_to_num(counts / sizes[cluster]), np.bincount(level, counts, levels) / sizes.sum()
    modes, shares = np.zeros(k, np.intp), np.zeros(k)
    order = np.lexsort([-level, within])
    modes[cluster[order]], shares[cluster[order]] = level[order], within[order]
    effects = np.nan_to_num((shares - overall[modes]) / np.sqrt(overall * (1 - overall))[modes], posinf=0, neginf=0) * (
        sizes > 0
    )
    mixed = 1 - overall @ overall
    importance = float(1 - (1 - counts @ within / sizes.sum()) / mixed) if mixed > 1e-12 else 0.0
    names: list[Value] = [column.levels[mode] if size else None for mode, size in zip(modes, sizes, strict=True)]
    return Trait(
        column, [*names, column.levels[overall.argmax()]], [*shares.tolist(), float(overall.max())], effects, importance
    )
