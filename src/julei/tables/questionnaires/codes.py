"""Codes for no answer on rating items, such as -1, 9 and 99.

A code is a usual number for the purpose that lies outside an item's answers. It can be close to them, so items
are judged together: a code that several of them show plainly holds for the others.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import islice
from typing import NamedTuple

from julei.tables.missing_codes import (
    LARGE,
    MIN_MEASURED_VALUES,
    MIN_ROWS,
    NEGATIVE,
    SENSOR,
    SMALL_NEGATIVE,
    TOP_ANSWER,
    USUAL_CODES,
    NumberColumn,
    find_measure_codes,
    tally,
)
from julei.tables.spelling import words_of

MIN_TOP_SHARE = 0.02  # a count thins out before its largest values, and a scale does not
MAX_SMALL_CODE_SHARE = 0.25  # more answers of 7 to 9 are the upper end of a longer scale
MIN_CELLS = 3  # one or two values beyond a gap are common in the tail of a count
MAX_SLIPS = 5  # cells such as 55, which leave a column an item if they are also under 1% of it
_HEAD_ROWS = 50  # which rule out most measures

_SMALL = {7, 8, 9}
_ITEM_VALUES = {*range(TOP_ANSWER + 1), *USUAL_CODES}
_USUAL_SCALES = [list(range(low, high + 1)) for low, high in ((1, 4), (1, 5), (1, 7), (1, 10), (0, 10))]
# A short name that says that a column's few whole numbers are no answers on a scale.
_AMOUNT_NAME = re.compile(r"(\w+ )?(floor|storey|temp(erature)?|change|diff|offset|fee|donation)( \w+)?|.*(楼层|温度)")


class _Item(NamedTuple):
    """A column of a few small whole numbers, and perhaps some codes."""

    answers: list[float]
    top: float
    """The highest answer that is no slip."""
    suspects: set[float]
    plain: set[float]
    """The suspects that look like codes in this column alone."""


def find_codes(columns: Mapping[str, NumberColumn]) -> dict[str, list[float]]:
    """Return the codes for missing of each column. An item also gets those that its scale has in other items."""
    items = {name: item for name, column in columns.items() if (item := _as_item(name, column))}
    items = _without_bipolar(items, columns)
    tops_by_code = _shared_codes(items.values())
    found = {}
    for name, column in columns.items():
        if name in items:
            codes = _believed_alone(items[name]) | _vouched_for(items[name], column, tops_by_code)
            found[name] = sorted(codes) or find_measure_codes(column, set())
        else:
            found[name] = find_measure_codes(column, set(tops_by_code))
    return found


def labels_of_codes(labels: Mapping[float, str], is_ordered: bool) -> list[str]:
    """The value labels that stand for a usual code. Among unordered categories, 97 is as often "Other"."""
    answers = sorted(code for code in labels if 0 <= code <= TOP_ANSWER)
    if len(answers) < 2:
        return []
    codes = _negative_suspects(answers, {code for code in labels if code in NEGATIVE})
    large = {code for code in labels if code > TOP_ANSWER}
    if is_ordered and large <= LARGE:
        codes |= large
    answered = {label for code, label in labels.items() if code not in codes}
    return [labels[code] for code in sorted(codes) if labels[code] not in answered]


def _shared_codes(items: Collection[_Item]) -> dict[float, set[float]]:
    """Find the codes that enough items show, each with the top answers of the scales that it stands beside."""
    n_items = Counter(code for item in items for code in item.plain)
    shared = {code for code in n_items if n_items[code] >= (3 if code in (7, 8) and not n_items[9] else 2)}
    tops = {code: {item.top for item in items if code in item.plain} for code in shared}
    # Beside 0, -1 is plain in no item. It takes three on one scale.
    zero_based = Counter(item.top for item in items if item.suspects - item.plain == {-1})
    for top in (top for top in zero_based if zero_based[top] >= 3):
        tops.setdefault(-1, set()).add(top)
    return tops


def _vouched_for(item: _Item, column: NumberColumn, tops_by_code: dict[float, set[float]]) -> set[float]:
    """The shared codes that an item has, and those of its scale, which new rows may have."""
    seen = {
        code
        for code in item.suspects & tops_by_code.keys()
        if code not in _SMALL or item.top <= max(tops_by_code[code])
    }
    unseen = {code for code, tops in tops_by_code.items() if item.top in tops and not column.low <= code <= column.high}
    return seen | unseen


def _believed_alone(item: _Item) -> set[float]:
    """Without other items, a code close to the answers takes one of the commonest scales to be believed."""
    if item.answers in _USUAL_SCALES:
        return item.plain if 9 in item.plain and item.top in (5, 7) else item.plain - _SMALL
    if _has_gaps(item.answers) and len(item.answers) < MIN_MEASURED_VALUES:
        return set()
    return item.plain & (LARGE | SENSOR)


def _has_gaps(answers: list[float]) -> bool:
    return answers[-1] - answers[0] >= len(answers)


def _as_item(name: str, column: NumberColumn) -> _Item | None:
    counts = _item_counts(column)
    answers = [value for value in counts if 0 <= value <= TOP_ANSWER]
    if not answers or _AMOUNT_NAME.fullmatch(words_of(name)):
        return None
    small = _beyond_a_gap(answers)
    answers = [value for value in answers if value not in small]
    negative = _negative_suspects(answers, {value for value in counts if value < 0})
    large = {value for value in counts if value > TOP_ANSWER}

    plain = large | (set() if negative == {-1} and 0 in answers else negative)
    if _end_a_scale(small, answers, counts):
        plain |= small
    is_scale = len(answers) > 4 or (len(answers) > 1 and answers[0] <= 1 and not _has_gaps(answers))
    is_tick_box = answers == [1] and plain <= SENSOR
    is_repeated = sum(counts[code] for code in plain) > 1
    top = max((answer for answer in answers if counts[answer] > 1), default=answers[-1])
    return _Item(answers, top, small | negative | large, plain if (is_scale or is_tick_box) and is_repeated else set())


def _item_counts(column: NumberColumn) -> dict[float, int]:
    """Count each answer and possible code, in rising order. A column with more than a few other values has none."""
    values, low, high = column
    is_odd = (value not in _ITEM_VALUES and value == value for value in values[:_HEAD_ROWS].tolist())
    if len(values) < MIN_ROWS or len(list(islice(filter(None, is_odd), MAX_SLIPS + 1))) > MAX_SLIPS:
        return {}
    if low >= 0 and high < min(_SMALL):  # it has no codes, and only its ends matter
        return dict.fromkeys([low, high], len(values))
    counts = dict(zip(*(line.tolist() for line in tally(values)), strict=True))
    n_slips = sum(count for value, count in counts.items() if value not in _ITEM_VALUES)
    if n_slips > min(MAX_SLIPS, len(values) / 100):
        return {}
    return {value: count for value, count in counts.items() if value in _ITEM_VALUES}


def _beyond_a_gap(answers: list[float]) -> set[float]:
    """The values 7, 8 and 9, where they are the largest and an unused value lies below them."""
    for first in range(1, len(answers)):
        if answers[first] - answers[first - 1] > 1 and set(answers[first:]) <= _SMALL:
            return set(answers[first:])
    return set()


def _end_a_scale(small: set[float], answers: list[float], counts: dict[float, int]) -> bool:
    """Whether a minority of small codes follows a scale that ends abruptly."""
    n_filled = sum(counts.values())
    most = 2 * MAX_SMALL_CODE_SHARE if small == {9} else MAX_SMALL_CODE_SHARE
    is_minority = MIN_CELLS <= sum(counts[code] for code in small) <= most * n_filled
    return is_minority and not _has_gaps(answers) and counts[answers[-1]] >= max(MIN_CELLS, MIN_TOP_SHARE * n_filled)


def _negative_suspects(answers: list[float], negative: set[float]) -> set[float]:
    """Negative numbers are values where they mirror the answers, as -1 and 1 do, or run on through zero."""
    if negative == {-answer for answer in answers if answer}:
        return set()
    if 0 not in answers:
        return negative
    if -1 in negative:
        return negative if -2 not in negative and answers[-1] >= 4 else set()
    is_mostly_negative = len(negative & SMALL_NEGATIVE) > 3  # and -1 is unused by chance
    return negative - SMALL_NEGATIVE if is_mostly_negative else negative


def _without_bipolar(items: dict[str, _Item], columns: Mapping[str, NumberColumn]) -> dict[str, _Item]:
    """Leave out the items that lie on another's scale from -n to n, though they do not reach both of its ends."""
    symmetric = (columns[name] for name, item in items.items() if not item.suspects)
    reach = max((column.high for column in symmetric if column.low == -column.high < -1), default=0)

    def is_bipolar(name: str) -> bool:
        return -reach <= columns[name].low < 0 and columns[name].high <= reach and items[name].suspects != {-1}

    return {name: item for name, item in items.items() if not is_bipolar(name)}
