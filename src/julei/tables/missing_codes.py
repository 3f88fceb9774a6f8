"""Numbers that stand for no reading, such as -200 and 999: the usual ones, and finding them in a measure."""

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from julei.tables.numbers import Floats, extremes

TOP_ANSWER = 10  # of the longest usual rating scale
MIN_ROWS = 20  # in a shorter table, a value can lie apart by chance
MIN_MEASURED_VALUES = 8  # fewer different values may be tiers, such as prices of 5, 20 and 99
_LEAST_LONE_CODE = 995  # 998 is believed without 999 beside it, and 88 is not without 99

_WHOLE_NINES = {10**digits - 1 for digits in range(2, 10)}
_NINES = _WHOLE_NINES | {999.9, 9999.9}
_JUST_UNDER_NINES = {nines - less for nines in _WHOLE_NINES for less in (1, 2, 3)}
_REPEATED_DIGITS = {nines // 9 * digit for nines in _WHOLE_NINES for digit in (6, 7, 8)}

LARGE = _NINES | _JUST_UNDER_NINES | _REPEATED_DIGITS
SMALL_NEGATIVE = set(range(-9, 0))
# Instruments write these, so they need no survey to vouch for them.
SENSOR = {-9, -200, -99.9, -99.99, -999.25, -32768} | {-nines for nines in _NINES}
NEGATIVE = SMALL_NEGATIVE | SENSOR | {-code for code in LARGE}
USUAL_CODES = LARGE | NEGATIVE


def code_text(code: float) -> str:
    """Spell a code as a column's list of missing values holds it."""
    return f"{code:.10g}"


SPELLED_CODES = set(map(code_text, USUAL_CODES))


class NumberColumn(NamedTuple):
    """A column's values, with the extremes that are known already."""

    values: Floats
    low: float
    high: float


def tally(values: Floats) -> tuple[Floats, np.ndarray]:
    """Return the different values, rising, and how often each occurs."""
    return np.unique(values[~np.isnan(values)], return_counts=True)


def find_measure_codes(column: NumberColumn, shared: set[float]) -> list[float]:
    """Find the codes at either end of a measure. The `shared` codes of the table's items need less evidence."""
    if column.low not in NEGATIVE and column.high not in LARGE:
        return []
    distinct, tallies = tally(column.values)
    lowest = [float(code) for code in takewhile(NEGATIVE.__contains__, distinct)]
    highest = [float(code) for code in takewhile(LARGE.__contains__, distinct[::-1])]

    def is_supported(codes: list[float]) -> bool:
        is_repeated = tallies[distinct.searchsorted(codes)].sum() > 1 and len(column.values) >= MIN_ROWS
        return is_repeated or codes[0] <= -999 or shared.issuperset(codes)

    low_codes = _first_apart(lowest, distinct[: len(distinct) - len(highest)], shared)
    high_codes = _first_apart(highest, distinct[len(low_codes) :][::-1], shared)
    return sorted(code for codes in (low_codes, high_codes) if codes and is_supported(codes) for code in codes)


def _first_apart(suspects: list[float], distinct: Floats, shared: set[float]) -> list[float]:
    """The longest run of the suspects, with which `distinct` starts, that lies apart from the other values."""
    for n_codes in range(min(len(suspects), len(distinct) - 2), 0, -1):
        codes = suspects[:n_codes]
        are_apart = _are_apart_below if codes[0] < 0 else _are_apart_above
        if are_apart(codes, distinct[n_codes:], shared.issuperset(codes)):
            return codes
    return []


def _are_apart_below(codes: list[float], others: Floats, are_shared: bool) -> bool:
    """Whether the codes are the only negative values, or lie further from the others than those span."""
    low, high = extremes(others)
    is_measure = len(others) >= MIN_MEASURED_VALUES
    if are_shared or SENSOR.issuperset(codes) or (is_measure and not SENSOR.isdisjoint(codes) and len(codes) <= 3):
        return low >= 0 or low - codes[-1] > high - low
    return is_measure and len(codes) <= 3 and low > TOP_ANSWER  # as -1 is among ages


def _are_apart_above(codes: list[float], others: Floats, are_shared: bool) -> bool:
    """Whether the codes lie further from the others than those span, and much further from a few tiers."""
    low, high = extremes(others)
    gap = codes[-1] - high
    if not are_shared and _NINES.isdisjoint(codes):
        return codes[-1] > _LEAST_LONE_CODE and len(others) >= MIN_MEASURED_VALUES and gap > 5 * (high - low)
    if len(others) >= MIN_MEASURED_VALUES:
        are_prices = low >= 9 and np.mean(others % 10 == 9) > 0.5
        return gap > high - low and not are_prices
    are_even_steps = len(others) > 3 and np.ptp(np.diff(others)) == 0
    return gap > (3 * (high - low) if are_even_steps else 50 * high)
