"""Tables that are in memory already: data frames, arrays, lists and dictionaries."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from julei.errors import InputError
from julei.tables.arrow import is_nominal_numbers, read_stream
from julei.tables.flat import as_text, flattened, is_flat
from julei.tables.series import pandas_series, to_series
from julei.tables.table import ColumnMetadata, Table, unique_names
from julei.tables.wording import quote

NAME = "the data"


def from_memory(source: Any, header: bool | None = None) -> Table:
    library = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "pandas" in library and hasattr(source, "index"):
        return _from_pandas(source.to_frame() if source.ndim == 1 else source)
    if isinstance(source, pl.Series | pl.LazyFrame):
        source = source.to_frame() if isinstance(source, pl.Series) else source.collect()
    if isinstance(source, pl.DataFrame):
        return _from_polars(source)
    if hasattr(source, "__arrow_c_stream__"):
        return _from_arrow(source, "pyarrow" in library)
    if isinstance(source, Mapping):
        return from_columns(source, map(to_series, source.values()))
    if isinstance(source, list | tuple) and source and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        return from_columns(names, (to_series([row.get(name) for row in source]) for name in names))
    return _from_array(source, bool(header))


def from_columns(header: Iterable[object], columns: Iterable[pl.Series], name: str = NAME) -> Table:
    notes: list[str] = []
    named = dict(zip(unique_names(list(header), notes), columns, strict=True))
    n_rows = max(map(len, named.values()), default=0)
    for column, cells in named.items():
        if len(cells) < n_rows:
            raise InputError(f"Column {quote(column)} has {len(cells)} values where another has {n_rows}.")
    return Table(name, pl.DataFrame({column: flattened(cells) for column, cells in named.items()}), notes=notes)


def from_frame(frame: pl.DataFrame, name: str = NAME) -> Table:
    """Make a table of a Polars frame. This is quicker than `from_columns` where the columns are thousands."""
    notes: list[str] = []
    values = frame.clone()
    values.columns = unique_names(frame.columns, notes)
    originals = [values.to_series(position) for position, dtype in enumerate(values.dtypes) if not is_flat(dtype)]
    for cells in originals:
        values.replace_column(values.get_column_index(cells.name), flattened(cells).alias(cells.name))
    return Table(name, values, notes=notes, originals=originals)


def mark_nominal(table: Table, positions: Iterable[int]) -> None:
    """Record that the source declares these columns of numbers to be unordered categories."""
    table.metadata |= {table.names[position]: ColumnMetadata(is_nominal=True) for position in positions}


def _from_polars(frame: pl.DataFrame) -> Table:
    table = from_frame(frame)
    if table.originals:
        table.to_native = partial(_to_polars, table.originals)
    return table


def _to_polars(originals: list[pl.Series], frame: pl.DataFrame, keep_index: bool) -> pl.DataFrame:
    """Put back the columns that were read as text, so that the result joins with the frame that came in."""
    return frame.with_columns(cells for cells in originals if cells.name in frame) if keep_index else frame


def _from_arrow(source: Any, is_pyarrow: bool) -> Table:
    names, columns, declared = read_stream(source)
    table = from_columns(names, columns)
    mark_nominal(table, declared.nominal_numbers)
    if is_pyarrow:
        originals = dict(zip(table.names, source.columns, strict=True)) if hasattr(source, "columns") else {}
        table.to_native = partial(_to_pyarrow, originals)
    return table


def _to_pyarrow(originals: dict[str, Any], frame: pl.DataFrame, keep_index: bool) -> Any:
    """Put back the columns that came in, so that the result has their types and joins with them."""
    table = frame.to_arrow()
    for position, name in enumerate(frame.columns):
        if keep_index and name in originals:
            table = table.set_column(position, name, originals[name])
    return table


def _from_array(source: Any, has_header: bool) -> Table:
    array = _as_array(source)
    if array.dtype.names:
        return from_columns(array.dtype.names, (to_series(array[name]) for name in array.dtype.names))
    columns = array[None] if array.ndim == 1 else array.T
    if has_header and len(array):
        return from_columns(columns[:, 0], map(to_series, columns[:, 1:]))
    table = from_columns([""] * len(columns), map(to_series, columns))
    table.has_header, table.is_array = False, True
    return table


def _as_array(source: Any) -> NDArray[Any]:
    if hasattr(source, "toarray"):
        raise InputError("A sparse matrix is not read as a table; pass its .toarray(), or use an estimator.")
    array = np.asarray(source, dtype=object if isinstance(source, list | tuple) else None)
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise InputError(
            "The data must be a path, a data frame, or real values in one or two dimensions; "
            f"this {type(source).__name__} is not."
        )
    if np.ma.is_masked(source):
        array = np.array(source.tolist(), dtype=object)
    if array.ndim == 1 and array.dtype == object and any(map(np.ndim, array)):
        raise InputError(_ragged_message([np.size(row) for row in array]))
    return array


def _ragged_message(lengths: list[int]) -> str:
    row = next((i for i, length in enumerate(lengths) if length != lengths[0]), 0)
    return f"Row {row + 1} of the data has {lengths[row]} values where the first has {lengths[0]}."


def _from_pandas(frame: Any) -> Table:
    """Column by column, since Polars' own conversion needs PyArrow and refuses mixed objects."""
    is_numbered = list(frame.columns) == list(range(frame.shape[1]))
    header = ["" if is_numbered else _label(name) for name in frame.columns]
    columns = [pandas_series(cells) for _, cells in frame.items()]
    index = frame.index
    is_labelled = (index.name is not None or index.dtype.kind not in "iu") and index.name not in header
    if is_labelled:
        labels = as_text(map(_label, index)) if index.nlevels > 1 else pandas_series(index.to_series())
        header = [index.name or "index", *unique_names(header, [])]
        columns.insert(0, labels)
    table = from_columns(header, columns)
    table.has_header, table.is_array = not is_numbered, is_numbered
    table.first_position = -is_labelled if is_numbered else 1
    table.index = table.names[0] if is_labelled else None
    table.index_numbers = index.to_numpy() if not is_labelled and index.dtype.kind in "iu" else None
    named = zip(table.names[is_labelled:], (cells for _, cells in frame.items()), strict=True)
    originals = {name: cells.array.copy() for name, cells in named if not isinstance(cells.dtype, np.dtype)}
    table.to_native = partial(_to_pandas, index, table.index, originals)
    mark_nominal(table, (i for i, dtype in enumerate(frame.dtypes, is_labelled) if _is_nominal_numbers(dtype)))
    return table


def _is_nominal_numbers(dtype: Any) -> bool:
    if hasattr(dtype, "pyarrow_dtype"):
        return is_nominal_numbers(dtype.pyarrow_dtype)
    return dtype.name == "category" and not dtype.ordered and dtype.categories.dtype.kind in "iuf"


def _label(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _to_pandas(
    index: Any, index_column: str | None, originals: dict[str, Any], frame: pl.DataFrame, keep_index: bool
) -> Any:
    """`originals` are the columns of pandas' own types, such as zoned times, which a round trip would change."""
    import pandas as pd

    def convert(cells: pl.Series) -> Any:
        if keep_index and cells.name in originals:
            return originals[cells.name]
        if isinstance(cells.dtype, pl.Enum):
            return pd.Categorical(cells.to_list(), cells.dtype.categories.to_list(), ordered=True)
        return cells.to_list() if cells.dtype == pl.Int128 else cells.to_numpy()

    columns = {cells.name: convert(cells) for cells in frame if not (keep_index and cells.name == index_column)}
    return pd.DataFrame(columns, index=index if keep_index else None)
