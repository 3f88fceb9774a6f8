"""From a table to the rows that a metric takes. Fitted once, and applied to new rows by column name."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from julei.engine.arrays import Array
from julei.engine.memory import require
from julei.engine.threads import Outcome, parallel_map
from julei.errors import InputError
from julei.spaces.measure import Measure, RowError, fit_measure
from julei.spaces.metrics import Metric
from julei.tables.column import Column
from julei.tables.features import Coding, Observe, balanced, fit_coding, measured, observed
from julei.tables.inputs import BY_CELL, check_inputs, input_values, latitude_first, wants_unscaled
from julei.tables.matrix import FROM_CORRELATIONS
from julei.tables.numbers import check_one_unit
from julei.tables.reduce import Components, principal_components
from julei.tables.table import Table

if TYPE_CHECKING:
    from julei.tables.whole import Whole

GIVEN = "given"  # the metric of a matrix; for correlations, followed by how they became distances
_EARTH_KILOMETRES = 6371.0088
_THREADED_ROWS = 20_000


class Prepared(NamedTuple):
    rows: Array  # one for each kept row, as the measure embeds it
    kept: Array  # the table's rows that have at least one input
    missing: Array  # how many inputs each of the table's rows lacks
    unseen: Array  # and how many hold a category that the fit did not see
    values: list[Array]  # of each input, for each of the table's rows


@dataclass(frozen=True)
class Preparation:
    codings: list[Coding]
    scale: str
    metric: str
    measure: Measure
    components: Components | None = None
    direct: bool = False  # the method takes `cells`, and the features serve only to judge it

    @property
    def is_given(self) -> bool:
        return self.metric.startswith(GIVEN)

    @property
    def by_cell(self) -> bool:
        """Whether categories are compared as they are, and missing cells left out."""
        return self.direct or self.metric in BY_CELL

    @property
    def conversion(self) -> str:
        """The metric by which given correlations became distances; empty for given distances."""
        return self.metric.removeprefix(GIVEN).strip()

    def apply(self, table: Table) -> Prepared:
        values = input_values(table, [coding.column for coding in self.codings])
        for column in (coding.column for coding in self.codings if coding.column.kind in ("numeric", "ratio")):
            check_one_unit(table, table.find(column.name) or column.name)
        if self.is_given:
            values = [self._as_distances(table, *pair) for pair in zip(self.codings, values, strict=True)]
        return self._embedded(table, values, *self.features(values))

    def cells(self, prepared: Prepared) -> Array:
        """The kept rows with one value for each input, for methods that know categories and missing cells."""
        pairs = zip(self.codings, prepared.values, strict=True)
        return np.column_stack([coding.cell(values.take(prepared.kept)) for coding, values in pairs])

    def for_method(self, prepared: Prepared) -> Array:
        """The kept rows as the method takes them: cells or features."""
        return self.cells(prepared) if self.direct else prepared.rows

    def _as_distances(self, table: Table, coding: Coding, values: Array) -> Array:
        values = FROM_CORRELATIONS.get(self.conversion, np.asarray)(values)
        if len(bad := np.flatnonzero(~(values >= 0))):
            name = table.find(coding.column.name) or ""
            raise table.cell_error(name, int(bad[0]), "but a new object needs its distance to every old one")
        return values

    def features(self, values: list[Array]) -> tuple[Array, Array]:
        """The kept rows' features, and how many inputs each row lacks."""
        n, ends = len(values[0]), np.cumsum([len(coding.fill) for coding in self.codings])
        require(16 * n * int(ends[-1]), f"{n:,} rows of {ends[-1]:,} features", "Choose fewer with --columns.")
        features = np.empty((ends[-1], n))

        def write(index: int) -> None:
            coding = self.codings[index]
            out = features[ends[index] - len(coding.fill) : ends[index]]
            if self.metric not in BY_CELL:
                coding.write(values[index], out)
            else:
                out[0] = coding.scaling.curve(measured(coding.column, values[index]))

        _each(write, len(values), n)
        missing = np.zeros(n, np.int32)
        for column_values in values:
            if np.isnan(column_values.min()):
                missing += np.isnan(column_values)
        blank = missing == len(values)
        rows = features.T[~blank] if blank.any() else features.T
        return np.radians(rows) if self.metric == "haversine" else rows, missing

    def _embedded(self, table: Table, values: list[Array], features: Array, missing: Array) -> Prepared:
        kept, unseen = np.flatnonzero(missing < len(values)), np.zeros(table.n_rows, np.int32)
        for coding, column_values in zip(self.codings, values, strict=True):
            if not coding.is_number:
                unseen += column_values < 0
        with _naming_rows(table, kept):
            rows = self.measure.embed(self.components.project(features) if self.components else features)
        return Prepared(rows, kept, missing, unseen, values)

    def width(self) -> int:
        """How many values a prepared row has. Raises ValueError where the parts do not fit together."""
        probe = np.arange(1.0, 1 + sum(len(coding.fill) for coding in self.codings))[None] / 1e3
        with np.errstate(all="ignore"):
            for coding in self.codings:
                coding.write(np.ones(1), np.empty((len(coding.fill), 1)))
            probe = self.components.project(probe) if self.components else probe
            if self.measure.name == "gower" and self.measure.arrays["columns"].shape != (2, probe.shape[1]):
                raise ValueError("Gower's weights do not fit the inputs")
            return self.measure.embed(probe).shape[1]

    def shares(self) -> list[float]:
        """Each input's share of the mean squared distance between features, or of Gower's weights."""
        if self.metric in BY_CELL:
            parts = np.array([coding.column.weight for coding in self.codings])
        elif self.components:
            starts = np.cumsum([0] + [len(coding.fill) for coding in self.codings[:-1]])
            parts = np.add.reduceat(self.components.axes**2 @ self.components.variances, starts)
        else:
            parts = np.array([coding.variance * coding.factor**2 for coding in self.codings])
        return list((parts / (parts.sum() or 1.0)).tolist())


def prepare(
    table: Table,
    inputs: list[Column],
    weights: Array | None,
    scale: str,
    metric: Metric,
    p: float | None = None,
    reduce: float | None = None,
    whole: "Whole | None" = None,
) -> tuple[Preparation, Prepared]:
    """Fit a preparation to a table, or to the `whole` of which that is a sample, and apply it to the table."""
    inputs = sorted(inputs, key=latitude_first) if metric.name == "haversine" else inputs
    values = input_values(table, inputs)
    check_inputs(inputs, values, weights, scale, metric, reduce)
    if scale == "auto" and wants_unscaled(metric):
        scale = "none"
    fit = partial(_codings, inputs, scale, metric, p, table.n_rows)
    codings = whole.codings(inputs, scale, fit) if whole else fit(lambda i: observed(inputs[i], values[i], weights))
    draft = Preparation(codings, scale, metric.name, Measure("euclidean"))
    features, missing = draft.features(values)
    basis, basis_weights = features, None if weights is None else weights[missing < len(values)]
    if whole:
        basis = whole.extremes(draft) if metric.name in BY_CELL else basis
        basis = whole.stand_in(draft, weighted=False) if metric.rows == "whitened" else basis
    elif reduce or metric.rows == "whitened":  # sums over rows, which must not feel their order
        order = canonical_order(features, basis_weights)
        basis, basis_weights = features[order], None if basis_weights is None else basis_weights[order]
    if reduce:
        spanned = (whole.stand_in(draft, weighted=True), None) if whole else (basis, basis_weights)
        components = principal_components(*spanned, reduce)
        draft, basis = replace(draft, components=components), components.project(basis)
    preparation = replace(draft, measure=_measure(metric, basis, inputs, p))
    return preparation, preparation._embedded(table, values, features, missing)


def _codings(
    inputs: list[Column], scale: str, metric: Metric, p: float | None, n: int, observe: Observe
) -> list[Coding]:
    if metric.name in BY_CELL:
        ranked = [Coding(c).is_number and (scale == "rank" or c.treatment == "rank") for c in inputs]
        return [fit_coding(c, observe(i), "rank") if ranked[i] else Coding(c) for i, c in enumerate(inputs)]
    codings = _each(lambda i: fit_coding(inputs[i], observe(i), scale), len(inputs), n)
    return balanced(codings, observe, scale, {"manhattan": 1, "chebyshev": 1}.get(metric.name, p or 2))


def canonical_order(rows: Array, *keys: Array | None) -> Array:
    """The rows by their values, then by other keys: an order that shuffling, units and origins leave alone."""
    order = np.argsort(rows[:, 0])
    first = rows[:, 0][order]
    if (first[1:] > first[:-1]).all():
        return order
    frame = pl.DataFrame({str(i): key for i, key in enumerate([*rows.T, *keys]) if key is not None})
    return frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series().to_numpy().astype(np.intp)


def _each(step: Callable[[int], Outcome], columns: int, n: int) -> list[Outcome]:
    return parallel_map(step, range(columns)) if n > _THREADED_ROWS else [step(i) for i in range(columns)]


def _measure(metric: Metric, rows: Array, inputs: list[Column], p: float | None) -> Measure:
    if metric.name == "haversine":
        return replace(fit_measure(metric.name, rows, p=p), power=_EARTH_KILOMETRES)
    if metric.name not in ("gower", "matching", "jaccard"):
        return fit_measure(metric.name, rows, p=p)
    # Gower's formula is simple matching on nominal columns and Jaccard's on presence ones, and knows
    # about weights and missing cells.
    kinds = {"nominal": "nominal", "binary": "nominal", "presence": "presence"}
    by_column = ["nominal" if metric.name == "matching" else kinds.get(column.kind, "numeric") for column in inputs]
    return fit_measure("gower", rows, p=p, weights=np.array([column.weight for column in inputs]), kinds=by_column)


@contextlib.contextmanager
def _naming_rows(table: Table, kept: Array) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise InputError(f"In {table.name}, {table.place(int(kept[error.row]))} {error.fault}.") from None
