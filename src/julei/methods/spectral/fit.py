"""From a graph to labels."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from julei.engine.arrays import Array
from julei.engine.blocks import Memory
from julei.methods.kmeans.fit import Settings, effort, kmeans
from julei.methods.spectral.eigen import Spectrum, lowest
from julei.methods.spectral.graph import locally_scaled
from julei.search.duplicates import distinct_rows
from julei.search.forest import components
from julei.search.index import Index
from julei.search.screen import screen
from julei.search.spanning import spanning_tree
from julei.search.sweeps import Edges
from julei.spaces.given import Objects

USUAL_TOL = 1e-2


class Spectral:
    """A graph's spectrum, from which clusters of any count up to `most` are taken."""

    def __init__(
        self, graph: Any, most: int, tol: float, random: np.random.Generator, index: Index | None = None
    ) -> None:
        """`index` holds the graph's rows, where they have distances. The graph's diagonal is ignored."""
        self._index, self._order = index, np.arange(graph.shape[0])
        if sparse.issparse(graph):
            graph = sparse.csr_array(graph - sparse.diags_array(graph.diagonal()))
            graph.eliminate_zeros()
            self._order = csgraph.reverse_cuthill_mckee(graph, True) if index is None else index.order
            graph = graph[self._order][:, self._order]  # so that neighbours lie together in memory
        else:
            graph = graph.copy()
            np.fill_diagonal(graph, 0.0)
        graph = _without_loners(graph, most)
        is_full = not sparse.issparse(graph) and np.count_nonzero(graph[0]) == len(graph) - 1
        own = np.zeros(len(self._order), np.int32) if is_full else csgraph.connected_components(graph > 0, False)[1]
        back, self.parts = self._order.argsort(), int(own.max()) + 1
        self.groups, self.spectrum = own[back], Spectrum(np.zeros(most), np.empty((0, 0)))
        if self.parts < most:
            values, vectors = lowest(graph, own, most, tol, random)
            self.spectrum = Spectrum(values, vectors[back])

    def gap(self, k: int) -> float:
        """The rise after the k-th value, as a share of the next."""
        values = self.spectrum.values
        return (
            float((values[k] - values[k - 1]) / (values[k] + 0.003 * values[-1] + 1e-300)) if k < len(values) else 0.0
        )

    def labels(self, k: int, assign: Callable[[Array], Array], width: int | None = None) -> Array:
        if k <= self.parts:
            return self._joined(k)
        embedding = np.ascontiguousarray(self.spectrum.vectors[:, : width or k])
        return assign(embedding / np.abs(embedding).max())

    @cached_property
    def _links(self) -> Edges:
        """Between components, in the order in which they join: the nearest first, or else the smallest."""
        if self._index is None:
            rising = np.argsort(np.bincount(self.groups), kind="stable")
            return Edges(rising[:-1], rising[1:], np.zeros(self.parts - 1))
        edges = spanning_tree(self._index).renamed(self.groups)
        return edges.picked(np.flatnonzero(components(self.parts, edges.firsts, edges.seconds)[2]))

    def _joined(self, k: int) -> Array:
        if k == self.parts:
            return self.groups
        links = self._links.picked(np.arange(self.parts - k))
        return components(self.parts, links.firsts, links.seconds)[0][self.groups]


def _without_loners(graph: Any, most: int) -> Any:
    """A few rows with no affinity at all would each take a cluster, so they hang on the best-linked row instead."""
    degrees = np.asarray(graph.sum(axis=1)).ravel()
    loners, hub = np.flatnonzero(degrees == 0), int(degrees.argmax())
    if not 0 < len(loners) <= len(degrees) - max(most, len(degrees) / 2):
        return graph
    links = sparse.csr_array(
        (np.full(len(loners), 1e-12 * degrees[hub]), (loners, np.full(len(loners), hub))), graph.shape
    )
    return graph + (links + links.T)


def of_objects(
    objects: Objects, weights: Array | None, neighbours: int, most: int, tol: float, random: np.random.Generator
) -> tuple[Spectral, Any, Array, Array]:
    """On the locally scaled graph of the distinct rows. Also the graph, which each row is, and their weights."""
    firsts, kinds = distinct_rows(objects.rows + 0.0) if objects.measure else (np.arange(objects.n),) * 2
    masses = np.bincount(kinds, weights).astype(np.float64)
    index = Index(objects.picked(firsts) if objects.measure else objects)
    graph = (
        locally_scaled(index, neighbours, most, np.maximum(masses, 1e-6 * masses.max()))
        if index.n > 1
        else sparse.csr_array((1, 1))
    )
    return Spectral(graph, most, tol, random, index), graph, kinds, masses


def by_kmeans(embedding: Array, k: int, weights: Array | None, random: np.random.Generator) -> Array:
    return kmeans(screen(Memory(embedding, weights, effort(k))), k, Settings(), random).labels


def by_pivots(embedding: Array) -> Array:
    """Damle, Minden and Ying's (2019): turn the rows that a pivoted QR picks onto the axes."""
    pivots = linalg.qr(embedding.T, mode="r", pivoting=True)[1][: embedding.shape[1]]
    left, _, right = linalg.svd(embedding[pivots].T)
    return np.abs(embedding @ (left @ right)).argmax(axis=1)


def by_rotation(embedding: Array) -> Array:
    """Yu and Shi's (2003): alternate between the nearest indicators and the rotation that best meets them."""
    rows = embedding / np.linalg.norm(embedding, axis=0)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300
    labels, k = by_pivots(embedding), embedding.shape[1]
    for _ in range(30):
        left, _, right = linalg.svd(np.array([np.bincount(labels, line, k) for line in rows.T]))
        labels, before = (rows @ (left @ right)).argmax(axis=1), labels
        if np.array_equal(labels, before):
            break
    return labels
