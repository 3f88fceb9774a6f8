"""Distances and scaling as plain functions, in SciPy's shapes."""

import os
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.spaces.given import Objects, as_rows, measure_for, objects_of
from julei.spaces.measure import Measure
from julei.spaces.pairwise import called, condensed, rectangle
from julei.spaces.space import precomputed

_SCIPY_KEYWORDS = {"p", "w", "VI"}
_Embedded: TypeAlias = tuple[Measure, list[Array], Callable[[], list[str] | None]]  # the last gives the rows' names


def pdist(X: Any, metric: Any = "euclidean", **options: Any) -> Array:
    """The distances between the rows of X, condensed as SciPy does: 0–1, 0–2, …, 1–2, ….

    Numbers are taken as they are, with SciPy's keywords `p`, `w` and `VI`. A file, or a table with
    other kinds of column, is read as `cluster` reads it and takes its keywords (`kind`, `ignore`,
    `column_weights`, …), unscaled unless `scale` is given. `metric` may be a function of two rows.

    >>> pdist([[0, 0], [3, 4], [6, 8]]).tolist()
    [5.0, 10.0, 5.0]
    """
    if callable(metric):
        return condensed(precomputed(called(lambda a, b: metric(a, b, **options), as_rows(X))))
    measure, (rows,), _ = _embedded(X, metric, options)
    return condensed(measure.spaces(rows)[0])


def cdist(XA: Any, XB: Any, metric: Any = "euclidean", **options: Any) -> Array:
    """The distance from each row of XA to each row of XB, with the options of `pdist`.

    Ranges, scales and covariances come from XB alone, so a row of XA gets the same distances alone
    as in any batch.
    """
    if callable(metric):
        return called(lambda a, b: metric(a, b, **options), as_rows(XA, "XA"), as_rows(XB, "XB"))
    measure, (reference, new), _ = _embedded(XB, metric, options, XA)
    queries, space = measure.spaces(new, reference)
    return rectangle(queries, space)


def objects_for(data: Any, metric: Any, options: dict[str, Any]) -> tuple[Objects, list[str] | None]:
    """What `pdist` takes, or distances; and the rows' names where a table has them."""
    if callable(metric) or _is_plain(data, metric, options):
        index = getattr(data, "index", None) if hasattr(data, "columns") else None
        return objects_of(data, metric, **options), None if index is None or hasattr(index, "step") else list(
            map(str, index)
        )
    from julei.tables.matrix import as_matrix
    from julei.tables.plan import open_table

    table = open_table(data, {key: value for key, value in options.items() if key not in ("scale", *_SCIPY_KEYWORDS)})  # type: ignore[arg-type]
    if matrix := as_matrix(table, force=metric == "precomputed"):
        name = matrix.metric(None if metric in ("euclidean", "precomputed") else metric)
        return Objects(matrix.distances(name), None), matrix.labels
    measure, (rows,), names = _embedded(table, metric, options)
    return Objects(rows, measure), names()


def _embedded(data: Any, metric: str, options: dict[str, Any], *others: Any) -> _Embedded:
    """`data`, then `others`, as the measure that is fitted to `data` embeds them."""
    if not _is_plain(data, metric, options):
        return _from_tables(data, metric, dict(options), others)
    batches = [
        as_rows(rows).astype(np.float64, copy=False) for rows in (data, *(_aligned(other, data) for other in others))
    ]
    if len({rows.shape[1] for rows in batches}) > 1:
        raise InputError(f"XA has {batches[1].shape[1]} columns and XB has {batches[0].shape[1]}.")
    measure = measure_for(batches[0], metric, **options)
    return measure, [measure.embed(rows) for rows in batches], lambda: None


def _aligned(frame: Any, reference: Any) -> Any:
    names, own = (list(getattr(table, "columns", [])) for table in (reference, frame))
    return frame[names] if own != names and set(own) == set(names) else frame


def _is_plain(data: Any, metric: Any, options: dict[str, Any]) -> bool:
    """Whether these are just numbers, to be taken as SciPy would. Places in a frame are in degrees, so are not."""
    if options.keys() - _SCIPY_KEYWORDS or (hasattr(data, "columns") and str(metric).casefold() == "haversine"):
        return False
    return _is_numbers(data)


def _is_numbers(data: Any) -> bool:
    if isinstance(data, str | os.PathLike | dict) or hasattr(data, "has_header"):
        return False
    try:
        return hasattr(data, "toarray") or np.asarray(data).dtype.kind in "biufc"
    except ValueError:  # ragged: `as_rows` says so
        return True


def _from_tables(data: Any, metric: str, options: Any, others: tuple[Any, ...]) -> _Embedded:
    from julei.analysis.distances import every_row, of_rows
    from julei.tables.plan import open_table
    from julei.tables.scale import check_scale

    scaling, p = check_scale(options.pop("scale", "none")), options.pop("p", None)
    if options.keys() & _SCIPY_KEYWORDS:
        raise InputError("w and VI go with plain numbers; weight a table's columns by name, with column_weights.")
    objects = of_rows(open_table(data, options), options, metric, scaling, p)
    for note in objects.notes:
        if note.startswith(("Left out", "Filled")):
            warnings.warn(note, stacklevel=4)
    assert objects.preparation is not None
    tables = [open_table(other, options, expect=tuple(c.name for c in objects.plan.inputs)) for other in others]
    batches = [every_row(table, objects.preparation, objects.preparation.apply(table)) for table in tables]
    named = objects.plan.has_names
    return (
        objects.measure,
        [objects.rows, *batches],
        lambda: objects.plan.row_names(np.arange(len(objects.rows))) if named else None,
    )


class BinaryCounts(NamedTuple):
    q: Array  # columns where both rows have 1
    r: Array  # the first has 1 and the second 0
    s: Array  # the first has 0 and the second 1
    t: Array  # both have 0


def binary_counts(X: Any) -> BinaryCounts:
    """The counts behind the binary measures for each pair of rows of 0s and 1s, in the order of `pdist`.

    >>> [int(count[0]) for count in binary_counts([[1, 1, 0, 0, 0], [1, 0, 1, 1, 0]])]
    [1, 1, 2, 1]
    """
    rows = as_rows(X)
    if not np.isin(rows, (0, 1)).all():
        raise InputError("The counts q, r, s and t need every cell to be 0 or 1.")
    differing, ones = pdist(rows, "manhattan").astype(np.int64), rows.sum(axis=1).astype(np.int64)
    first, second = (ones[side] for side in np.triu_indices(len(rows), 1))
    both = (first + second - differing) // 2
    return BinaryCounts(both, first - both, second - both, rows.shape[1] - both - differing)


def scale(X: Any, method: str = "zscore") -> Any:
    """Scale each column of numbers: zscore (with n − 1), center, minmax, range, robust, rank, none or auto.

    An array gives an array, and a data frame the same kind of frame, with its other columns as they
    were. Missing cells stay missing.

    >>> scale([1, 2, 3], "minmax").tolist()
    [0.0, 0.5, 1.0]
    """
    from julei.tables.scale import check_scale, scaled

    method = check_scale(method)
    if hasattr(X, "columns"):
        import narwhals as nw

        frame = nw.from_native(X, eager_only=True)
        numbers = [
            frame.get_column(name).cast(nw.Float64) for name, dtype in frame.schema.items() if dtype.is_numeric()
        ]
        fresh = (nw.new_series(c.name, scaled(c.to_numpy(), method), backend=frame.implementation) for c in numbers)
        return frame.with_columns(*(column.fill_nan(None) for column in fresh)).to_native()
    flat = np.ndim(X) == 1
    columns = as_rows(np.reshape(X, (-1, 1)) if flat else X).T.astype(np.float64)
    result = np.column_stack([scaled(column, method) for column in columns])
    return result[:, 0] if flat else result
