"""Distances and scaling as plain functions, in SciPy's shapes."""

from typing import Any, NamedTuple

import numpy as np

from julei.api.inputs import embedded
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.spaces.given import as_rows
from julei.spaces.pairwise import called, condensed, rectangle
from julei.spaces.space import precomputed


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
    measure, (rows,), _ = embedded(X, metric, options)
    return condensed(measure.spaces(rows)[0])


def cdist(XA: Any, XB: Any, metric: Any = "euclidean", **options: Any) -> Array:
    """The distance from each row of XA to each row of XB, with the options of `pdist`.

    Ranges, scales and covariances come from XB alone, so a row of XA gets the same distances alone
    as in any batch.
    """
    if callable(metric):
        return called(lambda a, b: metric(a, b, **options), as_rows(XA, "XA"), as_rows(XB, "XB"))
    measure, (reference, new), _ = embedded(XB, metric, options, XA)
    queries, space = measure.spaces(new, reference)
    return rectangle(queries, space)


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
