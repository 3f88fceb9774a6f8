"""How unusual a row is among its neighbours.

The distance to the k-th neighbour is from Ramaswamy, Rastogi and Shim, "Efficient algorithms for mining
outliers from large data sets" (2000), and the local outlier factor from Breunig, Kriegel, Ng and Sander,
"LOF: identifying density-based local outliers" (2000).

A weight counts as that many identical rows. A pile of more than k of them would be infinitely dense, so
its core distance is that to the nearest different row instead.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.jit import kernel
from julei.search.duplicates import distinct_objects
from julei.search.finder import Finder, Nearest
from julei.spaces.given import Objects

SLACK = 1 - 1e-12  # so that weights that sum to k reach it


class Folded(NamedTuple):
    objects: Objects  # all different
    weights: Array
    firsts: Array  # where each first stands among the rows
    kinds: Array  # which of them each row is


def folded(objects: Objects, weights: Array | None = None) -> Folded:
    firsts, kinds = distinct_objects(objects)
    masses = np.asarray(np.bincount(kinds, weights), np.float64)
    return Folded(objects if len(firsts) == len(kinds) else objects.picked(firsts), masses, firsts, kinds)


class Neighbourhoods:
    """Of different rows with positive weights. Each holds a weight of k, or the k nearest rows if those weigh less.

    Methods score the rows themselves, or `new` ones against them, as `Finder.of_new` takes those.
    """

    def __init__(self, objects: Objects, weights: Array, k: int) -> None:
        self.finder, self.weights, self.k = Finder(objects), frozen(weights, np.float64), k
        n = self.finder.n
        self._own = (
            self.finder.of_own(min(k, n - 1)) if n > 1 else Nearest(np.zeros((1, 1)), np.zeros((1, 1), np.int32))
        )
        self._copies = frozen(np.clip(self.weights - 1, 0, k))
        self._radii = self._kth(self._own, self._copies)

    def distances(self, new: Array | None = None) -> Array:
        """To the k-th neighbour."""
        return self._radii if new is None else self._kth(*self._around(new))

    def factors(self, new: Array | None = None) -> Array:
        """The neighbours' mean density over the row's own: near 1 inside a group, and higher outside."""
        if new is None:
            return self._reaches * self._nearby(self._own, self._copies, 1 / self._reaches, False)
        around = self._around(new)
        return self._nearby(*around, self.cores, True) * self._nearby(*around, 1 / self._reaches, False)

    @cached_property
    def cores(self) -> Array:
        """The distances to the k-th neighbour, made positive."""
        if self._radii.all():
            return self._radii
        gaps = self._own.distances
        cores = np.maximum(self._radii, gaps[np.arange(len(gaps)), (gaps > 0).argmax(axis=1)])
        return np.where(cores > 0, cores, cores[cores > 0].min() if cores.any() else 1.0)  # 0 by missing cells

    @cached_property
    def dimension(self) -> float:
        """In how many directions the rows spread, from how fast neighbours recede.

        Levina and Bickel, "Maximum likelihood estimation of intrinsic dimension" (2004).
        """
        gaps = self._own.distances[:: self.finder.n // 4096 + 1]
        gaps = gaps[gaps[:, 0] > 0]
        if len(gaps) == 0 or gaps.shape[1] == 1:
            return 1.0
        return float(1 / np.clip(np.median(np.log(gaps[:, -1:] / gaps[:, :-1]).mean(axis=1)), 1e-6, 1))

    @cached_property
    def _reaches(self) -> Array:
        """The mean reachability distances, which are the inverse densities."""
        return self._nearby(self._own, self._copies, self.cores, True)

    def _around(self, new: Array) -> tuple[Nearest, Array]:
        return self.finder.of_new(new, min(self.k, self.finder.n)), frozen(np.zeros(len(new)))

    def _kth(self, nearest: Nearest, copies: Array) -> Array:
        radii = np.empty(len(copies))
        _radii(*nearest, copies, self.weights, float(self.k), radii)
        return radii

    def _nearby(self, nearest: Nearest, copies: Array, values: Array, reaching: bool) -> Array:
        means = np.empty(len(copies))
        _means(nearest, copies, self.weights, float(self.k), frozen(values), reaching, means)
        return means


@kernel
def _radii(distances: Array, rows: Array, copies: Array, weights: Array, k: float, out: Array) -> None:
    for i in range(len(out)):
        mass, j = copies[i], 0
        while mass < k * SLACK and j < rows.shape[1]:
            mass, j = mass + weights[rows[i, j]], j + 1
        out[i] = distances[i, j - 1] if j else 0.0


@kernel
def _means(
    nearest: Nearest, copies: Array, weights: Array, k: float, values: Array, reaching: bool, out: Array
) -> None:
    """Of `values` over each neighbourhood; if `reaching`, none counts as less than the distance to its row."""
    for i in range(len(out)):
        mass, total = copies[i], copies[i] * values[i] if copies[i] else 0.0
        for j in range(nearest.rows.shape[1]):
            row = np.uint64(nearest.rows[i, j])
            share = min(weights[row], k - mass)
            mass += share
            total += share * max(values[row], nearest.distances[i, j] * reaching)
        out[i] = total / mass
