"""Arrays and frames that hold categories, as rows of numbers and codes."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import narwhals as nw
import numpy as np
from sklearn.utils.validation import validate_data

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.estimators.chunked import Chunk

_PLAIN_CODES = 64  # whole numbers within this span of each other are codes as they stand
_LARGEST = 1e150


def columns_of(estimator: Any, X: Any, reset: bool) -> tuple[list[Array], list[bool]]:
    """Each column, and whether its type says that it holds numbers."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame) and not frame.is_empty():
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        columns = list(frame.iter_columns())
        return [cells.to_numpy() for cells in columns], [cells.dtype.is_numeric() for cells in columns]
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind != "c" and reset:
        estimator.n_features_in_ = X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
    else:
        given = np.array(X, object) if isinstance(X, list | tuple) else X
        X = validate_data(estimator, given, reset=reset, dtype=None, ensure_all_finite=False)
    if X.dtype != object:
        return list(X.T), [X.dtype.kind in "iuf"] * X.shape[1]
    return list(X.T), [all(_is_number(cell) or _is_missing(cell) for cell in cells) for cells in X.T]


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, bool)


def _is_missing(cell: Any) -> bool:
    """None, NaN, NaT or pandas' NA, whose comparisons give NA again."""
    return cell is None or ((cell == cell) is not True and (cell == cell) is not np.True_)


def positions(estimator: Any, chosen: Any, width: int) -> list[int]:
    """Columns given by position, by name or by a mask."""
    names, items = list(getattr(estimator, "feature_names_in_", [])), np.ravel(np.array(chosen, object)).tolist()
    if len(items) == width and all(isinstance(item, bool | np.bool_) for item in items):
        return np.flatnonzero(items).tolist()
    for item in items:
        if item not in names and not (isinstance(item, Integral) and -width <= int(item) < width):
            raise InputError(f"categorical names {item!r}, which is not a column of X.")
    return [names.index(item) if item in names else int(item) % width for item in items]


def learned_codes(cells: Array) -> tuple[Array, Array]:
    """The categories in order, and each cell's place among them."""
    if cells.dtype.kind in "iu" and int(cells.max()) - int(low := cells.min()) < _PLAIN_CODES:
        offsets = np.subtract(cells, low, dtype=np.int64, casting="unsafe")
        occurs = np.bincount(offsets) > 0
        categories = (np.flatnonzero(occurs) + int(low)).astype(cells.dtype)
        return categories, offsets if occurs.all() else (occurs.cumsum() - 1)[offsets]
    found = [cell for cell in dict.fromkeys(cells.tolist()) if not _is_missing(cell)]
    found.sort(key=lambda cell: (0, cell) if isinstance(cell, Real) else (1, str(cell)))
    categories = np.fromiter(found, object if cells.dtype.kind in "OmM" else cells.dtype, len(found))
    return categories, codes(cells, categories)


def codes(cells: Array, categories: Array) -> Array:
    """NaN for a missing cell, and −1 for a category that is not known."""
    known, items = {cell: code for code, cell in enumerate(categories.tolist())}, cells.tolist()
    table = {cell: np.nan if _is_missing(cell) else known.get(cell, -1) for cell in dict.fromkeys(items)}
    return np.fromiter(map(table.__getitem__, items), np.float64, len(items))


def numbers(cells: Array, position: int) -> Array:
    try:
        given = [np.nan if _is_missing(cell) else cell for cell in cells] if cells.dtype == object else cells
        values = np.asarray(given, np.float64)
    except ValueError:
        raise InputError(f"Column {position} holds more than numbers; name it in `categorical`.") from None
    if (np.abs(values) > _LARGEST).any():
        raise InputError(f"Column {position} holds infinity, or values too large to square (beyond 1e150).")
    return values


def numbers_in(chunk: Chunk, estimator: Any) -> list[bool]:
    return columns_of(estimator, chunk[1], reset=False)[1]


def categories_in(chunk: Chunk, estimator: Any, chosen: list[int]) -> list[Array]:
    columns = columns_of(estimator, chunk[1], reset=False)[0]
    return [learned_codes(columns[j])[0] for j in chosen]


class Encoder:
    """What was learned of the columns: the categories of those that have them."""

    def __init__(self) -> None:
        self.categories: dict[int, Array] = {}

    def learn(self, columns: list[Array], chosen: list[int]) -> Array:
        lines = np.empty((len(columns), len(columns[0])))
        for j, cells in enumerate(columns):
            if j in chosen:
                self.categories[j], lines[j] = learned_codes(cells)
            else:
                lines[j] = numbers(cells, j)
        self._count_levels(len(columns))
        return lines.T.copy()

    def pool(self, parts: Iterable[list[Array]], chosen: list[int], width: int) -> None:
        """Learn from the categories that each part of the rows has in the chosen columns."""
        found = zip(chosen, zip(*parts, strict=True), strict=True)
        self.categories = {j: learned_codes(np.concatenate(own))[0] for j, own in sorted(dict(found).items())}
        self._count_levels(width)

    def _count_levels(self, width: int) -> None:
        known = self.categories
        self.levels = np.array([max(len(known[j]), 1) if j in known else 0 for j in range(width)])

    def encode(self, columns: Any) -> Array:
        known = self.categories
        return np.column_stack(
            [codes(cells, known[j]) if j in known else numbers(cells, j) for j, cells in enumerate(columns)]
        )

    def decode(self, rows: Array) -> Array:
        known = {j: levels if len(levels) else np.array([None]) for j, levels in self.categories.items()}
        columns = [known[j][line.astype(np.intp)] if j in known else line for j, line in enumerate(rows.T)]
        kinds = {line.dtype.kind for line in columns}
        return np.column_stack(
            columns if len(kinds) == 1 or kinds <= set("iuf") else [line.astype(object) for line in columns]
        )
