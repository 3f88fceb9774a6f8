"""Cells that are merged down several rows. A file gives their value to the first row alone."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class MergedCell(NamedTuple):
    column: int
    """The leftmost, if it spans several."""
    rows: range


def fill_down(columns: list[list[Any]], merged_cells: Iterable[MergedCell]) -> set[int]:
    """Copy each merged cell's value to the empty cells under it, and return the rows that gained one.

    A merged cell that starts outside the columns, as one in the header does, is left alone.
    """
    filled_rows = set()
    for column, rows in merged_cells:
        if not (0 <= column < len(columns) and 0 <= rows.start < len(columns[column])):
            continue
        values = columns[column]
        if values[rows.start] is None:
            continue
        for row in range(rows.start + 1, min(rows.stop, len(values))):
            if values[row] is None:
                values[row] = values[rows.start]
                filled_rows.add(row)
    return filled_rows
