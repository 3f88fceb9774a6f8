"""Whether clusters are separate groups, or only cut a continuum.

Between two neighbouring centres lies a tube of rows. One cloud, however skewed, is never thinner in
the middle of such a tube than at both its ends, so a valley there is evidence of two groups.
"""

import math

import numpy as np

from julei.engine.arrays import Array

_NEIGHBOURS = 2
_WINDOW = 0.15  # half-width, as a share of the distance between the centres
_MIDDLES = np.linspace(0.3, 0.7, 5)
_SURE, _DEEP = 3.3, 0.35  # standard errors that make a valley real, and the depth that makes it a parting
_CHANCE = 0.1
_CLEAR_SILHOUETTE = 0.35
_MOST_CLUSTERS = 100


def verdict(points: Array, labels: Array, silhouette: float) -> str:
    """`clear`, `weak` or `none`. The points must be an even sample, or all the rows."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    judged = np.argsort(-sizes, kind="stable")[:_MOST_CLUSTERS]
    judged = judged[sizes[judged] >= 2]
    if len(judged) < 2:
        return "none"
    points = points - points.mean(axis=0)
    points /= np.abs(points).max() or 1.0
    centres = np.array([points[labels == cluster].mean(axis=0) for cluster in judged])
    squares = np.array([np.square(points - centre).sum(axis=1) for centre in centres])
    gaps = np.array([np.square(centres - centre).sum(axis=1) for centre in centres])
    pairs = {(min(a, b), max(a, b)) for a in range(len(judged)) for b in np.argsort(gaps[a])[1 : _NEIGHBOURS + 1]}
    pairs = {(a, b) for a, b in pairs if (gaps[a] + gaps[b]).min() >= gaps[a, b]}  # with no third between them
    depths = [
        _valley(squares[[a, b]], gaps[a, b], labels == judged[[a, b], None], len(pairs)) for a, b in pairs if gaps[a, b]
    ]
    if depths and max(depths) < _DEEP and silhouette >= _CLEAR_SILHOUETTE:
        return "clear"
    return "weak" if min(depths, default=1.0) < 1 else "none"


def _valley(squares: Array, gap: float, members: Array, tries: int) -> float:
    """The lowest density between two centres over the lower of theirs; 1 unless that is beyond chance."""
    sizes = members.sum(axis=1, keepdims=True)
    along = 0.5 + (squares[0] - squares[1]) / (2 * gap)
    across = squares[0] - along**2 * gap
    # Leave each row out of its own centre: with many columns, even noise lies nearer to a centre it made.
    fair = np.where(members, squares * (sizes / (sizes - 1)) ** 2, squares)
    along = 0.5 + (fair[0] - fair[1]) / (2 * gap)
    if _is_chasm(along[members[0]], along[members[1]], tries):
        return 0.0
    tube = along[across <= max(np.quantile(across[own], 0.8) for own in members) + 1e-9 * gap]
    counts = (np.abs(tube - np.array([0.0, 1.0, *_MIDDLES])[:, None]) <= _WINDOW).sum(axis=1)
    peak, floor = counts[:2].min(), counts[2:].min()
    return float(floor / peak) if peak - floor > _SURE * math.sqrt(peak + floor) else 1.0


def _is_chasm(left: Array, right: Array, tries: int) -> bool:
    """For clusters too small to count on: a gap about as wide as they are, which an even spread would rarely leave."""
    gap, n = right.min() - left.max(), len(left) + len(right)
    few = min(len(left), len(right)) < 5  # as in the tail of any cloud, so the gap must be far wider
    if gap <= max(0.4, (3 if few else 0.75) * max(np.ptp(left), np.ptp(right))):
        return False
    chance = tries * n * (1 - gap / (right.max() - left.min())) ** (n - 2)
    return bool(chance < (_CHANCE if not few else _CHANCE**3 if n > 6 else 2 * _CHANCE))
