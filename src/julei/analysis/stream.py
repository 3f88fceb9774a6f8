"""Labelling an input part by part."""

import copy
from collections.abc import Iterator

import numpy as np

from julei.analysis.explain import Profile
from julei.analysis.labelled import Labelled
from julei.analysis.model import FittedModel
from julei.analysis.spilled import Record, Spilled
from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.shelf import Local, Shelf
from julei.tables.parts import Parts
from julei.tables.pieces import Part


def assign_parts(model: FittedModel, parts: Parts, update: bool) -> tuple[FittedModel, Spilled]:
    before, learned = model, None
    if update:
        model, learned, _ = learn_parts(model, parts, np.empty(0, np.int64))
    whole = label_parts(model, parts, learned)
    whole.notes = [*parts.notes, *model.notes(before, whole.gaps, whole.far, whole.n_rows)]
    return model, whole


def label_parts(model: FittedModel, parts: Parts, learned: Shelf | None, blank: Profile | None = None) -> Spilled:
    """Rows that the model has `learned` from keep the labels that it gave them then. `blank` asks for a profile."""
    progress.stage("Labelling the rows")
    if learned:
        return Spilled(parts, parts.typed.beside(learned).kept(_measured, model, blank))
    return Spilled(parts, parts.typed.kept(_labelled, model, blank))


def learn_parts(model: FittedModel, parts: Parts, watched: Array) -> tuple[FittedModel, Shelf, Array]:
    """The model after all rows in order, their records, and the labels at the rising places `watched`."""
    assert isinstance(parts.typed, Local)
    labels = np.empty(len(watched), np.int32)

    def records(items: Local) -> Iterator[Record]:
        nonlocal model
        for part in items:
            progress.stage(f"Learning from row {part.start + 1:,}")
            model, labelled, gaps = model.label(part.table, update=True)
            own = slice(*watched.searchsorted([part.start, part.start + labelled.n_rows]))
            labels[own] = labelled.labels[watched[own] - part.start]
            yield Record(labelled.labels, labelled.facts, gaps)

    learned = parts.typed.keeping(records(parts.typed))
    return model, learned, labels


def _labelled(part: Part, model: FittedModel, blank: Profile | None) -> Record:
    return _record(*model.label(part.table, update=False)[1:], blank)


def _measured(pair: tuple[Part, Record], model: FittedModel, blank: Profile | None) -> Record:
    part, (labels, facts, gaps, *_) = pair
    return _record(model.with_margins(Labelled(part.table, labels.copy(), facts, [])), gaps, blank)


def _record(labelled: Labelled, gaps: Array, blank: Profile | None) -> Record:
    profile = copy.deepcopy(blank).add(labelled.table, labelled.labels) if blank else None
    return Record(labelled.labels, labelled.facts, gaps, profile, labelled.far)
