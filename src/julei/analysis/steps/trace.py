"""What all traces share."""

from typing import Any, NamedTuple

import numpy as np

from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.spaces.pairwise import rectangle
from julei.spaces.space import take
from julei.tables.wording import say

MOST_STEPS, MOST_ROWS, MOST_TABLED = 200, 60, 30  # steps; rows that get tables; and steps that get them
Columns = dict[str, list[Any]]


class Trace(NamedTuple):
    steps: list[dict[str, Any]]  # each has its facts, and under "tables" its workings by title
    overview: Columns  # a line for each step
    notes: list[str]
    rounds: Array | None = None  # k-means' centres from the start on, as prepared


def overview_of(steps: list[dict[str, Any]], headings: dict[str, str]) -> Columns:
    return {heading: [step[key] for step in steps] for key, heading in headings.items()}


def in_table_order(problem: Problem) -> Array:
    return np.argsort(problem.places)


def names_of(problem: Problem, rows: Array) -> list[str]:
    return problem.plan.row_names(problem.places[rows])


def between(problem: Problem, rows: Array, others: Array) -> Array:
    space = problem.objects.space()
    return rectangle(take(space, rows), take(space, others))


def readable(centres: Array, problem: Problem) -> list[list[float]]:
    """In the table's own units, where every feature is one of its numbers."""
    if has_own_units(problem):
        centres = np.column_stack([coding.read(centres[:, j]) for j, coding in enumerate(problem.preparation.codings)])
    return list(centres.tolist())


def has_own_units(problem: Problem) -> bool:
    preparation = problem.preparation
    is_plain = preparation.measure.metric.rows == "as-is" and not preparation.components and not preparation.is_given
    return is_plain and all(
        coding.is_number and coding.factor and not coding.is_curved for coding in preparation.codings
    )


def usual_notes(problem: Problem, steps: int = 0, tabled: bool = True) -> list[str]:
    """`steps` is how many there were; `tabled`, whether this trace has tables of all rows."""
    notes = []
    if problem.preparation.scale != "none":
        notes.append(say("Distances are between scaled rows; --scale none keeps the table's own units."))
    if tabled and len(problem.places) > MOST_ROWS:
        notes.append(say("The workings of each step are shown for up to {} rows.", MOST_ROWS))
    if steps > MOST_STEPS:
        notes.append(say("Only {} of the {:,} steps are shown.", MOST_STEPS, steps))
    return notes


def with_blanks(values: Array) -> list[Any]:
    """As lists, with None for what is not a finite number."""
    cells = values.astype(object)
    cells[~np.isfinite(values)] = None
    return list(cells.tolist())
