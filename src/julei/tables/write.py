"""Write a table so that a spreadsheet shows its text as text."""

import contextlib
import contextvars
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from julei.errors import InputError
from julei.tables.arrow import UUID
from julei.tables.durations import duration_text
from julei.tables.formulas import with_apostrophes
from julei.tables.wording import quote
from julei.tables.write_options import DECIMAL_PROPERTY, WriteOptions

FORMATS = ("csv", "xlsx", "parquet")
_EXCEL_ROWS = 1_048_575  # under the header
_EXCEL_COLUMNS = 16_384
_TIME_OF_DAY = "%H:%M:%S%.f"  # Polars would always add nine decimals


def check_writable(n_rows: int, n_columns: int, format: str) -> None:
    """Refuse a format that is unknown, or that cannot hold a table of this size."""
    if format not in FORMATS:
        raise InputError(f"--format takes csv, xlsx or parquet, not {quote(format)}.")
    if format == "xlsx" and (n_rows > _EXCEL_ROWS or n_columns > _EXCEL_COLUMNS):
        raise InputError(
            f"A sheet holds {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns, and this table has "
            f"{n_rows:,} and {n_columns:,}; use --format csv or parquet."
        )


def write_table(
    frame: pl.DataFrame, path: str | os.PathLike[str], format: str, options: WriteOptions | None = None
) -> None:
    """Write a table as csv, xlsx or parquet, with the decimal mark that the options give."""
    check_writable(frame.height, frame.width, format)
    write_parts([frame], Path(path), format, options)


def write_parts(frames: Iterable[pl.DataFrame], path: Path, format: str, options: WriteOptions | None = None) -> None:
    """Write one table from its parts. Only a sheet, which is short, needs them all at once."""
    options = options or WriteOptions()
    with _as_os_errors():
        if format == "parquet":
            _write_parquet(iter(frames), path, options)
        elif format == "csv":
            _write_csv(frames, path, options)
        else:
            _write_sheet(frames, path, options)


@contextlib.contextmanager
def _as_os_errors() -> Iterator[None]:
    """Polars gives the number of a fault such as a full disk only in its message."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from None
        raise


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path, options: WriteOptions) -> None:
    properties = None if options.decimal == "." else {DECIMAL_PROPERTY: options.decimal}
    first = next(frames)
    if UUID in first.dtypes:
        _write_with_uuids(itertools.chain([first], frames), path, properties)
        return
    if (second := next(frames, None)) is None:
        first.write_parquet(path, metadata=properties)
        return
    from polars.io.plugins import register_io_source

    all_frames = itertools.chain([first, second], frames)
    context = contextvars.copy_context()
    faults: list[Exception] = []

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        """Polars runs this on a thread of its own, and would wrap its errors."""
        try:
            while (frame := context.run(next, all_frames, None)) is not None:
                yield frame.cast(schema)
        except Exception as error:
            faults.append(error)

    schema = first.schema
    register_io_source(source, schema=schema).sink_parquet(path, metadata=properties)
    if faults:
        raise faults[0]


def _write_sheet(frames: Iterable[pl.DataFrame], path: Path, options: WriteOptions) -> None:
    from julei.tables.write_xlsx import write_xlsx

    frame = pl.concat(pl.DataFrame(list(map(_plain, part))) for part in frames)
    check_writable(frame.height, frame.width, "xlsx")  # XlsxWriter would drop the cells that do not fit
    write_xlsx(frame, path, options)


def _write_with_uuids(frames: Iterator[pl.DataFrame], path: Path, properties: dict[str, str] | None) -> None:
    """Write Parquet through PyArrow, which has the type of fixed width that a UUID needs."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def converted(frame: pl.DataFrame) -> Any:
        table = frame.to_arrow().replace_schema_metadata(properties)
        for position, cells in enumerate(frame):
            if cells.dtype == UUID:
                table = table.set_column(position, cells.name, pa.array(cells.ext.storage().to_list(), pa.uuid()))
        return table

    tables = map(converted, frames)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _write_csv(frames: Iterable[pl.DataFrame], path: Path, options: WriteOptions) -> None:
    with path.open("wb") as file:
        for number, frame in enumerate(frames):
            if number == 0:
                header = with_apostrophes(pl.Series(frame.columns)).to_frame().transpose()
                header.write_csv(file, include_header=False, include_bom=True, separator=options.separator)
            pl.DataFrame(list(map(_for_csv, frame))).write_csv(
                file,
                include_header=False,
                separator=options.separator,
                decimal_comma=options.decimal == ",",
                time_format=_TIME_OF_DAY,
            )


def _for_csv(cells: pl.Series) -> pl.Series:
    cells = duration_text(cells) if cells.dtype == pl.Duration else _plain(cells)
    return with_apostrophes(cells) if cells.dtype == pl.String else cells


def _plain(cells: pl.Series) -> pl.Series:
    """Convert to a type that both CSV and a sheet can hold."""
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    is_zoned = isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone
    return cells.cast(pl.String) if is_zoned or cells.dtype in (pl.Categorical, pl.Enum, pl.Null) else cells
