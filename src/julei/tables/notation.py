"""Noticing that new rows write a column's numbers in another way than the fitted rows did."""

import math

import numpy as np
import polars as pl

from julei.errors import InputError
from julei.tables.clock import SECONDS
from julei.tables.column import Column
from julei.tables.numbers import MULTIPLIERS, Floats, has_multipliers, usual_sign
from julei.tables.table import Table

THOUSAND = 1000  # by which the two readings of 45.100 differ
MIN_ROWS_AGAINST_FIT = 5
_SAMPLED_ROWS = 500
_EITHER_MARK = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"  # 45.100 or 45,100
_SETTLED_MARK = r"[.,](\d\d?|\d{4,})\b|\d{4}[.,]|\b0[.,]"


def magnitude_of(values: Floats) -> float:
    """The median size of the numbers other than 0, to one digit. A long column is sampled."""
    sizes = np.abs(values[:: len(values) // _SAMPLED_ROWS + 1])
    sizes = np.sort(sizes[sizes > 0])
    return float(f"{min(sizes[len(sizes) // 2], 1e300):.0e}") if len(sizes) else 0.0


def check_notation(table: Table, name: str, column: Column, values: Floats) -> None:
    """Refuse another currency, and a notation that may have changed the numbers' scale if their size says so.

    A model of numbers such as 0.45 takes 45%, and a model of numbers such as 45 does not.
    """
    is_plain = table.values[name].dtype != pl.String and not column.sign and not column.unit
    if not column.magnitude or (is_plain and column.magnitude < THOUSAND):
        return
    sign = usual_sign(table, name)
    magnitude = magnitude_of(values)
    if sign and column.sign and sign.removeprefix("US") != column.sign.removeprefix("US"):
        raise _refusal(table, name, values, f"in {column.sign}")
    factor, cure = _possible_change(table, name, column, sign, magnitude)
    is_no_share = sign == "%" != column.sign and column.magnitude >= 1
    if is_no_share or (factor > 1 and magnitude and abs(math.log(magnitude / column.magnitude)) > math.log(factor) / 2):
        size = column.magnitude * (100 if column.sign == "%" else 1)
        unit = " seconds" if column.unit == SECONDS else column.sign or column.unit
        raise _refusal(table, name, values, f"of about {size:,.10g}{unit}; {cure}")


def _refusal(table: Table, name: str, values: Floats, fitted: str) -> InputError:
    """Quote the cell of the usual size, since the first may be one that reads alike either way."""
    row = int(np.nanargmin(np.abs(np.abs(values) - magnitude_of(values)))) if np.isfinite(values).any() else 0
    return table.cell_error(name, row, f"but the model was fitted on numbers {fitted}")


def _possible_change(table: Table, name: str, column: Column, sign: str, magnitude: float) -> tuple[float, str]:
    """Return the factor by which the way that the cells are written may have changed them, and the cure."""
    cells = table.values[name]
    is_text = cells.dtype == pl.String
    as_before = "write the new ones in the same way"
    if (sign == "%") != (column.sign == "%"):
        return 100, as_before
    if column.unit in MULTIPLIERS and not (is_text and cells.str.contains(column.unit, literal=True).any()):
        return float(f"1{MULTIPLIERS[column.unit]}"), as_before
    if column.unit == SECONDS:
        is_explicit = cells.dtype == pl.Duration or (is_text and cells.str.contains(r":.*:").any())
        return 1 if is_explicit else 60, "write the new ones as h:mm:ss"
    if not column.unit and has_multipliers(cells):
        return 1000, as_before
    # A few large numbers with their thousands marked as at the fit are more likely large than a change.
    is_as_fitted = column.decimal == "," and table.n_rows < MIN_ROWS_AGAINST_FIT and magnitude >= THOUSAND
    crosses_a_thousand = (magnitude >= THOUSAND) != (column.magnitude >= THOUSAND)
    if crosses_a_thousand and not table.decimal and not is_as_fitted and _reads_either_way(table, name):
        return THOUSAND, "give --decimal . or ,"
    return 1, ""


def _reads_either_way(table: Table, name: str) -> bool:
    """Whether the cells are like 45.100, and none shows what their mark means."""
    cells = table.cells()[name]
    if cells.dtype != pl.String:
        return False
    return cells.str.contains(_EITHER_MARK).any() and not cells.str.contains(_SETTLED_MARK).any()
