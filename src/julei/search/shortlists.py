"""Exact neighbours of wide Euclidean rows, from shortlists drawn up in single precision.

A shortlist is measured again in double precision. It stands if its last entry lies further beyond the
k-th than rounding could explain; the other rows are searched again in full.
"""

import numpy as np

from julei.engine.arrays import Array, frozen
from julei.engine.jit import kernel, scratch
from julei.engine.threads import parallel_map
from julei.search.coarse import UNDERFLOW, Coarse
from julei.search.lists import in_order, new_lists, take_in
from julei.search.rows import squared_distance
from julei.search.scans import scan, scan_mutually, without
from julei.spaces.space import euclidean

_SPARE = 8  # entries beyond the k-th
_TASK = 256
_LEAST_COLUMNS, _LEAST_ROWS = 32, 1024


def repay(n: int, d: int, k: int) -> bool:
    """Whether shortlists are quicker than a plain scan."""
    return d >= _LEAST_COLUMNS and n > max(_LEAST_ROWS, k + _SPARE)


class Shortlister:
    def __init__(self, rows: Array) -> None:
        self._rows, self._coarse = frozen(rows, np.float64), Coarse.fitted(rows)
        self._space = self._coarse.space(self._rows)

    def nearest(self, new: Array | None, k: int) -> tuple[Array, Array]:
        """Squared distances and rows. With None, each row asks for its nearest others."""
        queries = self._rows if new is None else frozen(new, np.float64)
        squares, rows, doubtful = self._shortlisted(queries, k, new is None)
        if len(doubtful):
            asking, every = (space._replace(root=False) for space in euclidean([queries[doubtful], self._rows]))
            found = scan(asking, every, k + (new is None))
            squares[doubtful], rows[doubtful] = without(*found, doubtful) if new is None else found
        return squares, rows

    def _shortlisted(self, queries: Array, k: int, mutual: bool) -> tuple[Array, Array, Array]:
        """The lists, and the queries whose lists are in doubt."""
        space, (squares, rows) = self._space if mutual else self._coarse.space(queries), new_lists(len(queries), k)
        if space is None or self._space is None:
            return squares, rows, np.arange(len(queries))
        rough, listed = scan_mutually(space, k + _SPARE) if mutual else scan(space, self._space, k + _SPARE)
        parallel_map(
            lambda i: _measure(queries[i : i + _TASK], self._rows, listed[i:], squares[i:], rows[i:]),
            range(0, len(queries), _TASK),
        )
        squares, rows = in_order(squares, rows)
        last, lengths = squares[:, -1] / self._coarse.unit**2, space.panels[:, -1].ravel()[: space.n].astype(np.float64)
        # A row nearer than the k-th is no longer than the query plus that distance.
        slack = self._coarse.error * (lengths + (np.sqrt(lengths) + np.sqrt(last)) ** 2) + UNDERFLOW
        return squares, rows, np.flatnonzero(~(rough[:, -1] > last + slack))


@kernel
def _measure(queries: Array, rows: Array, listed: Array, squares: Array, nearest: Array) -> None:
    exact = scratch(1, np.float64)
    for i in range(len(queries)):
        for j in listed[i]:
            exact[0] = squared_distance(rows, j, queries[i], 0.0)
            take_in(squares[i], nearest[i], exact, 1, j)
