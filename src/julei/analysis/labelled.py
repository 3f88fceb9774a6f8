"""A table with its labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from julei.analysis.beyond import FarCounts
from julei.engine.arrays import Array
from julei.tables.column import Column
from julei.tables.outputs import GAPS
from julei.tables.prepare import Prepared
from julei.tables.table import Table
from julei.tables.write_options import WriteOptions, write_options_for

WORDS = {"point": ("noise", "border", "core")}  # facts that are kept as numbers, and shown as these


@dataclass
class Labelled:
    """A table's labels, with the facts that go beside them."""

    table: Table
    labels: Array
    facts: dict[str, Array]
    notes: list[str]
    far: FarCounts = field(default_factory=FarCounts)

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    def counts(self, k: int) -> list[int]:
        """The noise, and then each cluster's rows."""
        return list(np.bincount(self.labels + 1, minlength=k + 1).tolist())

    @property
    def outliers(self) -> int:
        return int(np.count_nonzero(self.facts.get("outlier", ())))

    def frame(self, names: Sequence[str] | None, format: str = "") -> pl.DataFrame:
        """The cells as typed, and after them the cluster, its name if there are names, and the facts."""
        added = {"cluster": pl.Series(self.labels)}
        if names is not None:
            added["cluster_name"] = pl.Series([None, *names], dtype=pl.String).gather(self.labels + 1)
        added |= {name: _column(name, values) for name, values in self.facts.items()}
        cells = self.table.cells()
        if format == "parquet":
            cells = cells.with_columns(own for own in self.table.originals if own.dtype != pl.Object)
        return with_columns(cells, added)

    def frames(self, names: Sequence[str] | None, format: str) -> Iterable[pl.DataFrame]:
        return [self.frame(names, format)]

    def write_options(self, columns: Sequence[Column]) -> WriteOptions:
        """Find how the table spells its numbers, so that the outputs keep to it."""
        return write_options_for(self.table, columns)

    def native(self, names: Sequence[str] | None) -> Any:
        return self.table.native(self.frame(names), keep_index=True)


def _column(name: str, values: Array) -> pl.Series:
    if name == "second_choice":
        return pl.Series(values).replace(-1, None)
    return pl.Series(WORDS[name]).gather(values) if name in WORDS else pl.Series(values, nan_to_null=True)


def with_columns(cells: pl.DataFrame, added: dict[str, pl.Series]) -> pl.DataFrame:
    """Each under its own name, or another where the cells have that one."""
    return cells.hstack([column.alias(free_name(name, cells.columns)) for name, column in added.items()])


def free_name(name: str, taken: list[str]) -> str:
    """A name that no column has, even to a spreadsheet that ignores case."""
    used = {column.casefold() for column in taken}
    return next(n for n in (name, *(f"{name}_{i}" for i in range(2, len(taken) + 3))) if n not in used)


def renumbered(labels: Array, numbers: Array) -> Array:
    """Noise stays noise."""
    return np.append(numbers, -1).astype(np.int32)[labels]


def shares_of(totals: Array, k: int) -> Array:
    """Return the k clusters' shares, from the total weight of the noise and then of each cluster."""
    return np.pad(totals, (0, k + 1 - len(totals)))[1:] / totals.sum()


def scattered(values: Array, places: Array, n: int, elsewhere: float) -> Array:
    result = np.full(n, elsewhere, values.dtype)
    result[places] = values
    return result


def laid_out(
    table: Table, labels: Array, facts: dict[str, Array], places: Array, prepared: Prepared | None
) -> Labelled:
    """From what is known of the rows at `places`."""
    facts = {
        name: scattered(fact, places, table.n_rows, 0 if name in WORDS else np.nan) for name, fact in facts.items()
    }
    gaps = zip(GAPS, (prepared.missing, prepared.unseen), strict=True) if prepared else ()
    facts |= {name: count for name, count in gaps if count.any()}
    return Labelled(table, scattered(labels, places, table.n_rows, -1), facts, [])
