"""Write a table as an xlsx sheet in which every cell keeps its value, and text is never a formula or a link."""

import contextlib
import datetime
import io
import tempfile
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from julei.errors import InputError
from julei.tables.sheet_cells import EXACT_BELOW, number_text
from julei.tables.wording import quote
from julei.tables.write_options import DECIMAL_PROPERTY, WriteOptions

_MAX_CELL_LENGTH = 32_767
_MAX_DIGITS = 15  # the most that a sheet keeps of a number
_FIRST_TRUE_DAY = datetime.date(1900, 3, 1)  # a sheet has no days before 1900, and takes that year for a leap year
_DATETIME_WIDTH = 19  # in characters; a narrower column shows ####
_USUAL_WIDTH = 12
_PLAIN_NUMBER = {
    ".": r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9][0-9]?)?$",
    ",": r"^-?(0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}(\.[0-9]{3}){1,4})(,[0-9]+)?([eE][-+][0-9][0-9]?)?$",
}
_CODE = r"^(0[0-9]+|-?[0-9]{16,}([.,][0-9]+)?)$"  # a leading zero, or more digits than a sheet keeps


def write_xlsx(frame: pl.DataFrame, path: Path, options: WriteOptions) -> None:
    """Write the sheet. Any failure to do so is an OSError, and leaves no temporary files."""
    columns = [_for_sheet(cells, options) for cells in frame]
    packed = io.BytesIO()  # XlsxWriter would leave its archive open if the disk filled up under it
    with tempfile.TemporaryDirectory(prefix=".julei-", dir=path.parent) as scratch:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch})
        if options.decimal != ".":
            book.set_custom_property(DECIMAL_PROPERTY, options.decimal, "text")
        sheet = book.add_worksheet()
        try:
            _write_cells(book, sheet, columns)
            book.close()
        except FileCreateError as error:
            cause = error.args[0]
            traceback.clear_frames(cause.__traceback__)  # lets the half-written archive close before its buffer does
            raise cause from None
        finally:
            with contextlib.suppress(OSError):
                sheet.row_data_fh.close()
    path.write_bytes(packed.getbuffer())


def _write_cells(book: Any, sheet: Any, columns: list[pl.Series]) -> None:
    bold = book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for position, cells in enumerate(columns):
        sheet.write_string(0, position, cells.name, bold)
        sheet.set_column(position, position, _DATETIME_WIDTH if cells.dtype == pl.Datetime else _USUAL_WIDTH)
    writers = [_cell_writer(book, sheet, cells) for cells in columns]
    for row, values in enumerate(zip(*columns, strict=True), 1):
        for position, value in enumerate(values):
            if value is not None:
                writers[position](row, position, value)


def _for_sheet(cells: pl.Series, options: WriteOptions) -> pl.Series:
    """Make numbers of text that is plain numbers, and text of the values that a sheet would change."""
    if cells.dtype == pl.String:
        return _text_for_sheet(cells, options)
    if cells.dtype.is_float():
        numbers = cells if cells.dtype == pl.Float64 else cells.cast(pl.String).cast(pl.Float64)
        is_infinite = numbers.is_infinite().fill_null(False)
        return _numbers_or_text(numbers.set(is_infinite, None), cells.cast(pl.String)) if is_infinite.any() else numbers
    if cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= EXACT_BELOW).any():
        return cells.cast(pl.String)
    if cells.dtype.is_decimal():
        text = cells.cast(pl.String)
        digits = text.str.replace(r"\.(\d*?)0*$", "${1}").str.strip_chars_start("-0")
        is_exact = (digits.str.len_bytes() <= _MAX_DIGITS).all()
        return text.cast(pl.Float64) if is_exact else text.str.replace(".", options.decimal, literal=True)
    if cells.dtype in (pl.Date, pl.Datetime) and (cells.dt.date() < _FIRST_TRUE_DAY).any():
        return cells.cast(pl.String)
    return cells


def _text_for_sheet(cells: pl.Series, options: WriteOptions) -> pl.Series:
    if (cells.str.len_chars() > _MAX_CELL_LENGTH).any():
        raise InputError(f"Column {quote(cells.name)} has a cell too long for a sheet; use --format csv.")
    is_number = cells.str.contains(_PLAIN_NUMBER[options.decimal]).fill_null(False)
    if not is_number.any() or cells.str.contains(_CODE).any():
        return cells
    spellings = cells.set(~is_number, None)
    if options.decimal == ",":
        spellings = spellings.str.replace_many([".", ","], ["", "."])
    numbers = spellings.cast(pl.Float64)
    return cells if _would_change_codes(cells, numbers, options) else _numbers_or_text(numbers, cells)


def _would_change_codes(cells: pl.Series, numbers: pl.Series, options: WriteOptions) -> bool:
    """Tell whether a column's digits are labels that would be spelled otherwise as numbers, as 1.50 would.

    Unless its kind is known, they are labels if two are the same number, as 1.1 and 1.10 are.
    """
    spellings = cells.set(numbers.is_null(), None)
    if cells.name in options.is_code:
        return options.is_code[cells.name] and not spellings.equals(number_text(numbers))
    return spellings.str.strip_suffix(f"{options.decimal}0").n_unique() > numbers.n_unique()


def _numbers_or_text(numbers: pl.Series, text: pl.Series) -> pl.Series:
    """Take the number in each row that has one, and the text in the others."""
    if numbers.count() == text.count():
        return numbers
    mixed = [cell if number is None else number for cell, number in zip(text, numbers, strict=True)]
    return pl.Series(text.name, mixed, dtype=pl.Object)


def _cell_writer(book: Any, sheet: Any, cells: pl.Series) -> Callable[[int, int, Any], object]:
    """Choose one method for each type, since the general `write` makes formulas and links of text."""
    if cells.dtype.is_temporal():
        style = book.add_format({"num_format": _time_format(cells)})
        if cells.dtype == pl.Duration:
            day = datetime.timedelta(days=1)
            return lambda row, position, value: sheet.write_number(row, position, value / day, style)
        return lambda row, position, value: sheet.write_datetime(row, position, value, style)
    if cells.dtype == pl.Boolean:
        return sheet.write_boolean
    if cells.dtype == pl.Object:
        return partial(_write_number_or_text, sheet)
    return sheet.write_number if cells.dtype.is_numeric() else sheet.write_string


def _time_format(cells: pl.Series) -> str:
    if cells.dtype == pl.Date:
        return "yyyy-mm-dd"
    if cells.dtype == pl.Duration:
        has_fractions = (cells.dt.total_milliseconds() % 1000 != 0).any()
        return "[h]:mm:ss.000" if has_fractions else "[h]:mm:ss"
    return "hh:mm:ss" if cells.dtype == pl.Time else "yyyy-mm-dd hh:mm:ss"


def _write_number_or_text(sheet: Any, row: int, position: int, value: str | float) -> None:
    write = sheet.write_string if isinstance(value, str) else sheet.write_number
    write(row, position, value)
