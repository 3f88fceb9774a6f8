"""Indices that measure from the clusters' means. Labels count from 0 without gaps, and there is no noise."""

import math
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.jit import kernel
from julei.search.rows import add_row, squared_distance
from julei.spaces.pairwise import rectangle
from julei.spaces.space import euclidean

_ROUNDING = 1e-13


class Scatter(NamedTuple):
    sizes: Array
    means: Array  # about the first row
    errors: Array  # each cluster's sum of squares
    spreads: Array  # and its rows' mean distance from its mean

    @classmethod
    def of(cls, rows: Array, labels: Array, weights: Array) -> "Scatter":
        rows, weights, labels = frozen(rows, np.float64), frozen(weights, np.float64), labels.astype(np.uint32)
        sizes = np.bincount(labels, weights)
        scatter = cls(sizes, np.zeros((len(sizes), rows.shape[1])), np.zeros(len(sizes)), np.zeros(len(sizes)))
        _measure(rows, labels, weights, scatter, np.empty_like(scatter.means))
        return scatter

    @property
    def sse(self) -> float:
        return float(self.errors.sum())

    @property
    def between(self) -> float:
        return float(self.sizes @ np.square(self.means - self.sizes @ self.means / self.sizes.sum()).sum(axis=1))

    def r_squared(self) -> float:
        return self.between / (self.between + self.sse) if self.between else 0.0

    def calinski_harabasz(self) -> float:
        """Infinite where the clusters are points."""
        k, n = len(self.sizes), float(self.sizes.sum())
        if self.sse <= _ROUNDING**2 * self.between:
            return math.inf if self.between else 0.0
        return self.between * (n - k) / (self.sse * (k - 1))

    def davies_bouldin(self) -> float:
        return davies_bouldin(self.spreads, rectangle(*euclidean([self.means, self.means])))


def davies_bouldin(spreads: Array, gaps: Array) -> float:
    """From each cluster's spread and the distances between centres. Infinite where two centres coincide."""
    sums = np.add.outer(spreads, spreads)
    ratios = np.divide(sums, gaps, out=np.full(gaps.shape, np.inf), where=gaps > _ROUNDING * sums)
    np.fill_diagonal(ratios, 0.0)
    return float(ratios.max(axis=1).mean())


@kernel
def _measure(rows: Array, labels: Array, weights: Array, scatter: Scatter, centres: Array) -> None:
    for i in range(len(rows)):
        add_row(rows, i, weights[i], rows[0], scatter.means[labels[i]])
    for cluster in range(len(centres)):
        for j in range(rows.shape[1]):
            scatter.means[cluster, j] /= scatter.sizes[cluster]
            centres[cluster, j] = scatter.means[cluster, j] + rows[0, j]
    for i in range(len(rows)):
        square = squared_distance(rows, i, centres[labels[i]], 0.0)
        scatter.errors[labels[i]] += weights[i] * square
        scatter.spreads[labels[i]] += weights[i] * np.sqrt(square) / scatter.sizes[labels[i]]
