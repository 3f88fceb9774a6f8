"""Circles and spheres laid flat, for the tests of whether groups are separate.

Those tests look for dips in the density. A circle's hollow would pass for one, and so would the space between
whole hours. So each circle is jittered along its length, and then cut open in a way that parts no group.
"""

import numpy as np

from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.spaces.pairwise import rectangle
from julei.tables.circle import Circle, wrapped
from julei.tables.prepare import Preparation
from julei.validity.samples import blurred

_REFERENCE_ROWS = 400  # among which neighbours are sought; few, so that some steps cross a whole group
_NEIGHBOURS = 12
_STEPS = 150  # of averaging over neighbours
_CONCENTRATED = 0.7  # the mean resultant length under which a group goes all round, and is simply cut at the seam


def jittered_values(problem: Problem, row_indices: Array, random: np.random.Generator) -> list[Array]:
    """Return each input's values in some rows, with whole hours or degrees spread over their steps."""
    assert problem.prepared is not None
    values = [line[problem.places[row_indices]] for line in problem.prepared.values]
    for coding, line in zip(problem.preparation.codings, values, strict=True):
        if coding.circle and (known := ~np.isnan(line)).any():
            line[known] = blurred(coding.unwrap(line[known])[:, None], random)[:, 0]
    return values


def unrolled_rows(preparation: Preparation, values: list[Array]) -> Array:
    """Prepare rows with one coordinate for each cyclic column, latitude and longitude, and zeros for the spare ones.

    Each shape keeps its variance. A sphere gets the sinusoidal projection, which keeps an even spread even.
    """
    rows = np.array(preparation.rows_of(values))
    if preparation.components or preparation.measure.metric.rows == "whitened":  # these mix the columns
        return rows
    references = np.arange(0, len(rows), len(rows) // _REFERENCE_ROWS + 1)
    distances = rectangle(*preparation.measure.spaces(rows, rows[references]))
    n_neighbours = min(_NEIGHBOURS, len(references) // 8 + 1)
    neighbours = references[np.argpartition(distances, n_neighbours - 1, axis=1)[:, :n_neighbours]]
    for shape in preparation.shapes:
        circles = [(circle, values[index]) for index in shape if (circle := preparation.codings[index].circle)]
        flat = _flat_coordinates(circles, neighbours)
        features = np.flatnonzero(np.isin(preparation.feature_inputs, shape))
        stretch = np.sqrt(_variance(rows[:, features]) / (_variance(flat) or 1.0))
        rows[:, features] = 0.0
        rows[:, preparation.feature_inputs.searchsorted(shape)] = flat * stretch
    return rows


def _flat_coordinates(circles: list[tuple[Circle, Array]], neighbours: Array) -> Array:
    lines = {circle.axis: _unrolled(circle, values, neighbours) for circle, values in circles}
    if "longitude" in lines:
        lines["longitude"] *= np.cos(circles[0][0].tilt + np.nan_to_num(lines["latitude"]))
    return np.column_stack(list(lines.values()))


def _unrolled(circle: Circle, values: Array, neighbours: Array) -> Array:
    """Return the angles on a line. A row goes to the side of the seam on which the bulk of its group lies."""
    angles = circle.offsets(values)
    if circle.axis == "latitude":
        return angles
    directions = np.nan_to_num(np.cos(angles)) + 1j * np.nan_to_num(np.sin(angles))
    for _ in range(_STEPS):
        directions = directions[neighbours].mean(axis=1)
    seam = (circle.seam - circle.mean) * 2 * np.pi / circle.period
    bulk = wrapped(np.angle(directions), seam, 2 * np.pi)
    turns = np.rint((bulk - angles) / (2 * np.pi))
    return angles + 2 * np.pi * turns * (np.abs(directions) > _CONCENTRATED)


def _variance(points: Array) -> float:
    return float(sum(line[~np.isnan(line)].var() for line in points.T if not np.isnan(line).all()))
