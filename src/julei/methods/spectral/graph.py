"""Graphs of neighbours, as SciPy's sparse arrays."""

from typing import Any

import numpy as np
from scipy import sparse

from julei.engine.arrays import Array
from julei.search.index import Index
from julei.search.knn import nearest_neighbours

_SCALE_NEIGHBOUR, _WEAKEST = 7, 1e-3


def connectivity(neighbours: Array, weights: Array | None = None) -> Any:
    """The mean of the directed graph and its reverse."""
    n, k = neighbours.shape
    values = np.full(n * k, 0.5) if weights is None else weights.ravel() / 2
    directed = sparse.csr_array((values, neighbours.ravel(), np.arange(0, n * k + 1, k, dtype=np.int32)), (n, n))
    return directed + directed.T


def locally_scaled(index: Index, count: int, clusters: int, masses: Array) -> Any:
    """Of distinct rows: exp(−d² / σᵢσⱼ), with σ the distance to a near neighbour (Zelnik-Manor and Perona, 2004).

    No neighbour weighs less than a thousandth, so that a few outliers do not come loose as a cluster.
    """
    distances, rows = (lines[:, 1:] for lines in nearest_neighbours(index, min(count + 1, index.n)))
    rank = max(1, min(_SCALE_NEIGHBOUR, distances.shape[1], index.n // (2 * clusters)))
    scales = np.maximum(distances[:, rank - 1], 1e-150 + 1e-12 * distances.max())
    strengths = np.maximum(np.exp(-(distances / scales[:, None]) * (distances / scales[rows])), _WEAKEST)
    roots = np.sqrt(masses / masses.max())
    return connectivity(rows, strengths * roots[:, None] * roots[rows])
