"""A whole table, rebalanced, in its own units and spellings."""

import numpy as np
import polars as pl

from julei.analysis.balance import ORIGINS, Classes, in_name_order
from julei.analysis.rebalancing import ABSENT, WAYS, Coder, resample
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.encoding import encode
from julei.tables.features import Coding

_SMOTE_ROWS, _SMOTE_RARE_ROWS, _MOST_DECIMALS = 200_000, 20_000, 10


def possible_ways(classes: Classes) -> list[str]:
    """By which the whole table can be rebalanced."""
    is_small = len(classes.rows) <= _SMOTE_ROWS and classes.is_rare.sum() <= _SMOTE_RARE_ROWS
    return [way for way in WAYS[1:] if is_small or way != "smote"]


def checked_way(classes: Classes, method: str) -> str:
    way = str(method).casefold()
    if way not in WAYS[1:]:
        raise InputError(f"--method takes {', '.join(WAYS[1:])}; not {method!r}.")
    if way not in possible_ways(classes):
        raise InputError(
            f"SMOTE takes {_SMOTE_ROWS:,} rows at most, {_SMOTE_RARE_ROWS:,} of them rare; use --method over."
        )
    return way


def rebalanced(classes: Classes, way: str, scale: str, seed: int) -> tuple[pl.DataFrame, pl.Series]:
    """The rows, real ones first and in the table's order, and whether each is "real", a "copy" or "synthetic"."""
    table = classes.plan.table.picked(classes.rows)
    coder = Coder(table, in_name_order(classes.plan), scale)
    kept, synthetic = resample(way, coder, coder.cells(table), classes.is_rare, seed)
    real, counts = np.unique(classes.rows[kept], return_counts=True)
    cells, copies = classes.plan.table.cells(), np.repeat(real, counts - 1)
    parts = [cells[real], cells[copies]]
    if len(synthetic):
        rare = classes.rows[classes.is_rare]
        lines = list(zip(coder.codings, synthetic.T, strict=True))
        columns = [_typed(classes, coding, line) for coding, line in lines if not coding.column.listed_in]
        for name in dict.fromkeys(coding.column.listed_in for coding in coder.codings if coding.column.listed_in):
            ticks = {coding.column.present[0]: line for coding, line in lines if coding.column.listed_in == name}
            columns.append(_listed(name, ticks).cast(cells[name].dtype))
        parts.append(pl.DataFrame([*columns, cells[classes.target].gather(np.full(len(synthetic), rare[0]))]))
    origins = np.repeat([0, 1, 2], [len(real), len(copies), len(synthetic)])
    return pl.concat(parts, how="diagonal"), pl.Series(ORIGINS).gather(origins)


def _typed(classes: Classes, coding: Coding, line: Array) -> pl.Series:
    """Synthetic cells like the column's own. All but plain numbers are the real cell of the nearest value."""
    column, table = coding.column, classes.plan.table
    cells, known = table.cells()[column.name], encode(table, column)
    values = coding.read(line) if coding.is_number else np.where(line == ABSENT, np.nan, line)
    if coding.is_number and column.kind != "date" and _are_plain(cells, known, column.decimal):
        numbers = pl.Series(column.name, _rounded(values, known[~np.isnan(known)]))
        if cells.dtype != pl.String:
            return numbers.cast(cells.dtype)
        return numbers.cast(pl.String).str.strip_suffix(".0").str.replace(".", column.decimal, literal=True)
    rows = classes.rows[~np.isnan(known[classes.rows])]
    rows = rows[np.argsort(known[rows], kind="stable")]
    nearest = rows[((known[rows[1:]] + known[rows[:-1]]) / 2).searchsorted(values)]
    return cells.gather(pl.Series(np.where(np.isnan(values), np.nan, nearest)).fill_nan(None).cast(pl.Int64))


def _listed(name: str, ticks: dict[str, Array]) -> pl.Series:
    """Synthetic cells that list the choices which are ticked."""
    choices = np.array(list(ticks))
    rows = np.column_stack(list(ticks.values())) == 1
    return pl.Series(name, [";".join(choices[row]) or None for row in rows], pl.String)


def _are_plain(cells: pl.Series, known: Array, decimal: str) -> bool:
    """Without a unit, a currency or a percent sign."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    read = cells.filter(~np.isnan(known)).str.strip_chars().str.replace(decimal, ".", literal=True)
    return not read.cast(pl.Float64, strict=False).has_nulls()


def _rounded(values: Array, known: Array) -> Array:
    """To as many decimals as the column has."""
    places = next((n for n in range(_MOST_DECIMALS) if np.allclose(known.round(n), known, rtol=1e-12, atol=0)), None)
    return values if places is None else values.round(places) + 0.0
