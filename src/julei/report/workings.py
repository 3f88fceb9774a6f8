"""Tables of workings, cell by cell."""

import math
from typing import Any

from julei.analysis.steps.trace import Columns
from julei.report.text import grouping, number, short
from julei.tables.wording import Phrase

_IN_A_CELL, _ALIKE = 8, 30  # items; and the ratio within which columns share their decimals


def rows_of(table: Columns) -> list[list[str]]:
    """The heading and the lines."""
    sizes = [[abs(cell) for cell in cells if _is_number(cell)] for cells in table.values()]
    tops = [max(own) for own in sizes if any(own)]
    if tops and max(tops) <= _ALIKE * min(tops):
        sizes = [[size for own in sizes for size in own]] * len(sizes)
    return [list(map(_cell, table)), *map(list, zip(*map(_column, table.values(), sizes), strict=True))]


def _is_number(cell: Any) -> bool:
    return isinstance(cell, float) and math.isfinite(cell)


def _column(cells: list[Any], sizes: list[float]) -> list[str]:
    """With the decimals that the largest size needs, or up to four if the others need more."""
    if not 1e-2 <= (top := max(sizes, default=0)) < 1e15:
        return list(map(_cell, cells))
    decimals = {size: len(number(size).partition(".")[2]) for size in sizes if size >= top / 100}
    pattern = f"z{grouping(top)}.{max(min(max(decimals.values()), 4), decimals[top])}f"
    return [format(cell, pattern) if _is_number(cell) else _cell(cell) for cell in cells]


def _cell(cell: Any) -> str:
    if isinstance(cell, dict):
        return _several([f"{key}: {_cell(value)}" for key, value in cell.items()])
    if isinstance(cell, list):
        text = _several(list(map(_cell, cell)))
        return f"({text})" if len(cell) > 1 and isinstance(cell[0], float) else text
    if isinstance(cell, float):
        return "–" if math.isnan(cell) else number(cell + 0.0)
    return "" if cell is None else cell if isinstance(cell, Phrase) else short(cell, 24)


def _several(texts: list[str]) -> str:
    return ", ".join(texts[:_IN_A_CELL]) + ", …" * (len(texts) > _IN_A_CELL)
