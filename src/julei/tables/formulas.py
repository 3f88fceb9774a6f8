"""The apostrophe that keeps a spreadsheet from running the text of a CSV file as a formula."""

import polars as pl

_FORMULA = r"(\s*[-+=@]|[\t\r])"
_NUMBER = r"[$€£¥]?[\d.,'\s]*\d\.?([eE][-+]?\d+)?"
# A unit has no brackets, marks of a link or operators but /, so it can neither call a function nor reach a file.
_UNIT = r"[%‰$€£¥]|[\p{L}°℃℉][\p{L}°/²³]{0,11}[23]?"
_DURATION = r"\d+:\d\d:\d\d([.,]\d+)?"
_HARMLESS = rf"^\s*([-+]({_NUMBER}\s?({_UNIT})?|{_DURATION})|-+|\+)\s*$"


def with_apostrophes(cells: pl.Series) -> pl.Series:
    """Put an apostrophe before the text that a spreadsheet would run.

    Text that looks as if it had been given one already gets another, so that reading can always take one off.
    """
    suspects = cells.filter(cells.cast(pl.Float64, strict=False).is_null())
    if not suspects.str.contains(f"^'*{_FORMULA}").any():
        return cells
    needs_one = cells.str.contains(f"^'*{_FORMULA}") & ~cells.str.contains(_HARMLESS)
    return ("'" + cells).zip_with(needs_one.fill_null(False), cells).alias(cells.name)


def without_apostrophes(frame: pl.DataFrame) -> pl.DataFrame:
    """Undo `with_apostrophes` in the text and the column names of a table that julei wrote as CSV."""
    names = _without_apostrophe(pl.Series(frame.columns, dtype=pl.String))
    if names.n_unique() < frame.width:  # as '=x beside =x, which julei does not write
        names = pl.Series(frame.columns)
    columns = (_without_apostrophe(cells) if cells.dtype == pl.String else cells for cells in frame)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _without_apostrophe(cells: pl.Series) -> pl.Series:
    if not cells.str.starts_with("'").any():
        return cells
    return cells.str.replace(f"^'('*{_FORMULA})", "${1}")
