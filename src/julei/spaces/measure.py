"""A metric fitted to rows. Ranges and covariances are frozen here, so a later batch cannot move them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.spaces.metrics import METRICS, Metric, metric_named
from julei.spaces.space import General, Space, euclidean, to_panels

_ROUNDING = 8 * np.finfo(float).eps
_MINKOWSKI_CASES = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}


class RowError(InputError):
    """One row has no distance to others. A caller that knows the rows' names can say it better."""

    def __init__(self, row: int, fault: str) -> None:
        super().__init__(f"Row {row} (counting from 0) {fault}.")
        self.row, self.fault = row, fault

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return RowError, (self.row, self.fault)


def _refuse(bad: Any, fault: str) -> None:
    if bad.any():
        raise RowError(int(bad.argmax()), fault)


@dataclass(frozen=True)
class Measure:
    name: str
    power: float = 1.0  # Minkowski's p, or the radius of the haversine's sphere
    arrays: dict[str, Array] = field(default_factory=dict)

    @property
    def metric(self) -> Metric:
        return METRICS[self.name]

    def embed(self, rows: Array) -> Array:
        """The rows as the formula takes them."""
        form = self.metric.rows
        if form == "ranged":
            _refuse(np.isinf(rows).any(axis=1), "holds an infinite value")
            return (rows - self.arrays["origin"]) / self.arrays["ranges"]
        if not np.isfinite(rows).all():
            _refuse(~np.isfinite(rows).all(axis=1), f"has a missing or infinite value, which {self.name} cannot take")
        if form == "whitened":  # not BLAS, whose rounding differs with a row's place in the batch
            return np.einsum("ij,jk->ik", rows - self.arrays["origin"], self.arrays["whitening"])
        if form == "bits":
            return np.column_stack([rows != 0, np.count_nonzero(rows, axis=1)]).astype(np.float64)
        if form == "globe":
            return _on_globe(rows)
        if "stretch" in self.arrays:
            return rows * self.arrays["stretch"]
        return rows if form == "as-is" else unit_rows(_centred(rows) if form == "centred" else rows)

    def spaces(self, *batches: Array, single: bool = False) -> list[Space]:
        """A space for each batch of embedded rows, fit to be compared. `single` allows float32."""
        if self.metric.formula is not None:
            columns = np.array(self.arrays.get("columns", np.empty((2, 0))))
            panels = (to_panels(np.asarray(rows, np.float64))[0] for rows in batches)
            return [
                General(p, len(rows), self.metric.formula, self.power, columns)
                for p, rows in zip(panels, batches, strict=True)
            ]
        dtype = np.float32 if single and all(rows.dtype == np.float32 for rows in batches) else np.float64
        return [*euclidean([np.asarray(rows, dtype) for rows in batches])]


def fit_measure(
    name: str,
    rows: Array,
    *,
    p: float | None = None,
    weights: Array | None = None,
    inverse_covariance: Array | None = None,
    kinds: Sequence[str] | None = None,
) -> Measure:
    """`weights` and `kinds` are per column. Gower's kinds are numeric, nominal and presence."""
    metric, d = metric_named(name), rows.shape[1]
    if p is not None and (metric.name != "minkowski" or not p > 0):
        raise InputError("p belongs to the minkowski metric, and must be above 0.")
    if inverse_covariance is not None and metric.name != "mahalanobis":
        raise InputError("VI belongs to the mahalanobis metric.")
    if weights is not None and not (
        weights.shape == (d,) and np.isfinite(weights).all() and weights.min() >= 0 < weights.max()
    ):
        raise InputError(f"The column weights must be {d} numbers, none negative and not all 0.")
    if metric.name == "gower":
        return Measure("gower", arrays=_ranges(rows, weights, kinds or ["numeric"] * d))
    if metric.name == "minkowski":
        metric = METRICS[_MINKOWSKI_CASES.get(p or 2, "minkowski")]
    power = {"manhattan": 1.0, "chebyshev": math.inf}.get(metric.name, float(p or 2))
    arrays = _whitening(rows, inverse_covariance) if metric.rows == "whitened" else {}
    if weights is not None:
        if not metric.degree:
            raise InputError(f"The {metric.name} metric takes no column weights; gower and the Minkowski family do.")
        arrays["stretch"] = weights ** (1 / power) * (weights > 0)
    return Measure(metric.name, power if metric.name == "minkowski" else 1.0, arrays)


def unit_rows(rows: Array) -> Array:
    """Rows at length 1. Dividing by the largest cell first avoids overflow, and makes multiples of a row identical."""
    largest = np.abs(rows).max(axis=1)
    _refuse(largest == 0, "is all zeros, so its cosine with other rows is undefined")
    _refuse(~np.isfinite(largest), "holds NaN or infinity")
    shares = rows / largest[:, None]
    shares /= np.sqrt(np.einsum("ij,ij->i", shares, shares))[:, None]
    return shares


def _centred(rows: Array) -> Array:
    spans = np.ptp(rows, axis=1)
    _refuse(spans <= _ROUNDING * np.abs(rows).max(axis=1), "is constant, so its correlation with others is undefined")
    shifted = (rows - rows[:, :1]) / spans[:, None]
    return shifted - shifted.mean(axis=1, keepdims=True)


def _on_globe(rows: Array) -> Array:
    if rows.shape[1] != 2:
        raise InputError(f"The haversine metric needs two columns, latitude then longitude, not {rows.shape[1]}.")
    latitude, longitude = rows.T.astype(np.float64)
    _refuse(np.abs(latitude) > np.pi / 2 + 1e-6, "has a latitude beyond the pole (90°, or π/2 radians)")
    return np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )


def _whitening(rows: Array, inverse: Array | None) -> dict[str, Array]:
    """Directions without variance, such as a column that is the sum of others, are left out."""
    _refuse(~np.isfinite(rows).all(axis=1), "has a missing or infinite value, which mahalanobis cannot take")
    d, origin = rows.shape[1], rows.mean(axis=0, dtype=np.float64)
    if inverse is not None:
        if inverse.shape != (d, d) or not np.isfinite(inverse).all():
            raise InputError(f"VI must be a {d} × {d} matrix of numbers.")
        scales = np.sqrt(np.abs(np.diag(inverse))) + (np.diag(inverse) == 0)
        values, vectors = np.linalg.eigh((inverse + inverse.T) / 2 / np.outer(scales, scales))
        if values[0] < -1e-8 * values[-1]:
            raise InputError("VI must be positive semi-definite, as an inverse covariance is.")
        return {"origin": origin, "whitening": scales[:, None] * vectors * np.sqrt(np.maximum(values, 0))}
    if len(rows) < 2:
        raise InputError("The mahalanobis metric needs at least two rows for its covariance, or a given VI.")
    spans = np.ptp(rows, axis=0).astype(np.float64)
    spans[spans <= _ROUNDING * np.abs(origin)] = np.inf
    standard = (rows - origin) / spans
    values, vectors = np.linalg.eigh(standard.T @ standard / (len(rows) - 1))
    values[values <= values[-1] * d * 1e-14] = np.inf
    return {"origin": origin, "whitening": vectors / np.sqrt(values) / spans[:, None]}


def _ranges(rows: Array, weights: Array | None, kinds: Sequence[str]) -> dict[str, Array]:
    numeric, presence = (np.array([kind == wanted for kind in kinds]) for wanted in ("numeric", "presence"))
    low, high = np.nan_to_num(np.fmin.reduce(rows)), np.nan_to_num(np.fmax.reduce(rows))
    varies = high - low > _ROUNDING * np.maximum(np.abs(low), np.abs(high))
    ranges = np.where(varies, high - low, np.where(high == 0, 1.0, np.abs(high)))
    shares = np.ones(len(kinds)) if weights is None else weights / weights.max()
    return {
        "origin": np.where(numeric, low, 0.0),
        "ranges": np.where(numeric, ranges, 1.0),
        "columns": np.array([shares, np.where(presence, 1e-200, 1e300)]),
    }
