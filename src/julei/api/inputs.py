"""What the plain functions accept: numbers as SciPy takes them, or tables as `cluster` reads them."""

import os
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.spaces.given import Objects, as_rows, measure_for, objects_of
from julei.spaces.measure import Measure

_SCIPY_KEYWORDS = {"p", "w", "VI"}
_Embedded: TypeAlias = tuple[Measure, list[Array], Callable[[], list[str] | None]]  # the last gives the rows' names


def objects_for(data: Any, metric: Any, options: dict[str, Any]) -> tuple[Objects, list[str] | None]:
    """What `pdist` takes, or distances; and the rows' names where a table has them."""
    if callable(metric) or _is_plain(data, metric, options):
        index = getattr(data, "index", None) if hasattr(data, "columns") else None
        names = None if index is None or hasattr(index, "step") else list(map(str, index))  # a range names nothing
        return objects_of(data, metric, **options), names
    from julei.tables.matrix import as_matrix
    from julei.tables.plan import open_table

    table = open_table(data, {key: value for key, value in options.items() if key not in ("scale", *_SCIPY_KEYWORDS)})  # type: ignore[arg-type]
    if matrix := as_matrix(table, force=metric == "precomputed"):
        name = matrix.metric(None if metric in ("euclidean", "precomputed") else metric)
        return Objects(matrix.distances(name), None), matrix.labels
    measure, (rows,), named = embedded(table, metric, options)
    return Objects(rows, measure), named()


def embedded(data: Any, metric: str, options: dict[str, Any], *others: Any) -> _Embedded:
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
    if hasattr(data, "iloc") and all(isinstance(own, np.dtype) and own.kind in "biuf" for own in np.ravel(data.dtypes)):
        return True  # pandas would make objects of truth values beside numbers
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
    for note in objects.losses:
        warnings.warn(note, stacklevel=4)
    tables = [open_table(other, options, expect=tuple(c.source for c in objects.plan.inputs)) for other in others]
    batches = [every_row(table, objects.preparation, objects.preparation.apply(table)) for table in tables]
    named = objects.plan.has_names
    return (
        objects.measure,
        [objects.rows, *batches],
        lambda: objects.plan.row_names(np.arange(len(objects.rows))) if named else None,
    )
