"""The rows under the header, less those that are not data: empty rows, totals and footnotes."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from julei.tables.contacts import masked
from julei.tables.header import HEAD_ROWS, Row, Top, filled
from julei.tables.spelling import form, tidy
from julei.tables.table import ColumnMetadata, unique_names
from julei.tables.wording import count, say, some

_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|average|mean|median|m(ax|in)imum|st(d|andard)?\.? ?dev(iation|\.)?"
    r"|[合总小共] ?计|总和|平均[值数分]?|均值|中位数|最[高低大小][分值]|标准差|方差):?",
    re.IGNORECASE,
)
_WHOLE = "全[国省市区县校]|national"  # among its parts, such a row is a total; among others, data
_EXTREME = re.compile(r"(max|min)[.:]?", re.IGNORECASE)  # also people's names
_FOOTNOTE = re.compile(r"[*#©`]|(notes?|sources?)\b|注|备注|说明|\w*来源|[^\d:]+:|\(\d+ rows", re.IGNORECASE)
_MAX_FOOTER_ROWS = 30
_MAX_REPORT_ROWS = 20_000  # Longer tables are exports, which have no subtotals.


def as_rows(frame: pl.DataFrame) -> list[Row]:
    return [["" if cell is None else str(cell) for cell in row] for row in frame.iter_rows()]


def filled_rows(body: pl.DataFrame) -> NDArray[np.int64]:
    return np.flatnonzero(~_empty_rows(body))


def data_rows(body: pl.DataFrame, notes: list[str], empty_before: int = 0) -> NDArray[np.int64]:
    """The positions of the rows that are data, in a whole table or its last part."""
    rows = filled_rows(body)
    footer = _footer(body, rows)
    rows = rows[: len(rows) - len(footer)]
    if len(rows) and (n_empty := empty_before + rows[-1] + 1 - len(rows)):
        notes.append(say("Skipped {}.", count(n_empty, "empty row")))
    if footer:
        notes.append(say("Skipped {} of totals or notes at the end: {}.", count(len(footer), "line"), some(footer, 2)))
    if totals := _totals_within(body, rows):
        notes.append(
            say("Kept as data what may be totals: {}. Delete such rows, or they distort the result.", some(totals))
        )
    return rows


def _totals_within(body: pl.DataFrame, rows: NDArray[np.int64]) -> list[str]:
    """Labels such as Subtotal in the first column, unless they are common enough to be a category."""
    if not body.width or body.dtypes[0] != pl.String or len(rows) > _MAX_REPORT_ROWS:
        return []
    labels = body.to_series().gather(rows).str.strip_chars()
    totals = labels.filter(labels.str.contains(f"(?i)^({_TOTAL.pattern}|{_WHOLE})$"))
    return sorted(totals.unique()) if 4 * len(totals) <= len(rows) < 2 * labels.n_unique() else []


def take(body: pl.DataFrame, rows: NDArray[np.int64]) -> pl.DataFrame:
    is_prefix = not len(rows) or rows[-1] == len(rows) - 1
    return body.head(len(rows)) if is_prefix else body[rows]


def name_columns(body: pl.DataFrame, top: Top, is_part: bool = False) -> dict[str, str]:
    """New names by old, for the columns that have a name or a cell, or may have one in another part."""
    header = [*(top.header or []), *[""] * body.width]
    named = zip(body, header, strict=False)
    kept = {c.name: name for c, name in named if is_part or name.strip() or not _is_empty(c).all()}
    if kept and len(kept) < body.width:
        top.notes.append(say("Skipped {}.", count(body.width - len(kept), "empty column")))
    return dict(zip(kept, unique_names(list(kept.values()), top.notes), strict=True))


def header_metadata(body: pl.DataFrame, top: Top, names: dict[str, str]) -> dict[str, ColumnMetadata]:
    """What the header of a survey export says of each column. `names` is from `name_columns`."""
    if not top.platform:
        return {}
    labels = dict(zip(body.columns, top.labels, strict=False))
    return {new: ColumnMetadata(" ".join(labels.get(old, "").split()), top.platform) for old, new in names.items()}


def _is_empty(cells: pl.Series) -> pl.Series:
    return (cells.str.strip_chars() == "").fill_null(True) if cells.dtype == pl.String else cells.is_null()


def _empty_rows(body: pl.DataFrame) -> NDArray[np.bool_]:
    empty = np.ones(body.height, dtype=bool)
    for cells in body:
        empty &= _is_empty(cells).to_numpy()
        if not empty.any():
            break
    return empty


def _footer(body: pl.DataFrame, rows: NDArray[np.int64]) -> list[str]:
    """The first cell of each line of totals or notes that ends the table."""
    tail = as_rows(body[rows[-HEAD_ROWS:], :HEAD_ROWS])
    size = 0
    for i in range(1, min(_MAX_FOOTER_ROWS, len(tail) - 1) + 1):
        row, above = tail[-i], tail[:-i]
        if _is_total(row, above) or _is_footnote(row, above):
            size = i
        elif _EXTREME.fullmatch(tidy(row[0])):  # which counts if a total stands above it
            continue
        elif not _is_remark(row):
            break
        elif rows[-i] - rows[-i - 1] > 1:  # Words set apart by an empty row.
            size = i
    return [masked(filled(row)[0]) for row in tail[len(tail) - size :]]


def _is_total(row: Row, above: list[Row]) -> bool:
    label, *rest = filled(row) or [""]
    is_rating = tidy(label).casefold() == "average" and len({other[0] for other in above}) < len(above)
    is_category = is_rating or any(label in other for other in above)
    return bool(_TOTAL.fullmatch(tidy(label))) and not is_category and set(map(form, rest)) - {"blank"} == {"number"}


def _is_remark(row: Row) -> bool:
    """Whether a row holds words at its start and nothing else."""
    return len(row) > 1 and form(row[0]) == "word" and not filled(row[1:])


def _is_footnote(row: Row, above: list[Row]) -> bool:
    labels = [other[0] for other in above if not _is_remark(other)]
    if not labels or form(row[0]) != "word" or len(filled(row)) > min(2, len(row) - 1):
        return False
    if "number" in map(form, row[1:]) and not tidy(row[0]).endswith(":"):
        return False
    if _FOOTNOTE.match(tidy(row[0])) and not _FOOTNOTE.match(tidy(labels[0])):
        return True
    is_long = len(row[0]) > 2 * max(map(len, labels)) + 5
    return _is_remark(row) and (is_long or "word" not in map(form, labels))
