"""Exact order statistics of columns whose sorted values lie in parts on a shelf. Only counts travel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.shelf import Shelf
from julei.tables.circle import Directions
from julei.tables.observed import Observed, Sorted, mid_ranks
from julei.tables.wild import Wild

_PROBES, _WIDEST_FAN = 256, 32


class Found(NamedTuple):
    """For each weight that was asked for: the first value at which it is reached, and the weight below and up to it."""

    values: Array
    below: Array
    upto: Array


@dataclass(frozen=True)
class Outline(Observed):
    """All that scaling asks of a column with very many different values."""

    rows: float
    places: Array  # rising, from the first to the last
    found: Found  # at each place, with weights in rows
    grid: Array  # the places that ranks are interpolated between
    sum_directions: Callable[[float], Directions]  # by a pass over the parts, which few columns need
    known: tuple[float, float] | None = None  # the moments, once the curve has been settled
    wild: Wild | None = None

    @property
    def size(self) -> float:
        return self.rows

    @property
    def ends(self) -> list[float]:
        return list(self.found.values[[0, -1]].tolist())

    def at(self, places: Array) -> Array:
        return self.found.values[self.places.searchsorted(places)]

    def moments(self) -> tuple[float, float]:
        low, high = self.ends
        return self.known or (low, (high - low) or 1.0)

    def has_levels(self, count: int) -> bool:
        return True

    def directions(self, period: float) -> Directions:
        return self.sum_directions(period)

    def curved(self, curve: Callable[[Array], Array]) -> "Outline":
        return replace(self, found=self.found._replace(values=curve(self.found.values)))

    def ranks(self, most: int) -> tuple[Array, Array]:
        values, below, upto = (line[self.places.searchsorted(self.grid)] for line in self.found)
        knots, firsts = np.unique(values, return_index=True)
        return knots, mid_ranks(upto, upto - below, self.size)[firsts]


class Search:
    """Brackets about the values at which given weights are reached. Their ends are values of the column."""

    def __init__(self, targets: Array, low: float, high: float, total: float) -> None:
        self.targets = targets
        self.low, self.high, self.below, self.upto = (np.full(len(targets), end) for end in (low, high, 0.0, total))

    def probes(self) -> Array:
        """Even steps through each bracket that is still open."""
        low, high = np.unique([self.low, self.high], axis=1)
        low, high = low[low < high, None], high[low < high, None]
        fan = int(np.clip(_PROBES // max(len(low), 1), 2, _WIDEST_FAN))
        return np.unique(np.minimum(low + (high - low) * (np.arange(1, fan) / fan), np.nextafter(high, -np.inf)))

    def narrow(self, weights: Array, lefts: Array, rights: Array) -> None:
        """From each probe's weight at or below it, and the nearest values on its two sides."""
        at = weights.searchsorted(self.targets)
        lefts, rights = np.append(lefts, np.inf)[at], np.append(-np.inf, rights)[at]
        self.upto = np.where(lefts < self.high, np.append(weights, 0.0)[at], self.upto)
        self.below = np.where(rights > self.low, np.append(0.0, weights)[at], self.below)
        self.low, self.high = np.maximum(self.low, rights), np.minimum(self.high, lefts)


def select(columns: Shelf, searches: dict[int, Search]) -> dict[int, Found]:
    """`columns` holds a list of `Sorted` for each part. All columns are searched in the same few rounds."""
    while probes := {j: own for j, search in searches.items() if len(own := search.probes())}:
        totals: dict[int, Array] = {}
        for answers in columns.map(_probed, probes):
            totals = {j: _merged(totals[j], own) for j, own in answers.items()} if totals else answers
        for j, total in totals.items():
            searches[j].narrow(*total)
    return {j: Found(search.low, search.below, search.upto) for j, search in searches.items()}


def _probed(columns: list[Sorted], probes: dict[int, Array]) -> dict[int, Array]:
    return {j: _answer(columns[j], own) for j, own in probes.items()}


def _answer(column: Sorted, probes: Array) -> Array:
    values, counts = column.values, column.values.searchsorted(probes, "right")
    answer = np.repeat([[0.0], [-np.inf], [np.inf]], len(probes), axis=1)
    answer[0] = counts if column.weights is None else np.append(0.0, column.weights.cumsum())[counts]
    answer[1, counts > 0] = values[counts[counts > 0] - 1]
    answer[2, counts < len(values)] = values[counts[counts < len(values)]]
    return answer


def _merged(first: Array, second: Array) -> Array:
    return np.array([first[0] + second[0], np.maximum(first[1], second[1]), np.minimum(first[2], second[2])])
