"""Labelling a file part by part."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from julei.analysis.explain import Profile
from julei.analysis.labelled import Labelled, Spilled
from julei.analysis.model import FittedModel, family
from julei.analysis.problem import Fitted, Problem
from julei.engine import progress
from julei.tables.parts import Parts
from julei.tables.wording import say


def assign_parts(
    model: FittedModel, parts: Parts, update: bool, on_part: Callable[[Labelled], object] = lambda _: None
) -> tuple[FittedModel, Spilled]:
    before, gaps, whole = model, np.zeros(4, np.int64), None
    for table in parts.tables():
        progress.stage(f"Labelling from row {table.rows_before + 1:,}")
        model, part, own_gaps = model.label(table, update)
        whole, gaps = whole or Spilled(parts, table), gaps + own_gaps
        whole.add(part)
        on_part(part)
    assert whole is not None
    whole.notes = [*parts.notes, *model.notes(before, gaps)]
    return model, whole


def with_margins(model: FittedModel, labelled: Spilled) -> Spilled:
    """Another pass, for a model that was still learning when it gave the labels."""
    whole = Spilled(labelled.parts, labelled.table, labelled.notes)
    for part in labelled.pieces(typed=True):
        progress.stage(f"Measuring margins from row {part.table.rows_before + 1:,}")
        whole.add(model.with_margins(part))
    return whole


def learn_parts(model: FittedModel, fitted: Fitted, problem: Problem, parts: Parts) -> tuple[Fitted, Spilled, Profile]:
    """Fit all rows with the settings found on a sample. The labels that come back in `Fitted` are the sample's."""
    sample, profile = problem.plan.table, Profile(problem.plan, problem.preparation)
    assert sample.numbers is not None
    numbers, labels = sample.numbers[problem.places], np.empty(len(problem.places), np.int32)

    def take_in(part: Labelled) -> None:
        own = slice(*numbers.searchsorted([part.table.rows_before, part.table.rows_before + part.n_rows]))
        labels[own] = part.labels[numbers[own] - part.table.rows_before]
        profile.add(part.table, part.labels)

    blank = replace(model, rule=family(model.method).emptied(fitted.rule), numbers=np.empty(0, np.int32))
    model, whole = assign_parts(blank, parts, True, take_in)
    note = say(
        "Read the file in parts. Every row is clustered and counted in the profile; the kinds and "
        "scales of columns, the scores and the verdict come from a sample of {:,} rows.",
        sample.n_rows,
    )
    return replace(fitted, labels=labels, rule=model.rule, facts=dict, notes=[note, *fitted.notes]), whole, profile
