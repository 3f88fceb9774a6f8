"""Objects arranged for searches among themselves: in a k-d tree where the metric allows, and otherwise as a space.

Searches compare keys, which rise with the distance: squares, say, or the chords of a sphere.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import numpy as np

from julei.engine.arrays import Array, round_up
from julei.engine.threads import parallel_map
from julei.search.kdtree import LEAF, build, spatial_order
from julei.search.leaves import FUSED, LARGEST, PLAIN, SUMMED, Boxed, Searched
from julei.search.sieve import sieved
from julei.spaces import metrics
from julei.spaces.given import Objects
from julei.spaces.measure import Measure
from julei.spaces.pairwise import written_out
from julei.spaces.space import Space, euclidean

Outcome = TypeVar("Outcome")

_FOLDS = {metrics.MANHATTAN: SUMMED, metrics.CHEBYSHEV: LARGEST}
FROM_SQUARES = (None, metrics.SQUARED, metrics.COSINE, metrics.ARC)
IN_TREES = (*FROM_SQUARES, *_FOLDS)
MOST_TREE_COLUMNS = 64  # beyond which boxes seldom rule out a nearest row
FEW = 1024  # rows whose square of keys stays in cache
_SIEVED, _TASK = 12, 1 << 22
_NEARBY = np.arange(-4, 5)


class Index:
    """Place p holds row `order[p]`, and leaf l the places from l · LEAF on."""

    def __init__(self, objects: Objects) -> None:
        self._objects, self.n, self.unit = objects, objects.n, 1.0
        self._formula = objects.measure.metric.formula if objects.measure else -1
        self.width = objects.rows.shape[1] if objects.measure else 8
        self.has_tree, self.is_squared = self._formula in IN_TREES, self._formula in FROM_SQUARES
        self.is_wide = self.width > MOST_TREE_COLUMNS
        self._is_kept = self.is_wide and self.n <= FEW  # as a square of keys
        self.is_matrix = objects.measure is None
        self.lists: tuple[Array, Array] | None = None  # see `knn.scanned`
        if self.has_tree:
            self._points, self.unit = safe_points(objects.rows, centred=False)
            self.order = np.arange(self.n) if self._is_kept else spatial_order(self._points)
        else:
            self.order = spatial_order(np.nan_to_num(objects.rows)) if objects.measure else np.arange(self.n)

    @cached_property
    def points(self) -> Array:
        """By place, where there is a tree."""
        return self._points if self._is_kept else self._points.take(self.order, axis=0)

    @cached_property
    def boxed(self) -> Boxed:
        squares = PLAIN if self.width < 8 else FUSED  # so that a tie rounds as it would by hand
        return Boxed(build(self._points, order=self.order), _FOLDS.get(self._formula or 0, squares), self.n)

    @cached_property
    def space(self) -> Space:
        """The keys between places. Those of a few wide rows are measured once, and kept."""
        space = self.space_of(None)
        return written_out(space) if self._is_kept else space

    def space_of(self, places: Array | None) -> Space:
        """The keys between some places, or all, in that order."""
        rows = self.order if places is None else self.order[places]
        if not self.has_tree:
            return (self._objects if self.is_matrix and places is None else self._objects.picked(rows)).space()
        points = self.points if places is None else self._points.take(rows, axis=0)
        return (
            euclidean([points])[0]._replace(root=False)
            if self.is_squared
            else self._objects._replace(rows=points).space()
        )

    @cached_property
    def for_radii(self) -> Searched:
        """What is quickest to search for all rows within a distance."""
        if not self.has_tree or self._is_kept:
            return self.space
        return sieved(self.boxed, self.points) if self.is_squared and self.width >= _SIEVED else self.boxed

    def distances(self, keys: Array) -> Array:
        if self._formula not in FROM_SQUARES:
            return keys * self.unit
        assert self._objects.measure is not None
        return from_squares(keys, self._objects.measure, self.unit)

    def keys(self, distances: Array) -> Array:
        if self._formula == metrics.ARC:
            assert self._objects.measure is not None
            return np.square(2 * np.sin(np.minimum(distances / self._objects.measure.power, np.pi) / 2))
        with np.errstate(over="ignore"):
            return np.minimum((distances / self.distances(np.ones(1))) ** (2 if self._formula is None else 1), 1e300)

    def key(self, distance: float) -> float:
        """The largest key whose distance is no more than this."""
        guess = self.keys(np.array([distance]))
        if self._formula == metrics.ARC:
            return float(guess[0]) * (1 + 1e-12)
        near = np.maximum(guess.view(np.int64) + _NEARBY, 0).view(np.float64)  # floats rise with their bits
        return float(near[self.distances(near).searchsorted(distance, "right") - 1])

    def placed(self, values: Array) -> Array:
        """Values of rows by place, padded with zeros to whole leaves."""
        result = np.zeros(round_up(self.n, LEAF), values.dtype)
        values.take(self.order, out=result[: self.n], mode="clip")
        return result

    def unplaced(self, values: Array) -> Array:
        result = np.empty_like(values[: self.n])
        result[self.order] = values[: self.n]
        return result

    def over_leaves(self, step: Callable[[int, int], Outcome]) -> list[Outcome]:
        """`step(first, last)` for runs of leaves, on threads. A run is short even if it meets every row."""
        count, prunes = -(-self.n // LEAF), self.has_tree and self.width <= 4
        work = LEAF * (256 if prunes else self.n) * (12 + (0 if self._is_kept else self.width))  # of a leaf
        least, most = -(-_TASK // work), 512 if prunes else (_TASK << 9) // work
        size = count if count < 3 * least else max(least, min(count // 32, most))
        return parallel_map(lambda first: step(first, min(first + size, count)), range(0, count, size))


def from_squares(squares: Array, measure: Measure, unit: float = 1.0) -> Array:
    """Distances from the squared ones between embedded rows, in multiples of `unit`."""
    formula = measure.metric.formula
    if formula in (metrics.SQUARED, metrics.COSINE):
        return squares * (unit**2 if formula == metrics.SQUARED else 0.5)
    chords = np.sqrt(squares) * unit
    return chords if formula is None else 2 * measure.power * np.arcsin(np.minimum(chords / 2, 1))


def safe_points(rows: Array, centred: bool) -> tuple[Array, float]:
    """In a unit at which no square overflows. Centres keep their digits if the origin is among the rows."""
    points = np.asarray(rows, np.float64)
    if centred:
        points = points - np.clip(0, points.min(axis=0), points.max(axis=0))
    unit = 2.0 ** math.frexp(max(points.max(), -points.min()))[1]
    return (points, 1.0) if 2.0**-100 < unit < 2.0**100 else (points / unit, unit)
