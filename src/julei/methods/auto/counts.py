"""Bringing the groups that were found to the number that was asked for."""

import numpy as np

from julei.engine.arrays import Array
from julei.methods.auto import models
from julei.methods.auto.graph import Level
from julei.search.closest import closest
from julei.search.index import Index
from julei.search.spanning import spanning_tree
from julei.spaces.given import objects_of
from julei.spaces.space import euclidean
from julei.validity.separation import crumb

_LIKELY = 0.7  # evidence that will do once k is known
_MINOR = 0.25  # of the k-th largest group


def major(labels: Array, k: int) -> Array:
    """Which groups are not far smaller than the k-th largest."""
    sizes = np.bincount(labels)
    return sizes >= np.sort(sizes)[-min(k, len(sizes))] * _MINOR


def into(points: Array, found: list[Level], labels: Array, k: int, bar: float = _LIKELY) -> Array | None:
    """k groups, if there is evidence for so many. Small groups join others first, and then the least parted."""
    if labels.max() + 1 == k:
        return labels
    for level in reversed(found):
        sizes = np.bincount(level.labels)
        is_enough = np.count_nonzero(sizes >= crumb(len(labels), k)) >= k or (level is found[0] and level.k >= k)
        if is_enough and (level.weakest >= bar or level.k <= labels.max() + 1):
            return _joined(points, level.labels, major(level.labels, k), k)
    return _joined(points, labels, np.ones(labels.max() + 1, np.bool_), k) if labels.max() >= k else None


def _joined(points: Array, labels: Array, kept: Array, k: int) -> Array:
    """Rows of the groups not `kept` go with their nearest other row. Then groups merge by Ward's rule, but
    with the gap between them in place of the distance between their centres."""
    inside, labels = kept[labels], labels.copy()
    if not inside.all():
        labels[~inside] = labels[inside][closest(*euclidean([points[~inside], points[inside]]))[0]]
    if (labels := np.unique(labels, return_inverse=True)[1]).max() < k:
        return labels
    sizes = np.bincount(labels).astype(np.float64)
    edges = spanning_tree(Index(objects_of(points))).renamed(labels)
    names, (firsts, seconds, gaps) = np.arange(len(sizes)), edges.picked(np.flatnonzero(edges.firsts != edges.seconds))
    for _ in range(len(sizes) - k):
        a, b = names[firsts], names[seconds]
        edge = np.where(a == b, np.inf, gaps**2 / (1 / sizes[a] + 1 / sizes[b])).argmin()
        sizes[a[edge]] += sizes[b[edge]]
        names[names == b[edge]] = a[edge]
    return np.unique(names[labels], return_inverse=True)[1]


def divided(points: Array, labels: Array, k: int, random: np.random.Generator) -> Array:
    """Halve the largest group until there are k."""
    labels = labels.copy()
    while labels.max() + 1 < k:
        members = np.flatnonzero(labels == np.bincount(labels).argmax())
        labels[members[models.kmeans(points[members], 2, random).labels == 1]] = labels.max() + 1
    return labels
