"""The values of the input columns, and whether they suit the metric."""

import re
from collections.abc import Sequence

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.spaces.metrics import Metric
from julei.tables.column import Column
from julei.tables.encoding import encode
from julei.tables.features import is_rating, takes_log
from julei.tables.numbers import extremes
from julei.tables.spelling import words_of
from julei.tables.table import Table
from julei.tables.wording import quote

BY_CELL = ("gower", "matching", "jaccard", "dice")  # metrics that compare cells as they are
_LATITUDE = r"\b(gps|geo)?lat\b|latitud|breitengrad|纬度"
_LONGITUDE = r"\b(gps|geo)?(lon|long|lng)\b|longitud(e|\b)|längengrad|经度"
_LARGEST = 1e150
_SLIPS = 0.05  # the share of a column, at each end, that may lie out of range without putting its name in doubt


def wants_unscaled(metric: Metric) -> bool:
    """Whether the metric takes care of units itself, or needs the origin."""
    return metric.name in (*BY_CELL, "canberra") or metric.rows != "as-is"


def has_column_scales(metric: Metric) -> bool:
    """Say whether the metric works on differences within columns, each of which has a scale of its own."""
    return not wants_unscaled(metric) or metric.name in ("gower", "mahalanobis")


def input_values(table: Table, inputs: list[Column]) -> list[Array]:
    values = [encode(table, column) for column in inputs]
    for column, column_values in zip(inputs, values, strict=True):
        name = table.find(column.name) or column.name
        if max(map(abs, extremes(column_values))) > _LARGEST:
            raise table.cell_error(name, int(np.nanargmax(np.abs(column_values))), "which is beyond the limit of 1e150")
        if takes_log(column) and len(bad := np.flatnonzero(column_values <= 0)):
            cure = f"which has no log; use --kind '{column.name}=ratio:rank' or ratio:none"
            raise table.cell_error(name, int(bad[0]), cure)
    return values


def latitude_first(column: Column) -> int:
    words = words_of(column.name)
    is_longitude = bool(re.search(rf"{_LONGITUDE}|\bx\b", words))
    is_latitude = bool(re.search(rf"{_LATITUDE}|\by\b", words))
    return is_longitude - is_latitude


def places_among(columns: list[Column]) -> list[Column]:
    """The one latitude and the one longitude, by their names; or nothing."""
    patterns = _LATITUDE, _LONGITUDE
    found = [[c for c in columns if c.kind == "numeric" and re.search(own, words_of(c.name))] for own in patterns]
    return [own[0] for own in found] if list(map(len, found)) == [1, 1] and found[0] != found[1] else []


def are_degrees(latitude_ends: Sequence[float], longitude_ends: Sequence[float]) -> bool:
    """Say whether two columns' ranges suit a latitude and a longitude, which may also run from 0 to 360."""
    return -90 <= latitude_ends[0] <= latitude_ends[1] <= 90 and -360 <= longitude_ends[0] <= longitude_ends[1] <= 360


def places_in(table: Table, columns: list[Column]) -> list[Column]:
    """Return the latitude and the longitude, if they are named so and hold degrees, but for a few slips."""
    places = places_among(columns)
    ends = [_inner_ends(encode(table, column)) for column in places]
    return places if places and are_degrees(*ends) else []


def _inner_ends(values: Array) -> list[float]:
    known = values[~np.isnan(values)]
    return list(np.quantile(known, [_SLIPS, 1 - _SLIPS]).tolist()) if len(known) else [np.nan, np.nan]


def share_a_unit(table: Table, inputs: list[Column]) -> bool:
    """Whether many numbers all lie within the very range that most of them span, as pixels and ratings do."""
    numbers = [column for column in inputs if column.kind == "numeric" or is_rating(column)]
    n_flags = sum(column.levels == ("0", "1") for column in inputs)
    if len(numbers) < 10 or len(numbers) + n_flags < len(inputs):
        return False
    ends = np.array([extremes(values) for values in input_values(table, numbers)])
    return bool((ends == [ends.min(), ends.max()]).all(axis=1).mean() > 0.5)


def check_inputs(
    inputs: list[Column], values: list[Array], weights: Array | None, scale: str, metric: Metric, reduce: float | None
) -> None:
    for column, column_values in zip(inputs, values, strict=True):
        if weights is not None and np.isnan(column_values[weights > 0]).all():
            raise InputError(f"Column {quote(column.name)} is empty in every row that has weight.")
        if metric.name == "haversine" and (len(inputs) != 2 or column.kind != "numeric"):
            raise InputError("The haversine metric needs --columns LATITUDE,LONGITUDE, in degrees.")
        if column.kind == "cyclic" and not has_column_scales(metric):
            raise InputError(
                f"The {metric.name} metric cannot compare {quote(column.name)}, which is cyclic. Use another metric, "
                f"or take it as a plain number with --kind '{column.name}=numeric'."
            )
    if not any(column.weight for column in inputs):
        raise InputError("The column weights are all 0.")
    if metric.name in ("haversine", "dice", "mahalanobis") and any(column.weight != 1 for column in inputs):
        raise InputError(f"The {metric.name} metric takes no column weights.")
    if metric.name == "haversine" and scale not in ("auto", "none"):
        raise InputError("The haversine metric takes degrees as they are, so leave out --scale.")
    if reduce and (metric.name in BY_CELL or metric.name == "haversine"):
        raise InputError(f"--reduce does not go with the {metric.name} metric.")
