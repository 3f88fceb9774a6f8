"""The hierarchical methods in the main job. A new row joins the cluster of the nearest fitted row."""

from functools import partial

import numpy as np

from julei.analysis.families.members import assign, check, held, with_weightless
from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, FittedTree, Fitter, Problem
from julei.analysis.steps import trees as steps
from julei.engine import progress
from julei.methods.hierarchy import statistics
from julei.methods.hierarchy.linkage import build_tree
from julei.methods.hierarchy.tree import cut_at, cut_into
from julei.tables.wording import say

__all__ = ["assign", "check", "fitter"]

_COPHENETIC_ROWS = 3000


def fitter(problem: Problem, method: str, options: MethodOptions) -> Fitter:
    progress.stage("Building the tree")
    every, leaves = problem.objects, np.flatnonzero(problem.masses)
    weights = None if problem.weights is None else problem.weights[leaves]
    objects = every if len(leaves) == every.n else every.picked(leaves)
    matrix = build_tree(objects, method, weights, 0.3 if options.gini_threshold is None else options.gini_threshold)
    tree = FittedTree(matrix, objects, weights, problem.places[leaves])
    scores, notes = _scores(problem, tree, method)
    at_height = None if options.threshold is None else cut_at(matrix, options.threshold)

    def fit(k: int) -> Fitted:
        labels = with_weightless(problem, leaves, cut_into(matrix, k) if at_height is None else at_height)
        trace = partial(steps.trace, problem, tree, method) if options.steps else None
        return Fitted(labels, held(problem, leaves, labels), dict(scores), trace, notes=notes, tree=tree)

    return Fitter(fit, None if at_height is None else int(at_height.max()) + 1)


def _scores(problem: Problem, tree: FittedTree, method: str) -> tuple[dict[str, float], list[str]]:
    n, sample, notes = tree.objects.n, None, []
    if n > _COPHENETIC_ROWS:
        sample = problem.random(0, 1).choice(n, _COPHENETIC_ROWS, replace=False)
        notes.append(say("The cophenetic correlation is measured on a sample of {:,} rows.", _COPHENETIC_ROWS))
    direction = "divisive" if method == "diana" else "agglomerative"
    scores = {
        "cophenetic_correlation": statistics.cophenetic_correlation(tree.matrix, tree.objects, sample),
        f"{direction}_coefficient": statistics.coefficient(tree.matrix, tree.weights),
    }
    return {name: score for name, score in scores.items() if not np.isnan(score)}, notes
