"""Wide Euclidean rows, centred and in single precision. Their products take half the time, and the error is bounded."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.spaces.space import Euclidean, to_panels

UNDERFLOW = 1e-30
_ALWAYS = -1.0  # a trust that no product falls short of
_FARTHEST = 1e15  # in units of the rows' spread; a square of more could overflow


class Coarse(NamedTuple):
    origin: Array
    unit: float
    error: float  # of a squared distance, over the sum of its rows' squared lengths

    @classmethod
    def fitted(cls, rows: Array) -> "Coarse":
        some = np.asarray(rows[:: len(rows) // 63 + 1], np.float64)
        origin = some.mean(axis=0)
        return cls(origin, float(np.abs(some - origin).max()) or 1.0, (rows.shape[1] + 16) * 2.0**-24)

    def space(self, rows: Array) -> Euclidean | None:
        """Which always measures by products, and gives squares. None if single precision cannot hold the rows."""
        if not 1e-100 < self.unit < 1e100:
            return None
        panels, largest = to_panels(rows, True, (self.origin, 1 / self.unit))
        return Euclidean(panels, len(rows), 1.0, _ALWAYS, False) if largest < _FARTHEST else None
