"""Numbers as people write them: 1,234.5, 1 234,5, (20), 12%, $5, 70 kg, 30k, 1.2万."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from julei.tables.clock import HOURS_OF_DAY, SECONDS, read_clock
from julei.tables.decimals import may_hide_thousands, table_mark
from julei.tables.spelling import CURRENCY, form, spread, tidy
from julei.tables.table import Table

Floats = NDArray[np.float64]

_PLAIN = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?")
_DIGITS = {
    ".": r"(\d+|[1-9]\d{0,2}(,\d\d)*([,' ]\d{3})+)(\.\d*)?|\.\d+",
    ",": r"(\d+|[1-9]\d{0,2}([.' ]\d{3})+)(,\d*)?|,\d+",
}
_WITH_UNIT = re.compile(r"^[-+−]?[\d.,' ]*\d ?((?:[^\W\d_]|[°/]){1,8}[23]?)$")
_MEASURE = r"^[-+−]?[\d.,' ]*\d ?((?:[^\W\d_]|[°/]){0,8})$"  # a number, and perhaps its unit
MULTIPLIERS = {"%": "e-2", "k": "e3", "K": "e3", "M": "e6", "万": "e4", "亿": "e8"}
_MULTIPLES = "".join(MULTIPLIERS).replace("%", "")


class Numbers(NamedTuple):
    values: Floats
    """NaN where a cell is not a number. Read-only, since it is shared."""
    decimal: str = "."
    unit: str = ""


def are_plain_numbers(cells: Sequence[str], separator: str) -> bool:
    """Whether a column that starts with these cells loses nothing by being parsed at once.

    Digits of one length may be a code whose leading zeros come later, and 1.234 may be a thousand.
    """
    cells = [cell for cell in cells if cell]
    may_be_code = all(len(cell) == len(cells[0]) > 1 and cell.isdecimal() for cell in cells)
    may_be_grouped = separator == ";" and all(re.fullmatch(r"-?\d{1,3}(\.\d{3})?", cell) for cell in cells)
    return not may_be_code and not may_be_grouped and all(map(_PLAIN.fullmatch, cells))


def may_be_numbers(sample: list[str]) -> bool:
    forms = [form(cell.rstrip(_MULTIPLES + " ") or cell) for cell in sample]
    return forms.count("number") >= (len(forms) - forms.count("blank")) / 5 or bool(_sampled_unit(sample))


def read_numbers(table: Table, name: str, decimal: str | None = None, unit: str | None = None) -> Numbers:
    """A column's numbers. `decimal` and `unit` are those of the table that a model was fitted on."""
    cells = table.values[name]
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        parsed = table.cached(("numbers", name), lambda: Numbers(floats(cells)))
        if not (table.read_cells and _may_be_misparsed(table, name, parsed.values, decimal)):
            return parsed
        cells = table.cells()[name]
    numbers = table.cached(("numbers", name, decimal, unit), lambda: _read_text(table, cells, decimal, unit))
    # Encoding the table of the fit asks again with the style that was found.
    return table.cached(("numbers", name, numbers.decimal, numbers.unit), lambda: numbers)


def _may_be_misparsed(table: Table, name: str, values: Floats, fitted: str | None) -> bool:
    """Whether the points of a column that was parsed while reading may mark thousands."""
    return fitted == "," or table.cached(("may hide thousands", name), lambda: may_hide_thousands(values))


def floats(cells: pl.Series) -> Floats:
    values = cells.cast(pl.Float64).to_numpy()
    values.flags.writeable = False
    return values


def extremes(values: Floats) -> tuple[float, float]:
    """The least and the greatest, missing cells aside."""
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))


def _read_text(table: Table, cells: pl.Series, decimal: str | None, unit: str | None) -> Numbers:
    name = cells.name
    if cells.dtype == pl.Duration or unit in (HOURS_OF_DAY, SECONDS):
        return Numbers(floats(read_clock(cells, unit or SECONDS)), unit=unit or SECONDS)
    cells = cells.cast(pl.String)
    unit = _common_unit(cells, table.sample(name)) if unit is None else unit
    if unit:
        cells = cells.str.normalize("NFKC").str.strip_chars().str.replace(_unit_pattern(unit), "")
    readings = {
        mark: _parse(cells, mark, "%" if unit else "".join(MULTIPLIERS))
        for mark in table.decimal or _possible_marks(table, cells, decimal)
    }
    fewest = min(reading.null_count() for reading in readings.values())
    best = [mark for mark, reading in readings.items() if reading.null_count() == fewest]
    if len(best) > 1 and (differs := readings["."] != readings[","]).any():
        best = [_settle_mark(table, name, decimal, readings["."], differs.arg_true()[0])]
    return Numbers(floats(readings[best[0]]), best[0], unit)


def _possible_marks(table: Table, cells: pl.Series, fitted: str | None) -> str:
    if cells.str.contains(",", literal=True).any():
        return ".,"
    return ".," if cells.str.contains(r"\.\d{3}\b").any() else "."


def _settle_mark(table: Table, name: str, fitted: str | None, with_point: pl.Series, row: int) -> str:
    """The decimal mark of a column such as 1,234 or 1.234 that reads both ways."""
    has_points = "," not in str(table.cells()[row, name])
    marks = {fitted, table_mark(table)} - {None}
    if not marks and has_points and may_hide_thousands(floats(with_point)):
        marks = {","} if table.separator == ";" else set() if table.separator else {"."}
    elif not marks and table.separator in ((",", None, "\t", " ", "|") if has_points else (",", None)):
        marks = {"."}
    if len(marks) != 1:
        raise table.cell_error(name, row, "which can be read with either decimal mark; give --decimal . or ,")
    return str(marks.pop())


def usual_sign(table: Table, name: str) -> str:
    """The per cent or currency sign that most of a column's signed cells have, or nothing."""
    signs = _signs(table, name)
    return "" if signs is None else str(signs.drop_nulls().mode().min())


def _signs(table: Table, name: str) -> pl.Series | None:
    def extract() -> pl.Series | None:
        cells = table.values[name]
        if cells.dtype != pl.String or not cells.str.contains("[%％$€£¥￥₹₩₽]").any():
            return None
        return cells.str.normalize("NFKC").str.extract(f"(%|{CURRENCY})")

    return table.cached(("signs", name), extract)


def check_one_unit(table: Table, name: str) -> None:
    """Refuse 15 among per cents, which may be 15% or 1500%, and amounts in several currencies."""
    if (signs := _signs(table, name)) is None:
        return
    usual = usual_sign(table, name)
    odd = (signs != usual).fill_null(False)
    if usual == "%":
        odd |= signs.is_null() & pl.Series(np.abs(read_numbers(table, name).values) > 1)
    if odd.any():
        raise table.cell_error(name, odd.arg_true()[0], f"but others are in {usual}; give them all one unit")


def has_multipliers(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.str.contains(rf"\d ?[{_MULTIPLES}]\s*$").any()


def odd_measure(cells: pl.Series) -> str:
    """In a column of mostly different measures that cannot be read as one, a cell that is unlike the rest."""
    sample = spread(cells)
    if 3 * sum(bool(re.fullmatch(_MEASURE, tidy(cell))) for cell in sample) < len(sample):
        return ""
    cells = cells.drop_nulls().str.normalize("NFKC").str.strip_chars()
    units = cells.str.extract(_MEASURE)
    if 2 * cells.n_unique() <= len(cells) or (usual := units.drop_nulls().mode().min()) is None:
        return ""
    odd = cells.filter(units.ne_missing(usual) & cells.str.contains(r"\d"))
    return str(odd.min()) if len(odd) and (units == usual).sum() >= 0.7 * len(cells) else ""


def _common_unit(cells: pl.Series, sample: list[str]) -> str:
    """The unit beside every number, if there is one. A lone 5 kg among plain numbers is not 5."""
    if unit := _sampled_unit(sample):
        cells = cells.str.normalize("NFKC").str.strip_chars()
        if (cells.str.contains(_unit_pattern(unit)) | ~cells.str.contains(r"\d")).all():
            return unit
    return ""


def _sampled_unit(sample: list[str]) -> str:
    matches = (_WITH_UNIT.match(tidy(cell)) for cell in set(sample) if re.search(r"\d", cell))
    units = {match[1] if match else "" for match in matches}
    return max(units) if len(set(map(_unit_pattern, units))) == 1 else ""


def _unit_pattern(unit: str) -> str:
    """Match a unit at the end of a cell. Only in a single letter does case count, and "day" is "days"."""
    if len(unit) < 2:
        return f"{pl.escape_regex(unit)}$"
    stem = unit.lower().removesuffix("s") if len(unit) > 2 else unit.lower()
    return f"(?i){pl.escape_regex(stem)}s?$"


def _parse(cells: pl.Series, decimal: str, endings: str) -> pl.Series:
    """Plain numbers by a cast, and only the rest by patterns."""
    plain = cells if decimal == "." else cells.str.replace_many([",", "."], [".", "_"])
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    rest = (numbers.is_null() & cells.str.contains(r"\d")).arg_true()
    if rest.is_empty():
        return numbers
    return numbers.scatter(rest, pl.select(_dressed(pl.lit(cells.gather(rest)), decimal, endings)).to_series())


def _dressed(cells: pl.Expr, decimal: str, endings: str) -> pl.Expr:
    text = cells.str.normalize("NFKC").str.replace_many(["−", "–", "’"], ["-", "-", "'"])
    text = text.str.replace(rf" ?{CURRENCY} ?", "").str.strip_chars(" \t\r\n\0")
    text = text.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
    bare = text.str.replace(rf"\s*[{endings}]$", "")
    digits = bare.str.replace_all("[,' ]" if decimal == "." else "[.' ]", "").str.replace(",", ".", literal=True)
    number = (digits + text.str.tail(1).replace_strict(MULTIPLIERS, default="")).cast(pl.Float64, strict=False)
    return pl.when(bare.str.contains(rf"^[-+]?({_DIGITS[decimal]})([eE][-+]?\d+)?$")).then(number)
