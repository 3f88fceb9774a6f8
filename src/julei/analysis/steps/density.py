"""DBSCAN's expansion. The driver keeps no order, so its cores and clusters are visited here as a textbook would."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from julei.analysis.problem import Problem
from julei.analysis.steps.trace import MOST_ROWS, MOST_STEPS, Trace, in_table_order, names_of, overview_of, usual_notes
from julei.engine.arrays import Array
from julei.methods.density.dbscan import Dense
from julei.spaces.pairwise import rectangle
from julei.spaces.space import take
from julei.tables.wording import say


def trace(problem: Problem, found: Dense, eps: float, least: float, numbers: Array) -> Trace:
    steps: list[dict[str, Any]] = []
    for row, near, added in islice(_visits(problem, found, eps), MOST_STEPS):
        label, mass = int(found.labels[row]), float(problem.masses[near].sum())
        steps.append(
            {
                "step": len(steps) + 1,
                "row": names_of(problem, np.array([row]))[0],
                "neighbours": names_of(problem, near[:MOST_ROWS]),
                "count": int(mass) if mass.is_integer() else mass,
                "point": say("core") if found.is_core[row] else say("border") if label >= 0 else say("noise"),
                "cluster": int(numbers[label]) if label >= 0 else -1,
                "adds": names_of(problem, added[:MOST_ROWS]),
                "tables": {},
            }
        )
    headings = {"row": say("row"), "neighbours": say("neighbours"), "count": say("count"), "point": say("kind")}
    headings |= {"cluster": say("cluster"), "adds": say("adds")}
    note = say(
        "A core has at least {:g} rows within {:g}, itself included, and adds them to its cluster. "
        "A border row goes to its nearest core.",
        least,
        eps,
    )
    return Trace(steps, overview_of(steps, headings), [note, *usual_notes(problem, len(problem.places), tabled=False)])


def _visits(problem: Problem, found: Dense, eps: float) -> Iterator[tuple[int, Array, Array]]:
    """Each row with its neighbours, and those of them that it brings into its cluster."""
    order, reached = in_table_order(problem), np.zeros(len(problem.places), np.bool_)
    space = problem.objects.space()
    for seed in order[found.is_core[order] | (found.labels[order] < 0)]:
        waiting = deque([] if reached[seed] else [seed])
        reached[seed] = True
        while waiting:
            row = waiting.popleft()
            near = order[rectangle(take(space, np.array([row])), space)[0, order] <= eps]
            added = near[~reached[near] & (found.labels[near] == found.labels[row]) & found.is_core[row]]
            reached[added] = True
            waiting.extend(added[:MOST_STEPS].tolist())
            yield row, near, added
