"""The types and metadata that the columns of several files share, and how each file is brought to them."""

from collections.abc import Iterable
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import polars as pl

from julei.tables.durations import duration_text
from julei.tables.sheet_cells import number_text
from julei.tables.table import ColumnMetadata, Table


def shared_type(first: pl.DataType, second: pl.DataType) -> pl.DataType:
    """Find a type that holds the values of both. Polars raises an error if there is none."""
    if isinstance(first, pl.Enum) and isinstance(second, pl.Enum):
        return _shared_order(first.categories.to_list(), second.categories.to_list())
    if pl.Null in (first, second):
        return second if first == pl.Null else first
    if pl.Enum in (first, second) or (pl.String in (first, second) and pl.Duration in (first, second)):
        return pl.String()
    frames = (pl.DataFrame(schema={"column": dtype}) for dtype in (first, second))
    return pl.concat(frames, how="vertical_relaxed").dtypes[0]


def _shared_order(first: list[str], second: list[str]) -> pl.DataType:
    """Put the levels of two ordinals in an order that keeps both, or make them text if they disagree."""
    levels = pl.Series([*first, *second], dtype=pl.String).unique()
    numbers = levels.cast(pl.Float64, strict=False)
    by_value = [] if numbers.has_nulls() else levels.gather(numbers.arg_sort()).to_list()
    for orders in ([first, second, by_value], [first, second]):
        sorter = TopologicalSorter[str]({level: [] for level in [*first, *second]})
        for order in orders:
            for lower, higher in pairwise(order):
                sorter.add(higher, lower)
        try:
            return pl.Enum(list(sorter.static_order()))
        except CycleError:
            continue
    return pl.String()


def shared_metadata(of_files: Iterable[dict[str, ColumnMetadata]]) -> dict[str, ColumnMetadata]:
    """Gather what any file says of each column. Where they differ, the first holds."""
    shared: dict[str, ColumnMetadata] = {}
    for metadata in of_files:
        for name, later in metadata.items():
            earlier = shared.get(name, later)
            shared[name] = replace(
                earlier,
                label=earlier.label or later.label,
                is_nominal=earlier.is_nominal or later.is_nominal,
                value_labels=dict(sorted((later.value_labels | earlier.value_labels).items())),
            )
    return shared


def as_type(table: Table, name: str, dtype: pl.DataType) -> pl.Series:
    """Cast a column. Where it becomes text, it is spelled as the files that hold it as text spell it."""
    cells = table.cells()[name]
    if isinstance(dtype, pl.Enum) and cells.dtype != dtype:
        return cells.cast(pl.String).cast(dtype)
    if dtype == pl.String and cells.dtype == pl.Duration:
        return duration_text(cells)
    if dtype == pl.String and cells.dtype.is_numeric() and name in table.metadata:
        codes = cells.cast(pl.Float64)
        labels = table.value_labels(name)
        return codes.replace_strict(labels, default=number_text(codes), return_dtype=pl.String)
    return cells.cast(dtype)
