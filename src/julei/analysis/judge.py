"""The verdict and the map, from a sample of the rows placed as points."""

from typing import NamedTuple

import numpy as np

from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.search.duplicates import distinct_rows
from julei.spaces.pairwise import rectangle
from julei.tables.reduce import coordinates, principal_components
from julei.validity.links import link
from julei.validity.samples import blurred, repeated, stratified
from julei.validity.separation import verdict

_POINTS, _SCALED_POINTS, _SEEN_CELLS = 5000, 1000, 2_000_000
_AXES, _MOST_COLUMNS = 12, 50


class View(NamedTuple):
    """A sample of the rows on the plane that shows the most of their spread."""

    points: Array  # (rows, 1 or 2)
    places: Array  # in the table
    shares: Array  # of the variance, for each axis


def sample_size(problem: Problem) -> int:
    return (
        max(_SCALED_POINTS, min(_POINTS, _SEEN_CELLS // problem.rows.shape[1]))
        if problem.has_points
        else _SCALED_POINTS
    )


def placed(problem: Problem, picked: Array) -> Array:
    """Some rows as points: as they are, or where lines between them mean nothing, by classical scaling."""
    if problem.has_points:
        return problem.rows[picked]
    space = problem.objects.picked(picked).space()
    points, shares = coordinates(rectangle(space, space), _AXES)
    return np.ascontiguousarray(points[:, : max(1, np.count_nonzero(shares > 1e-9))])


def as_evidence(problem: Problem, picked: Array, points: Array, is_whole: bool) -> tuple[Array, Array]:
    """Distinct points in which a gap is a gap, and which of `picked` each is.

    If they are the whole table, a row counts as often as its weight says.
    """
    random = problem.random(0, 2)
    copies = repeated(problem.masses[picked], sample_size(problem)) if is_whole else np.arange(len(picked))
    if problem.has_points or problem.objects.measure is None:
        spread = blurred(points[copies], random) if problem.has_points else points[copies]
    else:
        spread = _smoothed(problem, picked[copies], random)
    firsts = distinct_rows(np.round(spread / (np.abs(spread).max() or 1.0), 13) + 0.0)[0]
    spread = (spread[firsts] - spread.mean(axis=0)) / (np.ptp(spread, axis=0).max() or 1.0)
    if spread.shape[1] > _MOST_COLUMNS:
        spread = principal_components(spread, None, _MOST_COLUMNS).project(spread)
    return np.ascontiguousarray(spread), copies[firsts]


def _smoothed(problem: Problem, rows: Array, random: np.random.Generator) -> Array:
    """For metrics that compare cells: each column over its range, and categories as indicators, all blurred."""
    lines, codings = [], problem.preparation.codings
    for line, coding in zip(problem.rows[rows].T, codings, strict=False):
        own = line[:, None] == np.arange(min(coding.levels, 64)) if coding.levels > 2 else line[:, None]
        own = np.where(np.isnan(line)[:, None], own[~np.isnan(line)].sum(axis=0) / max(np.isfinite(line).sum(), 1), own)
        lines.append((own, (2.0 if coding.levels > 2 else 1.0) ** -0.5 * coding.column.weight))
    spans = np.concatenate([np.full(own.shape[1], factor) for own, factor in lines])
    return blurred(np.hstack([own for own, _ in lines]) * spans, random)


def judge(problem: Problem, labels: Array, known: str | None = None) -> tuple[str, View]:
    """The verdict, unless it is `known` already, and the view."""
    size, picked = sample_size(problem), np.flatnonzero(problem.masses)
    if len(labels) > size:
        picked = stratified(labels + 1, problem.masses, size, problem.draws)[0]
    points = placed(problem, picked)
    components = principal_components(points, None, 2)
    view = View(components.project(points), problem.places[picked], components.variances)
    if known:
        return known, view
    evidence, which = as_evidence(problem, picked, points, len(labels) <= size)
    return verdict(evidence, link(evidence), labels[picked][which]) if len(which) > 1 else "none", view
