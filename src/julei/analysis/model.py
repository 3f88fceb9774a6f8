"""The fitted model, which labels new rows."""

import importlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from julei.analysis.assigning import assign_rows
from julei.analysis.beyond import FarCounts, far_cells, with_ranges_widened
from julei.analysis.catalogue import Method
from julei.analysis.labelled import Labelled, laid_out, renumbered, scattered
from julei.analysis.margins import margins
from julei.analysis.notes import count_gaps, far_notes, row_notes
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.search.closest import closest
from julei.tables.column import Column
from julei.tables.columns import row_weights
from julei.tables.prepare import Preparation, Prepared
from julei.tables.table import Table
from julei.tables.wording import count, say


def family(method: Method) -> Any:
    return importlib.import_module(f"julei.analysis.families.{method.family}")


@dataclass(frozen=True)
class FittedModel:
    method: Method
    preparation: Preparation
    rule: dict[str, Array]
    numbers: Array  # the number that users see for each of the family's own labels, or −1
    pieces: dict[str, Array] = field(default_factory=dict)  # of split clusters: parents, centres and numbers
    weights: Column | None = None  # for a model that goes on learning
    guide: dict[str, Array] = field(default_factory=dict)  # see `margins`
    names: tuple[str, ...] = ()  # of the first clusters

    @property
    def family(self) -> Any:
        return family(self.method)

    @property
    def has_centres(self) -> bool:
        return "centres" in self.rule and not self.pieces

    @property
    def is_as_fitted(self) -> bool:
        """Whether no cluster was split, merged or dropped afterwards."""
        return not self.pieces and self.k == len(self.numbers)

    @property
    def k(self) -> int:
        return int(max(self.numbers.max(initial=-1), self.pieces.get("numbers", self.numbers).max(initial=-1))) + 1

    def assign(self, table: Table, update: bool = False) -> tuple["FittedModel", Labelled]:
        model, labelled, gaps = self.label(table, update)
        labelled = model.with_margins(labelled) if update else labelled
        labelled.notes = [*table.notes, *model.notes(self, gaps, labelled.far, labelled.n_rows)]
        return model, labelled

    def notes(self, before: "FittedModel", gaps: Array, far: FarCounts, n_rows: int) -> list[str]:
        started = [say("The new rows started {}; the others keep their numbers.", count(self.k - before.k, "cluster"))]
        notes = far_notes(self.preparation, self.guide, far, n_rows) + row_notes(self.preparation, gaps)
        return notes + started * (self is not before and before.k > 0)

    def label(self, table: Table, update: bool) -> tuple["FittedModel", Labelled, Array]:
        """The model afterwards, the labels without notes, and the count of gaps.

        While the model learns there are no margins, which are measured against its last state.
        """
        prepared = self.preparation.apply(table)
        model, labels, facts = self._learned(table, prepared) if update else (self, *assign_rows(self, prepared))
        labelled = laid_out(table, labels, facts, prepared.kept, prepared)
        return model, labelled if update else model.with_margins(labelled, prepared), count_gaps(prepared)

    def _learned(self, table: Table, prepared: Prepared) -> tuple["FittedModel", Array, dict[str, Array]]:
        """Learn from the rows that have no wild cell, and then assign the others."""
        is_wild = np.isin(prepared.kept, self.preparation.wild_rows(prepared.values))
        usual = prepared.picked(~is_wild) if is_wild.any() else prepared
        weights = self.weights and row_weights(table, self.weights)[usual.kept]
        rule, family_labels, facts = self.family.update(self.rule, self.preparation, usual, weights)
        added = np.arange(len(rule["centres"]) - len(self.numbers), dtype=np.int32) + self.k
        guide = with_ranges_widened(self.preparation, self.guide, usual)
        model = replace(self, rule=rule, numbers=np.append(self.numbers, added), guide=guide)
        labels = model.numbered(family_labels, usual)
        if is_wild.any():
            labels = scattered(labels, ~is_wild, len(is_wild), -1)
            facts = {name: scattered(fact, ~is_wild, len(is_wild), np.nan) for name, fact in facts.items()}
            if model.k:
                labels[is_wild] = assign_rows(model, prepared.picked(is_wild))[0]
        return model, labels, facts

    def with_margins(self, labelled: Labelled, prepared: Prepared | None = None) -> Labelled:
        prepared = prepared or self.preparation.apply(labelled.table)
        far = far_cells(self.preparation, self.guide, prepared.values)
        counts = FarCounts.of(far, len(self.preparation.codings))
        return replace(labelled, facts=margins(self, prepared, labelled, far), far=counts)

    def renumbered(self, numbers: Array) -> "FittedModel":
        pieces = self.pieces and self.pieces | {"numbers": renumbered(self.pieces["numbers"], numbers)}
        return replace(self, numbers=renumbered(self.numbers, numbers), pieces=pieces)

    def check_updatable(self) -> None:
        if not hasattr(self.family, "update"):
            raise InputError(f"Only a leader model can go on learning; this one is by {self.method.title}.")

    def numbered(self, own: Array, prepared: Prepared) -> Array:
        """Turn the family's labels into those that users see, through any splits."""
        labels = renumbered(own, self.numbers)
        for parent in np.intersect1d(self.pieces.get("parents", []), own):
            rows, pieces = own == parent, self.pieces["parents"] == parent
            nearest = nearest_centres(self.pieces["centres"][pieces], self.preparation, prepared.rows[rows])[0]
            labels[rows] = self.pieces["numbers"][pieces][nearest]
        return labels


def nearest_centres(centres: Array, preparation: Preparation, rows: Array) -> tuple[Array, Array]:
    """Labels and distances. Centres are prepared rows or, for a given matrix, the numbers of its objects."""
    if preparation.is_given:
        distances = rows[:, centres.astype(np.intp)]
        return distances.argmin(axis=1), distances.min(axis=1)
    return closest(*preparation.measure.spaces(rows, centres))


def check_centres(centres: Array, k: int, preparation: Preparation) -> None:
    width = preparation.width()
    fits = centres.shape == (k, width) and not np.isinf(centres).any()
    if not k or not (centres.shape == (k,) and np.isin(centres, range(width)).all() if preparation.is_given else fits):
        raise ValueError("the centres do not fit the inputs")
