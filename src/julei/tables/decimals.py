"""What the commas and points in a table's numbers mean: decimals, thousands, or a list of codes."""

import re

import numpy as np
import polars as pl

from julei.tables.spelling import form, spread
from julei.tables.table import Table

MAX_LISTED_CODE = 40  # a question seldom has more choices, and two decimals soon pass it
MIN_BARE_SHARE = 0.02  # among numbers with three decimals, only one in a thousand is whole

_CODE_LIST = r"^\s*[1-9]\d?(\s*,\s*[1-9]\d?)+\s*$"
_SHOWS_DECIMALS = r"^\s*-?(0[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}})|\d{{4,}}[{mark}]\d+)\s*$"
_SHOWS_THOUSANDS = r"^\s*-?[1-9]\d{{0,2}}(([{other}]\d{{3}}){{2,}}|[{other}]\d{{3}}[{mark}]\d+)\s*$"


def table_mark(table: Table) -> str | None:
    """The decimal mark that the table's unambiguous numbers show, if any do."""

    def find() -> str | None:
        if _shows_point(table):
            return "."
        columns = (cells for cells in table.values if cells.dtype == pl.String)
        return "," if any(_shows(cells, ",") and not are_code_lists(table, cells.name) for cells in columns) else None

    return table.cached("decimal mark", find)


def _shows_point(table: Table) -> bool:
    def shows(cells: pl.Series) -> bool:
        if cells.dtype == pl.String:
            return _shows(cells, ".")
        is_parsed_text = cells.dtype.is_float() and bool(table.separator)
        return is_parsed_text and (cells % 1 > 0).any() and not may_hide_thousands(cells.to_numpy())

    return table.cached("shows a point", lambda: any(map(shows, table.values)))


def _shows(cells: pl.Series, mark: str) -> bool:
    marks = {"mark": mark, "other": "," if mark == "." else "."}
    pattern = f"{_SHOWS_DECIMALS.format(**marks)}|{_SHOWS_THOUSANDS.format(**marks)}"
    return all(form(cell) != "word" for cell in spread(cells, 5)) and cells.str.contains(pattern).any()


def may_hide_thousands(values: np.ndarray) -> bool:
    """Whether numbers that were read with a decimal point look like 707, 2.474 and 6.307.

    Some are whole and in the hundreds, and the others have three decimals.
    """
    if not 100 <= np.fmax.reduce(values, initial=0) < 1000:
        return False
    for part in (values[:50], values):
        sizes = np.abs(part[np.isfinite(part)])
        if (sizes >= 1000).any() or ((sizes > 0) & (sizes < 1)).any() or (sizes.round(3) != sizes).any():
            return False
    is_whole = sizes % 1 == 0
    n_bare = np.count_nonzero(is_whole & (sizes >= 100))
    if n_bare < max(1, MIN_BARE_SHARE * np.count_nonzero(~is_whole)) or (sizes.round(2) == sizes).all():
        return False
    return bool(np.median(sizes[is_whole & (sizes >= 100)]) > 2 * np.median(sizes[~is_whole]))  # unlike 100 and 99.474


def are_code_lists(table: Table, name: str) -> bool:
    """Whether cells such as 1,3 list the codes of ticked choices, rather than being decimals."""
    return table.cached(("code lists", name), lambda: _are_code_lists(table, table.values[name]))


def _are_code_lists(table: Table, cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return False
    if not all(re.fullmatch(r"[-\d,\s]*", cell) or form(cell) == "blank" for cell in table.sample(cells.name)):
        return False
    with_comma = cells.filter(cells.str.contains(",", literal=True))
    if with_comma.is_empty() or not with_comma.str.contains(_CODE_LIST).all():
        return False
    lists = [[int(code) for code in cell.split(",")] for cell in with_comma.unique()]
    if any(len(codes) > 2 for codes in lists):
        return all(len(set(codes)) == len(codes) for codes in lists)
    if table.decimal == "," or not all(first < second <= MAX_LISTED_CODE for first, second in lists):
        return False
    has_typed_fractions = not table.separator and any(column.dtype.is_float() for column in table.values)
    are_halves = {second for _, second in lists} <= {5, 25}
    others_are_lists = table.separator == "," and not are_halves and not _has_decimal_commas(table)
    return _shows_point(table) or has_typed_fractions or others_are_lists


def _has_decimal_commas(table: Table) -> bool:
    """Whether any cell is a decimal such as 0,5 or 3,07, which no list of codes can be."""
    columns = (cells for cells in table.values if cells.dtype == pl.String)
    return any(cells.str.contains(r"^\s*-?((0|\d{3,}),\d\d?|\d+,0\d?)\s*$").any() for cells in columns)
