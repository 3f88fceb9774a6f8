"""What a zipped spreadsheet would take to read.

The reader lays out every cell up to the last, ends the process if they do not fit, and never returns from an
ods table that is not closed. So these are ruled out first.
"""

import re
import zipfile
from functools import reduce
from typing import IO
from xml.parsers import expat

from julei.tables.limits import check_span, check_unpacked

# Cells of one letter and four digits span too little to matter, and passing over them keeps the scan quick.
_FAR_COLUMN = re.compile(rb"r=[\"']([A-Za-z]{2,7})\d")
_FAR_ROW = re.compile(rb"r=[\"'][A-Za-z]*(\d{5,18})[\"']")
_NEAR_ROW = re.compile(rb"<(?:\w+:)?row r=[\"'](\d{1,4})[\"']")
_DECLARED = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_BLOCK, _OVERLAP, _CELL_BYTES = 1 << 22, 64, 32


def check_archive(archive: zipfile.ZipFile, name: str) -> None:
    check_unpacked(sum(part.file_size for part in archive.infolist()), name)
    for part in archive.namelist():
        if part == "content.xml" or (part.startswith("xl/worksheets/") and part.endswith(".xml")):
            with archive.open(part) as sheet:
                height, width = _Cursor().extent(sheet) if part == "content.xml" else _xlsx_extent(sheet)
            check_span(height, width, f"A sheet of {name}", cell_bytes=_CELL_BYTES)


def _xlsx_extent(sheet: IO[bytes]) -> tuple[int, int]:
    """By the cells themselves too, since the size that a sheet declares may be absent or wrong."""
    height, letters, tail = 1, {b"Z"}, b""
    while block := sheet.read(_BLOCK):
        if not tail and (corner := _DECLARED.search(block, 0, 4096)):
            height, letters = int(corner[2]), {corner[1]}
        block, tail = tail + block, block[-_OVERLAP:]
        letters.update(_FAR_COLUMN.findall(block))
        height = max([height, *map(int, set(_FAR_ROW.findall(block)) or _NEAR_ROW.findall(block))])
    return height, max(reduce(lambda number, letter: 26 * number + letter % 32, own, 0) for own in letters)


class _Cursor:
    """Follows the rows and cells of an ods file, either of which may stand for many."""

    def __init__(self) -> None:
        self._row = self._column = self._height = self._width = 0
        self._largest = 0, 0

    def extent(self, content: IO[bytes]) -> tuple[int, int]:
        """Of the largest table, up to its last value."""
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._enter
        parser.ParseFile(content)
        return self._largest

    def _enter(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._row = self._height = self._width = 0
        elif tag == "table:table-row":
            self._row, self._column = self._row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._column += int(attributes.get("table:number-columns-repeated", 1))
            if any(key.startswith("office:") or key == "table:formula" for key in attributes):
                self._height, self._width = self._row, max(self._width, self._column)
                if self._height * self._width > self._largest[0] * self._largest[1]:
                    self._largest = self._height, self._width
