"""The flagged rows that lie furthest out, with the columns responsible."""

from typing import NamedTuple

import numpy as np

from julei.analysis.blame import Cause, responsible
from julei.analysis.margins import against_marks, remoteness
from julei.analysis.problem import Problem
from julei.analysis.run import Analysis

_SHOWN = 10


class Stray(NamedTuple):
    row: int  # in the table
    cluster: int
    causes: list[Cause]  # against its cluster, or if it has none, against the nearest


def furthest(analysis: Analysis) -> list[Stray]:
    problem, facts, labels = analysis.problem, analysis.labelled.facts, analysis.labelled.labels
    prepared = problem.prepared and problem.unclipped()
    if prepared and (prepared is not problem.prepared or len(problem.places) < len(prepared.kept)):
        problem = Problem.of(problem.plan, problem.preparation, prepared, problem.seed, ordered=False)
    if not len(rows := np.flatnonzero(facts["outlier"][problem.places])):
        return []
    own = labels[problem.places]
    found = against_marks(analysis.model, problem.as_prepared(rows), own[rows])
    assert found is not None
    rows = rows[np.argsort(-remoteness(found, own[rows], analysis.model.guide["fences"]), kind="stable")[:_SHOWN]]
    homes = own.copy()
    homes[rows] = np.where(own[rows] < 0, facts["second_choice"][problem.places[rows]], own[rows])
    return list(map(Stray, problem.places[rows].tolist(), own[rows].tolist(), responsible(problem, rows, homes)))
