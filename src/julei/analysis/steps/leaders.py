"""The decisions of leader clustering, made again one row at a time."""

from typing import Any

import numpy as np

from julei.analysis.problem import Problem
from julei.analysis.steps.trace import MOST_STEPS, Trace, names_of, overview_of, readable, usual_notes
from julei.engine.arrays import Array
from julei.methods.leader import Leaders, learn
from julei.spaces.pairwise import rectangle
from julei.tables.wording import say


def trace(problem: Problem, threshold: float, manhattan: bool, numbers: Array) -> Trace:
    rows, leaders = np.flatnonzero(problem.masses), Leaders.none(problem.rows.shape[1])
    steps: list[dict[str, Any]] = []
    for row, name in zip(rows, names_of(problem, rows[:MOST_STEPS]), strict=False):
        point, before = problem.rows[row : row + 1], leaders.centres
        distances = rectangle(*problem.preparation.measure.spaces(point, before))[0] if len(before) else np.empty(0)
        leaders, decided = learn(leaders, point, problem.masses[row : row + 1], threshold, manhattan)
        label = int(decided.labels[0])
        steps.append(
            {
                "step": len(steps) + 1,
                "row": name,
                "distances": dict(zip(map(str, numbers.tolist()), distances.tolist(), strict=False)),
                "decision": say("starts") if label == len(before) else say("joins"),
                "cluster": int(numbers[label]),
                "centre": readable(leaders.centres[label : label + 1], problem)[0],
                "tables": {},
            }
        )
    headings = {"row": say("row"), "distances": say("distance to each centre"), "decision": say("decision")}
    headings |= {"cluster": say("cluster"), "centre": say("its centre afterwards")}
    notes = [say("A row joins the nearest centre if that is within {:g}.", threshold)]
    return Trace(steps, overview_of(steps, headings), notes + usual_notes(problem, len(rows), tabled=False))
