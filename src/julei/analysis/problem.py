"""What every family of methods is handed, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Source
from julei.engine.memory import require
from julei.errors import InputError
from julei.methods.partition.draws import well_observed
from julei.spaces.given import Objects
from julei.tables.plan import Plan
from julei.tables.prepare import Preparation, Prepared, canonical_order
from julei.tables.wording import count, quote, say
from julei.validity.samples import is_grid

if TYPE_CHECKING:
    from julei.analysis.steps.trace import Trace

_PEAK_BYTES_PER_FEATURE = 48  # the main job holds up to six copies of the prepared rows

Layout: TypeAlias = Callable[[Preparation, Prepared], Array]  # the kept rows as a method takes them
AllRows: TypeAlias = Callable[[Layout, float], Source]  # of an input in parts, with weights over the given unit


@dataclass
class Problem:
    """The rows that take part, in an order that does not depend on the table's unless the method's does."""

    objects: Objects
    weights: Array | None
    places: Array  # where each is in the table
    preparation: Preparation
    plan: Plan
    seed: int
    prepared: Prepared | None = None  # None for a given matrix
    # The table's rows that are left out for a wild cell or for their blanks, and that the fitted model is to label.
    left_out: Array = field(default_factory=lambda: np.empty(0, np.intp))

    @classmethod
    def of(cls, plan: Plan, preparation: Preparation, prepared: Prepared, seed: int, ordered: bool) -> "Problem":
        n_rows, n_features = prepared.rows.shape
        what = f"For clustering, {n_rows:,} rows of {n_features:,} features"
        require(_PEAK_BYTES_PER_FEATURE * prepared.rows.size, what, "Choose fewer with --columns.")
        weights = plan.weights()
        weights = None if weights is None else weights[prepared.kept]
        keys = preparation.for_method(prepared)
        order = np.arange(len(keys)) if ordered else canonical_order(keys, weights, prepared.missing[prepared.kept])
        objects = Objects(np.ascontiguousarray(prepared.rows).take(order, axis=0), preparation.measure)
        own_weights = None if weights is None else weights[order]
        return cls(objects, own_weights, prepared.kept[order], preparation, plan, seed, prepared)

    @cached_property
    def cells(self) -> Array:
        """The rows with a code for each category, and NaN for each missing cell."""
        return self.cells_of(slice(None))

    def cells_of(self, rows: Array | slice) -> Array:
        assert self.prepared is not None
        return self.preparation.cells(self.prepared._replace(kept=self.places[rows]))

    def as_prepared(self, rows: Array | slice | None = None) -> Prepared:
        """Some rows as a model would prepare them; by default all of the table's, in its order."""
        if self.prepared is None:
            own, none = np.argsort(self.places), np.zeros(len(self.places), np.int32)
            chosen = own if rows is None else np.arange(len(own))[rows]
            return Prepared(self.rows[np.ix_(chosen, own)], self.places[chosen], none, none, [])
        return self.prepared if rows is None else self.prepared._replace(rows=self.rows[rows], kept=self.places[rows])

    def unclipped(self) -> Prepared:
        """Return all of the table's rows as they came, though constraints had their wild cells clipped for the fit."""
        may_be_clipped = not len(self.left_out) and any(coding.wild for coding in self.preparation.codings)
        return self.preparation.apply(self.plan.table) if may_be_clipped else self.as_prepared()

    def picked(self, rows: Array) -> "Problem":
        weights = None if self.weights is None else self.weights[rows]
        objects = self.objects.picked(rows) if self.objects.measure else Objects(self.rows[np.ix_(rows, rows)], None)
        return replace(self, objects=objects, weights=weights, places=self.places[rows])

    def eligible(self, k: int) -> Array:
        """The rows that may stand for a cluster."""
        gaps = self.prepared.missing[self.places] if self.prepared else np.zeros(len(self.places), np.int32)
        return well_observed(len(self.preparation.codings) - gaps, self.masses, k)

    def located(self, rows: Array, option: str) -> Array:
        """Where some rows of the table are here."""
        found = np.full(max(self.plan.table.n_rows, len(self.places)), -1)
        found[self.places] = np.arange(len(self.places))
        if len(absent := rows[found[rows] < 0]):
            name = quote(self.plan.row_names(absent[:1])[0])
            raise InputError(f"{option} names {name}, which {self._why_absent(absent[0])}.")
        return found[rows]

    def _why_absent(self, row: int) -> str:
        if row not in self.left_out:
            return "has no value in any input, or was set aside as an outlier"
        is_blank = self.prepared is not None and self.prepared.is_mostly_blank()[row]
        return "has most of its inputs missing" if is_blank else "has a wild cell"

    @property
    def is_summary(self) -> bool:
        return (self.plan.table.sampled_from or 0) > self.plan.table.n_rows

    def amount(self, rows: int) -> str:
        """How a note counts some of the rows."""
        return say("about {:.2%} of the rows", rows / len(self.places)) if self.is_summary else count(rows, "row")

    @cached_property
    def masses(self) -> Array:
        return np.ones(len(self.places)) if self.weights is None else self.weights

    @cached_property
    def row_weight(self) -> float:
        """The weight that is one row's worth of evidence.

        That is 1 in a table of frequencies, whose values lie on a grid. Elsewhere weights are shares or a
        survey's, and make the rows no more numerous.
        """
        mean = 1.0 if self.weights is None else float(self.weights[self.weights > 0].mean())
        are_frequencies = mean > 1 and all(map(is_grid, self.rows[:: len(self.rows) // 4096 + 1].T))
        return 1.0 if are_frequencies else mean

    @property
    def evidence(self) -> Array:
        return self.masses / self.row_weight

    @property
    def rows(self) -> Array:
        return self.objects.rows

    @property
    def has_points(self) -> bool:
        """Whether straight lines between the rows, as they are, mean something under the metric."""
        return self.objects.measure is not None and self.objects.measure.metric.rows not in ("ranged", "bits")

    @cached_property
    def distinct(self) -> int:
        """How many different rows have weight."""
        if self.objects.measure is None:
            return int(np.count_nonzero((self.rows == 0).argmax(axis=1) == np.arange(len(self.rows))))
        rows = self.cells if self.preparation.direct else self.rows
        rows = rows if self.masses.all() else rows[self.masses > 0]
        words = (rows + 0.0).view(np.int64)  # so that missing cells are equal, and −0 is 0
        return int(np.count_nonzero((words[1:] != words[:-1]).any(axis=1))) + min(len(rows), 1)

    @cached_property
    def draws(self) -> Array:
        """A uniform number for each row, by which samples are taken."""
        return self.random(0).random(len(self.places))

    def random(self, *purpose: int) -> np.random.Generator:
        """A stream of its own for each purpose, so that k = 4 alone is the k = 4 of a range."""
        return np.random.default_rng([self.seed, *purpose])


class FittedTree(NamedTuple):
    matrix: Array
    objects: Objects  # its leaves
    weights: Array | None
    places: Array  # where they are in the table


@dataclass
class Fitted:
    labels: Array  # −1 for noise
    rule: dict[str, Array]  # what the family's `assign` needs
    scores: dict[str, float] = field(default_factory=dict)
    trace: "Callable[[Array], Trace] | None" = None  # the steps, given the number shown for each label
    facts: Callable[[], dict[str, Array]] = dict  # about each row; worked out only for the chosen fit
    notes: list[str] = field(default_factory=list)
    tree: FittedTree | None = None
    medoids: Array | None = None  # a row for each cluster
    settings: dict[str, Any] = field(default_factory=dict)  # the method's parameters, given or worked out
    merit: float | None = None  # by which k is chosen, where the method has its own criterion
    k_distances: Array | None = None  # rising, and thinned for drawing
    regions: list[dict[str, list[float]]] = field(default_factory=list)  # each cluster's columns and their ranges
    # The rule and the scores for all rows, where the problem is only their summary and the method can take them.
    finish: Callable[[AllRows], tuple[dict[str, Array], dict[str, float]]] | None = None


class Fitter(NamedTuple):
    fit: Callable[[int], Fitted]  # a method that finds its own k is called once, with 0
    k: int | None = None  # where the options settle it
    numbered: bool = False  # the user's own starts give the clusters their numbers
    fewest: int = 2  # where the choice of k starts
    criterion: str = "silhouette"

    @classmethod
    def started(cls, fit: Callable[[int], Fitted], init: str | Array, fewest: int) -> "Fitter":
        """From a named start, or from given ones, which settle k."""
        return cls(fit, fewest=fewest) if isinstance(init, str) else cls(fit, len(init), numbered=True)
