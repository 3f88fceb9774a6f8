"""The verdict and the map, from a sample of the rows placed as points."""

from typing import NamedTuple

import numpy as np

from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.spaces.pairwise import rectangle
from julei.tables.reduce import coordinates, principal_components
from julei.validity.separation import verdict
from julei.validity.silhouette import stratified

_POINTS, _SCALED_POINTS, _AXES, _SEEN_CELLS = 4000, 700, 12, 2_000_000


class View(NamedTuple):
    """A sample of the rows on the plane that shows the most of their spread."""

    points: Array  # (rows, 1 or 2)
    places: Array  # in the table
    shares: Array  # of the variance, for each axis


def judge(problem: Problem, labels: Array, silhouette: float) -> tuple[str, View]:
    as_points = problem.has_points
    size = max(_SCALED_POINTS, min(_POINTS, _SEEN_CELLS // problem.rows.shape[1])) if as_points else _SCALED_POINTS
    if len(labels) <= size:
        picked = np.flatnonzero(problem.masses)
    else:
        picked = stratified(labels, problem.masses, size, problem.random(0).random(len(labels)))[0]
        picked = picked[:: -(-len(picked) // (2 * size))]
    if as_points:
        points = problem.rows[picked]
        components = principal_components(points, None, 2)
        plane, shares = components.project(points), components.variances
    else:
        space = problem.space(picked)
        points, shares = coordinates(rectangle(space, space), _AXES)
        plane, shares = points[:, :2], shares[:2]
    return verdict(points, labels[picked], silhouette), View(plane, problem.places[picked], shares)
