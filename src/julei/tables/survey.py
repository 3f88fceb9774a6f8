"""The rows of a large input by which its columns are judged.

An even sample shows what is usual. To it are added witnesses of what is rare: a row for each category, for
each cell that is not a number among numbers, and for the extremes. So the columns get the kinds, levels and
codes for missing that the whole input would give them.
"""

from collections.abc import Collection

import numpy as np
import polars as pl

from julei.engine.arrays import Array
from julei.engine.blocks import uniforms
from julei.errors import InputError
from julei.tables.column import CATEGORICAL, Column
from julei.tables.dates import may_be_dates, read_dates
from julei.tables.encoding import count_blanks
from julei.tables.numbers import extremes, may_be_numbers, read_numbers
from julei.tables.parts import Parts, picked, stacked
from julei.tables.pieces import Part
from julei.tables.table import Table
from julei.tables.words import MAX_LEVELS

MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 100_000, 2_000_000, 1000
_FEW_NUMBERS, _MOST_STRAYS = 16, 64
_HEAD_ROWS, _MERGED_AT = 4096, 32


def rows_for(width: int) -> int:
    """How many rows a sample has."""
    return min(MOST_ROWS, max(_FEWEST_ROWS, _MOST_CELLS // width))


def survey(parts: Parts, seed: int, in_full: Collection[str] = ()) -> Table:
    """The columns `in_full` have a witness of each value, however many there are."""
    evens, witnesses = list[Table | None](), list[Table]()
    rate = rows_for(len(parts.blank.names)) / parts.n_rows
    for even, own in parts.cells.map(_surveyed, seed, rate, in_full):
        evens.append(even)
        witnesses.append(own)
        if len(witnesses) == _MERGED_AT:
            witnesses = [_witnesses(Part(stacked(witnesses), 0), in_full)]
    sample = parts.sample([*evens, _witnesses(Part(stacked(witnesses), 0), in_full)])
    sample.count_missing = lambda columns: np.sum(list(parts.typed.map(_count_missing, columns)), axis=0).tolist()
    return sample


def _count_missing(part: Part, columns: list[Column]) -> list[int]:
    return [count_blanks(part.table, column) for column in columns]


def partly_seen(table: Table, columns: list[Column]) -> list[str]:
    """The columns of categories that have more than a survey looks for unasked."""
    names = [c.name for c in columns if c.kind in CATEGORICAL and c.role in ("input", "describe") and not c.edges]
    return [name for name in names if table.values[name].n_unique() > _limit(_values(table, name))]


def _surveyed(part: Part, seed: int, rate: float, in_full: Collection[str]) -> tuple[Table | None, Table]:
    draws = uniforms(seed, part.start, part.table.n_rows)
    return picked(part, np.flatnonzero(draws < rate)), _witnesses(part, in_full)


def _witnesses(part: Part, in_full: Collection[str]) -> Table:
    table = part.table
    rows = (table.values[name].arg_unique() if name in in_full else _telling(table, name) for name in table.names)
    found = picked(part, np.unique(np.concatenate(list(rows))))
    assert found is not None
    return found


def _telling(table: Table, name: str) -> Array:
    cells, values = table.values[name], _values(table, name)
    rows = _firsts(cells, _limit(values))
    if values is None:
        return rows
    if len(odd := np.flatnonzero(~np.isfinite(values))):
        rows = np.append(rows, odd[_firsts(cells.gather(odd), _MOST_STRAYS)])
        values = np.where(np.isfinite(values), values, np.nan)
    ends = (np.flatnonzero(values == end)[:2] for end in extremes(values))
    return np.concatenate([rows, *ends])


def _limit(values: Array | None) -> int:
    return MAX_LEVELS if values is None else _FEW_NUMBERS


def _firsts(cells: pl.Series, limit: int) -> Array:
    """The first row of each value: of all, or of enough to show that there are more than `limit`."""
    rows = cells.head(_HEAD_ROWS).arg_unique()
    return (rows if len(rows) > limit + 1 else cells.arg_unique()).head(limit + 2).to_numpy().astype(np.int64)


def _values(table: Table, name: str) -> Array | None:
    """The column as numbers or days, if it may be that."""
    cells = table.values[name]
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        return cells.to_physical().cast(pl.Float64).to_numpy()
    if cells.dtype != pl.String:
        return None
    if may_be_dates(table.sample(name)):
        return read_dates(table, name).values
    if not may_be_numbers(table.sample(name)):
        return None
    try:
        return read_numbers(table, name).values
    except InputError:  # these rows alone leave the decimal mark open
        return read_numbers(table, name, ".").values
