"""Numbers that stand for no answer or no reading, such as -1, 9, 99 and -200.

A code is a usual number for the purpose that lies outside the column's other values. On a rating item that can
be a small number, so items are judged together: a code that several of them show plainly holds for the others.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from julei.tables.numbers import Floats, extremes
from julei.tables.spelling import words_of

TOP_ANSWER = 10  # of the longest usual rating scale
MIN_ROWS = 20  # in a shorter table, a value can lie apart by chance
MIN_MEASURED_VALUES = 8  # fewer different values may be tiers, such as prices of 5, 20 and 99
MIN_TOP_SHARE = 0.02  # a count thins out before its largest values, and a scale does not
MAX_SMALL_CODE_SHARE = 0.25  # more answers of 7 to 9 are the upper end of a longer scale
MIN_CELLS = 3  # one or two values beyond a gap are common in the tail of a count
_HEAD_ROWS = 50

_NINES = {10**digits - 1 for digits in range(2, 10)}
_SMALL = {7, 8, 9}
_BESIDE_NINES = {nines - less for nines in _NINES for less in (1, 2, 3)}
_BESIDE_NINES |= {nines // 9 * digit for nines in _NINES for digit in (6, 7, 8)}
_LARGE = _NINES | _BESIDE_NINES | {999.9, 9999.9}
_SMALL_NEGATIVE = set(range(-9, 0))
_SENSOR = {-9, -200, -99.9, -99.99, -999.9, -999.25, -9999.9, -32768} | {-nines for nines in _NINES}
_NEGATIVE = _SMALL_NEGATIVE | _SENSOR | {-code for code in _BESIDE_NINES}
_USUAL_SCALES = [list(range(low, high + 1)) for low, high in ((1, 4), (1, 5), (1, 7), (1, 10), (0, 10))]
_ITEM_VALUES = {*range(TOP_ANSWER + 1), *_LARGE, *_NEGATIVE}
_AMOUNT_NAME = re.compile(
    r"(\w+ )?(floor|storey|temp|temperature|change|diff|offset|fee|donation)( \w+)?|.*(楼层|温度)"
)


class Numbers(NamedTuple):
    """A column's values, with the extremes that are known already."""

    values: Floats
    low: float
    high: float


class _Item(NamedTuple):
    """A column of a few small whole numbers, and perhaps some codes."""

    answers: list[float]
    suspects: set[float]
    plain: set[float]
    """The suspects that look like codes in this column alone."""


def find_codes(columns: Mapping[str, Numbers]) -> dict[str, list[float]]:
    """Return the codes for missing of each column. An item also gets those that its scale has in other items."""
    items = {name: item for name, column in columns.items() if (item := _as_item(column)) and not _is_amount(name)}
    items = _without_bipolar(items, columns)
    uses = Counter(code for item in items.values() for code in item.plain)
    zero_based = Counter(item.answers[-1] for item in items.values() if item.suspects - item.plain == {-1})
    shared = {code for code, n_items in uses.items() if n_items > (2 if code in (7, 8) and not uses[9] else 1)}
    shared |= {-1} if any(n_items > 2 for n_items in zero_based.values()) else set()
    tops = {code: {item.answers[-1] for item in items.values() if code in item.suspects} for code in shared}
    longest = {code: max(item.answers[-1] for item in items.values() if code in item.plain) for code in uses}
    found = {}
    for name, column in columns.items():
        if (item := items.get(name)) is None:
            found[name] = _measure_codes(column, shared)
            continue
        top = item.answers[-1]
        seen = {code for code in item.suspects & shared if code not in _SMALL or top <= longest[code]}
        unseen = {code for code in shared if top in tops[code] and not column.low <= code <= column.high}
        found[name] = sorted(_plain_alone(item) | seen | unseen) or _measure_codes(column, set())
    return found


def _is_amount(name: str) -> bool:
    """Whether a short name says that a column's few whole numbers are no answers on a scale."""
    return bool(_AMOUNT_NAME.fullmatch(words_of(name)))


def _tally(values: Floats) -> tuple[Floats, np.ndarray]:
    """The different values, rising, and how often each occurs."""
    return np.unique(values[~np.isnan(values)], return_counts=True)


def _plain_alone(item: _Item) -> set[float]:
    """Without other items, a code close to the answers takes one of the commonest scales to be believed."""
    if item.answers in _USUAL_SCALES:
        return item.plain if 9 in item.plain and item.answers[-1] in (5, 7) else item.plain - _SMALL
    has_gaps = item.answers[-1] - item.answers[0] >= len(item.answers)
    return set() if has_gaps and len(item.answers) < MIN_MEASURED_VALUES else item.plain & (_LARGE | _SENSOR)


def _as_item(column: Numbers) -> _Item | None:
    values, low, high = column
    may_be_item = (low >= 0 or low in _NEGATIVE) and (high <= TOP_ANSWER or high in _LARGE)
    if len(values) < MIN_ROWS or not may_be_item:
        return None
    if not all(value in _ITEM_VALUES or value != value for value in values[:_HEAD_ROWS].tolist()):
        return None
    if low >= 0 and high < min(_SMALL):
        return _Item([low, high], set(), set())
    distinct, tallies = _tally(values)
    if not _ITEM_VALUES.issuperset(distinct):
        return None
    counts = dict(zip(distinct.tolist(), tallies.tolist(), strict=True))
    answers = [value for value in counts if 0 <= value <= TOP_ANSWER]
    outside = counts.keys() - answers
    if not answers:
        return None
    small = _beyond_a_gap(answers)
    answers = [value for value in answers if value not in small]
    negative = _negative_suspects(answers, {code for code in outside if code < 0})
    large = {code for code in outside if code > 0}
    is_run = len(answers) > 4 or (len(answers) > 1 and answers[0] <= 1 and answers[-1] - answers[0] < len(answers))
    plain = large | (set() if negative == {-1} and 0 in answers else negative)
    plain |= small if _end_a_scale(small, answers, counts) else set()
    is_repeated = sum(counts[code] for code in plain) > 1
    return _Item(answers, small | negative | large, plain if is_run and is_repeated else set())


def _beyond_a_gap(answers: list[float]) -> set[float]:
    """The values 7, 8 and 9, where they are the largest and an unused value lies below them."""
    for first in range(1, len(answers)):
        if answers[first] - answers[first - 1] > 1 and set(answers[first:]) <= _SMALL:
            return set(answers[first:])
    return set()


def _end_a_scale(small: set[float], answers: list[float], counts: dict[float, int]) -> bool:
    n_filled = sum(counts.values())
    most = 2 * MAX_SMALL_CODE_SHARE if small == {9} else MAX_SMALL_CODE_SHARE
    is_minority = MIN_CELLS <= sum(counts[code] for code in small) <= most * n_filled
    has_no_gaps = answers[-1] - answers[0] < len(answers)
    return is_minority and has_no_gaps and counts[answers[-1]] >= max(MIN_CELLS, MIN_TOP_SHARE * n_filled)


def _negative_suspects(answers: list[float], negative: set[float]) -> set[float]:
    """Negative numbers are values where they mirror the answers, as -1 and 1 do, or run on through zero."""
    through_zero = set(takewhile(negative.__contains__, range(-1, -10, -1))) if 0 in answers else set()
    if negative == {-answer for answer in answers if answer}:
        return set()
    is_lone = through_zero == {-1} and answers[-1] >= 4
    return negative if is_lone else set() if through_zero else negative - _within_reach(answers, negative)


def _within_reach(answers: list[float], negative: set[float]) -> set[float]:
    """On a scale through zero that is mostly negative, a value can be unused by chance."""
    return negative & _SMALL_NEGATIVE if 0 in answers and len(negative & _SMALL_NEGATIVE) > 3 else set()


def _without_bipolar(items: dict[str, _Item], columns: Mapping[str, Numbers]) -> dict[str, _Item]:
    """Leave out the items that lie on another's scale from -n to n, though they do not reach both of its ends."""
    reaches = [
        columns[name].high
        for name, item in items.items()
        if columns[name].low == -columns[name].high < -1 and not item.suspects
    ]
    reach = max(reaches, default=0)
    return {
        name: item
        for name, item in items.items()
        if not (-reach <= columns[name].low < 0 and columns[name].high <= reach and item.suspects != {-1})
    }


def _measure_codes(column: Numbers, shared: set[float]) -> list[float]:
    """Find the codes at either end of a measure. The `shared` codes of the table's items need less evidence."""
    if column.low not in _NEGATIVE and column.high not in _LARGE:
        return []
    distinct, tallies = _tally(column.values)
    lowest = [float(code) for code in takewhile(_NEGATIVE.__contains__, distinct)]
    highest = [float(code) for code in takewhile(_LARGE.__contains__, distinct[::-1])]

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
    low, high = extremes(others)
    is_measure = len(others) >= MIN_MEASURED_VALUES
    if are_shared or _SENSOR.issuperset(codes) or (is_measure and _any_in(codes, _SENSOR) and len(codes) <= 3):
        return low >= 0 or low - codes[-1] > high - low
    return is_measure and len(codes) <= 3 and low > TOP_ANSWER  # as -1 is among ages


def _are_apart_above(codes: list[float], others: Floats, are_shared: bool) -> bool:
    low, high = extremes(others)
    gap = codes[-1] - high
    if not (are_shared or _any_in(codes, _NINES | {999.9, 9999.9})):
        return codes[-1] > 995 and len(others) >= MIN_MEASURED_VALUES and gap > 5 * (high - low)
    if len(others) >= MIN_MEASURED_VALUES:
        are_prices = low >= 9 and np.mean(others % 10 == 9) > 0.5
        return gap > high - low and not are_prices
    are_even_steps = len(others) > 3 and np.ptp(np.diff(others)) == 0
    return gap > (3 * (high - low) if are_even_steps else 50 * high)


def _any_in(codes: Iterable[float], known: set[float] | set[int]) -> bool:
    return any(code in known for code in codes)
