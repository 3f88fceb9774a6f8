"""A sample of the rows as points in which a gap is a gap: not one between whole numbers, copies or filled cells."""

import numpy as np

from julei.analysis.problem import Problem
from julei.analysis.unrolling import jittered_values, unrolled_rows
from julei.engine.arrays import Array
from julei.search.duplicates import distinct_rows
from julei.spaces.pairwise import rectangle
from julei.tables.reduce import coordinates, principal_components
from julei.validity.meaning import are_independent
from julei.validity.samples import blurred, completed, may_coincide, repeated

_POINTS, _SCALED_POINTS, _SEEN_CELLS = 5000, 1000, 2_000_000
_AXES, _MOST_COLUMNS, _FEW_CATEGORIES = 12, 50, 7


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
    """Distinct points, and which of `picked` each is.

    If they are the whole table, a row counts as often as its weight says.
    """
    random, by_cell = problem.random(0, 2), not problem.has_points and problem.objects.measure is not None
    copies = _counted(problem, picked, is_whole)

    def filled(row_indices: Array, rows: Array) -> Array:
        return completed(_indicated(problem, rows) if by_cell else _with_gaps(problem, row_indices, rows))

    if problem.preparation.shapes:  # each copy gets a jitter of its own
        values = jittered_values(problem, picked[copies], random)
        spread = filled(picked[copies], unrolled_rows(problem.preparation, values))
        varies = np.ptp(spread, axis=0) > 0
        spread = spread[:, varies] if varies.any() else spread
    else:
        spread = filled(picked, problem.rows[picked] if by_cell else points)[copies]
    spread = blurred(spread, random) if problem.objects.measure else spread
    firsts = distinct_rows(np.round(spread / (np.abs(spread).max() or 1.0), 13) + 0.0)[0]
    spread = (spread[firsts] - spread.mean(axis=0)) / (np.ptp(spread, axis=0).max() or 1.0)
    if spread.shape[1] > _MOST_COLUMNS:
        spread = principal_components(spread, None, _MOST_COLUMNS).project(spread)
    return np.ascontiguousarray(spread), copies[firsts]


def is_noise(problem: Problem, rows: Array) -> bool:
    """Whether a few columns of categories have nothing to do with each other. Their cells still lie apart."""
    levels = [coding.levels for coding in problem.preparation.codings if problem.prepared]
    return 2 <= len(levels) <= _FEW_CATEGORIES and all(levels) and are_independent(problem.cells_of(rows))


def _counted(problem: Problem, picked: Array, is_whole: bool) -> Array:
    """Copies count only where rows can be equal by chance. Elsewhere each pile would pass for a group."""
    copies = repeated(problem.masses[picked], sample_size(problem)) if is_whole else np.arange(len(picked))
    if problem.objects.measure is None:
        return copies
    firsts = distinct_rows((rows := problem.rows[picked[copies]]) + 0.0)[0]
    return copies if len(firsts) == len(copies) or may_coincide(rows[firsts]) else copies[firsts]


def _with_gaps(problem: Problem, rows: Array, points: Array) -> Array:
    """With NaN again in the features of missing cells, where the points are those features."""
    preparation, prepared, places = problem.preparation, problem.prepared, problem.places[rows]
    if not prepared or preparation.components or preparation.measure.metric.rows != "as-is":
        return points
    if not prepared.missing[places].any():
        return points
    gaps = np.column_stack([np.isnan(values[places]) for values in prepared.values])
    return np.where(gaps[:, preparation.feature_inputs], np.nan, points)


def _indicated(problem: Problem, rows: Array) -> Array:
    """For metrics that compare cells: prepared rows with each column over its range, and categories as indicators."""
    lines = []
    preparation = problem.preparation
    for line, index, weight in zip(rows.T, preparation.feature_inputs, preparation.feature_weights, strict=False):
        coding = preparation.codings[index]
        own = line[:, None] == np.arange(min(coding.levels, 64)) if coding.levels > 2 else line[:, None]
        factor = (2.0 if coding.levels > 2 else 1.0) ** -0.5 * weight
        lines.append(np.where(np.isnan(line)[:, None], np.nan, own) * factor)
    return np.hstack(lines)
