"""Spreadsheets: xlsx, xls and ods."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import fastexcel
import polars as pl

from julei.errors import InputError
from julei.tables.body import as_rows, data_rows, name_columns, take
from julei.tables.extents import check_archive
from julei.tables.header import HEAD_ROWS, Options, filled, find_top
from julei.tables.merged import copied_down
from julei.tables.spelling import name_key
from julei.tables.table import Table
from julei.tables.wording import quote, say, some

# How a number cell comes out as text; 007, 1.50 and an 18-digit ID were text in the sheet.
_NUMBER_CELL = r"^-?(0|[1-9]\d{0,14})(\.\d*[1-9])?(e[-+]?\d+)?$"
_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    ParseError,
    EOFError,
    OSError,
    LookupError,
    RuntimeError,
    ValueError,
)


def read_workbook(data: bytes, name: str, options: Options) -> Table:
    with _opening(name):
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive:
            check_archive(archive, name)
        book = fastexcel.read_excel(data)
        sheet = _choose_sheet(book, name, options.sheet)
        grid = _grid(book, sheet)
    head = as_rows(grid.head(HEAD_ROWS))
    if not any(map(filled, head)):
        raise InputError(f"Sheet {quote(sheet)} of {name} is empty; choose another with --sheet.")
    top = find_top(head, options)
    if others := [other for other in book.sheet_names if other != sheet]:
        top.notes.insert(0, say("Read sheet {}; --sheet chooses {}.", quote(sheet), some(others)))
    rows = data_rows(grid[top.start :], top.notes)
    body = take(grid[top.start :], rows)
    if archive and (n_empty := _empty_cells(body)):
        with _opening(name):
            body = take(copied_down(grid, top.start, archive, sheet)[top.start :], rows)
        if n_empty > _empty_cells(body):
            top.notes.append(say("Gave the value of a merged cell to each row that it spans."))
    values = pl.DataFrame([_typed(body[old]).alias(new) for old, new in name_columns(body, top).items()])
    has_header = top.header is not None
    return Table(name, values, has_header, top.notes, lines=rows + top.start + 1)


@contextmanager
def _opening(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{name} is damaged, protected by a password, or not a spreadsheet.") from None


def _empty_cells(body: pl.DataFrame) -> int:
    return sum(cells.null_count() for cells in body)


def _choose_sheet(book: fastexcel.ExcelReader, name: str, wanted: str | int | None) -> str:
    sheets = book.sheet_names
    if wanted is None:
        return sheets[0] if len(sheets) == 1 else _first_table(book)
    choices = {str(i): sheet for i, sheet in enumerate(sheets, 1)} | {name_key(s): s for s in sheets}
    if name_key(str(wanted)) not in choices:
        raise InputError(f"{name} has no sheet {quote(wanted)}; --sheet takes {some(sheets, 20)}.")
    return choices[name_key(str(wanted))]


def _first_table(book: fastexcel.ExcelReader) -> str:
    """The first visible sheet that is more than a cover or a few notes; failing that, the largest."""
    sizes = {}
    for name in book.sheet_names:
        with suppress(fastexcel.CalamineError):  # A chart has a tab but no cells.
            sheet = book.load_sheet(name, header_row=None, dtypes="string")
            if sheet.visible == "visible" and sheet.width > 2 and sheet.height > 5:
                return name
            sizes[name] = (sheet.visible == "visible") * sheet.width * sheet.height
    return max(sizes, key=sizes.__getitem__, default=book.sheet_names[0])


def _grid(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """Every cell as text. fastexcel rounds such text to nine decimals, so those digits are put back."""
    texts = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    return pl.DataFrame(
        [
            exact.cast(pl.String).zip_with((text.cast(pl.Float64, strict=False) != exact).fill_null(False), text)
            for text, exact in zip(texts, numbers, strict=True)
        ]
    )


def _typed(cells: pl.Series) -> pl.Series:
    """A column of numbers or of dates in that type again."""
    if cells.str.contains(_NUMBER_CELL).all():
        return cells.cast(pl.Float64 if cells.str.contains("[.e]").any() else pl.Int64)
    times = cells.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
    if times.null_count() > cells.null_count():
        return cells
    return times.dt.date() if cells.str.ends_with("00:00:00").all() else times
