"""Parquet files, whole or a run of rows at a time."""

import base64
import contextlib
import io
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from julei.errors import InputError
from julei.tables.arrow import (
    MAX_DECIMAL_DIGITS,
    UUID,
    Declared,
    as_ordinal,
    declared_in,
    level_text,
    levels_of,
    polars_columns,
)
from julei.tables.frames import from_frame, mark_nominal
from julei.tables.table import Table
from julei.tables.write_options import DECIMAL_PROPERTY, declared_decimal


class ParquetFile:
    """Polars reads it, unless it has a type that Polars fails on. Then PyArrow does."""

    def __init__(self, source: Path | bytes | IO[bytes], name: str) -> None:
        self._source = source
        self._name = name
        properties = pl.read_parquet_metadata(self._rewound())
        self._decimal = declared_decimal(properties.get(DECIMAL_PROPERTY))
        self._declared = _declared(properties.get("ARROW:schema"))
        # With an odd zone, Polars cannot even tell the schema.
        self._needs_pyarrow = self._declared.has_odd_zone or _has_wide_decimals(self._scan.collect_schema())

    def shape(self) -> tuple[int, int]:
        """Count the rows and the columns."""
        if not self._needs_pyarrow:
            return self._scan.select(pl.len()).collect().item(), len(self._scan.collect_schema())
        with self._in_pyarrow() as file:
            return file.metadata.num_rows, len(file.schema_arrow)

    def whole(self) -> Table:
        """Read all the rows."""
        if not self._needs_pyarrow:
            return self._table(self._scan.collect())
        with self._in_pyarrow() as file:
            return self._table(_frame_of(file.read()))

    def blank(self) -> Table:
        """Make a table of one empty row, with the names and types that every part has."""
        if not self._needs_pyarrow:
            return self._table(self._scan.clear(1).collect())
        with self._in_pyarrow() as file:
            return self._table(_frame_of(file.read_row_groups([])).clear(1))

    def parts(self, rows: range, part_rows: int) -> Iterator[Table]:
        """Read a run of rows, in parts of up to `part_rows`."""
        frames = self._batches(rows, part_rows) if self._needs_pyarrow else self._slices(rows, part_rows)
        rows_before = rows.start
        for table in map(self._table, frames):
            table.rows_before = rows_before
            rows_before += table.n_rows
            yield table

    def _slices(self, rows: range, part_rows: int) -> Iterator[pl.DataFrame]:
        for start in rows[::part_rows]:
            yield self._scan.slice(start, min(part_rows, rows.stop - start)).collect()

    def _batches(self, rows: range, part_rows: int) -> Iterator[pl.DataFrame]:
        """Read from the start of the row group that holds the first row, which is as near as PyArrow can begin."""
        with self._in_pyarrow() as file:
            group_sizes = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
            group_starts = list(accumulate(group_sizes, initial=0))
            first_group = bisect_right(group_starts, rows.start) - 1
            position = group_starts[first_group]
            for batch in file.iter_batches(part_rows, range(first_group, file.num_row_groups)):
                wanted = batch[max(rows.start - position, 0) : rows.stop - position]
                if wanted.num_rows:
                    yield _frame_of(wanted)
                position += batch.num_rows
                if position >= rows.stop:
                    return

    def _table(self, frame: pl.DataFrame) -> Table:
        for position, levels in self._levels.items():
            frame.replace_column(position, as_ordinal(frame.to_series(position), levels))
        table = from_frame(frame, self._name)
        table.originals = [own.ext.to(UUID) if self._is_uuid(own) else own for own in table.originals]
        table.decimal = self._decimal
        mark_nominal(table, self._declared.nominal_numbers)
        return table

    def _is_uuid(self, cells: pl.Series) -> bool:
        """Polars reads a UUID as mere bytes, which would not join with the file if they were written so."""
        if cells.dtype != pl.Binary:
            return False
        with self._in_pyarrow() as file:
            return any(own.path == cells.name and own.logical_type.type == "UUID" for own in file.schema)

    @cached_property
    def _levels(self) -> dict[int, list[str]]:
        """Find the levels of each ordered column, in the whole file."""
        labels = {position: self._stored_levels(position) for position in self._declared.ordered_labels}
        return labels | {position: self._sorted_levels(position) for position in self._declared.ordered_values}

    def _stored_levels(self, position: int) -> list[str]:
        """Read the dictionary that comes before the first row of each row group."""
        levels: list[str] = []
        with self._in_pyarrow() as file:
            name = file.schema_arrow.names[position]
            for group in range(file.num_row_groups):
                for first_row in islice(file.iter_batches(1, [group], [name]), 1):
                    levels.extend(levels_of(first_row.column(name)).drop_nulls())
        return list(dict.fromkeys(levels))

    def _sorted_levels(self, position: int) -> list[str]:
        """Sort the values that occur. Parquet keeps no dictionary of categories that are not text."""
        if self._needs_pyarrow:
            with self._in_pyarrow() as file:
                name = file.schema_arrow.names[position]
                values = pl.concat(_frame_of(batch).unique() for batch in file.iter_batches(columns=[name]))
        else:
            values = self._scan.select(pl.nth(position).unique()).collect()
        return level_text(values.to_series().unique().drop_nulls().sort()).to_list()

    @contextlib.contextmanager
    def _in_pyarrow(self) -> Iterator[Any]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        source = self._rewound()
        try:
            with pq.ParquetFile(pa.BufferReader(source) if isinstance(source, bytes) else source) as file:
                yield file
        except (InputError, MemoryError):
            raise
        except (pa.ArrowException, AssertionError, LookupError, ValueError):  # the last three from pandas' types
            raise InputError(f"{self._name} is a damaged or truncated Parquet file.") from None

    @cached_property
    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._rewound(), glob=False)

    def _rewound(self) -> Path | bytes | IO[bytes]:
        if not isinstance(self._source, Path | bytes):
            self._source.seek(0)
        return self._source


def _frame_of(table: Any) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(table.column_names, polars_columns(table), strict=True)))


def _declared(stored_schema: str | None) -> Declared:
    """Read the Arrow schema that Arrow, pandas and Polars store beside Parquet's own."""
    if stored_schema:
        from nanoarrow import c_array_stream
        from nanoarrow.ipc import InputStream

        # Polars stores types that Arrow lacks, such as Int128, and then reads all of its own file truly.
        with (
            contextlib.suppress(RuntimeError, ValueError),
            InputStream.from_readable(io.BytesIO(base64.b64decode(stored_schema))) as stream,
        ):
            return declared_in(c_array_stream(stream).get_schema())
    return Declared()


def _has_wide_decimals(schema: pl.Schema) -> bool:
    return any(isinstance(dtype, pl.Decimal) and dtype.precision > MAX_DECIMAL_DIGITS for dtype in schema.values())
