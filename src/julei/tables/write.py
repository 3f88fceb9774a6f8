"""Write a table so that a spreadsheet shows its text as text."""

import contextlib
import contextvars
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from julei.errors import InputError
from julei.tables.wording import quote

FORMATS = ("csv", "xlsx", "parquet")
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CELL_LENGTH = 1_048_575, 16_384, 32_767

_FORMULA = r"^(\s*[-+=@]|[\t\r])"
_HARMLESS = r"^\s*([-+][$€£¥]?[\d.,'\s]*\d\.?([eE][-+]?\d+)?\s?[%$€£¥]?|-+|\+)\s*$"
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9][0-9]?)?$"


def check_writable(n_rows: int, n_columns: int, format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"--format takes csv, xlsx or parquet, not {quote(format)}.")
    if format == "xlsx" and (n_rows > _EXCEL_ROWS or n_columns > _EXCEL_COLUMNS):
        raise InputError(
            f"A sheet holds {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns, and this table has "
            f"{n_rows:,} and {n_columns:,}; use --format csv or parquet."
        )


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str], format: str) -> None:
    check_writable(frame.height, frame.width, format)
    write_parts([frame], Path(path), format)


def write_parts(frames: Iterable[pl.DataFrame], path: Path, format: str) -> None:
    """One table from its parts. Only a sheet, which is short, needs them all at once."""
    with _as_os_errors():
        if format == "parquet":
            return _write_parquet(iter(frames), path)
        plain = (pl.DataFrame(list(map(_plain, frame))) for frame in frames)
        with path.open("wb") as file:
            return _write_csv(plain, file) if format == "csv" else _write_xlsx(pl.concat(plain), file)


@contextlib.contextmanager
def _as_os_errors() -> Iterator[None]:
    """Polars gives the number of a fault such as a full disk only in its message."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from None
        raise


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path) -> None:
    first, second = next(frames), next(frames, None)
    if second is None:
        return first.write_parquet(path)
    from polars.io.plugins import register_io_source

    rest, context, faults = itertools.chain([first, second], frames), contextvars.copy_context(), list[Exception]()

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        """Polars runs this on a thread of its own, and would wrap its errors."""
        try:
            while (frame := context.run(next, rest, None)) is not None:
                yield frame.cast(schema)
        except Exception as error:
            faults.append(error)

    schema = first.schema
    register_io_source(source, schema=schema).sink_parquet(path)
    if faults:
        raise faults[0]
    return None


def _plain(cells: pl.Series) -> pl.Series:
    """In a type that both CSV and a sheet can hold."""
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    if cells.dtype == pl.Duration:
        return cells.dt.to_string("polars")
    is_zoned = isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone
    return cells.cast(pl.String) if is_zoned or cells.dtype in (pl.Categorical, pl.Enum, pl.Null) else cells


def _write_csv(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    for number, frame in enumerate(frames):
        if number == 0:
            header = _defused(pl.Series(frame.columns)).to_frame().transpose()
            header.write_csv(file, include_header=False, include_bom=True)
        body = pl.DataFrame([_defused(cells) if cells.dtype == pl.String else cells for cells in frame])
        body.write_csv(file, include_header=False)


def _defused(cells: pl.Series) -> pl.Series:
    """With an apostrophe before the text that a spreadsheet would run."""
    suspects = cells.filter(cells.cast(pl.Float64, strict=False).is_null())
    if not suspects.str.contains(_FORMULA).any():
        return cells
    runs = (cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + cells).zip_with(runs, cells).alias(cells.name)


def _write_xlsx(frame: pl.DataFrame, file: BinaryIO) -> None:
    import xlsxwriter

    columns = [_for_sheet(cells) for cells in frame]
    options = {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True}
    with xlsxwriter.Workbook(file, options) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for position, name in enumerate(frame.columns):
            sheet.write_string(0, position, name, bold)
            sheet.set_column(position, position, 19 if columns[position].dtype == pl.Datetime else 12)
        writers = [_cell_writer(book, sheet, cells.dtype) for cells in columns]
        for row, values in enumerate(zip(*columns, strict=True), 1):
            for position, value in enumerate(values):
                if value is not None:
                    writers[position](row, position, value)


def _for_sheet(cells: pl.Series) -> pl.Series:
    """Text that is plain numbers becomes numbers, and integers that a sheet would round become text."""
    if cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= 1e15).any():
        return cells.cast(pl.String)
    if cells.dtype != pl.String:
        return cells
    if (cells.str.len_chars() > _EXCEL_CELL_LENGTH).any():
        raise InputError(f"Column {quote(cells.name)} has a cell too long for a sheet; use --format csv.")
    is_number = cells.str.contains(_PLAIN_NUMBER)
    if is_number.all():
        return cells.cast(pl.Float64)
    is_code = cells.str.contains(r"^(0[0-9]+|[0-9]{16,})$").any()
    numbers = pl.select(pl.when(is_number & (not is_code)).then(cells.cast(pl.Float64, strict=False))).to_series()
    mixed = [text if number is None else number for text, number in zip(cells, numbers, strict=True)]
    return pl.Series(cells.name, mixed, dtype=pl.Object)


def _cell_writer(book: Any, sheet: Any, dtype: pl.DataType) -> Callable[[int, int, Any], object]:
    """One method for each type, since the general `write` makes formulas and links of text."""
    if dtype.is_temporal():
        pattern = "yyyy-mm-dd" if dtype == pl.Date else "hh:mm:ss" if dtype == pl.Time else "yyyy-mm-dd hh:mm:ss"
        style = book.add_format({"num_format": pattern})
        return lambda row, position, value: sheet.write_datetime(row, position, value, style)
    if dtype == pl.Boolean:
        return sheet.write_boolean
    if dtype == pl.Object:
        return partial(_write_either, sheet)
    return sheet.write_number if dtype.is_numeric() else sheet.write_string


def _write_either(sheet: Any, row: int, position: int, value: str | float) -> None:
    write = sheet.write_string if isinstance(value, str) else sheet.write_number
    write(row, position, value)
