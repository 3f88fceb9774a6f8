"""Rows that do not sway the fit: those with a wild cell, mostly blank ones, and with `--outliers aside`, outliers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from julei.analysis.assigning import with_wild_cells_clipped
from julei.analysis.problem import Problem
from julei.engine import progress
from julei.engine.arrays import Array
from julei.spaces.given import Objects
from julei.tables.prepare import Preparation
from julei.tables.table import Table
from julei.tables.wording import count, say

_MIN_ROWS = 50  # a shorter table has no rows to spare


def without_unreliable_rows(problem: Problem, scale: str, needs_every_row: bool, ordered: bool) -> Problem:
    """Leave out the rows with a wild cell and, under the default scale, the mostly blank ones."""
    problem = _without_wild_rows(problem, needs_every_row, ordered)
    return _without_mostly_blank_rows(problem) if scale == "auto" and not needs_every_row else problem


def _without_wild_rows(problem: Problem, needs_every_row: bool, ordered: bool) -> Problem:
    """Leave out the rows that have a wild cell. Where constraints need every row, clip those cells instead."""
    assert problem.prepared is not None
    preparation = problem.preparation
    wild_rows = preparation.wild_rows(problem.prepared.values)
    if not len(wild_rows) or not (is_wild := np.isin(problem.places, wild_rows)).any():
        return problem
    if needs_every_row:
        clipped = with_wild_cells_clipped(preparation, problem.prepared)
        whole = Problem.of(problem.plan, preparation, clipped, problem.seed, ordered)
        return whole.picked(np.flatnonzero(np.isin(whole.places, problem.places)))
    note = say("Left {} with a wild cell out of the fit and the scores.", count(int(is_wild.sum()), "row"))
    problem.plan.notes.append(note)
    return replace(problem.picked(np.flatnonzero(~is_wild)), left_out=np.sort(problem.places[is_wild]))


def _without_mostly_blank_rows(problem: Problem) -> Problem:
    """Leave out a minority of mostly blank rows. Filled in alike, they would form a cluster of their own."""
    assert problem.prepared is not None
    if problem.preparation.by_cell or len(problem.places) < _MIN_ROWS or not problem.prepared.missing.any():
        return problem
    is_blank = problem.prepared.is_mostly_blank()[problem.places]
    if not is_blank.any() or 2 * problem.masses[is_blank].sum() >= problem.masses.sum():
        return problem
    problem.plan.notes.append(
        say("Left {} with most inputs missing out of the fit and the scores.", count(int(is_blank.sum()), "row"))
    )
    left_out = np.union1d(problem.left_out, problem.places[is_blank])
    return replace(problem.picked(np.flatnonzero(~is_blank)), left_out=left_out)


def without_outliers(problem: Problem, prepare: Callable[[Table, Array | None], Preparation]) -> Problem:
    """`prepare` fits a preparation to a table and its weights."""
    from julei.analysis.outliers import strays

    assert problem.prepared is not None
    progress.stage("Looking for outliers")
    far, plan = strays(problem), problem.plan
    if not far.any():
        plan.notes.append(say("Found no outliers to set aside."))
        return problem
    plan.notes.append(say("Set aside {} before the fit, as outliers (cluster -1).", count(int(far.sum()), "row")))
    rest = problem.picked(np.flatnonzero(~far))
    kept, weights = np.sort(rest.places[rest.masses > 0]), plan.weights()
    if any(np.isnan(values[kept]).all() for values in problem.prepared.values):  # so there is nothing to scale it by
        return rest
    preparation = prepare(plan.table.picked(kept), None if weights is None else weights[kept])
    prepared = preparation.apply(plan.table)
    rows = np.ascontiguousarray(prepared.rows).take(prepared.kept.searchsorted(rest.places), axis=0)
    return replace(rest, objects=Objects(rows, preparation.measure), preparation=preparation, prepared=prepared)
