"""What a zipped spreadsheet would take to read.

The reader lays out every cell up to the last, ends the process if they do not fit, and never returns from an
ods table that is not closed. So these are ruled out first.
"""

import re
import zipfile
from collections.abc import Iterator
from functools import reduce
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
            height, width = _Cursor().extent(archive, part) if part == "content.xml" else _xlsx_extent(archive, part)
            check_span(height, width, f"A sheet of {name}", cell_bytes=_CELL_BYTES)


def blocks_of(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """They overlap, so that each tag is whole in one of them."""
    with archive.open(part) as file:
        tail = b""
        while block := file.read(_BLOCK):
            yield tail + block
            tail = block[-_OVERLAP:]


def column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter % 32, letters, 0)


def _xlsx_extent(archive: zipfile.ZipFile, part: str) -> tuple[int, int]:
    """By the cells themselves too, since the size that a sheet declares may be absent or wrong."""
    height, letters = 1, {b"Z"}
    for number, block in enumerate(blocks_of(archive, part)):
        if number == 0 and (corner := _DECLARED.search(block, 0, 4096)):
            height, letters = int(corner[2]), {corner[1]}
        letters.update(_FAR_COLUMN.findall(block))
        height = max([height, *map(int, set(_FAR_ROW.findall(block)) or _NEAR_ROW.findall(block))])
    return height, max(map(column_number, letters))


class _Cursor:
    """Follows the rows and cells of an ods file, either of which may stand for many."""

    def __init__(self) -> None:
        self._row = self._column = self._height = self._width = 0
        self._largest = 0, 0

    def extent(self, archive: zipfile.ZipFile, part: str) -> tuple[int, int]:
        """Of the largest table, up to its last value."""
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._enter
        with archive.open(part) as content:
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
