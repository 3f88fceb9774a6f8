"""What the items of a questionnaire say about each other: their codes, their scale, and that they are tick boxes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from julei.tables.categories import find_levels
from julei.tables.column import PRESENCE_LEVELS
from julei.tables.findings import Finding, Remark, Topic
from julei.tables.measures import as_flags, as_numbers, pair_of_values
from julei.tables.missing_codes import MIN_ROWS, NumberColumn, code_text
from julei.tables.questionnaires.codes import find_codes
from julei.tables.questionnaires.scales import Scale, find_scale
from julei.tables.spelling import ABSENT, PRESENT, form, level_key, name_key
from julei.tables.table import Table
from julei.tables.words import on_scale

Findings = dict[str, Finding]

MAX_SHARED_POINTS = 7  # a longer union mixes different scales
MIN_CODED_PAIRS = 3  # so many columns of just 1 and 2, or of -1 and 1, are yes-or-no questions
MIN_RATINGS = 3  # so many columns on one scale are a battery of items
MAX_TICKED_SHARE = 0.9  # columns that are fuller than this are constants with a few gaps

_RATING_SCALES = {(1, 4), (1, 5), (1, 6), (1, 7), (1, 10), (0, 3), (0, 4), (0, 10)}


def with_codes_for_missing(table: Table, findings: Findings, searched: Collection[str]) -> Findings:
    """Read again the numeric columns among those `searched` that turn out to have codes for missing."""
    columns = {
        name: NumberColumn(finding.values, *finding.extremes)
        for name, finding in findings.items()
        if name in searched and finding.column.kind == "numeric" and finding.extremes
    }
    return findings | {
        name: as_numbers(table, name, list(dict.fromkeys([*findings[name].codes, *map(code_text, codes)])))
        for name, codes in find_codes(columns).items()
        if codes
    }


def with_ratings(findings: Findings, searched: Collection[str]) -> Findings:
    """Mark the columns among those `searched` that share a usual rating scale."""
    scales = {
        name: finding.extremes
        for name, finding in findings.items()
        if name in searched and finding.column.kind == "numeric" and finding.extremes in _RATING_SCALES
    }
    uses = Counter(scales.values())
    return findings | {
        name: findings[name].changed(is_in_battery=True)
        for name, scale in scales.items()
        if uses[scale] >= MIN_RATINGS and not (findings[name].values > np.floor(findings[name].values)).any()
    }


def with_flags(table: Table, findings: Findings) -> Findings:
    """Make binary the columns of 0 and 1, and a questionnaire's columns of two other codes."""
    pairs = {
        name: pair
        for name, finding in findings.items()
        if finding.column.kind == "numeric" and (pair := pair_of_values(finding))
    }
    uses = Counter(pairs.values())
    may_be_coded = not table.is_array and table.n_rows >= MIN_ROWS
    flags = {}
    for name, pair in pairs.items():
        if set(pair) <= {0, 1}:
            flags[name] = as_flags(table, findings[name], (0, 1))
        elif may_be_coded and pair in ((1, 2), (-1, 1)) and uses[pair] >= MIN_CODED_PAIRS:
            flags[name] = as_flags(table, findings[name], pair)
    return findings | flags


def with_shared_scales(table: Table, findings: Findings) -> Findings:
    """Give items on one worded scale all of its points, though nobody chose some of them in this or that item."""
    by_name: dict[str, list[Scale]] = defaultdict(list)
    for finding in findings.values():
        if finding.scale:
            by_name[finding.scale].append(Scale(finding.scale, finding.column.levels))
    scales = [scale for alike in by_name.values() for scale in _merged(alike)]
    points = [(scale, set(map(level_key, scale.levels))) for scale in sorted(scales, key=lambda s: len(s.levels))]
    shared = {}
    for name, finding in findings.items() if scales else ():
        column = finding.column
        if finding.scale or (column.kind in ("binary", "nominal") and len(column.levels) > 1):
            keys = set(map(level_key, column.levels))
            if (scale := next((scale for scale, own in points if keys <= own), None)) and not keys <= {"0", "1"}:
                shared[name] = on_scale(table, finding, scale)
    return findings | shared


def _merged(scales: list[Scale]) -> Iterable[Scale]:
    """The union of scales that grade one quality, if that is still a scale, and otherwise the scales themselves."""
    levels = {level_key(level): level for scale in scales for level in scale.levels}
    longest = max(len(scale.levels) for scale in scales)
    union = find_scale(list(levels.values())) if len(levels) <= max(longest, MAX_SHARED_POINTS) else None
    return [union] if union and len(union.levels) == len(levels) else dict.fromkeys(scales)


def with_tick_boxes(table: Table, findings: Findings) -> Findings:
    """Make presences of the columns that hold one value and blanks, where that value is a tick.

    It is one if it says so, or repeats the column's name, or if the next column is of this sort too.
    """
    ticks = {}
    for may_be_ticks, run in groupby(findings.values(), lambda finding: _has_one_value_and_blanks(table, finding)):
        block = list(run)
        if not may_be_ticks:
            continue
        blanks = [finding.n_missing / table.n_rows for finding in block]
        is_checklist = len(block) > 1 and _differ(table, block) and 1 - sum(blanks) / len(block) < MAX_TICKED_SHARE
        for finding, blank_share in zip(block, blanks, strict=True):
            name = finding.column.name
            tick = find_levels(table, name, finding.column.missing).names[0]
            if is_checklist or _is_tick(tick, f"{name} {table.label(name)}", blank_share):
                ticks[name] = _as_tick_box(finding, tick)
    return findings | ticks


def _has_one_value_and_blanks(table: Table, finding: Finding) -> bool:
    column = finding.column
    if table.is_array and column.kind != "nominal":
        return False
    if not finding.is_constant or not finding.n_missing or column.kind not in ("numeric", "binary", "nominal"):
        return False
    return finding.extremes is None or (finding.extremes[0] > 0 and finding.extremes[0].is_integer())


def _differ(table: Table, block: list[Finding]) -> bool:
    """Whether some rows tick only some of the boxes. Constants that go missing together do not."""
    first, *others = (table.values[finding.column.name] for finding in block)
    return len({finding.n_missing for finding in block}) > 1 or any(
        not cells.is_null().equals(first.is_null()) for cells in others
    )


def _is_tick(tick: str, title: str, blank_share: float) -> bool:
    key = level_key(tick).casefold()
    if key == "1":
        return 1 - blank_share < MAX_TICKED_SHARE
    return key in PRESENT or (len(key.encode()) > 2 and name_key(tick) in name_key(title))


def _as_tick_box(finding: Finding, tick: str) -> Finding:
    """Any mark counts as a tick in new rows, unless the tick is a word such as "None" that means absent elsewhere."""
    key = level_key(tick).casefold()
    is_option = form(tick) == "word" and key not in PRESENT and len(key.encode()) > 2
    is_named = name_key(tick) in name_key(finding.column.name)
    finding = finding.changed(
        Remark(Topic.BLANKS_ABSENT),
        kind="presence",
        levels=PRESENCE_LEVELS,
        present=(tick,) if key in ABSENT else (),
        blank_is_absent=True,
        label=tick if is_option and not is_named else "",
    )
    return replace(finding, n_missing=0, is_constant=False)
