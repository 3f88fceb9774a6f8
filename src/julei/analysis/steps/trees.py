"""A tree's merges with their shrinking matrix, and DIANA's splits."""

from collections.abc import Callable
from typing import Any

import numpy as np

from julei.analysis.merges import merge_headings, merge_table
from julei.analysis.problem import FittedTree, Problem
from julei.analysis.steps.trace import (
    MOST_ROWS,
    MOST_STEPS,
    MOST_TABLED,
    Columns,
    Trace,
    overview_of,
    usual_notes,
    with_blanks,
)
from julei.engine.arrays import Array
from julei.methods.hierarchy.diana import splinter_group
from julei.methods.hierarchy.formulas import LINKAGES
from julei.methods.hierarchy.replay import matrices
from julei.methods.hierarchy.tree import node_starts
from julei.search.duplicates import distinct_rows
from julei.spaces.pairwise import rectangle
from julei.tables.table import unique_names
from julei.tables.wording import say

_MOST_OBJECTS, _MOST_MOVES = 12, 8  # columns of a table


def trace(problem: Problem, tree: FittedTree, method: str, _numbers: Array) -> Trace:
    def names(rows: Array) -> list[str]:
        return problem.plan.row_names(tree.places[rows])

    merges = merge_table(tree.matrix, tree.objects, tree.weights, names, MOST_STEPS).to_dicts()
    steps: list[dict[str, Any]] = [merge | {"tables": {}} for merge in (merges[::-1] if method == "diana" else merges)]
    headings, n, notes = merge_headings(), tree.objects.n, []
    if method == "diana":
        headings |= {"clusters": say("split"), "first": say("into"), "height": say("diameter")}
        for step in steps[:MOST_TABLED]:
            if 2 < step["size"] <= MOST_ROWS:
                title = say("Split {0}: CL{0} parts into {1} and {2}", step["clusters"], step["first"], step["second"])
                step["tables"][title] = _split(tree, 2 * n - 1 - step["clusters"], names)
        notes.append(
            say(
                "A row's gain is its mean distance to the rest less that to the splinter group. "
                "The row with the highest gain moves, while that is above 0."
            )
        )
    elif method in LINKAGES and n <= MOST_ROWS:
        _add_matrices(steps, tree, method, unique_names(names(np.arange(n)), []))
        notes += [say("The matrix is shown once {} clusters are left.", _MOST_OBJECTS)] * (n > _MOST_OBJECTS)
    return Trace(steps, overview_of(steps, headings), notes + usual_notes(problem, n - 1, method != "genie"))


def _add_matrices(steps: list[dict[str, Any]], tree: FittedTree, method: str, names: list[str]) -> None:
    n = len(names)
    names = unique_names(["row", *names, *(f"CL{left}" for left in range(n - 1, 0, -1))], [])[1:]
    replayed = matrices(tree.objects, tree.weights, LINKAGES[method], tree.matrix, np.argsort(tree.places))
    for step, (nodes, distances) in zip(steps, replayed, strict=False):
        if len(nodes) <= _MOST_OBJECTS:
            own, left = [names[node] for node in nodes], step["clusters"]
            cells = with_blanks(np.where(np.tri(len(own), dtype=bool), distances, np.nan).T)
            title = say(
                "Merge {}: {} and {} are nearest, and become CL{}", n - left, step["first"], step["second"], left
            )
            step["tables"][title] = {say("row"): own} | dict(zip(own, cells, strict=True))


def _split(tree: FittedTree, node: int, names: Callable[[Array], list[str]]) -> Columns:
    """Identical rows move together, so each stands once."""
    starts, n = node_starts(tree.matrix), tree.objects.n
    rows = np.flatnonzero((starts[:n] >= starts[node]) & (starts[:n] < starts[node] + tree.matrix[node - n, 3]))
    weights = np.ones(len(rows)) if tree.weights is None else tree.weights[rows]
    if tree.objects.measure:
        firsts, kinds = distinct_rows(tree.objects.rows[rows])
        rows, weights = rows[firsts], np.bincount(kinds, weights).astype(np.float64)
    space, shown = tree.objects.picked(rows).space(), np.argsort(tree.places[rows])
    distances, moved, own = rectangle(space, space), splinter_group(space, weights), unique_names(names(rows), [])
    table: Columns = {say("row"): [own[i] for i in shown]}
    for turn in range(min(len(moved), _MOST_MOVES) + 1):
        gone = np.isin(np.arange(len(rows)), moved[:turn])
        rest, splinter = weights * ~gone, weights * gone
        with np.errstate(invalid="ignore", divide="ignore"):
            to_rest = distances @ rest / (rest.sum() - np.minimum(weights, 1))
            gains = to_rest - distances @ splinter / (splinter.sum() or 1)
        heading = say("gain after {}", own[moved[turn - 1]]) if turn else say("mean distance")
        table[heading] = with_blanks(np.where(gone, np.nan, gains)[shown])
    turns = dict(zip(moved.tolist(), range(1, len(moved) + 1), strict=True))
    return table | {say("moves"): [turns.get(i) for i in shown.tolist()]}
