"""Parquet files, whole or a run of rows at a time."""

import base64
import contextlib
import io
import mmap
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from julei.errors import InputError
from julei.tables.arrow import (
    MAX_DECIMAL_DIGITS,
    DecimalSize,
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

_BATCH_ROWS = 65_536  # where the caller has no size of part in mind


class ParquetFile:
    """Polars reads it, unless it has a type that Polars fails on. Then arro3 does, from the first row on."""

    def __init__(self, source: Path | bytes | IO[bytes], name: str) -> None:
        self._source = source
        self._name = name
        properties = pl.read_parquet_metadata(self._rewound())
        self._decimal = declared_decimal(properties.get(DECIMAL_PROPERTY))
        self._declared = _declared(properties.get("ARROW:schema"))
        if not self._declared.odd_zones:  # for which Polars cannot even tell the schema
            self._declared.wide_decimals = _wide_decimals(self._scan.collect_schema())

    @property
    def can_skip_rows(self) -> bool:
        """Tell whether reading can start at any row without going through those before it."""
        return not (self._declared.odd_zones or self._declared.wide_decimals)

    def shape(self) -> tuple[int, int]:
        """Count the rows and the columns."""
        if self.can_skip_rows:
            return self._scan.select(pl.len()).collect().item(), len(self._scan.collect_schema())
        return sum(batch.num_rows for batch in self._batches(_BATCH_ROWS)), self._blank_frame().width

    def whole(self) -> Table:
        frames = [self._scan.collect()] if self.can_skip_rows else self._converted_frames(_BATCH_ROWS)
        return self._table(pl.concat(list(frames) or [self._blank_frame().clear()]))

    def blank(self) -> Table:
        """Make a table of one empty row, with the names and types that every part has."""
        return self._table(self._blank_frame())

    def parts(self, rows: range, part_rows: int) -> Iterator[Table]:
        """Read a run of rows, which starts at a multiple of `part_rows`."""
        if self.can_skip_rows:
            frames = self._slices(rows, part_rows)
        else:
            frames = islice(self._converted_frames(part_rows), rows.start // part_rows, -(-rows.stop // part_rows))
        rows_before = rows.start
        for table in map(self._table, frames):
            table.rows_before = rows_before
            rows_before += table.n_rows
            yield table

    def _table(self, frame: pl.DataFrame) -> Table:
        for position, levels in self._levels.items():
            frame.replace_column(position, as_ordinal(frame.to_series(position), levels))
        table = from_frame(frame, self._name)
        table.decimal = self._decimal
        mark_nominal(table, self._declared.nominal_numbers)
        return table

    @cached_property
    def _levels(self) -> dict[int, list[str]]:
        """Find the levels of each ordered column.

        Labels are stored in order in a dictionary before the first row. Numbers are stored bare, so they are sorted.
        """
        levels = {}
        if self._declared.ordered_labels:
            for first_row in self._batches(1):
                levels = {position: levels_of(first_row[position]) for position in self._declared.ordered_labels}
                break
        for position in self._declared.ordered_numbers:
            levels[position] = level_text(self._distinct(position).drop_nulls().sort()).to_list()
        return levels

    def _distinct(self, position: int) -> pl.Series:
        if self.can_skip_rows:
            return self._scan.select(pl.nth(position).unique()).collect().to_series()
        return pl.concat(frame.to_series(position).unique() for frame in self._converted_frames(_BATCH_ROWS)).unique()

    def _blank_frame(self) -> pl.DataFrame:
        if self.can_skip_rows:
            return self._scan.clear(1).collect()
        return next(self._converted_frames(1), pl.DataFrame()).clear(1)

    def _slices(self, rows: range, part_rows: int) -> Iterator[pl.DataFrame]:
        whole = self._scan
        return (whole.slice(start, min(part_rows, rows.stop - start)).collect() for start in rows[::part_rows])

    def _converted_frames(self, n_rows: int) -> Iterator[pl.DataFrame]:
        for batch in self._batches(n_rows):
            columns = polars_columns(batch.columns, self._declared)
            yield pl.DataFrame(dict(zip(batch.column_names, columns, strict=True)))

    def _batches(self, n_rows: int) -> Iterator[Any]:
        from arro3.io import read_parquet

        try:
            yield from read_parquet(self._bytes(), batch_size=n_rows)
        except (KeyboardInterrupt, GeneratorExit, MemoryError):
            raise
        except BaseException:  # arro3 raises a bare Exception, or a Rust panic, whose class cannot be imported
            raise InputError(f"{self._name} is a damaged or truncated Parquet file.") from None

    @cached_property
    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._rewound(), glob=False)

    def _rewound(self) -> Path | bytes | IO[bytes]:
        if not isinstance(self._source, Path | bytes):
            self._source.seek(0)
        return self._source

    def _bytes(self) -> Any:
        """Give arro3 the file. One that is open is mapped, since other readers move its position between batches."""
        if isinstance(self._source, Path | bytes):
            return self._source
        return mmap.mmap(self._source.fileno(), 0, access=mmap.ACCESS_READ)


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


def _wide_decimals(schema: pl.Schema) -> dict[int, DecimalSize]:
    """Find them in Parquet's own schema, since databases write them without an Arrow schema."""
    return {
        position: DecimalSize(dtype.precision, dtype.scale)
        for position, dtype in enumerate(schema.dtypes())
        if isinstance(dtype, pl.Decimal) and dtype.precision > MAX_DECIMAL_DIGITS
    }
