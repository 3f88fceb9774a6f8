"""The cells of a spreadsheet's sheets, as python-calamine gives them: xlsx, xls and ods."""

import datetime
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from julei.errors import InputError
from julei.tables.extents import xlsx_extents
from julei.tables.header import HEAD_ROWS, Row
from julei.tables.limits import check_span, check_unpacked, check_width
from julei.tables.merged import MergedCell
from julei.tables.minute_formats import with_minutes_as_durations
from julei.tables.ods import OdsLayout, ods_layouts
from julei.tables.sheet_cells import to_text, with_iso_durations
from julei.tables.write_options import DECIMAL_PROPERTY, declared_decimal

_BYTES_PER_CELL = 48  # 32 in the reader, and a pointer in each of the rows and the columns
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    ParseError,
    EOFError,
    OSError,
    LookupError,
    OverflowError,
    RuntimeError,
    ValueError,
)


@dataclass
class Sheet:
    """Rows and columns count from the first that hold a value."""

    name: str
    rows: list[list[Any]]
    n_rows_above: int = 0
    merged_cells: list[MergedCell] = field(default_factory=list)
    duration_columns: set[int] = field(default_factory=set)
    """Columns whose times are durations, though the reader gives them as times of day."""

    @cached_property
    def head(self) -> list[Row]:
        """Spell the first rows, by which the header is found."""
        rows = self.rows[:HEAD_ROWS]
        cells = to_text([value for row in rows for value in row], ".").fill_null("")
        return cells.reshape((len(rows), -1)).to_list() if rows else []


class Workbook:
    """An open spreadsheet whose sheets are known to fit in memory."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self._is_xls = not data.startswith(b"PK")
        self._may_have_merged_cells = True  # to list them, the reader parses the sheet a second time
        self._ods_layouts: dict[str, OdsLayout] = {}
        with _opening(name):
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data if self._is_xls else self._checked(data)))
            self.decimal = declared_decimal(self._book.workbook_properties.custom_properties.get(DECIMAL_PROPERTY))
        worksheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.all_tabs = self._book.sheet_names  # charts too, since they count towards a sheet's position
        self.visible_sheets = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
        self.hidden_sheets = [sheet.name for sheet in worksheets if sheet.visible != SheetVisibleEnum.Visible]

    def sheet(self, name: str) -> Sheet:
        """Read the cells of a sheet."""
        with _opening(self.name):
            cells = self._book.get_sheet_by_name(name, load_merged_cells=self._may_have_merged_cells)
            self._check_span(cells.height, cells.width)
            check_width(cells.width)
            rows: list[list[Any]] = cells.to_python(empty_as_none=True)
        top, left = cells.start or (0, 0)
        merged_cells = [
            MergedCell(cell.column - left, range(cell.rows.start - top, cell.rows.stop - top))
            for cell in self._merged_cells(cells)
        ]
        if layout := self._ods_layouts.get(name):
            rows = [with_iso_durations(row) for row in rows]
            return Sheet(name, rows, top, merged_cells, {column - left for column in layout.duration_columns})
        return Sheet(name, rows, top, merged_cells, _columns_under_an_hour(rows) if self._is_xls else set())

    def _checked(self, data: bytes) -> bytes:
        """Refuse a zipped file that would not fit in memory, and return the bytes for the reader."""
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_unpacked(sum(part.file_size for part in archive.infolist()), self.name)
        extents = xlsx_extents(archive)
        if "content.xml" in archive.namelist():
            self._ods_layouts = ods_layouts(archive)
            self._may_have_merged_cells = False
        elif extents:
            self._may_have_merged_cells = any(extent.has_merged_cells for extent in extents)
        for n_rows, n_columns, _ in extents:
            self._check_span(n_rows, n_columns)
        for layout in self._ods_layouts.values():
            self._check_span(layout.n_rows, layout.n_columns)
        return with_minutes_as_durations(data, archive)

    def _check_span(self, n_rows: int, n_columns: int) -> None:
        check_span(n_rows, n_columns, f"A sheet of {self.name}", cell_bytes=_BYTES_PER_CELL)

    def _merged_cells(self, cells: CalamineSheet) -> list[MergedCell]:
        if cells.name in self._ods_layouts:
            return self._ods_layouts[cells.name].merged_cells
        ranges = cells.merged_cell_ranges if self._may_have_merged_cells else []
        return [MergedCell(left, range(top, bottom + 1)) for (top, left), (bottom, _) in ranges]


def _columns_under_an_hour(rows: list[list[Any]]) -> set[int]:
    """Find the columns whose times all fit mm:ss. The formats of an xls file are out of reach, so this stands in."""
    found = set()
    for column, values in enumerate(zip(*rows, strict=True)):
        if datetime.time in set(map(type, values)):
            latest = max(value for value in values if type(value) is datetime.time)
            if latest.hour == 0:
                found.add(column)
    return found


@contextmanager
def _opening(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        if "Cell limit exceeded" in str(error):
            raise InputError(
                f"A sheet of {name} spans more than 100 million cells, too many to hold; "
                "delete what lies outside the table, or save the table alone as CSV."
            ) from None
        raise InputError(f"{name} is damaged, protected by a password, or not a spreadsheet.") from None
