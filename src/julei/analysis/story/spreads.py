"""How a column's values lie in each cluster."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.methods.medoids.middle import members_of
from julei.tables.circle import Line, line_for
from julei.tables.column import Column
from julei.tables.observed import sort_observed

_QUANTILES, _MOST_LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95]), 5


class Spread(NamedTuple):
    column: Column
    values: Array  # for each cluster: five quantiles of a number, or the shares of `levels`; NaN if it has no value
    levels: list[str | None]  # the commonest categories, and None for the others together
    line: Line = Line()  # on which the quantiles lie


def spread_of(column: Column, values: Array, labels: Array, weights: Array, k: int, period: float | None) -> Spread:
    if not column.levels:
        line = line_for(values, period) if period else Line()
        values = line.place(values)
        observed = [sort_observed(values[own], weights[own]) for own in members_of(labels, k)]
        boxes = [own.quantiles(_QUANTILES) if len(own.values) else _QUANTILES * np.nan for own in observed]
        return Spread(column, np.array(boxes), [], line)
    codes, labels, weights = (line[values >= 0] for line in (np.nan_to_num(values).astype(np.intp), labels, weights))
    totals = np.bincount(codes, weights, len(column.levels))
    kept = np.sort(np.argsort(-totals, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(totals))])
    slots = np.full(len(totals), len(kept))
    slots[kept] = np.arange(len(kept))
    levels: list[str | None] = [column.levels[code] for code in kept]
    if totals[slots == len(kept)].any():
        levels.append(None)
    counts = np.bincount(labels * len(levels) + slots[codes], weights, k * len(levels)).reshape(k, len(levels))
    with np.errstate(invalid="ignore"):
        return Spread(column, counts / counts.sum(axis=1, keepdims=True), levels)
