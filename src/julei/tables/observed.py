"""What scaling asks of a column. Statistics come from its sorted values, so row order cannot touch them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from julei.engine.arrays import Array
from julei.tables.circle import Directions
from julei.tables.wild import EXTREMES, Wild, find_wild

MOST_KNOTS = 4096
SHARES = np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])  # the only quantiles that are asked for


class Observed(ABC):
    """A column's observed values, in memory or not. A weight counts as that many rows."""

    wild: Wild | None  # the cells that were left out

    @property
    @abstractmethod
    def size(self) -> float:
        """How many rows there are. Weights that sum to less than the rows they cover are only shares."""

    @property
    @abstractmethod
    def ends(self) -> list[float]: ...

    @abstractmethod
    def at(self, places: Array) -> Array:
        """The values at whole places in rising order."""

    @abstractmethod
    def moments(self) -> tuple[float, float]:
        """The mean, and the deviation with n − 1 below the line."""

    @abstractmethod
    def has_levels(self, count: int) -> bool:
        """Whether there are at least so many different values."""

    @abstractmethod
    def curved(self, curve: Callable[[Array], Array]) -> "Observed": ...

    @abstractmethod
    def ranks(self, most: int) -> tuple[Array, Array]:
        """Up to `most` evenly spaced values, and their mid-ranks on [0, 1]."""

    @abstractmethod
    def directions(self, period: float) -> Directions:
        """Sum the values up as angles."""

    def quantiles(self, shares: Array) -> Array:
        """By linear interpolation, as NumPy and R do by default."""
        beyond, places = quantile_places(shares, self.size)
        low, high = self.at(places)
        return low + beyond * (high - low)


def quantile_places(shares: Array, size: float) -> tuple[Array, Array]:
    """How far each quantile lies beyond a whole place; and that place and the next."""
    places = shares * (size - 1)
    return places - np.floor(places), np.array([np.floor(places), np.ceil(places)])


def mid_ranks(upto: Array, masses: Array, size: float) -> Array:
    return (upto - (masses + 1) / 2) / max(size - 1, 1)


@dataclass(frozen=True)
class Sorted(Observed):
    values: Array
    weights: Array | None
    wild: Wild | None = None

    @property
    def size(self) -> float:
        return len(self.values) if self.weights is None else max(float(self.weights.sum()), len(self.values))

    @property
    def ends(self) -> list[float]:
        return list(self.values[[0, -1]].tolist())

    @property
    def masses(self) -> Array:
        return np.ones(len(self.values)) if self.weights is None else self.weights

    def at(self, places: Array) -> Array:
        if self.weights is not None:
            ends = np.cumsum(self.weights)
            places = np.searchsorted(ends * (self.size / ends[-1]), places + 0.5)
        return self.values[np.minimum(places.astype(np.intp), len(self.values) - 1)]

    def moments(self) -> tuple[float, float]:
        middle, span = self.values[len(self.values) // 2], (self.values[-1] - self.values[0]) or 1.0
        offsets = self.values - middle
        offsets /= span
        mean = np.average(offsets, weights=self.weights)
        offsets -= mean
        variance = np.average(np.square(offsets, out=offsets), weights=self.weights)
        return float(middle + mean * span), float(span * np.sqrt(variance * self.size / max(self.size - 1, 1)))

    def has_levels(self, count: int) -> bool:
        return any(np.count_nonzero(np.diff(own)) + 1 >= count for own in (self.values[: 2 * count], self.values))

    def curved(self, curve: Callable[[Array], Array]) -> "Sorted":
        return Sorted(curve(self.values), self.weights)

    def directions(self, period: float) -> Directions:
        return Directions.of(self.values, self.weights, period)

    def extremes(self) -> "Sorted":
        """Return the values at both ends, which are all that the search for wild cells reads."""
        n_values = len(self.values)
        kept = np.r_[:EXTREMES, -EXTREMES:0] if n_values > 2 * EXTREMES else np.arange(n_values)
        return Sorted(self.values[kept], None if self.weights is None else self.weights[kept])

    def screened(self, period: float) -> "Sorted":
        """Find the wild cells, and leave them out."""
        extremes = self.extremes()
        wild = find_wild(extremes.values, extremes.masses, len(self.values), self.size, self.has_levels, period)
        return self.without(wild)

    def without(self, wild: Wild | None) -> "Sorted":
        if wild is None:
            return self
        kept = slice(self.values.searchsorted(wild.low), self.values.searchsorted(wild.high, "right"))
        return Sorted(self.values[kept], None if self.weights is None else self.weights[kept], wild)

    def merged(self, other: "Sorted") -> "Sorted":
        return sort_observed(np.append(self.values, other.values), np.append(self.masses, other.masses))

    def folded(self) -> "Sorted":
        """Each different value once."""
        firsts = np.flatnonzero(np.diff(self.values, prepend=-np.inf))
        return Sorted(self.values[firsts], np.add.reduceat(self.masses, firsts))

    def ranks(self, most: int) -> tuple[Array, Array]:
        levels = self.folded()
        masses, count = levels.masses * (self.size / levels.masses.sum()), len(levels.values)
        kept = np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(np.intp))
        return levels.values[kept], mid_ranks(np.cumsum(masses), masses, self.size)[kept]


def sort_observed(values: Array, weights: Array | None = None) -> Sorted:
    if weights is None:
        ordered = np.sort(values)
        return Sorted(ordered[: np.searchsorted(ordered, np.nan)], None)
    kept = ~np.isnan(values) & (weights > 0)
    order = np.lexsort([weights[kept], values[kept]])
    return Sorted(values[kept][order], weights[kept][order])
