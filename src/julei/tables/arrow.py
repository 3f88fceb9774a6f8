"""The Arrow types that Polars reads wrongly or not at all, in Parquet files and in tables in memory.

Polars drops the order of a dictionary and forgets that numbers were categories. It fails on 256-bit decimals, and on
zones that are not a whole number of hours from UTC. PyArrow converts such columns. It takes a tenth of a second to
import, so nanoarrow reads the schema that tells whether there are any.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from julei.tables.flat import as_text, flattened

MAX_DECIMAL_DIGITS = 38  # the most that Polars holds
UUID = pl.Extension("julei.uuid", pl.Binary)  # marks bytes that are to be written as UUIDs, which Polars cannot do
# These match the format strings of Arrow's C data interface.
_NUMBER_FORMAT = re.compile(r"[cCsSiIlLefg]|d:.*")
_TEXT_FORMAT = re.compile(r"v?[uUzZ]")
_ODD_ZONE_FORMAT = re.compile(r"ts.:[-+]\d\d:?(?!00)\d\d")
_ORDERED_FLAG = 1


@dataclass
class Declared:
    """What an Arrow schema says that Polars would lose. Columns are given by position."""

    ordered_labels: list[int] = field(default_factory=list)
    ordered_values: list[int] = field(default_factory=list)
    """Ordered categories that are not text, such as numbers."""
    nominal_numbers: list[int] = field(default_factory=list)
    has_odd_zone: bool = False


def declared_in(schema: Any) -> Declared:
    """Go through the columns of an Arrow schema from any library."""
    import nanoarrow

    declared = Declared()
    for position, column in enumerate(nanoarrow.c_schema(schema).children):
        if (dictionary := column.dictionary) is None:
            declared.has_odd_zone = declared.has_odd_zone or _has_odd_zone(column)
        elif not column.flags & _ORDERED_FLAG:
            if _NUMBER_FORMAT.fullmatch(dictionary.format):
                declared.nominal_numbers.append(position)
        elif not _TEXT_FORMAT.fullmatch(dictionary.format):
            declared.ordered_values.append(position)
        elif not _is_polars_enum(column):
            declared.ordered_labels.append(position)
    return declared


def _has_odd_zone(column: Any) -> bool:
    if column.n_children:
        return any(map(_has_odd_zone, column.children))
    return bool(_ODD_ZONE_FORMAT.match(column.format))


def _is_polars_enum(column: Any) -> bool:
    return any(key.startswith(b"_PL_ENUM") for key in column.metadata or ())


def is_nominal_numbers(arrow_type: Any) -> bool:
    """Tell whether a PyArrow type is an unordered dictionary of numbers."""
    import pyarrow as pa

    return bool(declared_in(pa.schema({"column": arrow_type})).nominal_numbers)


def polars_columns(table: Any) -> list[pl.Series]:
    """Convert the columns of a PyArrow table or batch. They are named by position, since their own names may repeat."""
    import pyarrow as pa

    # A field's metadata names its extension type, where PyArrow does not know that type.
    fields = [pa.field(str(i), _readable_type(own.type), metadata=own.metadata) for i, own in enumerate(table.schema)]
    readable = pa.Table.from_arrays(table.columns, schema=pa.schema(fields))
    return pl.Series(readable).struct.unnest().get_columns() if fields else []


def _readable_type(arrow_type: Any) -> Any:
    """Find a type for Polars in which a time keeps its instant, and a decimal its digits."""
    import pyarrow as pa

    if pa.types.is_timestamp(arrow_type) and _ODD_ZONE_FORMAT.match(f"tsu:{arrow_type.tz}"):
        return pa.timestamp(arrow_type.unit, "UTC")
    if pa.types.is_decimal256(arrow_type):
        fits = 0 <= arrow_type.scale <= arrow_type.precision <= MAX_DECIMAL_DIGITS
        return pa.decimal128(arrow_type.precision, arrow_type.scale) if fits else pa.string()
    if pa.types.is_struct(arrow_type):
        return pa.struct([child.with_type(_readable_type(child.type)) for child in arrow_type])
    if pa.types.is_list(arrow_type) or pa.types.is_large_list(arrow_type):
        return pa.large_list(_readable_type(arrow_type.value_type))
    return arrow_type


def levels_of(dictionary_array: Any) -> pl.Series:
    """Spell the categories of a PyArrow dictionary array, in their order."""
    import pyarrow as pa

    (levels,) = polars_columns(pa.table({"levels": dictionary_array.dictionary}))
    return level_text(levels)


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
    import pyarrow as pa

    stream = pa.chunked_array(source)
    table = pa.Table.from_struct_array(stream) if pa.types.is_struct(stream.type) else pa.table({"": stream})
    declared = declared_in(table.schema)
    columns = polars_columns(table)
    for position in declared.ordered_labels + declared.ordered_values:
        categories = table.column(position).combine_chunks()
        levels = levels_of(categories)
        columns[position] = as_ordinal(levels.gather(pl.Series(categories.indices)), levels.drop_nulls().to_list())
    return table.column_names, columns, declared
