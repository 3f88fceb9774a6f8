"""Inputs that repeat another, such as a price and its z-score, and would count twice in every distance."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from julei.tables.column import Column
from julei.tables.encoding import encode
from julei.tables.numbers import Floats, extremes
from julei.tables.table import Table

MIN_ROWS = 20  # a few rows may lie on a line by chance, or by a textbook's design
MAX_COLUMNS = 500  # among more, one that counts twice changes nothing
MAX_ERROR = 0.1  # of a column's spread: a copy that was rounded more coarsely than this is not told from a measure
MAX_CODED_LEVELS = 20  # numbers with more values may be a fact about each category, and not just its code
_PROBED_ROWS = 256
_PROBE_CORRELATION = 0.999


def find_copies(table: Table, inputs: list[Column]) -> dict[str, str]:
    """Map the name of each input that is a linear copy or a relabelling of another to that of the original."""
    if table.is_array or table.n_rows < MIN_ROWS or not 1 < len(inputs) <= MAX_COLUMNS:
        return {}
    on_a_line = [column for column in inputs if column.kind in ("numeric", "ordinal", "binary")]
    labelled = [column for column in inputs if column.kind in ("nominal", "ordinal") and len(column.levels) > 2]
    values = {column.name: encode(table, column) for column in dict.fromkeys([*on_a_line, *labelled])}
    originals: dict[str, str] = {}
    for first, second in _correlated_pairs({column.name: values[column.name] for column in on_a_line}):
        if first not in originals and second not in originals and _is_linear_copy(values[first], values[second]):
            original, copy = (second, first) if _is_standardised(values[first]) else (first, second)
            originals[copy] = original
    codes = {column.name: values[column.name] for column in labelled}
    for column in on_a_line if labelled else ():  # after the categories, so that they are kept and their numbers go
        if column.kind == "numeric" and len(np.unique(values[column.name][:_PROBED_ROWS])) <= MAX_CODED_LEVELS:
            codes[column.name] = _as_codes(values[column.name])
    for first, second in _pairs_of_equal_counts(codes):
        is_open = first not in originals and second not in originals and first in {c.name for c in labelled}
        if is_open and _is_relabelling(codes[first], codes[second]):
            originals[second] = first
    return {copy: originals.get(original, original) for copy, original in originals.items()}


def _correlated_pairs(columns: dict[str, Floats]) -> Iterator[tuple[str, str]]:
    """Yield the pairs that lie on a line in a few rows, among which are rows where each column varies."""
    if len(columns) < 2:
        return
    names = list(columns)
    n_rows = len(columns[names[0]])
    rows = [np.arange(0, n_rows, n_rows // _PROBED_ROWS + 1)]
    for values in columns.values():
        if not np.fmin.reduce(values[rows[0]]) < np.fmax.reduce(values[rows[0]]) and not np.isnan(values).all():
            rows.append(np.array([np.nanargmin(values), np.nanargmax(values)]))
    probe = np.array([_standardised(values[np.concatenate(rows)]) for values in columns.values()])
    correlations = np.triu(np.abs(np.einsum("ik,jk->ij", probe, probe)), 1)
    for first, second in np.argwhere(correlations > _PROBE_CORRELATION):
        yield names[first], names[second]


def _standardised(values: Floats) -> Floats:
    """Centred and of unit length, with 0 for a missing cell."""
    known = values[~np.isnan(values)]
    if not len(known) or not 0 < (span := np.ptp(known)) < np.inf:
        return np.zeros(len(values))
    centred = np.nan_to_num((values - known.min()) / span - np.mean((known - known.min()) / span))
    return centred / np.linalg.norm(centred)


def _is_linear_copy(first: Floats, second: Floats) -> bool:
    """Whether one line takes the first to the second in every row, but for the rounding of either."""
    known = ~np.isnan(first)
    if not np.array_equal(known, ~np.isnan(second)) or known.sum() < MIN_ROWS:
        return False
    x, y = first[known], second[known]
    lowest, highest = x.argmin(), x.argmax()
    slope = (y[highest] - y[lowest]) / (x[highest] - x[lowest])
    error = np.abs(y - y[lowest] - slope * (x - x[lowest])).max()
    rounding = _resolution(y) + abs(slope) * _resolution(x)
    distinct = np.unique(y)
    return bool(error <= min(rounding, MAX_ERROR * np.median(np.abs(distinct - np.median(distinct)))))


def _resolution(values: Floats) -> float:
    """The step of the last decimal that the values have, and at least that of single precision."""
    finest = 1e-6 * float(np.ptp(values))
    if len(np.unique(values)) <= MAX_CODED_LEVELS:  # grades or flags, which a measure only follows
        return finest
    steps = (10.0**-places for places in range(7))
    return max(finest, next((step for step in steps if np.allclose(values / step, np.rint(values / step), 0, 1e-6)), 0))


def _is_standardised(values: Floats) -> bool:
    """A z-score gives way to the column in its own units."""
    span = np.nanmax(np.abs(values))
    return bool(span < 1e6 and abs(np.nanmean(values)) < 0.05 and abs(np.nanstd(values) - 1) < 0.05)


def _as_codes(values: Floats) -> Floats:
    """Shift whole numbers to start at 0. Other numbers are no codes, and become a single one that matches nothing."""
    low, high = extremes(values)
    return np.floor(values - low) if high - low < 10_000 and low.is_integer() else np.zeros(1)


def _pairs_of_equal_counts(columns: dict[str, Floats]) -> Iterator[tuple[str, str]]:
    by_counts = defaultdict(list)
    for name, codes in columns.items() if len(columns) > 1 else ():
        counts = np.bincount(codes[codes >= 0].astype(np.intp))
        by_counts[tuple(sorted(counts[counts > 0]))].append(name)
    for names in by_counts.values():
        yield from combinations(names, 2)


def _is_relabelling(first: Floats, second: Floats) -> bool:
    """Whether each category of one column goes with just one of the other, which has as many."""
    first, second = np.nan_to_num(first, nan=-1), np.nan_to_num(second, nan=-1)
    n_pairs = len(np.unique((first + 1) * (second.max() + 2) + second))
    return n_pairs == len(np.unique(first)) == len(np.unique(second))
