"""HDBSCAN (Campello, Moulavi and Sander, 2013), with the selection epsilon of Malzer and Baum (2020).

Edges of one length are cut together, so the order of the rows cannot matter. No density is higher than
that of the shortest edge above 0 where that is the step of a grid, or else of half of it, so a
pile of identical rows cannot outweigh everything else.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel
from julei.methods.hierarchy.tree import to_matrix
from julei.search.closest import closest
from julei.search.index import Index
from julei.search.knn import core_keys
from julei.search.neighbours import nearest_rows
from julei.search.spanning import spanning_tree
from julei.search.sweeps import Edges
from julei.spaces.given import Objects
from julei.spaces.space import take

_TIED = 1 - 1e-9  # lengths that only rounding parts, as after scaling whole numbers


class Selection(NamedTuple):
    min_size: float
    leaves: bool = False  # take the leaves, rather than the greatest excess of mass
    epsilon: float = 0.0
    max_size: float = np.inf
    allow_single: bool = False


class Reachability(NamedTuple):
    matrix: Array  # the single-linkage tree of mutual reachability
    cores: Array  # each row's core distance


class Condensed(NamedTuple):
    """The clusters, each after its parent; 0 is the root. Levels are distances."""

    parents: Array
    births: Array
    deaths: Array  # the least level at which a row or a child leaves it
    sizes: Array
    stabilities: Array
    homes: Array  # for each node of the tree, and so each row: the last cluster that it was in
    exits: Array  # and the level at which it left, or NaN


class Clusters(NamedTuple):
    labels: Array
    strengths: Array
    reaches: Array  # for each cluster, the level at which it parts from the rest


def reachability(objects: Objects, min_samples: float, weights: Array | None, alpha: float = 1.0) -> Reachability:
    """Distances between rows are divided by `alpha`. A row of no weight hangs on its nearest, and bridges no gap."""
    if weights is None or weights.all() or np.count_nonzero(weights) < 2:
        edges, cores = _spanned(Index(objects), min_samples, weights, alpha)
        return Reachability(to_matrix(edges), cores)
    kept, idle, cores = np.flatnonzero(weights), np.flatnonzero(weights == 0), np.empty(objects.n)
    edges, cores[kept] = _spanned(Index(objects.picked(kept)), min_samples, weights[kept], alpha)
    if objects.measure:
        distances, nearest = nearest_rows(objects.rows[idle], objects.rows[kept], objects.measure)
    else:
        nearest, distances = closest(take(space := objects.space(), idle), take(space, kept))
    cores[idle] = np.maximum(distances / alpha, cores[kept[nearest]])
    edges = Edges(*map(np.append, edges.renamed(kept), (idle, kept[nearest], cores[idle])))
    return Reachability(to_matrix(edges.picked(edges.lengths.argsort(kind="stable"))), cores)


def _spanned(index: Index, min_samples: float, weights: Array | None, alpha: float) -> tuple[Edges, Array]:
    keys = core_keys(index, min_samples, weights)
    cores = index.unplaced(index.distances(keys))
    edges = spanning_tree(index, keys if alpha == 1 else index.keys(index.distances(keys) * alpha))
    return edges._replace(lengths=edges.lengths / alpha), cores


def select(tree: Reachability, weights: Array | None, selection: Selection) -> Clusters:
    matrix, n = tree.matrix, len(tree.cores)
    levels, masses = np.append(tree.cores, matrix[:, 2]), np.ones(2 * n - 1)
    masses[:n] = 1.0 if weights is None else weights
    floor = matrix[np.argmax(matrix[:, 2] > 0), 2] or 1.0
    floor /= 1 if np.count_nonzero((matrix[:, 2] > 0) & (matrix[:, 2] * _TIED <= floor)) > 2 else 2
    room = min(2 * n, int(2 * masses[:n].sum() / selection.min_size) + 1)
    lines = np.zeros(room, np.int64), np.full(room, np.inf), np.full(room, np.inf), np.zeros(room), np.zeros(room)
    condensed = Condensed(*lines, np.zeros(2 * n - 1, np.int32), np.full(2 * n - 1, np.nan))
    count = _condense(matrix, levels, masses, np.zeros(2 * n - 1, np.int32), (selection.min_size, floor), condensed)
    owners = np.empty(count, np.int64)
    _choose(condensed, selection, np.zeros((2, count)), owners)
    chosen, exits = np.flatnonzero(owners == np.arange(count)), np.maximum(condensed.exits[:n], floor)
    labels = np.where(owners < 0, -1, chosen.searchsorted(owners)).astype(np.int32)[condensed.homes[:n]]
    deaths, reaches = np.maximum(condensed.deaths[chosen], floor), condensed.births[chosen]
    if owners[0] == 0:  # the root holds every row, so only those that stay long count
        reaches[0] = selection.epsilon or deaths[0]
        labels[exits > reaches[0]] = -1
    return Clusters(labels, np.minimum(np.append(deaths, 0.0)[labels] / exits, 1.0), reaches)


@kernel
def _condense(
    matrix: Array, levels: Array, masses: Array, large: Array, limits: tuple[float, float], out: Condensed
) -> int:
    """`large` counts the parts of a node that are big enough, once all edges of its length are cut."""
    (least, floor), n, count = limits, len(matrix) + 1, 1
    for node in range(n, 2 * n - 1):
        masses[node] = 0.0
        for side in range(2):
            child = np.uint64(np.int64(matrix[node - n, side]))
            masses[node] += masses[child]
            large[node] += large[child] if levels[child] >= levels[node] * _TIED else masses[child] >= least
    out.sizes[0] = masses[-1]
    for node in range(2 * n - 2, -1, -1):
        home, level, is_in = out.homes[node], levels[node], np.isnan(out.exits[node])
        gain = 1 / max(level, floor) - 1 / out.births[home]
        if is_in:
            out.deaths[home] = min(out.deaths[home], level)
        if is_in and node < n:
            out.exits[node] = level
            out.stabilities[home] += masses[node] * gain
        for side in range(2 if node >= n else 0):
            child = np.uint64(np.int64(matrix[node - n, side]))
            out.homes[child], out.exits[child] = home, out.exits[node]
            if not is_in or levels[child] >= level * _TIED:
                large[child] = large[node]
            elif masses[child] < least or large[node] > 1:
                out.stabilities[home] += masses[child] * gain
                if masses[child] < least:
                    out.exits[child] = level
                else:
                    out.parents[count], out.births[count], out.sizes[count] = home, level, masses[child]
                    out.homes[child], count = count, count + 1
    return count


@kernel
def _choose(tree: Condensed, selection: Selection, work: Array, owners: Array) -> None:
    """Set each cluster's owner: the chosen one that it is or lies in, or −1."""
    below, children, count = work[0], work[1], len(owners)
    for cluster in range(count - 1, -1, -1):
        stability, parent = tree.stabilities[cluster], tree.parents[cluster]
        wins = stability >= below[cluster] and tree.sizes[cluster] <= selection.max_size
        wins = (not children[cluster] if selection.leaves else wins) and (cluster > 0 or selection.allow_single)
        owners[cluster] = cluster if wins else -1
        below[parent] += stability if wins else below[cluster]
        children[parent] += 1
    for turn in range(2):
        for cluster in range(1, count):
            owners[cluster] = owners[cluster] if owners[tree.parents[cluster]] < 0 else owners[tree.parents[cluster]]
        for cluster in range(
            count - 1 if turn == 0 else 0, 0, -1
        ):  # those born within epsilon give way to their parents
            parent = tree.parents[cluster]
            if (
                owners[cluster] == cluster
                and tree.births[cluster] < selection.epsilon
                and (parent or selection.allow_single)
            ):
                owners[parent] = parent
