"""DBSCAN and HDBSCAN in the main job."""

from dataclasses import replace
from functools import partial

import numpy as np

from julei.analysis.families.members import assign, check, held
from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, Fitter, Problem
from julei.analysis.steps import density as steps
from julei.engine import progress
from julei.errors import InputError
from julei.methods.density import hdbscan
from julei.methods.density.dbscan import dbscan
from julei.methods.density.radius import knee, steady
from julei.search.index import Index
from julei.search.knn import core_keys
from julei.tables.wording import say

__all__ = ["assign", "check", "fitter"]

_DRAWN = 500


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    progress.stage("Searching for neighbours")
    problem = replace(problem, weights=problem.evidence) if problem.row_weight < 1 else problem
    mass = float(problem.masses.sum())
    if (options.min_samples or options.min_cluster_size or 2) > mass + 1e-6 or problem.objects.n < 2:
        raise InputError(f"There are too few rows, {mass:,.0f}, for neighbourhoods or clusters of that size.")
    fitted = (_dbscan if method == "dbscan" else _hdbscan)(problem, mass / problem.row_weight, options)
    if noise := int(np.count_nonzero(fitted.labels < 0)):
        cure = (
            say("a larger --eps or a smaller --min-samples") if method == "dbscan" else say("a smaller --min-samples")
        )
        fitted.notes.append(say("Left {} as noise (cluster -1); {} leaves fewer.", problem.amount(noise), cure))
    return Fitter(lambda _: fitted)


def _in_weight(problem: Problem, rows: float) -> int:
    return round(max(2, int(rows)) * problem.row_weight)


def _dbscan(problem: Problem, mass: float, options: MethodOptions) -> Fitted:
    index = Index(problem.objects)
    usual = max(
        min(2 * len(problem.preparation.codings), 20) * (not problem.preparation.is_given), 4, np.log(mass) ** 2 / 6
    )
    least, notes, curve = options.min_samples or _in_weight(problem, min(usual, mass / 4)), [], None
    cluster = partial(dbscan, index, min_samples=float(least), weights=problem.weights, idle_cores=False)
    if options.eps is None:
        keys = core_keys(index, max(least, 2), problem.weights)
        distances = np.sort(index.distances(keys[problem.masses[index.order] > 0]))
        curve = distances[np.linspace(0, len(distances) - 1, min(len(distances), _DRAWN)).astype(int)]
        eps, found = steady(bend := knee(distances), cluster, problem.masses)
        notes.append(
            say("Chose eps {:g} at the bend of the k-distance curve; give another with --eps.", eps)
            if eps < 1.1 * bend
            else say("Chose eps {:g} where the clusters hold steady as it grows; give another with --eps.", eps)
        )
    else:
        eps, found = options.eps, cluster(float(options.eps))
    labels, is_core = found
    trace = partial(steps.trace, problem, found, float(eps), float(least)) if options.steps else None
    rule = held(problem, np.flatnonzero(is_core), labels, np.full(labels.max() + 1, float(eps)))
    facts, settings = {"point": (labels >= 0).astype(np.int8) + is_core}, {"eps": min(eps, 1e300), "min_samples": least}
    return Fitted(labels, rule, {}, trace, lambda: facts, notes, settings=settings, k_distances=curve)


def _hdbscan(problem: Problem, mass: float, options: MethodOptions) -> Fitted:
    size = options.min_cluster_size or _in_weight(problem, min(max(5, np.sqrt(mass) / 2), mass / 3))
    least = options.min_samples or options.min_cluster_size or min(size, _in_weight(problem, 15))
    selection = hdbscan.Selection(float(size), str(options.selection).casefold() == "leaf", float(options.eps or 0))
    tree = hdbscan.reachability(problem.objects, least, problem.weights)
    labels, strengths, reaches = hdbscan.select(tree, problem.weights, selection)
    rule = held(problem, np.flatnonzero(problem.masses), labels, reaches)
    settings = {"min_cluster_size": size, "min_samples": least}
    return Fitted(labels, rule, facts=lambda: {"strength": strengths}, settings=settings)
