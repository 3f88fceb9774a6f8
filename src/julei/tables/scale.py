"""Scaling one column of numbers."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.observed import MOST_KNOTS, SHARES, Observed, sort_observed

SCALES = ("auto", "none", "center", "zscore", "minmax", "range", "robust", "rank")

_ROUNDING = 4 * np.finfo(float).eps
_FEWEST_FOR_SKEW, _FEWEST_LEVELS_FOR_SKEW = 50, 13


class Scaling(NamedTuple):
    """x becomes (curve(x) − centre) / spread. The curve is ranks, an arcsinh or x itself."""

    centre: float = 0.0
    spread: float = 1.0  # 0 for a column that varies by rounding alone, which becomes zeros
    bend: tuple[float, ...] = ()  # the arcsinh's origin and unit
    knots: tuple[float, ...] = ()  # values, and
    ranks: tuple[float, ...] = ()  # their mid-ranks on [0, 1]

    def curve(self, values: Array) -> Array:
        if self.knots:
            return np.where(np.isnan(values), np.nan, np.interp(values, self.knots, self.ranks))
        return np.arcsinh((values - self.bend[0]) / self.bend[1]) if self.bend else values

    def apply(self, values: Array, out: Array | None = None) -> Array:
        scaled = np.subtract(self.curve(values), self.centre, out=out)
        scaled /= self.spread or np.inf
        return scaled

    def invert(self, scaled: Array) -> Array:
        values = scaled * self.spread + self.centre
        if self.knots:
            return np.interp(values, self.ranks, self.knots)
        return np.sinh(values) * self.bend[1] + self.bend[0] if self.bend else values


def check_scale(name: str) -> str:
    known = {"centre": "center", "z": "zscore"} | {scale: scale for scale in SCALES}
    key = str(name).casefold().replace("-", "").replace("_", "")
    if key not in known:
        raise InputError(f"There is no scale {name!r}. The scales are {', '.join(SCALES)}.")
    return known[key]


def is_rounding(low: float, high: float) -> bool:
    """Whether rounding alone can part two numbers."""
    return bool(high - low <= _ROUNDING * max(abs(low), abs(high)) < np.inf)


def fit_scaling(
    column: Observed, scale: str, ranked: bool = False, most_knots: int = MOST_KNOTS
) -> tuple[Scaling, float]:
    """The scaling, and the deviation that it leaves. `ranked` takes ranks before any other scale."""
    low, high = column.ends
    if scale != "none" and is_rounding(low, high):
        return Scaling(low, 0.0), 0.0
    scaling = (
        _ranks(column, most_knots) if ranked or scale == "rank" else _bend(column) if scale == "auto" else Scaling()
    )
    column = column.curved(scaling.curve)
    low, high = column.ends
    mean, deviation = column.moments()
    if scale == "robust":
        first, median, third = column.quantiles(np.array([0.25, 0.5, 0.75])).tolist()
        tied = third - first <= _ROUNDING * abs(median)  # then take the range that a normal's middle half has
        centre, spread = median, 1.349 * deviation if tied else third - first
    else:
        centre, spread = {
            "auto": (mean, deviation),
            "zscore": (mean, deviation),
            "center": (mean, 1.0),
            "minmax": (low, high - low),
            "range": (mean, high - low),
        }.get(scale, (0.0, 1.0))
    return scaling._replace(centre=centre, spread=spread), deviation / spread


def _ranks(column: Observed, most_knots: int) -> Scaling:
    """Past `most_knots` distinct values, ranks are interpolated between evenly spaced ones."""
    knots, ranks = column.ranks(most_knots)
    return Scaling(knots=tuple(knots.tolist()), ranks=tuple(ranks.tolist()))


def _bend(column: Observed) -> Scaling:
    """An arcsinh, which is linear in the bulk and a log in the tail, if the column is heavily skewed.

    Skew must show in the middle half and the middle 80%, and the tail must go on thinning beyond. A
    distant group fails one of these, whatever its size, and so keeps its distance.
    """
    if column.size < _FEWEST_FOR_SKEW:
        return Scaling()
    quantiles = column.quantiles(SHARES)
    for sign in (1, -1):
        lowest, low, first, median, third, high, highest = (sign * quantiles[::sign]).tolist()
        if (
            third - median >= 1.3 * (median - first)
            and high - median > 2.5 * (median - low)
            and highest - median > 1.4 * (high - median)
            and column.has_levels(_FEWEST_LEVELS_FOR_SKEW)
        ):
            return Scaling(bend=(sign * lowest, max(median - lowest, (high - lowest) / 10) / 2))
    return Scaling()


def scaled(values: Array, scale: str) -> Array:
    """One column, scaled by its own statistics."""
    if np.isinf(values).any():
        raise InputError("Infinite values cannot be scaled.")
    column = sort_observed(values)
    return fit_scaling(column, scale, most_knots=len(values))[0].apply(values) if len(column.values) else values.copy()
