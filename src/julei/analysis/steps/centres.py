"""The rounds of k-means."""

from typing import Any

import numpy as np

from julei.analysis.problem import Problem
from julei.analysis.steps.trace import (
    MOST_ROWS,
    MOST_TABLED,
    Columns,
    Trace,
    in_table_order,
    names_of,
    readable,
    usual_notes,
)
from julei.engine.arrays import Array
from julei.spaces.pairwise import rectangle
from julei.tables.wording import say


def trace(problem: Problem, rounds: list[Array], searched: bool, numbers: Array) -> Trace:
    """`rounds` holds the starting centres, and those after each round that moved them."""
    shown, is_short = np.argsort(numbers), len(problem.places) <= MOST_ROWS
    centres = [readable(own[shown], problem) for own in rounds]
    steps: list[dict[str, Any]] = []
    for step in range(1, len(rounds)):
        title = say("Round {}: each row goes to its nearest centre, and the centres move to their means", step)
        tables = {title: _workings(problem, rounds[step - 1], numbers)} if is_short and step <= MOST_TABLED else {}
        steps.append({"step": step, "before": centres[step - 1], "centres": centres[step], "tables": tables})
    if not steps:
        steps.append({"step": 1, "before": centres[0], "centres": centres[0], "tables": {}})
    if is_short:
        steps[-1]["tables"][say("The rows and the final centres")] = _workings(problem, rounds[-1], numbers)
    overview: Columns = {say("step"): [say("start"), *range(1, len(rounds))]}
    overview |= {say("centre {}", cluster): [own[cluster] for own in centres] for cluster in range(len(numbers))}
    notes = [say("A search found this start, so little is left to do; --init first starts as textbooks do.")] * searched
    return Trace(steps, overview, notes + usual_notes(problem), np.array(rounds)[:, shown])


def _workings(problem: Problem, centres: Array, numbers: Array) -> Columns:
    rows = in_table_order(problem)
    distances = rectangle(*problem.preparation.measure.spaces(problem.rows[rows], centres))
    table: Columns = {say("row"): names_of(problem, rows)}
    if problem.rows.shape[1] <= 3:
        table[say("values")] = readable(problem.rows[rows], problem)
    table |= {say("to centre {}", c): distances[:, own].tolist() for c, own in enumerate(np.argsort(numbers))}
    return table | {say("cluster"): numbers[distances.argmin(axis=1)].tolist()}
