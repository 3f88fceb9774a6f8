"""A table as it was read: named columns of cells, and what reading decided."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from julei.errors import InputError
from julei.tables.column import Column
from julei.tables.limits import check_dates, check_width
from julei.tables.spelling import name_key, spread
from julei.tables.wording import quote, say, some

T = TypeVar("T")
_POLARS_PATTERN = re.compile(r"\^.*\$|\*")  # Names that Polars would take for a choice of columns.


@dataclass(frozen=True)
class ColumnMetadata:
    """What the source itself says about a column, apart from its cells."""

    label: str = ""
    """The question of a survey export, or the variable label of an SPSS or Stata file."""
    platform: str = ""
    """The survey platform whose header rows the column came under."""
    is_nominal: bool = False
    """The source declares the values to be unordered categories, even if they are numbers."""
    value_labels: dict[float, str] = field(default_factory=dict)
    """What some codes stand for, where the cells still hold the codes."""


@dataclass(eq=False)
class Table:
    name: str
    values: pl.DataFrame = field(repr=False)
    """The cells, except that columns of plain numbers may be parsed already."""
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    metadata: dict[str, ColumnMetadata] = field(default_factory=dict, repr=False)
    """By column name, for the columns that have any."""
    is_array: bool = False
    """Bare arrays hold measures only, so none of their numbers is taken for an identifier or a code."""
    first_position: int = 1
    """The number of the first column. Where pandas has numbered the columns, its numbers hold."""
    index: str | None = None
    """The column that holds a pandas frame's row labels."""
    index_numbers: NDArray[np.int64] | None = field(default=None, repr=False)
    """Or those labels themselves, where they are plain numbers."""
    decimal: str | None = None
    """The decimal mark, if the user gave it."""
    separator: str | None = None
    lines: NDArray[np.int64] | None = field(default=None, repr=False)
    """Where each row is in its file or sheet, counting from 1."""
    rows_before: int = 0
    """How many data rows of its file come before this part."""
    sampled_from: int | None = None
    """How many rows there are in all, if these are a sample."""
    numbers: NDArray[np.int64] | None = field(default=None, repr=False)
    """And which of them these are, counting from 0."""
    count_missing: Callable[[list[Column]], list[int]] | None = field(default=None, repr=False)
    """For a sample, this counts some columns' missing cells in all rows."""
    originals: list[pl.Series] = field(default_factory=list, repr=False)
    """The columns that were read as text though they are not, such as UUIDs. Parquet gets them back."""
    read_cells: Callable[[], pl.DataFrame] | None = field(default=None, repr=False)
    to_native: Callable[[pl.DataFrame, bool], Any] | None = field(default=None, repr=False)
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.values.is_empty():
            raise InputError(f"There are no rows to read in {self.name}.")
        check_dates(self.values, self.name)

    @cached_property
    def names(self) -> list[str]:
        return self.values.columns

    @property
    def n_rows(self) -> int:
        return self.values.height

    def cells(self) -> pl.DataFrame:
        """Every data row, as typed: strings from a text file, native types from a typed source."""
        return self.cached("cells", self.read_cells) if self.read_cells else self.values

    def native(self, frame: pl.DataFrame, keep_index: bool = False) -> Any:
        """The frame in the library that came in. `keep_index` needs one row for each of this table's."""
        return self.to_native(frame, keep_index) if self.to_native else frame

    def find(self, name: str) -> str | None:
        """The column of that name, or else the only one that differs from it in case and spaces."""
        alike = self._names_by_key.get(name_key(name), [])
        return name if name in alike else alike[0] if len(alike) == 1 else None

    def value_labels(self, name: str) -> dict[float, str]:
        """What an SPSS or Stata file calls each of a column's codes."""
        return self.metadata[name].value_labels if name in self.metadata else {}

    def label(self, name: str) -> str:
        """The question or variable label of a column, or nothing."""
        return self.metadata[name].label if name in self.metadata else ""

    def sample(self, name: str) -> list[str]:
        """A few of a column's cells as text, by which most of what it is not can be ruled out."""
        return self.cached(("sample", name), lambda: list(map(str, spread(self.values[name]))))

    def number(self, row: int) -> int:
        """Which data row of its file this is, counting from 1."""
        return 1 + (self.rows_before + row if self.numbers is None else int(self.numbers[row]))

    def positions(self, rows: list[int]) -> list[int]:
        """Where these rows are in the whole input, counting from 0."""
        return [self.number(row) - 1 for row in rows]

    def place(self, row: int) -> str:
        """How a message names a row."""
        if self.lines is None:
            return f"data row {self.number(row)}"
        return f"{'line' if self.separator else 'row'} {self.lines[row]}"

    def picked(self, rows: NDArray[np.int64]) -> "Table":
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, values=self.values[rows], lines=lines, numbers=rows, read_cells=None, originals=[])

    def cell_error(self, name: str, row: int, complaint: str) -> InputError:
        cell = self.cells()[row, name]
        content = "is empty" if cell is None else f"holds {quote(cell)}"
        return InputError(f"In {self.name}, {self.place(row)}, column {quote(name)} {content}, {complaint}.")

    def insert_row(self, row: int, cells: dict[str, str]) -> None:
        """Add a row that the file leaves implicit, empty but for the cells given."""
        old = self.cells()
        self.values = pl.concat(
            [old[:row], old.clear(1).with_columns(**{n: pl.lit(c) for n, c in cells.items()}), old[row:]],
            how="vertical_relaxed",
        )
        self.read_cells = self.lines = None
        self._cache.clear()

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self.names:
            groups.setdefault(name_key(name), []).append(name)
        return groups


def default_name(position: int) -> str:
    return f"column {position + 1}"


def unique_names(header: Sequence[object], notes: list[str]) -> list[str]:
    """Trimmed names, with blanks filled in and repeats numbered."""
    check_width(len(header))
    names = [" ".join(str(cell).split()) or default_name(i) for i, cell in enumerate(header)]
    names = [f"[{name}]" if _POLARS_PATTERN.fullmatch(name) else name for name in names]
    taken, renamed = set(names), []
    seen: dict[str, int] = {}
    for position, name in enumerate(names):
        if name in seen:
            while names[position] in taken:
                seen[name] += 1
                names[position] = f"{name} ({seen[name]})"
            taken.add(names[position])
            renamed.append(names[position])
        seen.setdefault(name, 1)
    if renamed:
        notes.append(say("Numbered repeated column names: {}.", some(renamed)))
    return names
