"""Groups that hold several: too few rows, or too much overlap, for the graph to part, but plain to a mixture."""

import numpy as np

from julei.engine.arrays import Array
from julei.methods.auto import models
from julei.methods.auto.segments import width
from julei.methods.mixture.model import Form
from julei.tables.reduce import principal_components
from julei.validity.links import Links
from julei.validity.valleys import valley

_MOST_PARTS, _PART_ROWS, _PART_AXES, _CONFIDENT = 8, 12, 5, 0.9
_PART_BAR, _ROUND_BAR, _LEAST = 1.2, 0.5, 0.25  # the mean evidence of any dip: in general, and between compact parts
_NARROW = 0.9  # see `_narrowness`
_COMPACT, _STRETCH = 0.48, 4.0  # a silhouette, and a ratio of variances


def split_blends(points: Array, links: Links, labels: Array, random: np.random.Generator) -> Array:
    """Split each group that BIC takes for several normal ones, if the density dips at least a little between all."""
    labels = labels.copy()
    for group in range(labels.max() + 1):
        members = np.flatnonzero(labels == group)
        if (most := min(_MOST_PARTS, len(members) // _PART_ROWS)) < 2:
            continue
        rows = principal_components(points[members], None, _PART_AXES).project(points[members])
        form = Form("full", np.empty(0, np.int64), np.zeros(rows.shape[1]))
        blend, parts = models.best_blend(rows, form, ("diag", "full"), most, random), np.full(len(labels), -1)
        _, parts[members], sizes = np.unique(blend.labels, return_inverse=True, return_counts=True)
        if (
            1 < len(sizes) < _MOST_PARTS  # a curved group would go on gaining from more
            and sizes.min() >= _PART_ROWS
            and blend.confidence >= _CONFIDENT
            and _narrowness(points, links, parts) < _NARROW
        ):
            pairs = zip(*links.between(parts)[:2], strict=True)
            dips = [valley(points, np.flatnonzero(parts == a), np.flatnonzero(parts == b), 1.0)[0] for a, b in pairs]
            bar = _ROUND_BAR if _are_compact(rows, parts[members]) else _PART_BAR
            if not dips or (np.mean(dips) >= bar and min(dips) >= bar * _LEAST):
                labels[parts > 0] = labels.max() + parts[parts > 0]
    return labels


def _narrowness(points: Array, links: Links, parts: Array) -> float:
    """The flow between parts over that through their middles, which is about 1 along a curve."""
    halves, centres = np.full(len(parts), -1), models.centres_of(points[parts >= 0], parts[parts >= 0])
    for part in range(parts.max() + 1):
        gaps = centres - centres[part]
        along = points[parts == part] @ gaps[np.argsort(np.square(gaps).sum(axis=1))[1]]  # towards the nearest other
        halves[parts == part] = 2 * part + (along > np.median(along))
    (firsts, seconds, flows), between = links.between(halves), links.between(parts)
    inner = np.bincount(firsts // 2, flows * (firsts // 2 == seconds // 2), parts.max() + 1)
    weaker = np.minimum(inner[between.firsts], inner[between.seconds])
    return float(between.flows.sum() / (weaker.sum() + 1e-9)) if points.shape[1] > 1 else 0.0


def _are_compact(rows: Array, labels: Array) -> bool:
    """Whether three or more round parts have a silhouette that cutting an even spread could not give."""
    if labels.max() < 2 or rows.shape[1] < 2:
        return False
    axes = np.array([np.linalg.eigvalsh(np.cov(rows[labels == own].T))[-2:] for own in range(labels.max() + 1)])
    is_round = np.median(axes[:, 1] / (axes[:, 0] + 1e-300)) < _STRETCH
    return bool(is_round) and width(rows, labels) >= _COMPACT
