"""The verdict and the map, from a sample of the rows placed as points."""

from typing import NamedTuple

import numpy as np

from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.spaces.pairwise import rectangle
from julei.tables.reduce import coordinates, principal_components
from julei.validity.samples import blurred, repeated, stratified
from julei.validity.separation import verdict

_POINTS, _SCALED_POINTS, _AXES, _SEEN_CELLS = 4000, 700, 12, 2_000_000


class View(NamedTuple):
    """A sample of the rows on the plane that shows the most of their spread."""

    points: Array  # (rows, 1 or 2)
    places: Array  # in the table
    shares: Array  # of the variance, for each axis


def judge(problem: Problem, labels: Array, silhouette: float) -> tuple[str, View]:
    size = (
        max(_SCALED_POINTS, min(_POINTS, _SEEN_CELLS // problem.rows.shape[1]))
        if problem.has_points
        else _SCALED_POINTS
    )
    picked = np.flatnonzero(problem.masses)
    if len(labels) > size:
        picked = stratified(labels + 1, problem.masses, size, problem.draws)[0]
    copies = repeated(problem.masses[picked], size) if len(labels) <= size else np.arange(len(picked))
    if problem.has_points:
        points = problem.rows[picked]
        components = principal_components(points, None, 2)
        plane, shares = components.project(points), components.variances
    else:
        space = problem.objects.picked(picked).space()
        points, shares = coordinates(rectangle(space, space), _AXES)
        plane, shares = points[:, :2], shares[:2]
    evidence = blurred(points[copies], problem.random(0, 2))
    own = labels[picked][copies]
    return verdict(evidence[own >= 0], own[own >= 0], silhouette), View(plane, problem.places[picked], shares)
