"""Cyclic columns on a circle, and a latitude with its longitude on a sphere.

Features are coordinates about the mean direction, so a turn of the column's origin changes no distance. Methods
that need one number for each column get the circle cut open at its seam, where the rows are fewest.
"""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

import numpy as np

from julei.engine.arrays import Array
from julei.engine.moments import Moments, pooled

Axis = Literal["cycle", "latitude", "longitude"]
AXES: tuple[Axis, ...] = get_args(Axis)
DEGREES = 360.0

_BINS = 360  # of the histogram in which the seam is sought
_SEAM_BANDWIDTH = 1 / 24  # of a turn: wide enough that the space between whole hours is no gap
_MONTHS = 12
_WORTH_A_CUT = 0.95  # of the deviation; a smaller gain does not repay an unfamiliar axis


class Directions(NamedTuple):
    """Sums over a column's angles, which can be worked out part by part."""

    sines: Moments
    cosines: Moments
    histogram: Array

    @classmethod
    def of(cls, values: Array, weights: Array | None, period: float) -> "Directions":
        turns = values / period % 1
        angles = 2 * np.pi * turns
        histogram = np.bincount((turns * _BINS + 0.5).astype(np.intp) % _BINS, weights, _BINS)
        return cls(Moments.of(np.sin(angles), weights), Moments.of(np.cos(angles), weights), histogram)

    @classmethod
    def of_parts(cls, parts: Iterable["Directions"]) -> "Directions":
        sines, cosines, histograms = zip(*parts, strict=True)
        return cls(pooled(sines), pooled(cosines), np.sum(histograms, axis=0))

    @property
    def mean(self) -> float:
        """The mean direction in radians; 0 where the angles cancel out."""
        has_mean = math.hypot(self.sines.mean, self.cosines.mean) > 1e-9
        return math.atan2(self.sines.mean, self.cosines.mean) if has_mean else 0.0

    @property
    def variance(self) -> float:
        """Of the points on the unit circle, summed over both coordinates."""
        return float(self.sines.variance + self.cosines.variance)

    def seam(self, period: float) -> float:
        """Return the value at which a smoothed density is least. It lies between bins, and so off whole numbers."""
        turns = (np.arange(_BINS)[:, None] + 0.5 - np.arange(_BINS)) / _BINS
        kernel = 1 / (1 + np.square(np.sin(np.pi * turns) / (np.pi * _SEAM_BANDWIDTH)))
        density = (kernel * (self.histogram / (self.histogram.sum() or 1.0))).sum(axis=1)
        return (int(density.round(12).argmin()) + 0.49) * period / _BINS


class Circle(NamedTuple):
    """Where one column lies on its circle or sphere. All but the radius and the tilt are in the column's units."""

    axis: Axis
    period: float
    start: float  # of the range in which values are shown
    seam: float
    mean: float  # between the seam and a period later
    radius: float  # in prepared units
    tilt: float = 0.0  # the mean latitude of places, in radians

    @property
    def n_features(self) -> int:
        """A latitude stands for the northward coordinate, and a longitude for the eastward and the upward."""
        return 1 if self.axis == "latitude" else 2

    @property
    def unit(self) -> float:
        """The prepared length of one of the column's units, at the mean."""
        narrowing = math.cos(self.tilt) if self.axis == "longitude" else 1.0
        return self.radius * narrowing * 2 * math.pi / self.period

    def unwrap(self, values: Array) -> Array:
        """Put the values on a line that starts at the seam."""
        return values if self.axis == "latitude" else wrapped(values, self.seam, self.period)

    def offsets(self, values: Array) -> Array:
        """Return the angles from the mean, in radians. A latitude stops at the pole."""
        values = np.clip(values, -90, 90) if self.axis == "latitude" else self.unwrap(values)
        return (values - self.mean) * (2 * math.pi / self.period)

    def coordinates(self, values: Array, partner_offsets: Array | None) -> list[Array]:
        """Return the features. A place's also need the offsets of its other column, which count as 0 if missing."""
        offsets = self.offsets(values)
        if partner_offsets is None:
            return [self.radius * np.sin(offsets), -2 * self.radius * _haversine(offsets)]
        partner_offsets = np.nan_to_num(partner_offsets)
        if self.axis == "latitude":
            bulge = 2 * np.cos(self.tilt + offsets) * math.sin(self.tilt) * _haversine(partner_offsets)
            return [self.radius * (np.sin(offsets) + bulge)]
        parallel = np.cos(self.tilt + partner_offsets)
        drop = _haversine(partner_offsets) + parallel * math.cos(self.tilt) * _haversine(offsets)
        return [self.radius * parallel * np.sin(offsets), -2 * self.radius * drop]

    def is_valid(self) -> bool:
        numbers = (self.period, self.start, self.seam, self.mean, self.radius, self.tilt)
        return self.axis in AXES and all(map(math.isfinite, numbers)) and self.period > 0 and self.radius >= 0


def _haversine(angles: Array) -> Array:
    """Return (1 − cos) / 2, without the cancellation that would lose a city's streets."""
    return np.square(np.sin(angles / 2))


def wrapped(values: Array, start: float, period: float) -> Array:
    """Bring the values into the period that begins at `start`. Those within it stay exactly as they are."""
    return values - period * np.floor((values - start) / period)


def range_start(low: float, high: float, period: float) -> float:
    """Return where a column's own range begins: at −180 for most longitudes, 0.5 for months and 0 for hours."""
    if low < 0:
        return -period / 2
    return 0.5 if low >= 1 and period in (high, _MONTHS) else 0.0


def fit_circle(axis: Axis, period: float, directions: Directions, ends: list[float], radius: float) -> Circle:
    mean = directions.mean * period / (2 * math.pi)
    if axis == "latitude":
        return Circle(axis, period, -period / 2, -period / 2, mean, radius)
    seam = directions.seam(period)
    seam -= period * (seam > ends[1])  # so that a column which does not wrap keeps its own numbers
    unwrapped_mean = float(wrapped(np.array(mean), seam, period))
    return Circle(axis, period, range_start(ends[0], ends[1], period), seam, unwrapped_mean, radius)


class Line(NamedTuple):
    """An axis on which to draw angles. Without a period, it takes values as they are."""

    period: float = 0.0
    seam: float = 0.0
    start: float = 0.0  # of the column's own range

    def place(self, values: Array) -> Array:
        return wrapped(values, self.seam, self.period) if self.period else values

    def value_at(self, position: float) -> float:
        return float(wrapped(np.array(position), self.start, self.period)) if self.period else position


def line_for(values: Array, period: float) -> Line:
    """Cut the circle where the values are fewest, if that packs them closer than their own range does."""
    known = values[~np.isnan(values)]
    if not len(known):
        return Line()
    line = Line(period, Directions.of(known, None, period).seam(period), range_start(known.min(), known.max(), period))
    return line if line.place(known).std() < _WORTH_A_CUT * known.std() else Line()
