"""The automatic choice, on a sample: find the groups, and then the simplest method that reproduces them."""

import numpy as np

from julei.engine.arrays import Array
from julei.methods.auto import models
from julei.methods.auto.answers import Answer, Sample, likeliest, segmented, simplest, without_groups
from julei.methods.auto.blends import split_blends
from julei.methods.auto.counts import divided, into, major
from julei.methods.auto.graph import levels, surest
from julei.methods.auto.segments import width
from julei.validity.links import link
from julei.validity.separation import crumb, partings, verdict, verdict_of

_GIANT, _FRINGE = 0.94, 2.0  # a share of the rows, and a distance from its centre in spreads
_LOPSIDED, _FIRM, _BETTER = 0.75, 2.0, 0.1  # a share of the rows, evidence, and a gain in silhouette


class Chooser:
    """`groups` are those that the evidence bears out; None for a continuum."""

    def __init__(self, sample: Sample, random: np.random.Generator) -> None:
        self.sample, self.random, self.links = sample, random, link(sample.points)
        self.levels = levels(sample.points, self.links)
        self._sure = surest(sample.points, self.links, self.levels)
        self._labels = split_blends(sample.points, self.links, self._sure.labels, random)
        self.groups = None if sample.is_noise or _is_one(sample.points, self._labels) else self._labels

    def answer(self, k: int | None) -> Answer:
        sample, random = self.sample, self.random
        own = None if self.groups is None else simplest(sample, self.links, self.groups, random)
        if own and k is None:
            return self._unless_lopsided(own)
        if own and k == own.labels.max() + 1:
            return own
        if own and own.family == "graph":
            return self.shapes(k)
        groups = into(sample.points, self.levels, self._labels, k) if k else None
        if groups is None:
            return without_groups(sample, k, random)
        if k and own and major(own.labels, k).sum() > k:  # a model may join others than the least parted
            groups = likeliest(sample, groups, random)
        return simplest(sample, self.links, groups, random)

    def _unless_lopsided(self, answer: Answer) -> Answer:
        """Segments, where a faint parting leaves most rows in one group that they describe much better."""
        shares = np.bincount(answer.labels) / len(answer.labels)
        if answer.family == "graph" or shares.max() < _LOPSIDED or self._sure.weakest >= _FIRM:
            return answer
        segments, rows = segmented(self.sample, None, self.random), self.sample.rows
        return segments if width(rows, segments.labels) > width(rows, answer.labels) + _BETTER else answer

    def shapes(self, k: int | None) -> Answer:
        """The graph's own groups, whatever else would reproduce them."""
        labels = self._labels if k is None else into(self.sample.points, self.levels, self._labels, k, bar=0.0)
        return Answer(
            "graph",
            "shapes" if self.groups is not None else "pieces",
            divided(self.sample.points, self._labels, k or 1, self.random) if labels is None else labels,
        )

    def verdict(self, answer: Answer) -> str:
        k = int(answer.labels.max()) + 1
        points, labels = self.sample.points, answer.labels
        if k == 1 or self.sample.is_noise:
            return "none"
        if self.groups is None:  # segments were chosen for looking apart, so only firm evidence counts
            is_firm = any(own.evidence >= _FIRM for own in partings(points, self.links, labels))
            return verdict(points, self.links, labels) if is_firm else "none"
        if k == self._sure.k and answer.family == "graph" and verdict_of(self._sure.partings, True) == "clear":
            return "clear"
        return "clear" if verdict(points, self.links, labels) == "clear" else "weak"


def _is_one(points: Array, labels: Array) -> bool:
    """Whether one group holds nearly all, and the others are crumbs or lie at its fringe."""
    sizes, centres = np.bincount(labels), models.centres_of(points, labels)
    others, giant = sizes >= crumb(len(labels), len(sizes)), int(sizes.argmax())
    others[giant] = False
    if sizes[giant] >= _GIANT * len(labels) and sizes[others].sum() < (1 - _GIANT) * len(labels):
        spread = np.sqrt(np.square(points[labels == giant] - centres[giant]).sum(axis=1).mean())
        others &= np.linalg.norm(centres - centres[giant], axis=1) > _FRINGE * spread
    return not others.any()
