"""The rule of methods that have no centres: a new row goes with the nearest row that the model holds."""

import numpy as np

from julei.analysis.labelled import scattered
from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.search.neighbours import nearest_rows
from julei.tables.prepare import Preparation, Prepared


def held(problem: Problem, rows: Array, labels: Array, reaches: Array | None = None) -> dict[str, Array]:
    """A rule from some of the problem's rows. A new row is noise beyond the reach of the nearest one's cluster."""
    if problem.objects.measure:
        rule = {"rows": problem.rows if len(rows) == len(problem.rows) else problem.rows[rows], "labels": labels[rows]}
    else:  # a new object comes as its distances to the old, in the table's order
        order = rows[np.argsort(problem.places[rows])]
        rule = {"objects": problem.places[order], "labels": labels[order]}
    return rule if reaches is None else rule | {"reaches": reaches}


def spread(problem: Problem, rows: Array, labels: Array, others: Array | slice) -> Array:
    """What the rule held of `rows` makes of some of the problem's own."""
    rule = held(problem, rows, labels)
    if problem.objects.measure:
        return nearest_held(rule, problem.preparation, problem.rows[others])[0]
    return rule["labels"][problem.rows[others][:, rows[np.argsort(problem.places[rows])]].argmin(axis=1)]


def with_weightless(problem: Problem, rows: Array, own: Array) -> Array:
    """Labels for all of the problem's rows, from the `own` of those that have weight."""
    labels = scattered(own, rows, len(problem.places), -1)
    if len(rows) < len(labels):
        labels[problem.masses == 0] = spread(problem, rows, labels, problem.masses == 0)
    return labels


def assign(rule: dict[str, Array], preparation: Preparation, prepared: Prepared) -> tuple[Array, dict[str, Array]]:
    labels, distances = nearest_held(rule, preparation, prepared.rows)
    return labels, {"distance": distances}


def nearest_held(rule: dict[str, Array], preparation: Preparation, rows: Array) -> tuple[Array, Array]:
    if not len(rule["labels"]):
        return np.full(len(rows), -1), np.full(len(rows), np.nan)
    if "rows" in rule:
        distances, nearest = nearest_rows(np.ascontiguousarray(rows), rule["rows"], preparation.measure)
    else:
        rows = rows[:, rule["objects"].astype(np.intp)] if "objects" in rule else rows
        distances, nearest = rows.min(axis=1), rows.argmin(axis=1)
    labels = rule["labels"][nearest].astype(np.intp)
    if "reaches" in rule:
        labels[distances > np.append(rule["reaches"], 0.0)[labels] * (1 + 1e-12)] = -1
    return labels, distances


def check(rule: dict[str, Array], k: int, preparation: Preparation) -> None:
    labels, width = rule["labels"], preparation.width()
    objects = rule.get("objects", np.arange(width))
    fits = rule["rows"].shape == (len(labels), width) if "rows" in rule else objects.shape == labels.shape
    fits &= labels.ndim == 1 and np.shape(rule.get("reaches", range(k))) == (k,)
    if not (fits and np.isin(labels, range(-1, k)).all() and np.isin(objects, range(width)).all()):
        raise ValueError("the rows do not fit the inputs")
