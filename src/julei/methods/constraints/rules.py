"""The rules, and the conflicts among them that show without a search."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError, TooTight
from julei.search.forest import components

NO_PAIRS = np.empty((0, 2), np.int64)
_NAMED = 8


class Rules(NamedTuple):
    must: Array = NO_PAIRS
    cannot: Array = NO_PAIRS
    min_size: int | None = None  # in rows, whatever their weights
    max_size: int | None = None
    names: Callable[[Array], list[str]] = lambda rows: list(map(str, rows.tolist()))

    @property
    def given(self) -> bool:
        return bool(len(self.must) or len(self.cannot) or self.min_size or self.max_size)

    def named(self, rows: Array) -> str:
        more = f" and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else ""
        return ", ".join(self.names(rows[:_NAMED])) + more


NO_RULES = Rules()


class Groups(NamedTuple):
    """Rows that must-links tie together, with every other row as a group of one."""

    of_rows: Array
    sizes: Array
    firsts: Array  # a row of each
    apart: Array  # the pairs of groups that cannot meet


def grouped(rules: Rules, n: int) -> Groups:
    of_rows, count, _ = components(n, *np.ascontiguousarray(rules.must.T))
    sizes, firsts, apart = np.bincount(of_rows), np.empty(count, np.int64), np.sort(of_rows[rules.cannot], axis=1)
    firsts[of_rows[::-1]] = np.arange(n)[::-1]
    if len(clashes := rules.cannot[apart[:, 0] == apart[:, 1]]):
        a, b = rules.names(clashes[0])
        chain = _chain(rules.must, n, *clashes[0])
        reason = f"must-links join them ({rules.named(chain)})" if len(chain) > 1 else "it is the same row"
        raise InputError(f"The constraints conflict: {a} cannot link with {b}, but {reason}.")
    if rules.min_size and rules.max_size and rules.min_size > rules.max_size:
        raise InputError(
            f"The constraints conflict: the minimum size {rules.min_size} is above the maximum {rules.max_size}."
        )
    if sizes.max() > (rules.max_size or n):
        raise InputError(
            f"The constraints conflict: must-links join {sizes.max():,} rows "
            f"({rules.named(np.flatnonzero(of_rows == sizes.argmax()))}), but the maximum size is {rules.max_size:,}."
        )
    return Groups(of_rows, sizes, firsts, np.unique(apart, axis=0) if len(apart) else apart)


def size_limits(rules: Rules, groups: Groups, k: int) -> tuple[int, int]:
    n = len(groups.of_rows)
    least, most = int(rules.min_size or 1), int(min(rules.max_size or n, n))
    if k * least > n:
        fault = f"{k} clusters with the minimum size {least:,} need {k * least:,} rows, and there are {n:,}"
    elif k * most < n:
        fault = f"{k} clusters with the maximum size {most:,} hold {k * most:,} rows, and there are {n:,}"
    elif k > len(groups.sizes):
        fault = f"must-links join the rows into {len(groups.sizes)}, too few groups for {k} clusters"
    else:
        return least, most
    raise TooTight(f"The constraints conflict: {fault}.")


def _chain(links: Array, n: int, start: int, end: int) -> Array:
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(links)), tuple(links.T.astype(np.int32))), (n, n)).tocsr()
    before, rows = csgraph.breadth_first_order(graph, end, directed=False)[1], [start]
    while rows[-1] != end:
        rows.append(before[rows[-1]])
    return np.array(rows)
