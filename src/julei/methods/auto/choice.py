"""The automatic choice, on a sample: find the groups, and then the simplest method that reproduces them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.methods.auto import models
from julei.methods.auto.graph import Level, levels
from julei.methods.auto.models import Blend
from julei.methods.auto.segments import is_useful, segment
from julei.methods.mixture.model import Form
from julei.search.closest import closest
from julei.spaces.space import euclidean
from julei.tables.reduce import principal_components
from julei.validity.agreement import adjusted_rand
from julei.validity.links import Links, link
from julei.validity.separation import crumb, verdict, verdict_of
from julei.validity.valleys import valley

_MOST_PARTS, _PART_ROWS, _PART_AXES, _PART_BAR = 8, 20, 5, 0.7
_LIKELY, _CONFIDENT, _DISTINCT = 0.7, 0.9, 0.9
_MORE_CUT, _AGREEING = 2.0, 0.6
_GIANT, _FRINGE = 0.94, 2.0


class Sample(NamedTuple):
    """The same rows in three forms."""

    points: Array  # few enough columns, with equal values spread over their cells
    rows: Array  # as k-means would take them
    cells: Array | None  # as a mixture would, if one may be used
    form: Form | None
    is_empty: Callable[[Array], bool]  # whether labels would only restate a category


class Answer(NamedTuple):
    family: str  # kmeans, mixture or graph
    reason: str  # round, stretched, shapes, blend or segments
    labels: Array
    model: Array | Blend | None = None  # the centres, or the mixture


class Chooser:
    """`groups` are those that the evidence bears out; None for a continuum."""

    def __init__(self, sample: Sample, random: np.random.Generator) -> None:
        self.sample, self.random, self.links = sample, random, link(sample.points)
        self.levels = levels(sample.points, self.links)
        self._sure = next(level for level in self.levels if level.weakest >= 1)
        self._labels = _split_blends(sample.points, self.links, self._sure.labels, random)
        self.groups = None if _is_one(sample.points, self._labels) else self._labels

    def answer(self, k: int | None) -> Answer:
        groups = self.groups if k is None else _into(self.sample.points, self.levels, self._labels, k)
        if groups is None:
            return _without_groups(self.sample, self.links, self.groups, k, self.random)
        return _simplest(self.sample, self.links, groups, self.random)

    def shapes(self, k: int | None) -> Answer:
        """The graph's own groups, whatever else would reproduce them."""
        labels = self._labels if k is None else _into(self.sample.points, self.levels, self._labels, k)
        return Answer(
            "graph",
            "shapes",
            _divided(self.sample.points, self._labels, k or 1, self.random) if labels is None else labels,
        )

    def verdict(self, answer: Answer) -> str:
        k = int(answer.labels.max()) + 1
        if self.groups is None or k == 1:
            return "none"
        if k == self._sure.k and answer.reason not in ("blend", "segments"):
            return verdict_of(self._sure.partings, True)
        return "clear" if verdict(self.sample.points, self.links, answer.labels) == "clear" else "weak"


def _is_one(points: Array, labels: Array) -> bool:
    """Whether one group holds nearly all, and the others are crumbs or lie at its fringe."""
    sizes, centres = np.bincount(labels), models.centres_of(points, labels)
    others, giant = sizes >= crumb(len(labels), len(sizes)), int(sizes.argmax())
    others[giant] = False
    if sizes[giant] >= _GIANT * len(labels) and sizes[others].sum() < (1 - _GIANT) * len(labels):
        spread = np.sqrt(np.square(points[labels == giant] - centres[giant]).sum(axis=1).mean())
        others &= np.linalg.norm(centres - centres[giant], axis=1) > _FRINGE * spread
    return not others.any()


def _split_blends(points: Array, links: Links, labels: Array, random: np.random.Generator) -> Array:
    """Split each group that BIC takes for several normal ones, if the density dips at least a little between all."""
    labels = labels.copy()
    for group in range(labels.max() + 1):
        members = np.flatnonzero(labels == group)
        if (most := min(_MOST_PARTS, len(members) // _PART_ROWS)) < 2:
            continue
        rows = principal_components(points[members], None, _PART_AXES).project(points[members])
        form = Form("full", np.empty(0, np.int64), np.zeros(rows.shape[1]))
        blend, parts = models.best_blend(rows, form, ("full", "spherical"), most, random), np.full(len(labels), -1)
        _, parts[members], sizes = np.unique(blend.labels, return_inverse=True, return_counts=True)
        if len(sizes) > 1 and sizes.min() >= _PART_ROWS and blend.confidence >= _DISTINCT:
            pairs = zip(*links.between(parts)[:2], strict=True)
            dips = (valley(points, np.flatnonzero(parts == a), np.flatnonzero(parts == b))[0] for a, b in pairs)
            if min(dips, default=1.0) >= _PART_BAR:
                labels[parts > 0] = labels.max() + parts[parts > 0]
    return labels


def _into(points: Array, found: list[Level], labels: Array, k: int) -> Array | None:
    """k groups, if there is evidence for so many. Crumbs join others first, and then the least parted groups."""
    if labels.max() + 1 == k:
        return labels
    for level in reversed(found):
        sizes = np.bincount(level.labels)
        kept = sizes >= crumb(len(labels), k) if np.count_nonzero(sizes >= crumb(len(labels), k)) >= k else sizes > 0
        if np.count_nonzero(kept) >= k and (level.weakest >= _LIKELY or level.k <= labels.max() + 1):
            return _joined(points, level.labels, kept, k)
    return _joined(points, labels, np.ones(labels.max() + 1, np.bool_), k) if labels.max() >= k else None


def _joined(points: Array, labels: Array, kept: Array, k: int) -> Array:
    """Rows of the groups not `kept` go with their nearest other row, and then the groups merge by Ward's rule."""
    inside, labels = kept[labels], labels.copy()
    if not inside.all():
        labels[~inside] = labels[inside][closest(*euclidean([points[~inside], points[inside]]))[0]]
    while (labels := np.unique(labels, return_inverse=True)[1]).max() >= k:
        centres, sizes = models.centres_of(points, labels), np.bincount(labels)
        costs = np.square(centres[:, None] - centres).sum(axis=2) / np.add.outer(1 / sizes, 1 / sizes)
        a, b = np.unravel_index(np.argmin(costs + np.diag(np.full(len(sizes), np.inf))), costs.shape)
        labels[labels == b] = a
    return labels


def _simplest(sample: Sample, links: Links, groups: Array, random: np.random.Generator) -> Answer:
    """k-means or else a mixture, from the groups, unless its borders cut many more links than theirs."""
    k, allowed = int(groups.max()) + 1, _MORE_CUT * links.cut(groups) + 1
    centred = models.kmeans(sample.rows, k, random, models.centres_of(sample.rows, groups))
    answers = [(links.cut(centred.labels), Answer("kmeans", "round", centred.labels, centred.centres))]
    if sample.cells is not None and sample.form and answers[0][0] > links.cut(groups) + 1:
        blend = models.blend(sample.cells, sample.form, ("full", "tied", "diag"), k, groups, random)
        answers.append((1.15 * links.cut(blend.labels), Answer("mixture", "stretched", blend.labels, blend)))
    fitting = [(cut, answer) for cut, answer in answers if cut <= allowed and len(np.unique(answer.labels)) == k]
    fitting = [(cut, answer) for cut, answer in fitting if adjusted_rand(answer.labels, groups) >= _AGREEING]
    return min(fitting, key=lambda pair: pair[0])[1] if fitting else Answer("graph", "shapes", groups)


def _without_groups(
    sample: Sample, links: Links, fewer: Array | None, k: int | None, random: np.random.Generator
) -> Answer:
    """A mixture if it is sure of its rows and its classes are of use, and otherwise segments by k-means.

    `fewer` are real groups, where there are some, but not k.
    """
    if fewer is not None and k and _simplest(sample, links, fewer, random).family == "graph":
        return Answer("graph", "shapes", _divided(sample.points, fewer, k, random))
    if sample.cells is not None and sample.form and len(sample.cells) >= _PART_ROWS * (k or 2):
        kinds, most = ("full", "tied", "diag"), min(_MOST_PARTS, len(sample.cells) // _PART_ROWS)
        blend = (
            models.blend(sample.cells, sample.form, kinds, k, 4, random)
            if k
            else models.best_blend(sample.cells, sample.form, kinds, most, random)
        )
        count = len(blend.mixture.weights)
        if (
            (k or count < most)
            and blend.confidence >= _CONFIDENT
            and is_useful(blend.labels, count)
            and not sample.is_empty(blend.labels)
        ):
            return Answer("mixture", "blend", blend.labels, blend)
    centres, labels = segment(sample.rows, k, sample.is_empty, random)
    return Answer("kmeans", "segments", labels, centres)


def _divided(points: Array, labels: Array, k: int, random: np.random.Generator) -> Array:
    """Halve the largest group until there are k."""
    labels = labels.copy()
    while labels.max() + 1 < k:
        members = np.flatnonzero(labels == np.bincount(labels).argmax())
        labels[members[models.kmeans(points[members], 2, random).labels == 1]] = labels.max() + 1
    return labels
