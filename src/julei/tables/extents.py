"""How many rows and columns the sheets of an xlsx file span, found before they are read.

The reader lays out every cell up to the last before it tells a sheet's size. It refuses 100 million cells, but fewer
can still take 3 GiB, and it ends the process if they do not fit. An XML parser would take longer over the cell
references than the reader takes over the whole sheet, so they are searched for as bytes.
"""

import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

# Cells of one letter and four digits span too little to matter, and passing over them keeps the search quick.
_FAR_COLUMN = re.compile(rb"r=[\"']([A-Za-z]{2,7})\d")
_FAR_ROW = re.compile(rb"r=[\"'][A-Za-z]*+(\d{5,18})[\"']")
_NEAR_ROW = re.compile(rb"<(?:\w+:)?row r=[\"'](\d{1,4})[\"']")
_DECLARED = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_DECLARATION_BYTES = 4096  # a sheet declares its size before its cells
_BLOCK_BYTES = 1 << 22  # a sheet is never unpacked whole
_OVERLAP_BYTES = 64  # longer than anything that is searched for


class Extent(NamedTuple):
    n_rows: int
    n_columns: int
    has_merged_cells: bool


def xlsx_extents(archive: zipfile.ZipFile) -> list[Extent]:
    """Measure each sheet."""
    parts = (part for part in archive.namelist() if part.startswith("xl/worksheets/") and part.endswith(".xml"))
    return [_extent(archive, part) for part in parts]


def _extent(archive: zipfile.ZipFile, part: str) -> Extent:
    """Go by the cells themselves too, since the size that a sheet declares may be absent or wrong."""
    n_rows = 1
    column_letters = {b"Z"}
    has_merged_cells = False
    for number, block in enumerate(_blocks(archive, part)):
        if number == 0 and (corner := _DECLARED.search(block, 0, _DECLARATION_BYTES)):
            column_letters = {corner[1]}
            n_rows = int(corner[2])
        column_letters.update(_FAR_COLUMN.findall(block))
        row_numbers = set(_FAR_ROW.findall(block)) or _NEAR_ROW.findall(block)
        n_rows = max([n_rows, *map(int, row_numbers)])
        has_merged_cells = has_merged_cells or b"mergeCell" in block
    return Extent(n_rows, max(map(_column_number, column_letters)), has_merged_cells)


def _blocks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """Unpack a part in blocks that overlap, so that each tag is whole in one of them."""
    with archive.open(part) as file:
        tail = b""
        while block := file.read(_BLOCK_BYTES):
            yield tail + block
            tail = block[-_OVERLAP_BYTES:]


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter % 32, letters, 0)
