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

Similarity = Callable[[Array], Array]  # of distances; applied to a row at a time, so that the matrix is held only once

LEAST_R = 0.8  # the usual mark of collinearity
_TO_R2: dict[str, Similarity] = {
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
    similarity = _TO_R2[metric] if is_r2 else np.negative
    matrix = build_tree(Objects(distances, None), method)
    notes = [say("Took the distances as 1 − r².")] * (is_r2 and metric == "given")
    if k is None and threshold is None:
        if not is_r2:
            raise InputError("These distances are not correlations, so say how many groups with -k or --threshold.")
        k = _fewest_groups(matrix, distances, similarity)
        notes.append(
            say("These are the fewest groups in which each variable has |r| of {} or more with the one kept.", LEAST_R)
        )
    labels = cut_into(matrix, k) if k is not None else cut_at(matrix, threshold or 0.0)
    own, nearest, kept = _representatives(distances, similarity, labels)
    own, nearest = (np.where(is_r2 & np.isfinite(r2), r2, np.nan) for r2 in (own, nearest))
    return Grouping(matrix, labels, kept, own, nearest, notes)


def _representatives(distances: Array, similarity: Similarity, labels: Array) -> tuple[Array, Array, Array]:
    """Return each variable's mean similarity with its own group and with the nearest other, and who is kept.

    The one kept is most similar to its own group and, among equals, least similar to another.
    """
    order = np.argsort(labels, kind="stable")
    sizes = np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    own = np.ones(len(labels))
    nearest = np.empty(len(labels))
    for variable, group in enumerate(labels):
        similarities = similarity(distances[variable])
        sums = np.add.reduceat(similarities[order], starts)
        if sizes[group] > 1:
            own[variable] = (sums[group] - similarities[variable]) / (sizes[group] - 1)
        sums[group] = -np.inf
        nearest[variable] = (sums / sizes).max()
    ranking = np.lexsort([nearest, -own.round(12), labels])
    return own, nearest, ranking[starts]


def _fewest_groups(matrix: Array, distances: Array, r2: Similarity) -> int:
    """Going up the tree, count the groups that their best variable stands for too poorly."""
    n = len(distances)
    members = {variable: np.array([variable]) for variable in range(n)}
    sums = np.zeros(n)  # of each variable's r² with the others of its group
    poor: set[int] = set()
    fewest = n
    for step, (a, b) in enumerate(matrix[:, :2].astype(int).tolist()):
        smaller, larger = sorted([members.pop(a), members.pop(b)], key=len)
        for variable in smaller:
            across = r2(distances[variable, larger])
            sums[variable] += across.sum()
            sums[larger] += across
        group = members[n + step] = np.concatenate([smaller, larger])
        best = group[sums[group] >= sums[group].max() - 1e-12]
        poor -= {a, b}
        if any(r2(distances[variable, group]).min() < LEAST_R**2 - 1e-12 for variable in best):
            poor.add(n + step)
        if not poor:
            fewest = n - step - 1
    return fewest
