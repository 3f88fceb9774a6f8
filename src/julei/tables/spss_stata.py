"""SPSS and Stata files, whose variables carry labels, formats and codes for missing."""

import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from julei.errors import InputError
from julei.tables.frames import from_columns
from julei.tables.periods import period_text
from julei.tables.sheet_cells import narrowed
from julei.tables.table import ColumnMetadata, Table

MAX_DEFAULT_CATEGORIES = 12  # as many as there are months
_MICROSECONDS_PER_DAY = 86_400 * 10**6
_SPSS_DAYS_BEFORE_1970 = 141_428  # it counts seconds from 14 October 1582
_STATA_DAYS_BEFORE_1970 = 3653  # it counts from 1 January 1960
_STATA_YEARS_BEFORE_1970 = 10
_SPSS_DATES = re.compile(r"[AEJS]?DATE|MOYR|QYR|WKYR")
_SPSS_MOMENTS = re.compile(r"DATETIME|YMDHMS")
_SPSS_DURATIONS = re.compile(r"[DM]?TIME")
_STATA_DATES = re.compile(r"%-?t?d")
_STATA_TIMES_OF_DAY = re.compile(r"%-?t[cC](HH|Hh|hH|hh)[^DdYyNn]*$")
_STATA_MOMENTS = re.compile(r"%-?t[cC]")
_STATA_PERIODS = re.compile(r"%-?t([mq])")
_PERIODS_PER_YEAR = {"M": 12, "Q": 4}
_DAMAGE = (pl.exceptions.PolarsError, LookupError, OverflowError, TypeError, ValueError)


@dataclass
class _Variable:
    codes: pl.Series
    """The numbers or text that are stored, with null for every kind of missing."""
    labels: dict[Any, str]
    """Of the codes that are values."""
    measure: str
    format: str


def read_spss(data: bytes, name: str, encoding: str | None) -> Table:
    """Read a .sav or .zsav file."""
    return _read(data, name, encoding, "SPSS")


def read_stata(data: bytes, name: str, encoding: str | None) -> Table:
    """Read a .dta file."""
    return _read(data, name, encoding, "Stata")


def _read(data: bytes, name: str, encoding: str | None, program: str) -> Table:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(f"{program} files need the extra 'spss', or: pip install pyreadstat") from None
    read = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    make_variable = _spss_variable if program == "SPSS" else _stata_variable
    try:
        # pyreadstat's own conversion would turn 30 hours into 6 o'clock.
        stored, meta = read(
            io.BytesIO(data),
            encoding=encoding,
            user_missing=True,
            disable_datetime_conversion=True,
            output_format="dict",
        )
        variables = [make_variable(column, values, meta) for column, values in stored.items()]
        columns = list(map(_values, variables))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, *_DAMAGE):
        raise InputError(f"{name} is a damaged {program} file, or needs its --encoding.") from None
    table = from_columns(stored, columns, name)
    has_scales = any(variable.measure == "scale" for variable in variables)
    named = dict(zip(table.names, variables, strict=True))
    for (column, variable), label in zip(named.items(), meta.column_labels, strict=False):
        if (metadata := _metadata(variable, label, has_scales)) != ColumnMetadata():
            table.metadata[column] = metadata
    return table


def _spss_variable(column: str, values: list[Any], meta: Any) -> _Variable:
    is_text = meta.readstat_variable_types[column] == "string"
    stored = pl.Series(values, dtype=pl.String).replace("", None) if is_text else pl.Series(values, dtype=pl.Float64)
    ranges = meta.missing_ranges.get(column, [])
    labels = meta.variable_value_labels.get(column, {})
    return _Variable(
        codes=stored.set(_is_in_ranges(stored, ranges), None) if ranges else stored,
        labels={code: label for code, label in labels.items() if not any(r["lo"] <= code <= r["hi"] for r in ranges)},
        measure=meta.variable_measure.get(column, ""),
        format=meta.original_variable_types.get(column) or "",
    )


def _is_in_ranges(stored: pl.Series, ranges: list[dict[str, Any]]) -> pl.Series:
    """Find the rows that hold a code for missing. Text has single codes, each given as a range."""
    if stored.dtype == pl.String:
        return stored.is_in([bounds["lo"] for bounds in ranges]).fill_null(False)
    numbers = stored.to_numpy()
    found = np.zeros(len(numbers), bool)
    for bounds in ranges:
        found |= (bounds["lo"] <= numbers) & (numbers <= bounds["hi"])
    return pl.Series(found)


def _stata_variable(column: str, values: list[Any], meta: Any) -> _Variable:
    """Among numbers, pyreadstat gives the extended missing values as the letters a to z."""
    if column in meta.missing_user_values:
        values = [None if isinstance(value, str) else value for value in values]
    stored_type = meta.readstat_variable_types[column]
    if stored_type == "string":
        codes = pl.Series(values, dtype=pl.String).replace("", None)
    elif stored_type == "float":  # by way of text, so that 0.1 does not become 0.10000000149
        codes = pl.Series(values, dtype=pl.Float32).cast(pl.String).cast(pl.Float64)
    else:
        codes = pl.Series(values, dtype=pl.Float64)
    labels = meta.variable_value_labels.get(column, {})
    return _Variable(
        codes=codes,
        labels={float(code): label for code, label in labels.items() if not isinstance(code, str)},
        measure="",
        format=meta.original_variable_types.get(column) or "",
    )


def _values(variable: _Variable) -> pl.Series:
    """Give the labels where every code has one, and otherwise what the codes mean under their format."""
    codes, labels = variable.codes, variable.labels
    if variable.measure != "scale" and labels and set(codes.drop_nulls().unique()) <= labels.keys():
        order = list(dict.fromkeys(labels[code] for code in sorted(labels)))
        return codes.replace_strict(labels, return_dtype=pl.Enum(order) if variable.measure == "ordinal" else pl.String)
    return codes if codes.dtype == pl.String else _formatted(codes, variable.format)


def _formatted(numbers: pl.Series, format: str) -> pl.Series:
    """Make dates, times and durations of the numbers whose format says that they are such."""
    if _SPSS_MOMENTS.match(format):
        return _moments(_microseconds(numbers, 10**6), _SPSS_DAYS_BEFORE_1970)
    if _SPSS_DATES.match(format):
        return _moments(_microseconds(numbers, 10**6), _SPSS_DAYS_BEFORE_1970).dt.date()
    if _SPSS_DURATIONS.match(format):
        return _microseconds(numbers, 10**6).cast(pl.Duration("us"))
    if _STATA_DATES.match(format):
        return _moments(_microseconds(numbers, _MICROSECONDS_PER_DAY), _STATA_DAYS_BEFORE_1970).dt.date()
    if _STATA_MOMENTS.match(format):
        moments = _moments(_microseconds(numbers, 10**3), _STATA_DAYS_BEFORE_1970)
        return moments.dt.time() if _STATA_TIMES_OF_DAY.match(format) else moments
    if period := _STATA_PERIODS.match(format):
        frequency = period[1].upper()
        return period_text(numbers - _STATA_YEARS_BEFORE_1970 * _PERIODS_PER_YEAR[frequency], frequency)
    return narrowed(numbers)


def _microseconds(numbers: pl.Series, per_unit: int) -> pl.Series:
    """Convert the whole units apart from the fraction, since a float cannot count 400 years in microseconds."""
    (numbers * per_unit).cast(pl.Int64)  # fails where the integers below would overflow in silence
    whole_units = numbers.floor()
    return whole_units.cast(pl.Int64) * per_unit + ((numbers - whole_units) * per_unit).round().cast(pl.Int64)


def _moments(microseconds: pl.Series, days_before_1970: int) -> pl.Series:
    return (microseconds - days_before_1970 * _MICROSECONDS_PER_DAY).cast(pl.Datetime("us"))


def _may_be_categories(variable: _Variable, has_scales: bool) -> bool:
    """SPSS calls a variable nominal until it is told otherwise, so many values need a sign that it was told."""
    codes = variable.codes
    if codes.dtype == pl.String or variable.labels:
        return True
    return not (codes % 1 > 0).any() and (has_scales or codes.n_unique() <= MAX_DEFAULT_CATEGORIES)


def _metadata(variable: _Variable, label: str | None, has_scales: bool) -> ColumnMetadata:
    is_numbers = variable.codes.dtype != pl.String
    return ColumnMetadata(
        label=" ".join((label or "").split()),
        is_nominal=variable.measure == "nominal" and _may_be_categories(variable, has_scales),
        value_labels=dict(sorted(variable.labels.items())) if is_numbers else {},
    )
