"""Whether clusters are separate groups, or only cut a continuum."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.search.closest import closest
from julei.search.forest import components
from julei.spaces.space import euclidean
from julei.validity.links import Links
from julei.validity.valleys import FEWEST, chasm, valley

_DEEP = 0.25  # a dip to under this share of the lower peak parts two groups clearly
_MINGLED = 2.5  # so two groups that exchange one row in twenty are not clear
_MOST_PAIRS = 400
_UNLINKED, _TOUCHING = 0.3, 2.5  # flows between two groups


class Parting(NamedTuple):
    evidence: float  # 1 or more if the groups are two
    depth: float  # what joins them, as a share of what holds the weaker together


def parting(points: Array, first: Array, second: Array, flow: float, inner: float) -> Parting:
    """`inner` is the geometric mean of the flows within the two."""
    gap = chasm(points, first, second)
    if gap >= 1 or (flow < _UNLINKED and min(len(first), len(second)) >= 2 * FEWEST):
        return Parting(max(gap, 1.0) + max(_UNLINKED - flow, 0.0), 0.0)
    dip, depth = valley(points, first, second, given=flow > _TOUCHING)
    return Parting(max(gap, dip), max(depth, _MINGLED * flow / (inner + 1e-9)))


def partings(points: Array, links: Links, labels: Array) -> list[Parting]:
    """Of the clusters that are neighbours; if there are many, of those with the most links."""
    between = links.between(labels)
    firsts, seconds, flows = (line[np.argsort(-between.flows, kind="stable")[:_MOST_PAIRS]] for line in between)
    members = {own: np.flatnonzero(labels == own) for own in np.union1d(firsts, seconds)}
    inside = (labels[links.firsts] == labels[links.seconds]) & (labels[links.firsts] >= 0)
    roots = np.sqrt(np.bincount(labels[links.firsts[inside]], links.flows[inside], labels.max() + 1))
    return [
        parting(points, members[a], members[b], flow, roots[a] * roots[b])
        for a, b, flow in zip(firsts, seconds, flows.tolist(), strict=True)
    ]


def verdict(points: Array, links: Links, labels: Array) -> str:
    """`clear`, `weak` or `none`. A few stray rows are no group, however far off, so it takes two others."""
    sizes = np.bincount(labels + 1)[1:]
    labels = np.append(np.where(sizes >= crumb(len(labels), len(sizes)), np.arange(len(sizes)), -1), -1)[labels]
    if len(groups := np.unique(labels[labels >= 0])) < 2:
        return "none"
    if (left := labels < 0).any():  # or what was set aside would look like a gap
        labels[left] = labels[~left][closest(*euclidean([points[left], points[~left]]))[0]]
    between = links.between(labels)
    is_split = components(len(sizes), between.firsts, between.seconds)[1] > len(sizes) - len(groups) + 1
    return verdict_of(partings(points, links, labels), is_split)


def verdict_of(found: list[Parting], is_split: bool) -> str:
    """`is_split` says that some clusters have no chain of links between them at all."""
    if all(own.evidence >= 1 and own.depth < _DEEP for own in found):
        return "clear"
    return "weak" if is_split or any(own.evidence >= 1 for own in found) else "none"


def crumb(n: int, k: int) -> float:
    """The size under which a group is only a few stray rows."""
    return max(2.0, min(10.0, n / (8 * max(k, 1))))
