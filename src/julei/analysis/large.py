"""The main job on an input in parts: posed and fitted on a summary, and then carried to every row."""

from dataclasses import replace
from functools import partial

import numpy as np

from julei.analysis.catalogue import Method
from julei.analysis.fit import Fit
from julei.analysis.problem import Layout, Problem
from julei.analysis.request import Request, planned
from julei.analysis.stream import learn_parts
from julei.analysis.summarise import summarise
from julei.engine import progress
from julei.engine.blocks import Block, Shelved, Source
from julei.tables.columns import Column, row_weights
from julei.tables.parts import Parts
from julei.tables.pieces import Part
from julei.tables.plan import Choosing
from julei.tables.prepare import Preparation
from julei.tables.survey import partly_seen, rows_for, survey
from julei.tables.whole import Whole
from julei.tables.wording import say

_PAIRWISE_ROWS = {"pam": 3000, "diana": 3000, "trees": 8000, "medoids": 8000, "graphs": 8000}  # by method or family
_FIRST_ROWS = 1024


def pose_parts(parts: Parts, choosing: Choosing, request: Request) -> tuple[Method, Problem]:
    """The preparation is that of all rows, and the problem is their summary."""
    progress.stage("Surveying the columns")
    method, chosen, prepare = planned(survey(parts, request.seed), choosing, request)
    if names := partly_seen(chosen.table, chosen.columns):
        method, chosen, prepare = planned(survey(parts, request.seed, names), choosing, request)
    preparation, sample = prepare(chosen.table, chosen.weights(), Whole(parts, chosen.weights_column))
    size = rows_for(len(chosen.table.names))
    size = min(size, _PAIRWISE_ROWS.get(method.name, _PAIRWISE_ROWS.get(method.family, size)))
    head = _FIRST_ROWS * (str(request.options.init).casefold() == "first")
    table, shares = summarise(parts, preparation, sample.rows, size, request.seed, head)
    # Weights would make a small distant group too thin to be dense, and a leader must see the rows as they come.
    is_even = method.family == "density" or method.ordered or (shares == 1).all()
    chosen = replace(chosen, table=table, shares=None if is_even else shares)
    return method, Problem.of(chosen, preparation, preparation.apply(table), request.seed, method.ordered)


def carried(found: Fit, parts: Parts) -> Fit:
    """The fit gone on to all rows, where the method can. Its labels stay those of the summary."""
    problem, fitted, model = found.problem, found.fitted, found.model
    if model.method.ordered:
        blank = replace(model, rule=model.family.emptied(fitted.rule), numbers=np.empty(0, np.int32))
        model, found.learned, labels = learn_parts(blank, parts, problem.plan.table.numbers[problem.places])  # type: ignore[index]
        fitted = replace(fitted, labels=labels, rule=model.rule, facts=dict)
    elif fitted.finish:
        progress.stage("Fitting all rows")
        rule, scores = fitted.finish(partial(_source, parts, problem))
        labels, facts = model.family.assign(
            rule, model.preparation, problem.as_prepared(np.arange(len(problem.places)))
        )
        model, fitted = (
            replace(model, rule=rule),
            replace(fitted, labels=labels, rule=rule, scores=scores, facts=facts.copy),
        )
    notes = _notes(
        problem,
        parts,
        bool(fitted.finish) or model.method.ordered,
        bool(found.choice.reason or len(found.choice.curve) > 1),
    )
    return replace(found, model=model, fitted=replace(fitted, notes=[*notes, *fitted.notes]))


def _source(parts: Parts, problem: Problem, layout: Layout, unit: float) -> Source:
    return Shelved(parts.typed.kept(_block, problem.preparation, layout, problem.plan.weights_column, unit))


def _block(part: Part, preparation: Preparation, layout: Layout, column: Column | None, unit: float) -> Block:
    """Rows with no value in any input stay in their places, with no weight."""
    table, prepared = part.table, preparation.apply(part.table)
    rows, weights = layout(preparation, prepared), row_weights(table, column) / unit if column else None
    if len(prepared.kept) < table.n_rows:
        kept, rows = rows, np.zeros((table.n_rows, rows.shape[1]))
        rows[prepared.kept] = kept
        weights = np.where(prepared.missing < len(prepared.values), 1.0 if weights is None else weights, 0.0)
    return Block.of(rows, weights, part.start)


def _notes(problem: Problem, parts: Parts, is_exact: bool, chose: bool) -> list[str]:
    n = problem.plan.table.n_rows
    if n == parts.n_rows:
        return [say("Read the input in parts.")]
    if not is_exact:
        fitting = say(
            "Read the input in parts. The clusters were found in a summary of {:,} rows that keeps small distant "
            "groups, and then every row was assigned; heights, radii and least sizes apply to the summary.",
            n,
        )
    elif chose:
        fitting = say(
            "Read the input in parts. The choices were made on a summary of {:,} rows that keeps small distant "
            "groups, and the final fit is of all rows.",
            n,
        )
    else:
        fitting = say("Read the input in parts. The fit is of all rows; a summary of {:,} stands in for the rest.", n)
    rest = say(
        "Scales, sizes and profiles are of all rows. The verdict, the silhouette, the rules, the figures and the "
        "counts of cells in notes on columns come from samples."
    )
    return [fitting, rest]
