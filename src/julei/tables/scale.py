"""Scaling one column of numbers. Statistics come from its sorted values, so row order cannot touch them."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError

SCALES = ("auto", "none", "center", "zscore", "minmax", "range", "robust", "rank")

_ROUNDING = 4 * np.finfo(float).eps
_MOST_KNOTS = 4096
_FEWEST_FOR_SKEW, _FEWEST_LEVELS_FOR_SKEW = 50, 12


class Sorted(NamedTuple):
    """A column's observed values in rising order. A weight counts as that many rows."""

    values: Array
    weights: Array | None

    @property
    def size(self) -> float:
        """How many rows there are. Weights that sum to less than the rows they cover are only shares."""
        return len(self.values) if self.weights is None else max(float(self.weights.sum()), len(self.values))

    def quantiles(self, shares: Array) -> Array:
        """By linear interpolation, as NumPy and R do by default."""
        places = shares * (self.size - 1)
        below, above = np.floor(places), np.ceil(places)
        if self.weights is not None:
            ends = np.cumsum(self.weights)
            picked = np.searchsorted(ends * (self.size / ends[-1]), [below + 0.5, above + 0.5])
        else:
            picked = np.array([below, above], np.intp)
        low, high = self.values[np.minimum(picked, len(self.values) - 1)]
        return low + (places - below) * (high - low)

    def moments(self) -> tuple[float, float]:
        """The mean, and the deviation with n − 1 below the line."""
        middle, span = self.values[len(self.values) // 2], (self.values[-1] - self.values[0]) or 1.0
        offsets = self.values - middle
        offsets /= span
        mean = np.average(offsets, weights=self.weights)
        offsets -= mean
        variance = np.average(np.square(offsets, out=offsets), weights=self.weights)
        return float(middle + mean * span), float(span * np.sqrt(variance * self.size / max(self.size - 1, 1)))


def sort_observed(values: Array, weights: Array | None = None) -> Sorted:
    if weights is None:
        ordered = np.sort(values)
        return Sorted(ordered[: np.searchsorted(ordered, np.nan)], None)
    kept = ~np.isnan(values) & (weights > 0)
    order = np.lexsort([weights[kept], values[kept]])
    return Sorted(values[kept][order], weights[kept][order])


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


def fit_scaling(
    column: Sorted, scale: str, ranked: bool = False, most_knots: int = _MOST_KNOTS
) -> tuple[Scaling, float]:
    """The scaling, and the deviation that it leaves. `ranked` takes ranks before any other scale."""
    low, high = column.values[[0, -1]].tolist()
    if scale != "none" and high - low <= _ROUNDING * max(abs(low), abs(high)):
        return Scaling(low, 0.0), 0.0
    scaling = (
        _ranks(column, most_knots) if ranked or scale == "rank" else _bend(column) if scale == "auto" else Scaling()
    )
    column = Sorted(scaling.curve(column.values), column.weights)
    low, high = column.values[[0, -1]].tolist()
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


def _ranks(column: Sorted, most_knots: int) -> Scaling:
    """Past `most_knots` distinct values, ranks are interpolated between evenly spaced ones."""
    knots, firsts, counts = np.unique(column.values, return_index=True, return_counts=True)
    masses = counts if column.weights is None else np.add.reduceat(column.weights, firsts)
    masses = masses * (column.size / masses.sum())
    ranks = (np.cumsum(masses) - (masses + 1) / 2) / max(column.size - 1, 1)
    kept = np.unique(np.linspace(0, len(knots) - 1, min(len(knots), most_knots)).round().astype(np.intp))
    return Scaling(knots=tuple(knots[kept].tolist()), ranks=tuple(ranks[kept].tolist()))


def _bend(column: Sorted) -> Scaling:
    """An arcsinh, which is linear in the bulk and a log in the tail, if the column is heavily skewed.

    Skew must show in the middle half and the middle 80%, and the tail must go on thinning beyond. A
    distant group fails one of these, whatever its size, and so keeps its distance.
    """
    if column.size < _FEWEST_FOR_SKEW:
        return Scaling()
    quantiles = column.quantiles(np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975]))
    for sign in (1, -1):
        lowest, low, first, median, third, high, highest = (sign * quantiles[::sign]).tolist()
        if (
            third - median >= 1.3 * (median - first)
            and high - median > 2.5 * (median - low)
            and highest - median > 1.4 * (high - median)
            and np.count_nonzero(np.diff(column.values)) >= _FEWEST_LEVELS_FOR_SKEW
        ):
            return Scaling(bend=(sign * lowest, max(median - lowest, (high - lowest) / 10) / 2))
    return Scaling()


def scaled(values: Array, scale: str) -> Array:
    """One column, scaled by its own statistics."""
    if np.isinf(values).any():
        raise InputError("Infinite values cannot be scaled.")
    column = sort_observed(values)
    return fit_scaling(column, scale, most_knots=len(values))[0].apply(values) if len(column.values) else values.copy()
