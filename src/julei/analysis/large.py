"""The main job on an input in parts: posed and fitted on a summary, and then carried to every row."""

from dataclasses import replace
from functools import partial

import numpy as np

from julei.analysis.aside import without_unreliable_rows
from julei.analysis.catalogue import Method
from julei.analysis.fit import Fit
from julei.analysis.problem import Layout, Problem
from julei.analysis.request import Prepare, Request, planned
from julei.analysis.stream import learn_parts
from julei.analysis.summarise import summarise
from julei.engine import progress
from julei.engine.blocks import Block, Shelved, Source
from julei.tables.column import Column
from julei.tables.columns import row_weights
from julei.tables.parts import Parts
from julei.tables.pieces import Part
from julei.tables.plan import Choosing, Plan
from julei.tables.prepare import Preparation
from julei.tables.requests import EVERY, kinds_asked
from julei.tables.survey import partly_seen, rows_for, survey
from julei.tables.whole import Whole
from julei.tables.wording import say

_PAIRWISE_ROWS = {"pam": 3000, "diana": 3000, "trees": 8000, "medoids": 8000, "graphs": 8000}  # by method or family
_FIRST_ROWS = 1024


def pose_parts(parts: Parts, choosing: Choosing, request: Request) -> tuple[Method, Problem]:
    """The preparation is that of all rows, and the problem is their summary."""
    method, chosen, prepare = _planned(parts, choosing, request)
    preparation, sample = prepare(chosen.table, chosen.weights(), Whole(parts, chosen.weights_column))
    size = rows_for(len(chosen.table.names))
    size = min(size, _PAIRWISE_ROWS.get(method.name, _PAIRWISE_ROWS.get(method.family, size)))
    head = _FIRST_ROWS * (str(request.options.init).casefold() == "first")
    table, shares = summarise(parts, preparation, sample.rows, size, request.seed, head)
    # Weights would make a small distant group too thin to be dense; Genie and a leader count whole rows.
    is_even = method.family == "density" or method.name in ("genie", "leader") or (shares == 1).all()
    chosen = replace(chosen, table=table, shares=None if is_even else shares)
    problem = Problem.of(chosen, preparation, preparation.apply(table), request.seed, method.ordered)
    return method, without_unreliable_rows(problem, request.scale, needs_every_row=False, ordered=method.ordered)


def _planned(parts: Parts, choosing: Choosing, request: Request) -> tuple[Method, Plan, Prepare]:
    """Where the plan shows that a survey is not enough, it is made again with what all rows say."""
    progress.stage("Surveying the columns")
    _, chosen, _ = first = planned(survey(parts, request.seed), choosing, request)
    kinds, cuts = kinds_asked(chosen.table, choosing.get("kind")), {}
    for column in (column for column in chosen.columns if column.edges):
        if (bins := kinds.get(column.name, kinds.get(EVERY, "")).partition(":")[2].strip()).isdecimal():
            cuts[column.name] = "ordinal:cut:" + ",".join(map(repr, Whole(parts, None).edges(column, int(bins))))
    if not ((names := partly_seen(chosen.table, chosen.columns)) or cuts):
        return first
    table = survey(parts, request.seed, names) if names else chosen.table
    return planned(table, choosing | {"kind": kinds | cuts}, request)


def carried(found: Fit, parts: Parts) -> Fit:
    """The fit gone on to all rows, where the method can. Its labels stay those of the summary."""
    problem, fitted, model, learned = found.problem, found.fitted, found.model, None
    assert problem.plan.table.numbers is not None
    if model.method.ordered:
        blank = replace(model, rule=model.family.emptied(fitted.rule), numbers=np.empty(0, np.int32))
        model, learned, labels = learn_parts(blank, parts, problem.plan.table.numbers[problem.places])
        fitted = replace(fitted, labels=labels, rule=model.rule, facts=dict)
    elif fitted.finish:
        progress.stage("Fitting all rows")
        rule, scores = fitted.finish(partial(_source, parts, problem))
        model, prepared = replace(model, rule=rule), problem.as_prepared(np.arange(len(problem.places)))
        labels, facts = model.family.assign(rule, model.preparation, prepared)
        fitted = replace(fitted, labels=labels, rule=rule, scores=scores, facts=facts.copy)
    return replace(found, model=model, fitted=replace(fitted, notes=[*_notes(found), *fitted.notes]), learned=learned)


def _source(parts: Parts, problem: Problem, layout: Layout, unit: float) -> Source:
    return Shelved(parts.typed.kept(_block, problem.preparation, layout, problem.plan.weights_column, unit))


def _block(part: Part, preparation: Preparation, layout: Layout, column: Column | None, unit: float) -> Block:
    """Rows with a wild cell, or with no value in any input, stay in their places with no weight."""
    table = part.table
    prepared = preparation.without_wild_rows(preparation.apply(table))
    rows, weights = layout(preparation, prepared), row_weights(table, column) / unit if column else None
    if len(prepared.kept) < table.n_rows:
        kept, rows = rows, np.zeros((table.n_rows, rows.shape[1]))
        rows[prepared.kept] = kept
        is_kept = np.isin(np.arange(table.n_rows), prepared.kept)
        weights = np.where(is_kept, 1.0 if weights is None else weights, 0.0)
    return Block.of(rows, weights, part.start)


def _notes(found: Fit) -> list[str]:
    if not found.problem.is_summary:
        return [say("Read the input in parts.")]
    n, is_exact = found.problem.plan.table.n_rows, found.fitted.finish or found.model.method.ordered
    if not is_exact:
        fitting = say(
            "Read the input in parts. The clusters were found in a summary of {:,} rows that keeps small distant "
            "groups, and then every row was assigned; heights, radii and least sizes apply to the summary.",
            n,
        )
    elif found.choice.reason or len(found.choice.curve) > 1:
        fitting = say(
            "Read the input in parts. The choices were made on a summary of {:,} rows that keeps small distant "
            "groups, and the final fit is of all rows.",
            n,
        )
    else:
        fitting = say("Read the input in parts. The fit is of all rows, with the help of a summary of {:,}.", n)
    rest = say(
        "Scales, sizes and profiles are of all rows. The verdict, the silhouette, the rules, the figures and the "
        "counts of cells in notes on columns come from samples."
    )
    return [fitting, rest]
