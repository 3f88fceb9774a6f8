"""Mending a partition, as ISODATA does: split loose clusters, merge close ones, and drop small ones.

A cluster's centre is its mean where rows are Euclidean, and its medoid in any other space. Its spread
is the mean distance from there to its rows.
"""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Memory
from julei.engine.memory import require
from julei.errors import InputError
from julei.methods.kmeans import fit as means
from julei.methods.limits import Limits
from julei.methods.medoids import fit as medoids
from julei.methods.medoids.middle import members_of
from julei.search.closest import closest
from julei.search.screen import screen
from julei.spaces.given import Objects
from julei.spaces.pairwise import rectangle
from julei.spaces.space import Space, take

MOST_PIECES = 256


class Refinement(NamedTuple):
    """Pieces of split clusters take the numbers after the partition's own."""

    pieces: Array  # each row's cluster or piece, or −1
    parents: Array  # the cluster of each piece
    centres: Array  # of each piece: a prepared row or, in a given matrix, an object's index
    finals: Array  # for each cluster and piece, the cluster that it ends in, or −1
    widest: float  # the widest spread and the closest centres that were met; NaN if not looked for
    closest: float
    merges: int
    dropped: int

    @property
    def labels(self) -> Array:
        return np.append(self.finals, -1)[self.pieces].astype(np.int32)


class _Centres:
    def __init__(self, objects: Objects, weights: Array, eligible: Array, random: np.random.Generator) -> None:
        self.objects, self.weights, self.eligible, self.random = objects, weights, eligible, random

    def of(self, members: Array, k: int) -> Array:
        weights = self.weights[members] if self.weights[members].any() else np.ones(len(members))
        if self.objects.is_euclidean:
            rows = np.asarray(self.objects.rows[members], np.float64)
            if k == 1:
                return rows[:1] + np.average(rows - rows[0], axis=0, weights=weights)
            return means.kmeans(
                screen(Memory(rows, weights, means.effort(k))), k, means.Settings(), self.random
            ).centres
        task = medoids.Task(self.objects.picked(members).space(), weights, self.eligible[members])
        found = members[medoids.kmedoids(task, k, medoids.Settings(), self.random).rows]
        return self.objects.rows[found] if self.objects.measure else found

    def spaces(self, *batches: Array) -> list[Space]:
        if self.objects.measure:
            return self.objects.measure.spaces(*batches)
        return [take(self.objects.space(), batch) for batch in batches]

    def split(self, members: Array, limit: float) -> tuple[Array, Array, float]:
        """The fewest centres found that leave no piece loose, each row's piece, and the spread before."""
        k, spreads, weights = 1, [], self.weights[members]
        rows = self.objects.rows[members] if self.objects.measure else members
        while k <= MOST_PIECES:
            centres = self.of(members, k)
            labels, distances = closest(*self.spaces(rows, centres))
            spreads.append((np.bincount(labels, weights * distances) / (np.bincount(labels, weights) + 1e-300)).max())
            if spreads[-1] <= limit or k == len(members):
                used, labels = np.unique(labels, return_inverse=True)
                return centres[used], labels, float(spreads[0])
            k = min(k + 1 + k // 4, len(members))
        raise InputError(
            f"A cluster with a spread of {spreads[0]:.3g} would need more than {MOST_PIECES} pieces to come "
            f"within {limit:g}; give a larger split-loose."
        )


def refine(
    objects: Objects, weights: Array, eligible: Array, labels: Array, limits: Limits, random: np.random.Generator
) -> Refinement:
    """Labels count from 0, with −1 for noise."""
    centres, k, pieces = _Centres(objects, weights, eligible, random), int(labels.max()) + 1, labels.astype(np.int32)
    parents, found, widest = list[int](), list[Array](), np.nan
    for cluster, members in enumerate(members_of(labels, k) if limits.split_loose is not None else []):
        if len(members):
            own, parts, spread = centres.split(members, limits.split_loose or 0.0)
            widest = np.fmax(widest, spread)
            if len(own) > 1:
                pieces[members] = k + len(parents) + parts
                parents, found = parents + [cluster] * len(own), [*found, *own]
    clusters = members_of(pieces, k + len(parents))
    finals = np.where([len(members) > 0 for members in clusters], np.arange(len(clusters)), -1)
    before, nearest = np.count_nonzero(finals >= 0), np.nan
    if limits.merge_close is not None and before > 1:
        nearest = _merge(centres, clusters, finals, limits.merge_close)
    sizes = np.array([len(members) for members in clusters], np.int64)
    fewest = (limits.drop_small or 0) * (len(labels) if (limits.drop_small or 0) < 1 else 1)
    kept = np.flatnonzero((sizes > 0) & (sizes >= fewest))
    if not len(kept) and k:
        raise InputError(f"Every cluster would be dropped as too small: the largest has {sizes.max():,} rows.")
    finals, left = np.where(np.isin(finals, kept), kept.searchsorted(finals), -1), np.count_nonzero(sizes)
    counts = int(before - left), int(left - len(kept))
    return Refinement(pieces, np.array(parents, np.int64), np.array(found), finals, float(widest), nearest, *counts)


def _merge(centres: _Centres, clusters: list[Array], finals: Array, limit: float) -> float:
    """Join the closest two, in place, while they are nearer than the limit. Returns the least distance at first."""
    present = np.flatnonzero(finals >= 0)
    require(8 * len(present) ** 2, f"The distances between {len(present):,} clusters", "Drop the small ones first.")
    points = np.concatenate([centres.of(clusters[cluster], 1) for cluster in present])
    gaps = rectangle(*centres.spaces(points, points))
    np.fill_diagonal(gaps, np.inf)
    least, gone = gaps.min(axis=1), np.zeros(len(present), np.bool_)
    first = float(least.min())
    while least.min() < limit:
        a, b = sorted([least.argmin(), gaps[least.argmin()].argmin()])
        keeper, leaver = present[a], present[b]
        clusters[keeper], clusters[leaver] = np.union1d(clusters[keeper], clusters[leaver]), clusters[leaver][:0]
        finals[finals == leaver], points[a], gone[b] = keeper, centres.of(clusters[keeper], 1)[0], True
        stale = (least == gaps[a]) | (least == gaps[b]) | np.isin(np.arange(len(gone)), [a, b])
        gaps[a] = gaps[:, a] = np.where(gone, np.inf, rectangle(*centres.spaces(points[[a]], points))[0])
        gaps[b] = gaps[:, b] = gaps[a, a] = np.inf
        least = np.minimum(least, gaps[a])
        least[stale] = gaps[stale].min(axis=1)
    return first
