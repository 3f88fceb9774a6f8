"""Finding the numbers that come round again, such as hours, months and bearings, by their name and range."""

import re
from typing import NamedTuple

from julei.tables.clock import HOURS_OF_DAY
from julei.tables.findings import Finding
from julei.tables.spelling import words_of


class _Cycle(NamedTuple):
    name: str
    """A pattern for the last words of a column's name."""
    period: float
    ranges: tuple[tuple[float, float], ...]
    least_reach: float = 0.5
    """The share of the cycle that the values must span. A shorter arc is as good as a line."""


_CYCLES = (
    _Cycle(r"hour|^hr|(hour|hr|time) ?of( the)? ?day|^hour of .*|小时|钟点|时刻|时段", 24, ((0, 24),)),
    _Cycle(r"month|mnth|^month of .*|月份|^月", 12, ((0, 13),)),
    _Cycle(r"week ?day|day ?of( the)? ?week|dow|星期几?|周几", 7, ((0, 6), (1, 7))),
    _Cycle(r"day ?of( the)? ?year|^doy", 365.25, ((0, 366),)),
    _Cycle(
        r"bearing|heading|azimuth|direction|dir|wind ?dir|^wind|^wd|angle|aspect|^course|hue|风向|方位角?|航向|方向|角度",
        360,
        ((0, 360), (-180, 180)),
        least_reach=0.75,
    ),
)
# What may follow the name of a cycle: a unit, a time zone or a range.
_QUALIFIERS = re.compile(r"( (deg|degrees?|true|mean|avg|utc|gmt|local|no|num|number|\d+ ?[hm]?))+$")
# A word before it that makes the column a rate or a length of time, as in "cost per hour" and "visits month".
_RATE = re.compile(
    r"\b(per|an?|each|every|last|this|next|past|\d+|\w{2,}[^su\W]s|wage|pay|price|cost|fee|rate|spend|income"
    r"|count|total|sleep|work|study|tenure|age|term|duration|warranty) $|(每|睡眠|工作|学习|使用).{0,2}$"
)


def cyclic_if_named(finding: Finding) -> Finding:
    """Make a column of numbers cyclic if it holds times of day, or if its name and its range are those of a cycle."""
    column = finding.column
    if column.unit == HOURS_OF_DAY:
        return finding.changed(kind="cyclic", period=24.0)
    if finding.extremes is None or column.sign:
        return finding
    for cycle in _CYCLES:
        if _fits(cycle, *finding.extremes) and _is_named(cycle, column.name):
            return finding.changed(kind="cyclic", period=float(cycle.period))
    return finding


def _fits(cycle: _Cycle, low: float, high: float) -> bool:
    if low == 0 and high == cycle.period < 24:  # a count of months, since 0 and 12 are not both months
        return False
    is_within = any(start <= low and high <= end for start, end in cycle.ranges)
    return is_within and high - low > cycle.least_reach * cycle.period


def _is_named(cycle: _Cycle, name: str) -> bool:
    words = _QUALIFIERS.sub("", words_of(name))
    found = re.search(rf"(?<![a-z])(?:{cycle.name})$", words)
    return found is not None and "/" not in name and not _RATE.search(words[: found.start()])
