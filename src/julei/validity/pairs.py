"""Indices that need only the distances between rows. Labels count from 0 without gaps, and there is no noise."""

import math
from collections.abc import Iterator

import numpy as np

from julei.engine.arrays import Array
from julei.search.index import Index
from julei.search.spanning import spanning_tree
from julei.search.sweeps import shortest_links
from julei.spaces.given import Objects
from julei.spaces.pairwise import rectangle, summed_distances
from julei.spaces.space import Space, take
from julei.validity.scatter import davies_bouldin

_CELLS_AT_ONCE = 1 << 20


def _clusters(labels: Array) -> list[Array]:
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


def _bands(space: Space, members: Array) -> Iterator[Array]:
    """The distances among some rows, a band of them at a time."""
    own, step = take(space, members), max(8, _CELLS_AT_ONCE // len(members))
    return (rectangle(take(space, members[at : at + step]), own) for at in range(0, len(members), step))


def dunn(space: Space, labels: Array) -> float:
    """The least distance between clusters over the widest diameter (Dunn, 1973)."""
    gap = float(shortest_links(space, labels, labels.max() + 1, False, np.zeros(space.n)).lengths[0])
    diameter = max(float(band.max()) for members in _clusters(labels) for band in _bands(space, members))
    return gap / diameter if diameter else math.inf if gap else 0.0


def davies_bouldin_by_medoids(space: Space, labels: Array, weights: Array) -> float:
    medoids, spreads = [], []
    for members in _clusters(labels):
        sums = summed_distances(own := take(space, members), own, weights[members])
        medoids.append(members[sums.argmin()])
        spreads.append(sums.min() / weights[members].sum())
    return davies_bouldin(np.array(spreads), rectangle(centres := take(space, np.array(medoids)), centres))


def dbcv(objects: Objects, labels: Array, dimensions: int) -> float:
    """Density-based validity (Moulavi et al., 2014): each cluster's sparsest inner link against its densest way out."""
    space, cores, inner, sparseness = objects.space(), np.empty(objects.n), [], []
    for members in _clusters(labels):
        cores[members] = np.concatenate([_core_distances(band, dimensions) for band in _bands(space, members)])
        kept, widest = _inner(objects.picked(members), cores[members])
        inner.append(members[kept])
        sparseness.append(widest)
    rows, k = np.concatenate(inner), len(inner)
    separations = np.full(k, np.inf)
    links = shortest_links(take(space, rows), labels[rows], k, False, cores[rows])
    for ends in links[:2]:
        np.minimum.at(separations, labels[rows[ends]], links.lengths)
    validities = (separations - sparseness) / np.maximum(np.maximum(separations, sparseness), 1e-300)
    return float(np.average(validities * (np.bincount(labels) > 1), weights=np.bincount(labels)))


def _core_distances(band: Array, dimensions: int) -> Array:
    """The inverse of a power mean of inverse distances to the cluster's other rows. Copies are passed over."""
    band[band == 0] = np.inf
    nearest = band.min(axis=1)
    nearest[np.isinf(nearest)] = 0.0
    sums = ((nearest[:, None] / band) ** dimensions).sum(axis=1)
    return nearest * (np.maximum(sums, 1.0) / max(band.shape[1] - 1, 1)) ** (-1 / dimensions)


def _inner(objects: Objects, cores: Array) -> tuple[Array, float]:
    """The inner vertices of a cluster's spanning tree and its longest inner edge; all, where it has none."""
    if objects.n < 2:
        return np.arange(1), 0.0
    index = Index(objects)
    firsts, seconds, lengths = spanning_tree(index, index.keys(cores)[index.order])
    is_inner = np.bincount(np.append(firsts, seconds)) > 1
    within = is_inner[firsts] & is_inner[seconds]
    return np.flatnonzero(is_inner | ~is_inner.any()), float(lengths[within | ~within.any()].max())
