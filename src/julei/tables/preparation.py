"""A fitted preparation, which turns a table into the rows that a metric takes. Columns are matched by name."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.memory import require
from julei.errors import InputError
from julei.spaces.measure import Measure, RowError
from julei.tables.codings import for_each_column
from julei.tables.column import NUMERICAL
from julei.tables.features import Coding, measured
from julei.tables.inputs import BY_CELL, input_values
from julei.tables.matrix import FROM_CORRELATIONS
from julei.tables.numbers import check_one_unit
from julei.tables.reduce import Components
from julei.tables.table import Table

GIVEN = "given"  # the metric of a matrix; for correlations, followed by how they became distances
_MANY_INPUTS = 5


class Prepared(NamedTuple):
    rows: Array  # one for each kept row, as the measure embeds it
    kept: Array  # the table's rows that have at least one input
    missing: Array  # how many inputs each of the table's rows lacks
    unseen: Array  # and how many hold a category that the fit did not see
    values: list[Array]  # of each input, for each of the table's rows

    def is_mostly_blank(self) -> Array:
        """Say which of the table's rows lack over two thirds of many inputs, as after breaking off a survey."""
        n_inputs = len(self.values)
        return self.missing > (2 * n_inputs // 3 if n_inputs >= _MANY_INPUTS else n_inputs)

    def picked(self, row_indices: Array) -> "Prepared":
        """Keep only some of the kept rows, by their positions among those."""
        return self._replace(rows=self.rows[row_indices], kept=self.kept[row_indices])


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

    @property
    def shapes(self) -> list[list[int]]:
        """The positions of the inputs on each circle, and of the two on the sphere."""
        cycles = [[index] for index, coding in enumerate(self.codings) if coding.circle and not coding.is_place]
        place = [index for index, coding in enumerate(self.codings) if coding.is_place]
        return [*cycles, place] if place else cycles

    @property
    def feature_inputs(self) -> Array:
        """For each feature, the position of the input that it comes from."""
        return np.repeat(np.arange(len(self.codings)), [len(coding.fill) for coding in self.codings])

    @property
    def feature_weights(self) -> Array:
        """For a metric that compares cells, what each feature counts for."""
        return self.measure.arrays.get("columns", np.ones((1, len(self.feature_inputs))))[0]

    def apply(self, table: Table) -> Prepared:
        columns = [coding.column for coding in self.codings]
        for column in columns:
            if column.kind in NUMERICAL and (name := table.find(column.name)):
                check_one_unit(table, name)
        values = input_values(table, columns)
        if self.is_given:
            values = [self._as_distances(table, *pair) for pair in zip(self.codings, values, strict=True)]
        return self.embedded(table, values, *self.features(values))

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
                coding.write(values[index], out, self._partner_offsets(index, values))
            elif coding.is_curved:
                out[:] = self.coordinates(index, values)
            else:
                out[0] = coding.scaling.curve(measured(coding.column, values[index]))

        for_each_column(write, len(values), n)
        missing = np.zeros(n, np.int32)
        for column_values in values:
            if np.isnan(column_values.min()):
                missing += np.isnan(column_values)
        blank = missing == len(values)
        rows = features.T[~blank] if blank.any() else features.T
        return np.radians(rows) if self.metric == "haversine" else rows, missing

    def embedded(self, table: Table, values: list[Array], features: Array, missing: Array) -> Prepared:
        kept, unseen = np.flatnonzero(missing < len(values)), np.zeros(table.n_rows, np.int32)
        for coding, column_values in zip(self.codings, values, strict=True):
            if not coding.is_number:
                unseen += column_values < 0
        with _naming_rows(table, kept):
            rows = self._embed(features)
        return Prepared(rows, kept, missing, unseen, values)

    def _embed(self, features: Array) -> Array:
        return self.measure.embed(self.components.project(features) if self.components else features)

    def rows_of(self, values: list[Array]) -> Array:
        """Prepare rows from each input's values."""
        return self._embed(self.features(values)[0])

    def wild_rows(self, values: list[Array]) -> Array:
        """Return the rows that have a wild cell, as rising positions among the values."""
        masks = [coding.is_wild(line) for coding, line in zip(self.codings, values, strict=True) if coding.wild]
        return np.flatnonzero(np.logical_or.reduce(masks)) if masks else np.empty(0, np.intp)

    def without_wild_rows(self, prepared: Prepared) -> Prepared:
        wild_rows = self.wild_rows(prepared.values)
        return prepared.picked(~np.isin(prepared.kept, wild_rows)) if len(wild_rows) else prepared

    def coordinates(self, index: int, values: list[Array]) -> list[Array]:
        """Return the features of an input on a circle or a sphere, with NaN where it is missing."""
        coding = self.codings[index]
        assert coding.circle is not None
        lines = coding.circle.coordinates(values[index], self._partner_offsets(index, values))
        return [line * coding.factor for line in lines]

    def _partner_offsets(self, index: int, values: list[Array]) -> Array | None:
        """Return the longitudes' offsets for a latitude, and the reverse."""
        if not self.codings[index].is_place:
            return None
        partners = (other for other, coding in enumerate(self.codings) if coding.is_place and other != index)
        circle = self.codings[partner := next(partners)].circle
        return circle.offsets(values[partner]) if circle else None

    def width(self) -> int:
        """How many values a prepared row has. Raises ValueError where the parts do not fit together."""
        probe = np.arange(1.0, 1 + sum(len(coding.fill) for coding in self.codings))[None] / 1e3
        with np.errstate(all="ignore"):
            for coding in self.codings:
                coding.write(np.ones(1), np.empty((len(coding.fill), 1)), np.zeros(1) if coding.is_place else None)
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


@contextlib.contextmanager
def _naming_rows(table: Table, kept: Array) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise InputError(f"In {table.name}, {table.place(int(kept[error.row]))} {error.fault}.") from None
