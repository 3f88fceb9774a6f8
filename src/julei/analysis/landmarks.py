"""Points that stand for the clusters of any method, and the guide that a model makes of them."""

from dataclasses import replace

import numpy as np

from julei.analysis.evidence import sample_size
from julei.analysis.extent import Extent, with_extent
from julei.analysis.margins import against_marks
from julei.analysis.model import FittedModel
from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.methods.medoids.middle import members_of
from julei.search.rivals import Rivals
from julei.spaces import metrics
from julei.spaces.pairwise import rectangle
from julei.validity.fence import fence
from julei.validity.samples import stratified

_AVERAGED = (None, metrics.SQUARED, metrics.MANHATTAN, metrics.CHEBYSHEV, metrics.MINKOWSKI)
_MOST_PATCHES, _ROUNDS, _FEWEST_ROWS, _OWN_FENCE_ROWS = 16, 3, 4, 50


def guided(model: FittedModel, problem: Problem, labels: Array, extent: Extent | None = None) -> FittedModel:
    """The model with its guide. `labels` are the problem's, as users see them. A summary needs all rows' `extent`."""
    rows, weights = sampled(problem, labels)
    guide, marks, power = {}, np.ones(model.k), 1.0
    if not model.has_centres:
        points, owners = landmarks(problem, rows, weights, labels, _MOST_PATCHES)
        guide = {"landmarks": points if problem.objects.measure else problem.places[points], "owners": owners}
        marks, power = np.maximum(np.bincount(owners, minlength=model.k), 1), 0.5  # outer patches have long tails

    def measured(rows: Array) -> Rivals:
        found = against_marks(replace(model, guide=guide), problem.as_prepared(rows), labels[rows])
        assert found is not None
        return found

    fences = _fences(measured(rows).own, labels[rows], marks, power)
    if len(rows) and labels.min() < 0:  # new noise is no stranger than the old
        evenly = np.flatnonzero(problem.draws * len(labels) < sample_size(problem))
        fences[-1] = max(fences[-1], fence(np.minimum(*measured(evenly)[:2]) ** power) ** (1 / power))
    sizes = np.bincount(labels + 1, problem.evidence, model.k + 1)[1:]
    if sizes[sizes < _FEWEST_ROWS].sum() <= sizes.sum() / 50:  # such crumbs are judged as noise is
        fences[:-1][sizes < _FEWEST_ROWS] = np.nan
    model = replace(model, guide=guide | {"fences": fences})
    if extent is None:
        every_row = problem.as_prepared(slice(None) if problem.prepared else rows[:0])  # a matrix has no ranges
        extent = Extent.of(model, every_row, labels, float(problem.evidence.sum()))
    return with_extent(model, extent)


def sampled(problem: Problem, labels: Array) -> tuple[Array, Array]:
    """Some rows of every cluster, and their weights."""
    rows, size = np.flatnonzero((labels >= 0) & (problem.masses > 0)), sample_size(problem)
    if len(rows) <= size:
        return rows, problem.masses[rows]
    own, draws = (labels, problem.draws.copy()) if len(rows) == len(labels) else (labels[rows], problem.draws[rows])
    lasts = np.zeros(own.max() + 1, np.intp)
    lasts[own] = np.arange(len(own))
    draws[lasts] = 0.0
    picked, weights = stratified(own, problem.masses[rows], size, draws)
    return rows[picked], weights


def landmarks(problem: Problem, rows: Array, weights: Array, labels: Array, most: int) -> tuple[Array, Array]:
    """The middles of up to `most` patches of each cluster, and their clusters. For a matrix they are row numbers.

    Patches follow a cluster's shape, as one centre cannot. A cluster of under 25 sampled rows has one.
    """
    middles, owners = [], []
    for cluster, members in enumerate(members_of(labels[rows], labels.max() + 1)):
        if len(members):
            count = int(np.clip(np.sqrt(len(members) / 6.25), 1, most))
            middles.append(_middles(problem, rows[members], weights[members], count))
            owners += [cluster] * len(middles[-1])
    nothing = problem.rows[:0] if problem.objects.measure else rows[:0]
    return np.concatenate([nothing, *middles]), np.array(owners, np.int32)


def _middles(problem: Problem, rows: Array, weights: Array, count: int) -> Array:
    """A few rounds of giving rows to middles: their means where the metric has means, and otherwise medoids."""
    measure, seeds = problem.objects.measure, np.argsort(problem.draws[rows], kind="stable")[:count]
    if measure and measure.metric.formula in _AVERAGED:
        points = problem.rows[rows]
        means = points[seeds]
        for _ in range(_ROUNDS if count > 1 else 1):
            nearest = rectangle(*measure.spaces(points, means)).argmin(axis=1) if count > 1 else 0 * rows
            shares = (nearest == _kept(nearest)[:, None]) * weights
            means = points[0] + np.einsum("ki,ij->kj", shares / shares.sum(axis=1, keepdims=True), points - points[0])
        return means
    space = problem.objects.picked(rows).space()
    distances = rectangle(space, space)
    for _ in range(_ROUNDS if count > 1 else 1):
        nearest = distances[seeds].argmin(axis=0)
        patches = [np.flatnonzero(nearest == patch) for patch in _kept(nearest)]
        seeds = np.array([own[(distances[np.ix_(own, own)] * weights[own]).sum(axis=1).argmin()] for own in patches])
    return problem.rows[rows[seeds]] if measure else rows[seeds]


def _kept(patches: Array) -> Array:
    """A patch of a row or two would give those rows away, and hide them if they are outliers."""
    sizes = np.bincount(patches)
    return np.flatnonzero(sizes >= min(_FEWEST_ROWS, sizes.max()))


def _fences(distances: Array, labels: Array, marks: Array, power: float) -> Array:
    """For each cluster and last for all, on a `power` of the distances. A small cluster's is at least the last."""
    if not len(labels):
        return np.zeros(len(marks) + 1)
    shared = np.bincount(labels, minlength=len(marks)) / marks
    # A row draws its own mark towards it, so a new row would lie that much further off.
    distances = (distances * (shared / np.maximum(shared - 1, 0.5))[labels]) ** power
    is_alone = (shared == 1)[labels]
    fences = np.full(len(marks) + 1, 0.0 if is_alone.all() else fence(distances[~is_alone]))
    for cluster, members in enumerate(members_of(labels, len(marks))):
        if len(members) > 2:
            fences[cluster] = max(fence(distances[members]), fences[-1] * (len(members) < _OWN_FENCE_ROWS))
    return fences ** (1 / power)
