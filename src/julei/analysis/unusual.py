"""Ranking a table's unusual rows."""

from typing import NamedTuple

import numpy as np

from julei.analysis.blame import Cause, responsible
from julei.analysis.catalogue import Method
from julei.analysis.distances import left_out
from julei.analysis.fit import fit
from julei.analysis.labelled import renumbered, scattered
from julei.analysis.landmarks import guided
from julei.analysis.margins import ROUNDED_ONE, against_marks, remoteness
from julei.analysis.notes import column_notes, count_gaps, row_notes
from julei.analysis.outliers import Ranked, by_neighbours, is_substantial, usual_neighbours
from julei.analysis.problem import Problem
from julei.analysis.request import Request, pose
from julei.engine import progress
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.search.index import FROM_SQUARES
from julei.tables.plan import Choosing
from julei.tables.table import Table
from julei.tables.wording import count, say, some

METHODS = ("knn", "lof", "cluster")
MOST_EXPLAINED, MOST_NEIGHBOURS = 1000, 200
_WORK = 2e11  # pairs × columns: a second or two
_FEWEST_SAMPLED, _TREE_COLUMNS, _TREE_ROWS = 1000, 4, 2_000_000
_SHORT, _WILD = 100, 15  # rows; and median deviations, or ten standard ones


class Unusual(NamedTuple):
    problem: Problem
    method: str
    size: int  # how many neighbours, or clusters
    scores: Array  # for each of the table's rows; NaN for one without values
    threshold: float
    ranking: Array  # the table's rows that have a score, the most unusual first
    causes: list[list[Cause]]  # for the first of those
    sampled: int | None
    notes: list[str]

    @property
    def flagged(self) -> Array:
        return self.scores > self.threshold


class Asked(NamedTuple):
    method: str
    neighbours: int | None
    threshold: float | None
    explained: int  # how many rows get causes, even if they are not flagged


def find_unusual(table: Table, choosing: Choosing, request: Request, asked: Asked) -> Unusual:
    progress.stage("Preparing the columns")
    request = request._replace(keeps_wild_rows=True)
    clustering, problem = pose(table, choosing, request)
    if request.scale == "auto" and asked.method != "cluster" and (wild := _with_wild_cells(problem)):
        problem = pose(table, choosing, request._replace(scale="robust"))[1]
        problem.plan.notes.append(say("Scaled by quartiles, since wild cells inflate the spread of {}.", some(wild)))
    k, labels = _neighbours(problem, asked.neighbours), None
    progress.stage("Measuring the rows")
    if asked.method == "cluster":
        ranked, labels = _by_cluster(clustering, problem, request, k)
    else:
        ranked = by_neighbours(problem, asked.method, k, _affordable(problem, k))
    threshold = ranked.threshold if asked.threshold is None else float(asked.threshold)
    order, flagged = np.argsort(-ranked.scores, kind="stable"), int(np.count_nonzero(ranked.scores > threshold))
    progress.stage("Finding the columns responsible")
    causes = responsible(problem, order[: min(max(flagged, asked.explained), MOST_EXPLAINED)], labels)
    scores = scattered(ranked.scores, problem.places, table.n_rows, np.nan)
    size = k if labels is None else int(labels.max()) + 1
    notes = _notes(problem, ranked.sampled, flagged)
    return Unusual(problem, asked.method, size, scores, threshold, problem.places[order], causes, ranked.sampled, notes)


def _with_wild_cells(problem: Problem) -> list[str]:
    """The columns of a short table in which a cell could hide: no z-score can exceed the root of the rows."""
    if not problem.prepared or len(problem.rows) >= _SHORT or problem.preparation.scale != "auto":
        return []
    names = []
    for coding, values in zip(problem.preparation.codings, problem.prepared.values, strict=True):
        if coding.column.kind == "numeric" and not coding.circle:
            gaps = np.abs((curved := coding.scaling.curve(values)) - np.nanmedian(curved))
            names += [coding.column.name] * bool(np.nanmax(gaps) > _WILD * np.nanmedian(gaps) > 0)
    return names


def _neighbours(problem: Problem, asked: int | None) -> int:
    n = round(float(problem.evidence.sum()))
    if n < 3:
        raise InputError(f"It takes 3 rows to tell an unusual one, and {problem.plan.table.name} has {n}.")
    if asked and asked > min(n - 1, MOST_NEIGHBOURS):
        raise InputError(f"--neighbours can be {min(n - 1, MOST_NEIGHBOURS)} at most here, not {asked}.")
    return asked or usual_neighbours(problem)


def _affordable(problem: Problem, k: int) -> int:
    """How many rows each can be measured against."""
    (n, width), measure = problem.rows.shape, problem.objects.measure
    by_squares = measure is not None and measure.metric.formula in FROM_SQUARES
    if by_squares and width <= _TREE_COLUMNS and n * k <= _TREE_ROWS * 20:
        return n
    return max(_FEWEST_SAMPLED, 10 * k, int(_WORK / (n * (width + 24) * (1 if by_squares else 3))))


def _by_cluster(clustering: Method, problem: Problem, request: Request, k: int) -> tuple[Ranked, Array]:
    """As for the flag in `clusters.csv`, but a cluster that may be nothing but outliers is dropped first."""
    found = fit(clustering, problem, request)
    if found.verdict == "none" and not request.counts:  # segments of a continuum are nobody's own cluster
        found = fit(clustering, problem, request._replace(method=clustering.name, counts=[1]))
    problem, masses = found.problem, np.bincount(found.fitted.labels, problem.evidence)
    is_kept = is_substantial(masses, masses.sum(), k) | (masses == masses.max())
    numbers = np.where(is_kept, is_kept.cumsum() - 1, -1)
    labels = renumbered(found.fitted.labels, numbers)
    model = guided(found.model.renumbered(numbers), problem, labels)
    rivals = against_marks(model, problem.as_prepared(np.arange(len(labels))), labels)
    assert rivals is not None
    ranked = Ranked(remoteness(rivals, labels, model.guide["fences"]), ROUNDED_ONE)
    return ranked, np.where(labels < 0, rivals.seconds, labels)


def _notes(problem: Problem, sampled: int | None, flagged: int) -> list[str]:
    notes = [*left_out(problem.plan), *problem.plan.notes]
    if problem.prepared:
        gaps = count_gaps(problem.prepared)
        if gaps[0]:
            notes.append(say("Gave no score to {} with no value in any input.", count(int(gaps[0]), "row")))
        notes += [*row_notes(problem.preparation, np.append(0, gaps[1:])), *column_notes(problem.preparation)]
    if sampled:
        notes.append(say("Every row is scored, by its neighbours in a sample of {}.", count(sampled, "row")))
    if problem.prepared and flagged > MOST_EXPLAINED:
        notes.append(say("Columns are named for the {:,} most unusual rows.", MOST_EXPLAINED))
    return notes
