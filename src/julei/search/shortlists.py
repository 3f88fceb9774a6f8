"""Exact neighbours of wide Euclidean rows, from shortlists drawn up in single precision.

A shortlist is measured again in double precision. It stands if its last entry lies further beyond the
k-th than rounding could explain; the other rows are searched again in full.
"""

import numpy as np

from julei.engine.arrays import Array, aligned, frozen
from julei.engine.jit import kernel, scratch
from julei.engine.threads import parallel_map
from julei.search.knn import in_order, new_lists, take_in
from julei.search.rows import squared_distance
from julei.search.scans import scan, scan_mutually
from julei.spaces.formulas import PANEL_BYTES
from julei.spaces.space import Euclidean

SPARE = 12  # entries beyond the k-th
_TASK = 256
_ALWAYS = -1.0  # a trust that no product falls short of
_FARTHEST = 1e15  # in units of the rows' spread; a square of more could overflow


class Shortlister:
    def __init__(self, rows: Array) -> None:
        self._rows, some = frozen(rows, np.float64), np.asarray(rows[:: len(rows) // 63 + 1], np.float64)
        self._origin = some.mean(axis=0)
        self._unit = float(np.abs(some - self._origin).max()) or 1.0
        self._space, self._lengths = self._single(self._rows)

    def nearest(self, new: Array | None, k: int) -> tuple[Array, Array, Array]:
        """Squared distances, rows, and the queries whose lists are in doubt. With None, each row asks."""
        queries = self._rows if new is None else frozen(new, np.float64)
        space, lengths = (self._space, self._lengths) if new is None else self._single(queries)
        squares, rows = new_lists(len(queries), k)
        if not (max(lengths.max(), self._lengths.max()) < _FARTHEST**2 and 1e-100 < self._unit < 1e100):
            return squares, rows, np.arange(len(queries))
        rough, listed = scan_mutually(space, k + SPARE) if new is None else scan(space, self._space, k + SPARE)
        parallel_map(
            lambda i: _measure(queries[i : i + _TASK], self._rows, listed[i:], squares[i:], rows[i:]),
            range(0, len(queries), _TASK),
        )
        squares, rows = in_order(squares, rows)
        last = squares[:, -1] / self._unit**2
        # A row nearer than the k-th is no longer than the query plus that distance.
        slack = (queries.shape[1] + 16) * 2.0**-24 * (lengths + (np.sqrt(lengths) + np.sqrt(last)) ** 2) + 1e-30
        return squares, rows, np.flatnonzero(~(rough[:, -1] > last + slack))

    def _single(self, rows: Array) -> tuple[Euclidean, Array]:
        """The space of the centred rows, which always measures by products, and their squared lengths."""
        (n, d), span = rows.shape, PANEL_BYTES // 4
        panels, lengths = aligned((-(-n // span), d + 1, span), np.float32), np.empty(n)
        parallel_map(
            lambda i: _pack(rows[i : i + _TASK], self._origin, 1 / self._unit, panels[i // span :], lengths[i:]),
            range(0, n, _TASK),
        )
        return Euclidean(panels, n, 1.0, _ALWAYS, False), lengths


@kernel
def _pack(rows: Array, origin: Array, factor: float, panels: Array, lengths: Array) -> None:
    d, span = rows.shape[1], panels.shape[2]
    for i in range(len(rows)):
        panel = panels[i // span]
        for j in range(d):
            panel[j, i % span] = (rows[i, j] - origin[j]) * factor
        lengths[i] = panel[d, i % span] = squared_distance(rows, i, origin, 0.0) * factor * factor


@kernel
def _measure(queries: Array, rows: Array, listed: Array, squares: Array, nearest: Array) -> None:
    exact = scratch(1, np.float64)
    for i in range(len(queries)):
        for j in listed[i]:
            exact[0] = squared_distance(rows, j, queries[i], 0.0)
            take_in(squares[i], nearest[i], exact, 1, j)
