"""The Arrow types that Polars reads wrongly or not at all, in Parquet files and in tables in memory.

Polars drops the order of a dictionary and forgets that numbers were categories. It fails on 256-bit decimals, and on
zones that are not a whole number of hours from UTC. nanoarrow tells which columns these are, and arro3 converts them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from julei.tables.flat import as_text, flattened

MAX_DECIMAL_DIGITS = 38  # the most that Polars holds
# These match the format strings of Arrow's C data interface.
_NUMBER_FORMAT = re.compile(r"[cCsSiIlLefg]|d:.*")
_DECIMAL256_FORMAT = re.compile(r"d:(\d+),(-?\d+),256")
_ODD_ZONE_FORMAT = re.compile(r"ts.:[-+]\d\d:?(?!00)\d\d")
_ORDERED_FLAG = 1


class DecimalSize(NamedTuple):
    precision: int
    scale: int


@dataclass
class Declared:
    """What an Arrow schema says that Polars would lose. Columns are given by position."""

    ordered_numbers: list[int] = field(default_factory=list)
    ordered_labels: list[int] = field(default_factory=list)
    nominal_numbers: list[int] = field(default_factory=list)
    odd_zones: list[int] = field(default_factory=list)
    wide_decimals: dict[int, DecimalSize] = field(default_factory=dict)

    @property
    def ordered(self) -> list[int]:
        return self.ordered_numbers + self.ordered_labels


def declared_in(schema: Any) -> Declared:
    """Go through the columns of a nanoarrow schema."""
    declared = Declared()
    for position, column in enumerate(schema.children):
        if (dictionary := column.dictionary) is None:
            if decimal := _DECIMAL256_FORMAT.match(column.format):
                declared.wide_decimals[position] = DecimalSize(*map(int, decimal.groups()))
            elif _ODD_ZONE_FORMAT.match(column.format):
                declared.odd_zones.append(position)
        elif _NUMBER_FORMAT.fullmatch(dictionary.format):
            is_ordered = column.flags & _ORDERED_FLAG
            (declared.ordered_numbers if is_ordered else declared.nominal_numbers).append(position)
        elif column.flags & _ORDERED_FLAG and not _is_polars_enum(column):
            declared.ordered_labels.append(position)
    return declared


def is_nominal_numbers(arrow_type: Any) -> bool:
    """Tell whether an Arrow type is an unordered dictionary of numbers."""
    import nanoarrow

    return bool(declared_in(nanoarrow.c_schema(nanoarrow.struct([arrow_type]))).nominal_numbers)


def _is_polars_enum(column: Any) -> bool:
    return any(key.startswith(b"_PL_ENUM") for key in column.metadata or ())


def polars_columns(columns: Sequence[Any], declared: Declared) -> list[pl.Series]:
    """Convert arro3's columns. A time keeps its instant, in UTC, and a decimal its digits, as text if need be."""
    from arro3.core import DataType

    columns = list(columns)
    for position in declared.odd_zones:
        columns[position] = columns[position].cast(DataType.timestamp(columns[position].type.time_unit, tz="UTC"))
    for position, (precision, scale) in declared.wide_decimals.items():
        fits = 0 <= scale <= precision <= MAX_DECIMAL_DIGITS
        columns[position] = columns[position].cast(DataType.decimal128(precision, scale) if fits else DataType.string())
    return list(map(pl.Series, columns))


def levels_of(dictionary_array: Any) -> list[str]:
    """Spell the categories of an arro3 dictionary array, in their order."""
    from arro3.core import dictionary_dictionary

    return level_text(pl.Series(dictionary_dictionary(dictionary_array))).drop_nulls().to_list()


def level_text(cells: pl.Series) -> pl.Series:
    """Spell categories as they are spelled in a pandas frame."""
    cells = flattened(cells)
    is_spelled_alike = cells.dtype in (pl.String, pl.Categorical) or cells.dtype.is_integer()
    return cells.cast(pl.String) if is_spelled_alike else as_text(cells)


def as_ordinal(cells: pl.Series, levels: Sequence[str]) -> pl.Series:
    """Make an Enum of these levels, followed by any others that the cells hold."""
    labels = cells if cells.dtype == pl.Categorical else level_text(cells)
    found = labels.unique().drop_nulls().cast(pl.String).sort()
    return labels.cast(pl.Enum(list(dict.fromkeys([*levels, *found])))).alias(cells.name)


def read_stream(source: Any) -> tuple[list[str], list[pl.Series], Declared]:
    """Read the names and columns of anything that exports an Arrow stream, be it a table or one column."""
    import nanoarrow
    from arro3.core import ChunkedArray, Table

    stream = nanoarrow.c_array_stream(source)
    schema = stream.get_schema()
    if schema.format == "+s" and b"ARROW:extension:name" not in (schema.metadata or ()):
        table = Table.from_arrow(stream)
    else:
        table = Table.from_arrays([ChunkedArray.from_arrow(stream)], names=[schema.name or ""])
        schema = nanoarrow.c_schema(nanoarrow.struct([schema]))
    declared = declared_in(schema)
    columns = polars_columns(table.columns, declared)
    for position in declared.ordered:
        levels = [level for chunk in table.column(position).chunks for level in levels_of(chunk)]
        columns[position] = as_ordinal(columns[position], levels)
    return table.column_names, columns, declared
