"""Columns of words: categories, answers on a scale, lists of choices and free text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from julei.tables.categories import Levels, find_levels, spellings, texts
from julei.tables.column import Column
from julei.tables.contacts import may_be_personal
from julei.tables.findings import Finding, Remark, Topic
from julei.tables.measures import as_slips
from julei.tables.missing_codes import SPELLED_CODES, USUAL_CODES
from julei.tables.questionnaires.choices import find_choices
from julei.tables.questionnaires.codes import labels_of_codes
from julei.tables.questionnaires.scales import MAX_POINTS, Scale, find_scale
from julei.tables.spelling import form, is_no_answer, level_key
from julei.tables.table import Table

Codes = tuple[str, ...] | None
"""The user's codes for missing. None leaves them to be found."""

MAX_LEVELS = 1000
MAX_SLIP_SHARE = 0.005  # a rarer word among the answers of a scale is a slip, and so is any that stands alone
MIN_ROWS_FOR_SLIPS = 30
_LONG_ROWS = 20_000


def count_distinct(table: Table, name: str) -> int:
    """Count a column's different cells. In a long one, hashes count far faster than text."""
    if table.n_rows < _LONG_ROWS:
        return spellings(table, name).height
    return table.cached(("distinct", name), lambda: texts(table, name).drop_nulls().hash().n_unique())


def as_categories(table: Table, name: str, codes: Codes) -> Finding:
    """Read a column as unordered categories. Refusals to answer are missing, unless the user gave the codes."""
    missing = codes or ()
    levels = find_levels(table, name, missing)
    counts = dict(zip(levels.names, levels.counts, strict=True))
    remarks = []
    if codes is None and (refusals := _refusals(counts, table.value_labels(name))):
        missing += tuple(map(level_key, refusals))
        remarks.append(Remark(Topic.NO_ANSWER, tuple(refusals), sum(counts[level] for level in refusals)))
    if personal := _personal_strays(counts):
        keys, remark = as_slips(personal, sum(counts[level] for level in personal))
        missing += tuple(keys)
        remarks.append(remark)
    if remarks:
        levels = find_levels(table, name, missing)
    if levels.merged:
        remarks.append(Remark(Topic.SPELLINGS, tuple(levels.merged)))
    n_levels = len(levels.names)
    column = Column(name, "binary" if n_levels == 2 else "nominal", levels=levels.names, missing=missing)
    return Finding(column, levels.n_missing, n_levels == 1, n_levels, codes=codes or (), remarks=remarks)


def _refusals(levels: Collection[str], labels: Mapping[float, str]) -> list[str]:
    """The levels that stand for no answer: by their words, by the code behind their label, or as a bare code."""
    is_ordered = 0 < len(labels) <= 2 * MAX_POINTS and find_scale(_labels_of_answers(labels)) is not None
    labelled = labels_of_codes(labels, is_ordered)
    worded = [level for level in levels if is_no_answer(level_key(level)) or level in labelled]
    bare = [level for level in levels if level_key(level) in SPELLED_CODES]
    answers = [level for level in levels if level not in worded and level not in bare]
    if not 0 < len(answers) <= MAX_POINTS or any(form(answer) != "word" for answer in answers):
        bare = []
    return (worded if len(levels) - len(worded) - len(bare) > 1 else []) + bare


def _labels_of_answers(labels: Mapping[float, str]) -> list[str]:
    return [label for code, label in labels.items() if code not in USUAL_CODES and not is_no_answer(level_key(label))]


def _personal_strays(counts: dict[str, int]) -> list[str]:
    """The categories that are really a note about a person, where most are not."""
    personal = [level for level in counts if may_be_personal(level)]
    return personal if 4 * sum(counts[level] for level in personal) <= sum(counts.values()) else []


def as_words(table: Table, name: str, codes: Codes) -> Finding:
    """Read a column as categories, or as text where they are too many or too long to be."""
    n_distinct = count_distinct(table, name)
    if n_distinct > MAX_LEVELS:
        return Finding(Column(name, "text"), texts(table, name).null_count(), False, n_distinct)
    finding = as_categories(table, name, codes)
    levels = finding.column.levels
    n_filled = table.n_rows - finding.n_missing
    is_varied = len(levels) > max(20, n_filled / 2) or len(levels) >= max(9, 0.9 * n_filled)
    if is_varied or (len(levels) > 5 and np.mean([len(level) for level in levels]) > 60):
        return Finding(Column(name, "text"), *_counts_of_text(table, name, codes))
    return finding


def _counts_of_text(table: Table, name: str, codes: Codes) -> tuple[int, bool, int]:
    """In free text, only blanks are missing."""
    levels = find_levels(table, name, codes or ())
    return levels.n_missing, False, len(levels.names)


def as_choices(table: Table, name: str, is_asked: bool = False) -> Finding | None:
    """Read a column whose cells list choices, if they do. A blank lists none."""
    choices = find_choices(table, name, count_distinct(table, name), is_asked)
    if choices is None:
        return None
    column = Column(name, "multi", choices=choices.names, has_write_ins=choices.has_write_ins)
    return Finding(column, 0, False, remarks=[Remark(Topic.CHOICES)])


def as_scale(table: Table, name: str, codes: Codes) -> Finding | None:
    """Read a column of answers whose words give their order, if they do."""
    if count_distinct(table, name) > 4 * MAX_POINTS:
        return None
    finding = as_categories(table, name, codes)
    if any(remark.topic == Topic.NO_ANSWER for remark in finding.remarks):  # "Not sure" may be a degree of sureness
        whole = as_categories(table, name, ())
        scale = find_scale(whole.column.levels)
        if scale and not any(map(_is_numbered, scale.levels)) and len(scale.levels) == len(whole.column.levels):
            return on_scale(table, whole, scale)
    levels = find_levels(table, name, finding.column.missing)
    scale = find_scale(levels.names) or _scale_without_slips(levels)
    return None if scale is None else on_scale(table, finding, scale)


def _is_numbered(level: str) -> bool:
    return any(map(str.isdecimal, level))


def _scale_without_slips(levels: Levels) -> Scale | None:
    n_filled = sum(levels.counts)
    most = max(1, MAX_SLIP_SHARE * n_filled)
    rare = [name for name, count in zip(levels.names, levels.counts, strict=True) if count <= most]
    if not 0 < len(rare) <= 5 or n_filled < MIN_ROWS_FOR_SLIPS:
        return None
    scale = find_scale([name for name in levels.names if name not in rare])
    for name in rare:
        scale = scale and (find_scale([*scale.levels, name]) or scale)
    return scale


def on_scale(table: Table, finding: Finding, scale: Scale) -> Finding:
    """Make categories ordinal. Those that the scale lacks are missing."""
    column = finding.column
    found = find_levels(table, column.name, column.missing)
    on_it = set(map(level_key, scale.levels))
    off = {name: n for name, n in zip(found.names, found.counts, strict=True) if level_key(name) not in on_it}
    remarks = [remark for remark in finding.remarks if remark.topic != Topic.SCALE]
    remarks.append(Remark(Topic.SCALE, (scale.levels[0], scale.levels[-1])))
    keys: Sequence[str] = ()
    if off:
        keys, remark = as_slips(off, sum(off.values()))
        remarks.append(remark)
    return replace(
        finding,
        column=replace(column, kind="ordinal", levels=scale.levels, missing=(*column.missing, *keys)),
        n_missing=finding.n_missing + sum(off.values()),
        scale=scale.name,
        remarks=remarks,
    )
