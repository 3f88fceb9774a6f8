"""What the reader does not tell about an ods file: each sheet's extent, merged cells and columns of durations."""

import zipfile
from bisect import bisect_right
from dataclasses import dataclass, field
from xml.parsers import expat

from julei.tables.merged import MergedCell

_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")


@dataclass
class OdsLayout:
    """Rows and columns count from 0 at the cell A1."""

    n_rows: int = 0
    """Up to the last value."""
    n_columns: int = 0
    merged_cells: list[MergedCell] = field(default_factory=list)
    duration_columns: set[int] = field(default_factory=set)


def ods_layouts(archive: zipfile.ZipFile) -> dict[str, OdsLayout]:
    """Find the layout of each sheet, by its name."""
    scanner = _Scanner()
    for part in ("styles.xml", "content.xml"):
        if part in archive.namelist():
            parser = expat.ParserCreate()
            parser.StartElementHandler = scanner.enter
            with archive.open(part) as content:
                parser.ParseFile(content)
    return scanner.layouts


class _Styles:
    """Follows the styles of cells, to tell durations from times of day, which are stored alike."""

    def __init__(self) -> None:
        self._number_formats: dict[str, str] = {}  # by the name of the cell style
        self._duration_formats: set[str] = set()
        self._open_format = ""
        self._wraps_hours = True

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        name = attributes.get("style:name", "")
        if tag == "style:style":
            inherited = self._number_formats.get(attributes.get("style:parent-style-name", ""), "")
            self._number_formats[name] = attributes.get("style:data-style-name", inherited)
        elif tag == "number:time-style":
            self._open_format = name
            self._wraps_hours = attributes.get("number:truncate-on-overflow") != "false"
            self._duration_formats.add(name)
        elif tag == "number:date-style":
            self._open_format = ""
        elif tag == "number:hours" and self._wraps_hours:
            self._duration_formats.discard(self._open_format)

    def is_duration(self, style: str) -> bool:
        """Tell whether a cell style shows hours beyond 24, or no hours."""
        return self._number_formats.get(style) in self._duration_formats


class _Scanner:
    """Follows the rows and cells, either of which may stand for many."""

    def __init__(self) -> None:
        self.layouts: dict[str, OdsLayout] = {}
        self._styles = _Styles()
        self._start_sheet(OdsLayout())

    def _start_sheet(self, layout: OdsLayout) -> None:
        self._layout = layout
        self._row = 0
        self._next_row = 0
        self._next_column = 0
        self._column_starts = [0]  # of each run of columns that share a style
        self._column_styles = [""]  # the last is for the columns that are not declared

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELL_TAGS:
            self._enter_cell(attributes)
        elif tag == "text:p":  # most cells hold one, so it is passed over early
            return
        elif tag == "table:table-row":
            self._row = self._next_row
            self._next_row += int(attributes.get("table:number-rows-repeated", 1))
            self._next_column = 0
        elif tag == "table:table-column":
            n_repeats = int(attributes.get("table:number-columns-repeated", 1))
            self._column_starts.append(self._column_starts[-1] + n_repeats)
            self._column_styles.insert(-1, attributes.get("table:default-cell-style-name", ""))
        elif tag == "table:table":
            self._start_sheet(self.layouts.setdefault(attributes.get("table:name", ""), OdsLayout()))
        else:
            self._styles.enter(tag, attributes)

    def _enter_cell(self, attributes: dict[str, str]) -> None:
        layout = self._layout
        column = self._next_column
        self._next_column += int(attributes.get("table:number-columns-repeated", 1))
        if not any(key.startswith("office:") or key == "table:formula" for key in attributes):
            return
        layout.n_rows = max(layout.n_rows, self._next_row)
        layout.n_columns = max(layout.n_columns, self._next_column)
        if n_spanned := attributes.get("table:number-rows-spanned"):
            layout.merged_cells.append(MergedCell(column, range(self._row, self._row + int(n_spanned))))
        if "office:time-value" in attributes:
            default_style = self._column_styles[bisect_right(self._column_starts, column) - 1]
            if self._styles.is_duration(attributes.get("table:style-name", default_style)):
                layout.duration_columns.add(column)
