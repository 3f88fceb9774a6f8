"""The categories of a column, whatever their spelling and whatever the order of the rows."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from julei.tables.contacts import fingerprint, is_quotable
from julei.tables.numbers import Floats
from julei.tables.spelling import MISSING, level_key, natural_order, without_write_in
from julei.tables.table import Table

_REGIONS = {"eu", "apac", "emea", "latam", "asia", "europe", "sa", "us", "uk"}


class Levels(NamedTuple):
    names: tuple[str, ...]
    """The commonest spelling of each, in natural order."""
    merged: list[str]
    """The other spellings."""
    n_missing: int
    counts: tuple[int, ...]
    """How many rows have each."""


def texts(table: Table, name: str) -> pl.Series:
    def convert() -> pl.Series:
        cells = table.values[name]
        if cells.dtype == pl.Duration:
            return cells.dt.to_string("polars")
        return cells.cast(pl.String).str.strip_suffix(".0") if cells.dtype.is_float() else cells.cast(pl.String)

    return table.cached(("texts", name), convert)


def spellings(table: Table, name: str) -> pl.DataFrame:
    """Each distinct `cell` and its `count`."""
    return table.cached(("spellings", name), lambda: texts(table, name).drop_nulls().alias("cell").value_counts())


def find_levels(table: Table, name: str, codes: Collection[str]) -> Levels:
    """Find a column's categories, apart from the usual spellings of missing and the given codes."""
    return table.cached(("levels", name, *codes), lambda: _find_levels(table, name, codes))


def _find_levels(table: Table, name: str, codes: Collection[str]) -> Levels:
    groups: dict[str, list[tuple[int, str]]] = {}
    for cell, count in spellings(table, name).iter_rows():
        groups.setdefault(level_key(cell), []).append((-count, " ".join(without_write_in(cell).split())))
    missing = (MISSING - _meaningful(groups.keys() - MISSING)) | set(codes)
    groups = {key: sorted(group) for key, group in groups.items() if not is_listed(key, missing)}
    keys = sorted(groups, key=natural_order)
    names = tuple(groups[key][0][1] for key in keys)
    counts = tuple(-sum(count for count, _ in groups[key]) for key in keys)
    merged = sorted({cell for group in groups.values() for _, cell in group} - set(names))
    return Levels(names, merged, table.n_rows - sum(counts), counts)


def is_listed(key: str, codes: Collection[str]) -> bool:
    """Whether a cell's key is among a column's codes for missing, which hold some only as fingerprints."""
    return key in codes or (not is_quotable(key) and fingerprint(key) in codes)


def _meaningful(keys: set[str]) -> set[str]:
    """The spellings of missing that are categories beside these: North America, Namibia, sodium, minus."""
    are_codes = len(keys) > 1 and all(len(key) == 2 and key.isalpha() for key in keys)
    return ({"na"} if are_codes or keys & _REGIONS else set()) | ({"-"} if "+" in keys else set())


def recode(table: Table, name: str, code_of: Callable[[str], float | None]) -> Floats:
    """The code of each row, given the code of each category's key. None is missing."""
    cells, positions = table.cached(("positions", name), lambda: _positions(table, name))
    return np.array([*(code_of(level_key(cell)) for cell in cells), None], np.float64)[positions]


def _positions(table: Table, name: str) -> tuple[list[str], np.ndarray]:
    """The distinct cells, and where each row's cell is among them. A null comes after them all."""
    cells = spellings(table, name)["cell"]
    positions = texts(table, name).cast(pl.Enum(cells)).to_physical().cast(pl.UInt32).fill_null(len(cells))
    return cells.to_list(), positions.to_numpy()
