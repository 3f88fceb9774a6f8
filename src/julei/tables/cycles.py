"""Finding the numbers that come round again, such as hours, months and bearings, by their name and range."""

import re
from typing import NamedTuple

import numpy as np

from julei.tables.clock import HOURS_OF_DAY
from julei.tables.findings import Finding, Remark, Topic
from julei.tables.numbers import Floats, extremes
from julei.tables.spelling import words_of

MAX_OUTSIDE_SHARE = 0.02  # of the values may be slips without putting the name in doubt
_SLACK = 1 / 8  # of a cycle, by which fractions may run over its ends, as 24.3 does for 0:18


class _Cycle(NamedTuple):
    name: str
    """A pattern for the last words of a column's name."""
    period: float
    ranges: tuple[tuple[float, float], ...]
    least_reach: float = 0.5
    """The share of the cycle that the values must span. A shorter arc is as good as a line."""


_CYCLES = (
    _Cycle(
        r"hour|^hr|^stunde|^hora|^heure|(hour|hr|time) ?of( the)? ?day|^hour of .*|小时|钟点|时刻|时段", 24, ((0, 24),)
    ),
    _Cycle(r"month|mnth|^month of .*|月份|^月", 12, ((0, 13),)),
    _Cycle(r"week ?day|day ?of( the)? ?week|dow|星期几?|周几", 7, ((0, 6), (1, 7))),
    _Cycle(r"day ?of( the)? ?year|^doy", 365.25, ((0, 366),)),
    _Cycle(
        r"bearing|heading|azimuth|direction|dir|wind ?dir|^wind|^wd|angle|aspect|^course|hue"
        r"|风向|方位角?|航向|方向|角度",
        360,
        ((0, 360), (-180, 180)),
        least_reach=0.75,
    ),
)
_ANY_CYCLE = re.compile("|".join(cycle.name for cycle in _CYCLES))
# What may follow the name of a cycle: a unit, a time zone or a range.
_QUALIFIERS = re.compile(r"( (deg|degrees?|true|mean|avg|utc|gmt|local|no|num|number|\d+ ?[hm]?))+$")
# A word before it that makes the column a rate or a length of time, as in "cost per hour" and "visits month".
_RATE = re.compile(
    r"\b(per|an?|each|every|last|this|next|past|\d+|\w{2,}[^su\W]s|wage|pay|price|cost|fee|rate|spend|income"
    r"|count|total|sleep|work|study|credit|tenure|age|term|duration|warranty) $|(每|睡眠|工作|学习|使用).{0,2}$"
)


def cyclic_if_named(finding: Finding) -> Finding:
    """Make a column of numbers cyclic if it holds times of day, or if its name and its range are those of a cycle.

    A few values that lie outside the range, such as an hour of 99, are missing.
    """
    column = finding.column
    if column.unit == HOURS_OF_DAY:
        return finding.changed(kind="cyclic", period=24.0)
    if finding.is_constant or column.sign or not _ANY_CYCLE.search(words_of(column.name)):
        return finding
    values = finding.values[~np.isnan(finding.values)]
    for cycle in (cycle for cycle in _CYCLES if len(values) and _is_named(cycle, column.name)):
        slack = cycle.period * _SLACK if (values % 1).any() else 0.0
        for start, end in cycle.ranges:
            inside = values[(start - slack <= values) & (values <= end + slack)]
            n_outside = len(values) - len(inside)
            if n_outside <= MAX_OUTSIDE_SHARE * len(values) and _fills(cycle, inside):
                remarks = [Remark(Topic.SLIPS, n_cells=n_outside)] if n_outside else []
                return finding.changed(
                    *remarks, kind="cyclic", period=float(cycle.period), bounds=(start - slack, end + slack)
                )
    return finding


def _fills(cycle: _Cycle, values: Floats) -> bool:
    low, high = extremes(values)
    is_count = low == 0 and high == cycle.period < 24 and not (values % 1).any()  # 0 and 12 are not both months
    return high - low > cycle.least_reach * cycle.period and not is_count


def _is_named(cycle: _Cycle, name: str) -> bool:
    words = _QUALIFIERS.sub("", words_of(name))
    found = re.search(rf"(?<![a-z])(?:{cycle.name})$", words)
    return found is not None and "/" not in name and not _RATE.search(words[: found.start()])
