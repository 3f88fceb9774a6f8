"""How one column becomes features.

Numbers are scaled, and their missing cells take the median. Categories become indicators, at a height
that puts a mismatch one deviation apart, as in a column of numbers. That gives a category at most half
a number's variance, since a split along it removes all of its variance and only part of a number's.
A rating counts as a number does.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from julei.engine.arrays import Array
from julei.tables.circle import Circle, wrapped
from julei.tables.column import Column
from julei.tables.observed import Observed, Sorted, sort_observed
from julei.tables.scale import Scaling, fit_scaling
from julei.tables.wild import Wild

Observe: TypeAlias = Callable[[int], Observed]  # an input's measured values, by its position

MOST_LEVELS = 64
MIN_RATING_LEVELS = 4  # an ordinal with so many is a rating, which counts as its codes 1, 2, 3, … would
_UNORDERED = ("nominal", "binary", "presence")


class Coding(NamedTuple):
    column: Column
    scaling: Scaling = Scaling()
    fill: tuple[float, ...] = (0.0,)  # for each feature, what a missing cell becomes, before `factor`
    indicated: tuple[int, ...] = ()  # the levels that have an indicator
    factor: float = 1.0
    variance: float = 0.0  # of the features, before `factor`
    wild: Wild | None = None  # the cells that took no part in the scaling, on the scale of `measured`
    circle: Circle | None = None  # of a cyclic column, a latitude or a longitude
    is_flat: bool = False  # the circle is cut open into one feature

    @property
    def is_number(self) -> bool:
        return is_number(self.column)

    @property
    def is_place(self) -> bool:
        return self.circle is not None and self.circle.axis != "cycle"

    @property
    def is_curved(self) -> bool:
        """Whether its features are coordinates on a circle or a sphere."""
        return self.circle is not None and not self.is_flat

    def flattened(self) -> "Coding":
        """Return the same coding with one feature for a circle, as for any other number."""
        return self._replace(fill=(0.0,), is_flat=True) if self.circle else self

    def unwrap(self, values: Array) -> Array:
        """Put the values on a line, on which less and more have a meaning."""
        return self.circle.unwrap(values) if self.circle else values

    @property
    def levels(self) -> int:
        """How many categories without an order there are; 0 for a number or an ordinal."""
        return max(len(self.column.levels), 2) if self.column.kind in _UNORDERED else 0

    def is_wild(self, values: Array) -> Array:
        return self.wild.among(measured(self.column, values)) if self.wild else np.zeros(len(values), np.bool_)

    def cell(self, values: Array) -> Array:
        """A category's code, or a number's feature, with NaN left for what is missing."""
        if self.levels:
            return values
        return self.scaling.apply(measured(self.column, self.unwrap(values))) * self.factor

    def write(self, values: Array, out: Array, partner_offsets: Array | None = None) -> None:
        """Fill `out`, of shape (features, rows). An unseen category has no indicator, or no place in an order.

        A latitude or a longitude also needs the other one's offsets.
        """
        if self.indicated:
            out[:] = values == np.array(self.indicated)[:, None]
        elif self.circle and self.is_curved:
            out[:] = self.circle.coordinates(values, partner_offsets)
        else:
            values = measured(self.column, self.unwrap(values))
            self.scaling.apply(values, out[0])
        if (missing := np.isnan(values)).any():
            out[:, missing] = np.array(self.fill)[:, None]
        if self.factor != 1:
            out *= self.factor

    def read(self, feature: Array) -> Array:
        """A number's feature, back in the column's own units."""
        values = self.scaling.invert(feature / self.factor)
        if self.circle:
            return wrapped(values, self.circle.start, self.circle.period)
        return unmeasured(self.column, values)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "column": self.column.to_json(),
            "scaling": self.scaling._asdict(),
            "wild": self.wild and self.wild._asdict(),
            "circle": self.circle and self.circle._asdict(),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Coding":
        scaling = stored["scaling"]
        curves = (tuple(map(float, scaling[name])) for name in ("bend", "knots", "ranks"))
        return cls(
            Column.from_json(stored["column"]),
            Scaling(float(scaling["centre"]), float(scaling["spread"]), *curves),
            tuple(map(float, stored["fill"])),
            tuple(map(int, stored["indicated"])),
            float(stored["factor"]),
            float(stored["variance"]),
            _wild_from_json(stored["wild"]) if stored.get("wild") else None,
            _circle_from_json(stored["circle"]) if stored.get("circle") else None,
            bool(stored.get("is_flat")),
        )


def _wild_from_json(stored: dict[str, Any]) -> Wild:
    low, high, reach, period = (float(stored[name]) for name in ("low", "high", "reach", "period"))
    return Wild(low, high, reach, int(stored["cells"]), period)


def _circle_from_json(stored: dict[str, Any]) -> Circle:
    return Circle(stored["axis"], *(float(stored[name]) for name in Circle._fields[1:]))


def is_number(column: Column) -> bool:
    return column.kind in ("numeric", "ratio", "date", "cyclic")


def is_rating(column: Column) -> bool:
    return column.kind == "ordinal" and len(column.levels) >= MIN_RATING_LEVELS


def takes_log(column: Column) -> bool:
    return column.treatment == "log"


def measured(column: Column, values: Array) -> Array:
    """The column on the scale that its kind implies: ratios by log, ordinals by rank onto [0, 1]."""
    if column.kind == "ordinal":
        return np.where(values < 0, np.nan, values / max(len(column.levels) - 1, 1))
    return np.log(values) if takes_log(column) else values


def unmeasured(column: Column, values: Array) -> Array:
    """Undo `measured` for a number."""
    return np.exp(values) if takes_log(column) else values


def observed(column: Column, values: Array, weights: Array | None) -> Sorted:
    return sort_observed(measured(column, values), weights)


def fit_coding(column: Column, values: Observed, scale: str) -> Coding:
    """The coding at a factor of 1. `balanced` sets the factors."""
    if column.kind in _UNORDERED:
        shares = _level_shares(values)
        two_sided = column.kind != "nominal"  # one indicator is enough
        kept = np.array([1]) if two_sided else np.sort(np.argsort(-shares, kind="stable")[:MOST_LEVELS])
        variance = float((shares[kept] * (1 - shares[kept])).sum())
        return Coding(column, fill=tuple(shares[kept].tolist()), indicated=tuple(kept.tolist()), variance=variance)
    as_given = column.kind == "ordinal" or (column.kind == "ratio" and scale == "auto")
    scale = ("none" if column.kind == "ordinal" else "zscore") if as_given else scale
    scaling, deviation = fit_scaling(values, scale, ranked=column.treatment == "rank")
    fill = scaling.apply(values.quantiles(np.array([0.5])))
    return Coding(column, scaling, tuple(fill.tolist()), variance=deviation**2, wild=values.wild)


def _level_shares(column: Observed, steps: int = 1) -> Array:
    """`steps` turns an ordinal's places on [0, 1] back into its codes."""
    assert isinstance(column, Sorted)
    codes = np.rint(column.values * steps).astype(np.intp)
    counts = np.bincount(codes + 1, column.weights, minlength=3)[1:]  # −1 is unseen
    return counts / counts.sum()


def balanced(codings: list[Coding], observe: Observe, scale: str, power: float) -> list[Coding]:
    """Set each column's factor from its kind and its weight. `power` is that of the metric."""
    variances = [coding.variance for coding in codings if coding.is_number and coding.variance]
    typical = 1.0 if scale in ("none", "minmax") or not variances else float(np.median(variances))
    result = []
    for j, coding in enumerate(codings):
        kind, squared = coding.column.kind, 1.0
        if kind == "nominal":
            squared = typical / 2
        elif scale in ("none", "minmax") or coding.is_number:
            pass  # as textbooks code them: 0 and 1, and ordinals on [0, 1]
        elif kind != "ordinal":
            squared = typical
        elif is_rating(coding.column) and coding.variance:
            n_steps = len(coding.column.levels) - 1
            squared = n_steps**2 if scale == "center" else typical / coding.variance
        elif coding.variance:
            shares = _level_shares(observe(j), len(coding.column.levels) - 1)
            squared = typical / 2 * (1 - np.sum(shares**2)) / coding.variance
        weight = coding.column.weight ** (1 / power) if coding.column.weight else 0.0
        result.append(coding._replace(factor=float(np.sqrt(squared) * weight)))
    return result
