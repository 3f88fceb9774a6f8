"""The verdict and the map, from a sample of the rows placed as points."""

from typing import NamedTuple

import numpy as np

from julei.analysis.evidence import as_evidence, is_noise, placed, sample_size
from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.tables.reduce import principal_components
from julei.validity.links import link
from julei.validity.samples import stratified
from julei.validity.separation import verdict


class View(NamedTuple):
    """A sample of the rows on the plane that shows the most of their spread."""

    points: Array  # (rows, 1 or 2)
    places: Array  # in the table
    shares: Array  # of the variance, for each axis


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
    if len(which) < 2 or is_noise(problem, picked[which]):
        return "none", view
    return verdict(evidence, link(evidence), labels[picked][which]), view
