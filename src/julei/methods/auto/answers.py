"""The method that accounts for a sample: the simplest that reproduces its groups, or a useful one where it has none."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.methods.auto import models
from julei.methods.auto.models import Blend
from julei.methods.auto.segments import is_useful, segment
from julei.methods.mixture.model import Form
from julei.validity.agreement import adjusted_rand
from julei.validity.links import Links

_KINDS, _MOST_CLASSES, _BLEND_ROWS, _CONFIDENT, _STARTS = ("full", "tied", "diag"), 7, 20, 0.9, 4
_MORE_CUT, _AGREEING, _SAME = 2.0, 0.6, 0.98


class Sample(NamedTuple):
    """The same rows in three forms."""

    points: Array  # few enough columns, with equal values spread over their cells
    rows: Array  # as k-means would take them
    cells: Array | None  # as a mixture would, if one may be used
    form: Form | None
    is_empty: Callable[[Array], bool]  # whether labels would only restate a category
    is_noise: bool  # whether the rows are known to have no groups


class Answer(NamedTuple):
    family: str  # kmeans, mixture or graph
    reason: str  # round, stretched, shapes, pieces, blend or segments
    labels: Array
    model: Array | Blend | None = None  # the centres, or the mixture


def simplest(sample: Sample, links: Links, groups: Array, random: np.random.Generator) -> Answer:
    """k-means or else a mixture, from the groups, unless its borders cut many more links than theirs."""
    links = _inner(sample.points, links, groups)
    k, own_cut = int(groups.max()) + 1, links.cut(groups)
    centred = models.kmeans(sample.rows, k, random, models.centres_of(sample.rows, groups))
    answers = [(links.cut(centred.labels), Answer("kmeans", "round", centred.labels, centred.centres))]
    if sample.cells is not None and sample.form and answers[0][0] > own_cut + 1:
        blend = models.blend(sample.cells, sample.form, _KINDS, k, groups, random)
        answers.append((1.15 * links.cut(blend.labels), Answer("mixture", "stretched", blend.labels, blend)))
    fitting = []
    for cut, answer in answers:
        agreement = adjusted_rand(answer.labels, groups) if len(np.unique(answer.labels)) == k else 0.0
        if agreement >= _SAME or (agreement >= _AGREEING and cut <= _MORE_CUT * own_cut + 1):
            fitting.append((cut, answer))
    return min(fitting, key=lambda pair: pair[0])[1] if fitting else Answer("graph", "shapes", groups)


def _inner(points: Array, links: Links, groups: Array) -> Links:
    """With less weight on links that are long for their group: a border through its fringe does no harm."""
    lengths = np.linalg.norm(points[links.firsts] - points[links.seconds], axis=1) + 1e-300
    usual = np.exp(
        np.bincount(groups[links.firsts], np.log(lengths)) / np.maximum(np.bincount(groups[links.firsts]), 1)
    )
    return links._replace(flows=links.flows * np.minimum(usual[groups[links.firsts]] / lengths, 1.0) ** 2)


def likeliest(sample: Sample, groups: Array, random: np.random.Generator) -> Array:
    """The classes of the better mixture: from these groups, or from starts of its own."""
    k = int(groups.max()) + 1
    if sample.cells is None or sample.form is None:
        return groups
    blends = [models.blend(sample.cells, sample.form, _KINDS, k, starts, random) for starts in (groups, _STARTS)]
    whole = [blend for blend in blends if len(np.unique(blend.labels)) == k]
    return min(whole, key=lambda blend: blend.bic).labels if whole else groups


def without_groups(sample: Sample, k: int | None, random: np.random.Generator) -> Answer:
    """A mixture if it is sure of its rows and its classes are of use, and otherwise segments."""
    if sample.cells is not None and sample.form and len(sample.cells) >= _BLEND_ROWS * (k or 2):
        task, most = (sample.cells, sample.form, _KINDS), min(_MOST_CLASSES, len(sample.cells) // _BLEND_ROWS)
        blend = models.blend(*task, k, _STARTS, random) if k else models.best_blend(*task, most, random)
        count = len(blend.mixture.weights)
        is_settled = (k or count < most) and blend.confidence >= _CONFIDENT
        if is_settled and is_useful(blend.labels, count) and not sample.is_empty(blend.labels):
            return Answer("mixture", "blend", blend.labels, blend)
    return segmented(sample, k, random)


def segmented(sample: Sample, k: int | None, random: np.random.Generator) -> Answer:
    centres, labels = segment(sample.rows, k, sample.is_empty, random)
    return Answer("kmeans", "segments", labels, centres)
