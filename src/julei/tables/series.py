"""One column that is in memory, as a Polars series: from a list, NumPy or pandas."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from julei.errors import InputError
from julei.tables.arrow import MAX_DECIMAL_DIGITS, read_stream
from julei.tables.flat import as_text
from julei.tables.wording import quote


def to_series(values: Any) -> pl.Series:
    """Convert a column from any library. Values of several types become text."""
    if isinstance(values, pl.Series):
        return values
    if hasattr(values, "iloc"):
        return pandas_series(values)
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))
    if isinstance(values, Mapping):
        values = values.values()
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"Each column must be a list of values, not {quote(values)}.")
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        values = values.astype("datetime64[us]")
    if isinstance(values, np.ndarray) and values.dtype.kind == "m":
        values = values.astype("timedelta64[us]")
    items = [value.item() if isinstance(value, np.generic) else value for value in values]
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {int, float}:
        return pl.Series(items, dtype=pl.Float64)
    if kinds == {Decimal} and not _fit_one_decimal_type(items):
        return as_text(None if item is None else f"{item:f}" for item in items)
    return pl.Series(items, strict=False) if len(kinds) == 1 and not kinds & {list, dict} else as_text(items)


def _fit_one_decimal_type(items: list[Decimal | None]) -> bool:
    """Tell whether Polars can hold these decimals. It would make the longer ones missing."""
    numbers = [item for item in items if item is not None]
    if not all(number.is_finite() for number in numbers):
        return False
    n_whole_digits = max(max(number.adjusted() + 1, 0) for number in numbers)
    n_fraction_digits = max(max(-int(number.as_tuple().exponent), 0) for number in numbers)
    return n_whole_digits + n_fraction_digits <= MAX_DECIMAL_DIGITS


def pandas_series(cells: Any) -> pl.Series:
    """Convert a pandas column. An ordered Categorical becomes an Enum."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return to_series(cells.to_numpy())
    if hasattr(cells.dtype, "pyarrow_dtype"):
        _, (column,), _ = read_stream(cells.to_frame("cells").reset_index(drop=True))
        return column
    if cells.dtype.kind == "M":
        return _pandas_times(cells)
    if cells.dtype.kind == "m":
        return pl.Series(cells.to_numpy(dtype="timedelta64[ns]" if cells.dt.unit == "ns" else "timedelta64[us]"))
    if getattr(cells.dtype, "ordered", False):
        levels = [str(level) for level in cells.cat.categories]
        codes = pl.Series(cells.cat.codes.to_numpy()).replace(-1, None)
        return pl.Series(levels, dtype=pl.Enum(levels)).gather(codes.cast(pl.Int64))
    return to_series(cells.astype(object).to_numpy(na_value=None).tolist())


def _pandas_times(cells: Any) -> pl.Series:
    """Keep a zone that has a name. Times at a fixed offset are kept as the same instants in UTC."""
    zone = getattr(cells.dtype, "tz", None)
    naive = cells.dt.tz_convert(None) if zone else cells
    times = pl.Series(naive.to_numpy(dtype="datetime64[us]", na_value=np.datetime64("NaT")))
    return times.dt.convert_time_zone(getattr(zone, "key", None) or "UTC") if zone else times
