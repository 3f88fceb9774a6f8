"""Columns of types that not every output can hold become text that says the same, so that they still join."""

import json
from collections.abc import Iterable
from typing import Any

import polars as pl

from julei.tables.periods import period_text

_UUID_BYTES = 16
_UUID_GROUPS = r"^(.{8})(.{4})(.{4})(.{4})"  # the last 12 digits are the fifth group
_CONTROL_CHARACTERS = r"[\x00-\x08\x0e-\x1f]"  # bytes that hold one are not text, even if they are valid UTF-8


def is_flat(dtype: pl.DataType) -> bool:
    """Tell whether CSV, xlsx and Parquet can all hold a column of this type."""
    return not (dtype.is_nested() or isinstance(dtype, pl.Object | pl.Binary | pl.BaseExtension))


def flattened(cells: pl.Series) -> pl.Series:
    """Turn lists, structures, bytes, periods, intervals and other objects into text."""
    dtype = cells.dtype
    if is_flat(dtype):
        return cells
    if isinstance(dtype, pl.BaseExtension):
        return _from_extension(cells.ext.storage(), dtype.ext_name(), dtype.ext_metadata())
    return _bytes_text(cells) if dtype == pl.Binary else as_text(cells.to_list())


def as_text(values: Iterable[object]) -> pl.Series:
    """Spell Python objects."""
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _from_extension(stored: pl.Series, name: str, parameters: str | None) -> pl.Series:
    """Read an Arrow extension type. Most, such as JSON, mean just what they store."""
    if name == "pandas.period":
        return period_text(stored, _parameter(parameters, "freq"))
    if name == "pandas.interval":
        closed = _parameter(parameters, "closed")
        return as_text(_interval_text(interval, closed) for interval in stored)
    return stored.cast(pl.Boolean) if name == "arrow.bool8" else flattened(stored)


def _parameter(parameters: str | None, key: str) -> str:
    """Look a key up in an extension type's JSON, which a damaged file may have spoilt."""
    try:
        return str(json.loads(parameters or "")[key])
    except (ValueError, LookupError, TypeError):
        return ""


def _interval_text(interval: dict[str, Any] | None, closed: str) -> str | None:
    if interval is None or interval.get("left") is None:
        return None
    opening = "[" if closed in ("left", "both") else "("
    closing = "]" if closed in ("right", "both") else ")"
    return f"{opening}{interval['left']}, {interval.get('right')}{closing}"


def _bytes_text(cells: pl.Series) -> pl.Series:
    """Spell bytes as the text that they hold, or else as a UUID or in hexadecimal."""
    try:
        text = cells.cast(pl.String)
        if not text.str.contains(_CONTROL_CHARACTERS).any():
            return text
    except pl.exceptions.PolarsError:  # not UTF-8
        pass
    digits = cells.bin.encode("hex")
    is_uuid = (cells.bin.size() == _UUID_BYTES).all()
    return digits.str.replace(_UUID_GROUPS, "${1}-${2}-${3}-${4}-") if is_uuid else digits
