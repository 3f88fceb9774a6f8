"""The hierarchical methods in the main job. A new row joins the cluster of the nearest fitted row."""

import numpy as np

from julei.analysis.options import MethodOptions
from julei.analysis.problem import Fitted, FittedTree, Fitter, Problem
from julei.engine import progress
from julei.engine.arrays import Array
from julei.methods.hierarchy import statistics
from julei.methods.hierarchy.linkage import build_tree
from julei.methods.hierarchy.tree import cut_at, cut_into
from julei.search.neighbours import nearest_rows
from julei.spaces.measure import Measure
from julei.tables.prepare import Preparation, Prepared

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
        own = cut_into(matrix, k) if at_height is None else at_height
        if every.measure is None:  # a new object comes as its distances to these, in the table's order
            return Fitted(own, {"labels": own[np.argsort(problem.places)]}, dict(scores), notes=notes, tree=tree)
        rule, labels = {"rows": objects.rows, "labels": own}, own
        if objects is not every:
            labels = np.empty(every.n, np.int32)
            labels[leaves], labels[problem.masses == 0] = (
                own,
                _as_nearest(rule, every.measure, every.rows[problem.masses == 0])[0],
            )
        return Fitted(labels, rule, dict(scores), notes=notes, tree=tree)

    return Fitter(fit, None if at_height is None else int(at_height.max()) + 1)


def _scores(problem: Problem, tree: FittedTree, method: str) -> tuple[dict[str, float], list[str]]:
    n, sample, notes = tree.objects.n, None, []
    if n > _COPHENETIC_ROWS:
        sample = problem.random(0, 1).choice(n, _COPHENETIC_ROWS, replace=False)
        notes.append(f"The cophenetic correlation is measured on a sample of {_COPHENETIC_ROWS:,} rows.")
    scores = {
        "cophenetic_correlation": statistics.cophenetic_correlation(tree.matrix, tree.objects, sample),
        f"{'divisive' if method == 'diana' else 'agglomerative'}_coefficient": statistics.coefficient(
            tree.matrix, tree.weights
        ),
    }
    return {name: score for name, score in scores.items() if not np.isnan(score)}, notes


def assign(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    return _as_nearest(rule, preparation.measure, prepared.rows)


def _as_nearest(rule: dict[str, Array], measure: Measure, rows: Array) -> tuple[Array, dict[str, Array]]:
    if "rows" in rule:
        distances, nearest = nearest_rows(np.ascontiguousarray(rows), rule["rows"], measure)
    else:
        distances, nearest = rows.min(axis=1), rows.argmin(axis=1)
    return rule["labels"][nearest].astype(np.intp), {"distance": distances}


def check(rule: dict[str, Array], k: int, preparation: Preparation) -> None:
    labels, width = rule["labels"], preparation.width()
    shape = rule["rows"].shape if "rows" in rule else (width, width)
    if shape != (len(labels), width) or labels.ndim != 1 or not 0 <= labels.min() <= labels.max() < k:
        raise ValueError("the rows do not fit the inputs")
