"""What the outputs keep to of the table that they came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import polars as pl

from julei.tables.column import NUMERICAL, Column
from julei.tables.numbers import read_numbers
from julei.tables.table import Table

DECIMAL_PROPERTY = "julei decimal mark"
"""The property by which an xlsx or Parquet file that julei wrote says that its text has decimal commas."""
_LABEL_KINDS = ("nominal", "binary", "multi", "text")
_DECIMAL_POINT = r"\d\.\d"


@dataclass(frozen=True)
class WriteOptions:
    decimal: str = "."
    """The decimal mark in the table's text."""
    separator: str = ","
    """Between the fields of a CSV file."""
    is_code: Mapping[str, bool] = field(default_factory=dict)
    """Whether a column's digits are labels, so that 1.50 is not 1.5. For a column not named here, its cells decide."""


def write_options_for(table: Table, columns: Iterable[Column]) -> WriteOptions:
    """Find how to write a table's rows back. `columns` are those whose kinds are known, from this table or a model."""
    present = {name: column for column in columns if (name := table.find(column.name))}
    numbers = {name: column for name, column in present.items() if column.kind in NUMERICAL}
    codes = [name for name, column in present.items() if column.kind in _LABEL_KINDS]
    is_code = dict.fromkeys(numbers, False) | dict.fromkeys(codes, True)
    return WriteOptions(decimal=table.decimal or _decimal_mark(table, numbers), is_code=is_code)


def _decimal_mark(table: Table, numbers: dict[str, Column]) -> str:
    """Return a comma if some numbers are read with it, and none has a decimal point."""
    marks = {
        name: read_numbers(table, name, column.decimal, column.unit).decimal
        for name, column in numbers.items()
        if table.separator or table.values[name].dtype == pl.String
    }
    if "," not in marks.values():
        return "."
    others = (table.cells()[name].cast(pl.String) for name, mark in marks.items() if mark == ".")
    return "." if any(cells.str.contains(_DECIMAL_POINT).any() for cells in others) else ","


def declared_decimal(value: str | None) -> str | None:
    """Return the decimal mark that a file's property gives, if it gives one."""
    return value if value in (".", ",") else None
