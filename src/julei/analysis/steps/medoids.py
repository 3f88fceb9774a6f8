"""PAM's swaps."""

from typing import Any

import numpy as np

from julei.analysis.problem import Problem
from julei.analysis.steps.trace import (
    MOST_ROWS,
    MOST_TABLED,
    Columns,
    Trace,
    between,
    in_table_order,
    names_of,
    overview_of,
    usual_notes,
)
from julei.engine.arrays import Array
from julei.tables.table import unique_names
from julei.tables.wording import say


def trace(problem: Problem, states: list[tuple[Array, float]], numbers: Array) -> Trace:
    """`states` holds the medoids and their cost at the start, and after each swap."""
    shown, is_short = np.argsort(numbers), len(problem.places) <= MOST_ROWS
    steps: list[dict[str, Any]] = []
    for step, (medoids, cost) in enumerate(states):
        before, old_cost = states[max(step - 1, 0)]
        leaves, enters = (next(iter(names_of(problem, own[medoids != before])), None) for own in (before, medoids))
        tables = {}
        if is_short and not step:
            tables[say("The start: each row with its nearest medoid")] = _seats(problem, medoids)
        elif is_short and step <= MOST_TABLED:
            tables[say("Swap {}: the change in cost for each possible swap", step)] = _prices(problem, before[shown])
            tables[say("Swap {}: {} replaces {}", step, enters, leaves)] = _moves(problem, before, medoids)
        facts = {"leaves": leaves, "enters": enters, "change": cost - old_cost if step else None, "cost": cost}
        steps.append({"step": step, **facts, "medoids": names_of(problem, medoids[shown]), "tables": tables})
    if is_short:
        steps[-1]["tables"][say("The change in cost for each swap that is left")] = _prices(problem, medoids[shown])
    headings = {"step": say("step"), "leaves": say("leaves"), "enters": say("enters"), "change": say("change")}
    headings |= {"cost": say("cost"), "medoids": say("medoids")}
    return Trace(steps, overview_of(steps, headings), usual_notes(problem))


def _nearest(problem: Problem, medoids: Array) -> tuple[list[str], Array]:
    distances = between(problem, in_table_order(problem), medoids)
    return names_of(problem, medoids[distances.argmin(axis=1)]), distances.min(axis=1)


def _seats(problem: Problem, medoids: Array) -> Columns:
    names, distances = _nearest(problem, medoids)
    rows = names_of(problem, in_table_order(problem))
    return {say("row"): rows, say("medoid"): names, say("distance"): distances.tolist()}


def _moves(problem: Problem, before: Array, after: Array) -> Columns:
    (names, distances), old = _nearest(problem, after), _nearest(problem, before)[1]
    changes = (distances - old) * problem.masses[in_table_order(problem)]
    moved: Columns = {say("new medoid"): names, say("new distance"): distances.tolist()}
    return _seats(problem, before) | moved | {say("change"): changes.tolist()}


def _prices(problem: Problem, medoids: Array) -> Columns:
    """A line for each row that could enter, and a column for each medoid that it could replace."""
    rows = in_table_order(problem)
    others = rows[~np.isin(rows, medoids)]
    table: Columns = {say("enters"): names_of(problem, others)}
    held, offered = between(problem, medoids, rows), between(problem, rows, rows)[~np.isin(rows, medoids)]
    for slot, name in enumerate(unique_names(names_of(problem, medoids), [])):
        rest = np.delete(held, slot, axis=0).min(axis=0, initial=np.inf)
        table[say("for {}", name)] = ((np.minimum(offered, rest) - held.min(axis=0)) @ problem.masses[rows]).tolist()
    return table
