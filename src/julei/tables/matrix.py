"""Tables that are a matrix of distances or correlations: square or triangular, labelled or not."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from julei.errors import InputError
from julei.spaces.metrics import metric_named
from julei.tables.categories import texts
from julei.tables.encoding import strays
from julei.tables.numbers import Floats, read_numbers
from julei.tables.spelling import form, name_key
from julei.tables.table import Table, default_name
from julei.tables.wording import count, say

FROM_CORRELATIONS: dict[str, Callable[[Floats], Floats]] = {
    "correlation": lambda r: 1 - r,
    "1-r2": lambda r: 1 - r * r,
    "1-|r|": lambda r: 1 - abs(r),
}
_TOLERANCE = 1e-6  # Of the largest entry: enough for a matrix computed in single precision.


class Matrix(NamedTuple):
    values: Floats
    """Square and symmetric."""
    labels: list[str]
    kind: Literal["distance", "correlation"]
    note: str

    def metric(self, asked: str | None, usual: str = "correlation") -> str:
        """What the distances are: "given", or for correlations, the metric that turns them into distances."""
        name = metric_named(asked).name if asked else None
        if name is None:
            return "given" if self.kind == "distance" else usual
        if self.kind == "distance" or name not in FROM_CORRELATIONS:
            choices = "no --metric" if self.kind == "distance" else f"only {', '.join(FROM_CORRELATIONS)}"
            raise InputError(f"A {self.kind} matrix takes {choices}; use --no-distances if it is a table of rows.")
        return name

    def distances(self, metric: str) -> Floats:
        return self.values if self.kind == "distance" else np.maximum(FROM_CORRELATIONS[metric](self.values), 0)


class _NotMatrix(InputError):
    """A fault that, unless the user said that this is a matrix, just means that it is not one."""


def as_matrix(table: Table, force: bool = False) -> Matrix | None:
    """The matrix that the table holds, or None. With `force`, an error says why it is not one.

    A triangle without its diagonal may leave out one object's row, which is then added to the table.
    """
    try:
        return _read(table, force)
    except _NotMatrix as fault:
        if force:
            raise InputError(str(fault)) from None
        if _names_its_columns(table):
            raise InputError(
                f"{fault} Its rows and columns have the same names; if it is no matrix, say --no-distances."
            ) from None
        return None


def _names_its_columns(table: Table) -> bool:
    """Then a fault is a slip in a matrix, more likely than a sign of an ordinary table."""
    if not table.has_header or table.n_rows < 3 or table.n_rows != len(table.names) - 1:
        return False
    labels = texts(table, table.names[0]).fill_null("")
    return set(map(name_key, labels)) == set(map(name_key, table.names[1:]))


class _Square(NamedTuple):
    values: Floats
    sources: NDArray[np.intp]
    """For each entry, the flat position of its cell in the table, or -1 if it has none."""
    added_row: int | None
    has_diagonal: bool


def _read(table: Table, force: bool) -> Matrix:
    if abs(len(table.names) - table.n_rows) > 2 or (table.n_rows < 2 and not force):
        shape = f"{count(table.n_rows, 'row')} and {count(len(table.names), 'column')}"
        raise _NotMatrix(f"--distances needs a square or triangular matrix, but {table.name} has {shape}.")
    label_column = _label_column(table)
    names = table.names[bool(label_column) :]
    square = _square(table, names, _entries(table, names))
    is_triangle = bool((square.sources == square.sources.T).all())
    if not force and len(square.values) < (3 if square.has_diagonal else 4):
        raise _NotMatrix("Too small to tell.")
    kind = _check(table, names, square, force)
    labels = _labels(table, label_column, names, square.added_row)
    if square.added_row is not None:
        table.insert_row(square.added_row, {label_column: labels[square.added_row]} if label_column else {})
    values = square.values / 2 + square.values.T / 2
    np.fill_diagonal(values, kind == "correlation")
    shape = say("triangular") if is_triangle else say("square")
    holding = say("correlation") if kind == "correlation" else say("distance")
    note = say("Read {} as a {} {} matrix of {:,} objects.", table.name, shape, holding, len(labels))
    return Matrix(values, labels, kind, note)


def _label_column(table: Table) -> str | None:
    first, *others = table.names
    cells = [cell or "" for cell in texts(table, first)]
    if first == table.index or (others and sum(form(cell) == "word" for cell in cells) > len(cells) / 2):
        return first
    if table.has_header and len(set(map(name_key, cells)) & set(map(name_key, others))) >= max(2, len(cells) - 1):
        return first
    is_spare = len(others) == table.n_rows and len(set(cells)) == table.n_rows and "" not in cells
    return first if is_spare and table.has_header and table.values[-1, -1] is not None else None


def _entries(table: Table, names: list[str]) -> Floats:
    columns = []
    for name in names:
        if table.values[name].dtype.is_temporal():
            raise _refusal(table, name, 0, "which is not a number")
        columns.append(read_numbers(table, name).values)
        if len(bad := strays(table, name, columns[-1], ())):
            raise _refusal(table, name, texts(table, name).index_of(bad[0]) or 0, "which is not a number")
    return np.column_stack(columns)


def _refusal(table: Table, name: str, row: int, complaint: str) -> _NotMatrix:
    return _NotMatrix(str(table.cell_error(name, row, complaint)))


def _square(table: Table, names: list[str], entries: Floats) -> _Square:
    """The number of entries in each row tells the shape, however the rows are aligned."""
    sources = np.flatnonzero(~np.isnan(entries))
    numbers, counts = entries.ravel()[sources], (~np.isnan(entries)).sum(axis=1)
    shape, added_row = _shape(numbers, counts)
    if shape is None:
        raise _gap(table, names, entries)
    placed = np.full(shape.shape, -1)
    placed[shape] = sources
    values = np.zeros(shape.shape)
    values[shape] = numbers
    values, placed = np.where(shape, values, values.T), np.where(shape, placed, placed.T)
    if shape.all() and not (np.tril(values, -1).any() and np.triu(values, 1).any()) and table.n_rows > 3:
        lower = np.tri(len(values), dtype=bool)  # The unused half is filled with zeros.
        half = lower if np.tril(values, -1).any() else lower.T
        if (values[half] != 0).sum() >= 0.9 * (half.sum() - len(values)):
            values, placed = np.where(half, values, values.T), np.where(half, placed, placed.T)
    return _Square(values, placed, added_row, bool(shape[0, 0]))


def _shape(numbers: Floats, counts: NDArray[np.intp]) -> tuple[NDArray[np.bool_] | None, int | None]:
    """The entries that are given, and the row that a triangle leaves out, if it does."""
    n = len(counts)
    lower, diagonal = np.tri(n, dtype=bool), np.eye(n, dtype=bool)
    for shape in (lower | lower.T, ~diagonal, lower, lower.T, ~lower.T, ~lower):
        if np.array_equal(shape.sum(axis=1), counts):
            on_diagonal = set(numbers[diagonal[shape]])
            if shape.all() or on_diagonal <= {0} or on_diagonal == {1}:
                return shape, None
            larger = np.tri(n + 1, k=-1, dtype=bool)
            return (larger, 0) if shape is lower else (larger.T, n)
    return None, None


def _gap(table: Table, names: list[str], entries: Floats) -> _NotMatrix:
    """Name the first cell that breaks the nearest shape."""
    if entries.shape[0] != entries.shape[1]:
        shape = f"{count(len(entries), 'row')} and {count(len(names), 'column')} of numbers"
        return _NotMatrix(f"--distances needs a square or triangular matrix, but {table.name} has {shape}.")
    lower = np.tri(len(entries), dtype=bool)
    shapes = (lower | lower.T, lower, lower.T, ~lower, ~lower.T)
    row, column = np.argwhere(min((shape == np.isnan(entries) for shape in shapes), key=np.sum))[0]
    return _refusal(table, names[column], int(row), "so the matrix is neither square nor triangular")


def _check(table: Table, names: list[str], square: _Square, force: bool) -> Literal["distance", "correlation"]:
    def refuse(wrong: NDArray[np.bool_], complaint: str, fault: type[InputError] = _NotMatrix) -> None:
        if wrong.any():
            row, column = divmod(int(square.sources[wrong].min()), len(names))
            raise fault(str(table.cell_error(names[column], row, complaint)))

    values = square.values
    slack, diagonal = _TOLERANCE * np.abs(values).max(), np.eye(len(values), dtype=bool)
    refuse(np.abs(values / 2 - values.T / 2) > slack / 2, "which differs from its mirror image across the diagonal")
    if (np.abs(values.diagonal() - 1) <= _TOLERANCE).all():
        refuse(np.abs(values) > 1 + _TOLERANCE, "but a matrix with 1 on its diagonal must lie within -1 and 1")
        if not force and np.isin(values, (0, 1)).all():
            raise _NotMatrix("Flags that happen to be symmetric.")
        return "correlation"
    refuse(diagonal & (np.abs(values) > slack), "but the distance from an object to itself must be 0")
    refuse(~diagonal & (values < 0), "but a distance cannot be negative", InputError)
    return "distance"


def _labels(table: Table, label_column: str | None, names: list[str], added_row: int | None) -> list[str]:
    n = table.n_rows + (added_row is not None)
    header = [name for i, name in enumerate(names) if table.has_header and name != default_name(i)]
    if label_column is None:
        return header if len(header) == n else [str(i + 1) for i in range(n)]
    labels = texts(table, label_column).fill_null("").str.strip_chars().to_list()
    if added_row is not None:
        labels.insert(added_row, header[0 if added_row == 0 else -1] if header else str(added_row + 1))
    rows, columns = list(map(name_key, labels)), list(map(name_key, header))
    if rows != columns and sorted(rows) == sorted(columns):
        raise InputError(f"The rows and columns of the matrix in {table.name} are in different orders.")
    return labels
