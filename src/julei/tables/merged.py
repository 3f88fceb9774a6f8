"""Cells of an xlsx sheet that are merged down several rows. The reader gives their value to the first row alone."""

import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import polars as pl

from julei.tables.extents import blocks_of, column_number

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_FILLED = re.compile(rb'c r="([A-Z]{1,3})\d+"[^>/]*><(?!/)')


def copied_down(grid: pl.DataFrame, first_row: int, archive: zipfile.ZipFile, sheet: str) -> pl.DataFrame:
    """With the value in every row that such a cell spans. The grid starts at the sheet's first column with a value."""
    part = _part_of(archive, sheet)
    spans = {span for block in blocks_of(archive, part) for span in _MERGED.findall(block)} if part else set()
    spans = {(column_number(letters), int(top) - 1, int(end)) for letters, top, end in spans}
    if not (spans := {span for span in spans if first_row <= span[1] < span[2] - 1}):
        return grid
    filled = {letters for block in blocks_of(archive, part) for letters in _FILLED.findall(block)}
    leftmost, sources = min(map(column_number, filled), default=1), dict[int, np.ndarray]()
    for column, top, end in spans:
        if 0 <= (place := column - leftmost) < grid.width:
            if place not in sources:
                sources[place] = np.arange(grid.height)
            sources[place][top:end] = top
    return grid.with_columns(pl.nth(place).fill_null(pl.nth(place).gather(rows)) for place, rows in sources.items())


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    """Where a sheet's cells are in the archive, or nothing if it is not laid out as xlsx."""
    lists = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if not set(lists) <= set(archive.namelist()):
        return ""
    book, links = (ElementTree.fromstring(archive.read(name)) for name in lists)
    own = (entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    ids = [value for entry in own for key, value in entry.items() if key.endswith("}id")]
    targets = (link.get("Target", "") for link in links if link.get("Id") in ids)
    parts = (target[1:] if target.startswith("/") else f"xl/{target}" for target in targets)
    return next((part for part in parts if part in archive.namelist()), "")
