"""Grouping columns, and naming one to stand for each group."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.methods.hierarchy.linkage import build_tree
from julei.methods.hierarchy.tree import cut_at, cut_into
from julei.spaces.given import Objects
from julei.tables.wording import say

LEAST_R = 0.8  # the usual mark of collinearity
_TO_R2: dict[str, Callable[[Array], Array]] = {
    "1-r2": lambda d: 1 - d,
    "given": lambda d: 1 - d,
    "correlation": lambda d: (1 - d) ** 2,
    "1-|r|": lambda d: (1 - d) ** 2,
}


class Grouping(NamedTuple):
    matrix: Array
    labels: Array  # in the order of each group's first variable
    kept: Array  # for each group, the variable that stands for it
    own: Array  # each variable's mean r² with the others of its group; NaN where r² is unknown
    nearest: Array  # and its highest mean r² with another group
    notes: list[str]


def group_variables(distances: Array, metric: str, method: str, k: int | None, threshold: float | None) -> Grouping:
    n = len(distances)
    if k is not None and k > n:
        raise InputError(f"Cannot make {k} groups of {n} variables.")
    is_r2 = metric in _TO_R2 and (metric != "given" or distances.max() <= 1)
    closeness = _TO_R2[metric](distances) if is_r2 else -distances
    matrix = build_tree(Objects(distances, None), method)
    notes = [say("Took the distances as 1 − r².")] * (is_r2 and metric == "given")
    if k is None and threshold is None:
        if not is_r2:
            raise InputError("These distances are not correlations, so say how many groups with -k or --threshold.")
        k = _fewest_groups(matrix, closeness)
        notes.append(
            say("These are the fewest groups in which each variable has |r| of {} or more with the one kept.", LEAST_R)
        )
    labels = cut_into(matrix, k) if k is not None else cut_at(matrix, threshold or 0.0)
    own, nearest, kept = _representatives(closeness, labels)
    own, nearest = (np.where(is_r2 & np.isfinite(r2), r2, np.nan) for r2 in (own, nearest))
    return Grouping(matrix, labels, kept, own, nearest, notes)


def _representatives(closeness: Array, labels: Array) -> tuple[Array, Array, Array]:
    """The one kept is closest to its own group and, among equals, least close to another."""
    order, sizes, each = np.argsort(labels, kind="stable"), np.bincount(labels), np.arange(len(labels))
    sums = np.add.reduceat(closeness[:, order], np.cumsum(sizes) - sizes, axis=1)
    own = np.where(
        sizes[labels] > 1, (sums[each, labels] - closeness.diagonal()) / np.maximum(sizes[labels] - 1, 1), 1.0
    )
    sums[each, labels] = -np.inf
    nearest = (sums / sizes).max(axis=1)
    ranking = np.lexsort([nearest, -own.round(12), labels])
    return own, nearest, ranking[np.cumsum(sizes) - sizes]


def _fewest_groups(matrix: Array, r2: Array) -> int:
    """Going up the tree, count the groups that their best variable stands for too poorly."""
    n = len(r2)
    members, sums, poor = {i: np.array([i]) for i in range(n)}, np.zeros(n), set[int]()
    fewest = n
    for t, (a, b) in enumerate(matrix[:, :2].astype(int).tolist()):
        left, right = members.pop(a), members.pop(b)
        across = r2[np.ix_(left, right)]
        sums[left], sums[right] = sums[left] + across.sum(axis=1), sums[right] + across.sum(axis=0)
        group = members[n + t] = np.concatenate([left, right])
        best = group[sums[group] >= sums[group].max() - 1e-12]
        poor -= {a, b}
        if r2[np.ix_(best, group)].min() < LEAST_R**2 - 1e-12:
            poor.add(n + t)
        fewest = fewest if poor else n - t - 1
    return fewest
