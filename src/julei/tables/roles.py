"""The role that a column has unless the user says otherwise."""

import re

import numpy as np

from julei.tables import identifiers
from julei.tables.categories import texts
from julei.tables.clock import HOURS_OF_DAY
from julei.tables.column import Role
from julei.tables.contacts import is_quotable
from julei.tables.findings import Finding
from julei.tables.numbers import Floats, odd_measure
from julei.tables.outputs import own_outputs
from julei.tables.questionnaires.exports import platform_columns
from julei.tables.spelling import words_of
from julei.tables.table import Table
from julei.tables.wording import quote, say

CONSTANT = say("constant")
CONTACT = say("contact details")
ROW_LABELS = say("identifier: the row labels")
NEARLY_EMPTY = 0.8
WEIGHT_MEAN_TOLERANCE = 0.05  # survey weights are scaled to a mean of 1, from which a subset strays a little

_ALL_DIFFER = say("identifier: every value differs")
_NAMED_ID = say("an identifier by its name, though values repeat")
_TIME_OF_DAY = say("a time of day")
_SAVED_INDEX = "__index_level_"  # pandas' index in Parquet and Arrow
_DOTTED_TIME = re.compile(r"[0-2]?\d\.[0-5]\d\.[0-5]\d")
_PERSON_NAME = re.compile(r"name$|姓名$|名称$")
_LABELS_NAME = re.compile(r"cluster(_\d+)?")
# The whole name must be that of a weight, so that "fruit weight" and "weighted score" are measures.
_WEIGHT_NAME = re.compile(
    r"((final|sample|case|person|respondent|analysis|norm\w*|scaled|trimmed|base|rim|main|pop|w\d+|wave ?\d*) )*"
    r"(weights?|wt\w*|\w*wg?h?t\d*|w8|\w*权重|权数|gewicht|poids|peso)( (final|factor|var|norm\w*|trimmed|w?\d+))*"
)
_SURVEY_WEIGHT_NAME = re.compile(
    r"\b(survey|sampling|design|raking|raked|post ?strat\w*|household|population|probability) ?(weight|wg?t)"
    r"|\b([pd]weight|fnlwgt|perwt|hhwt|wt(int|mec)\w+)\b|(抽样|样本|调查)权[重数]"
)


def find_role(table: Table, finding: Finding, share_missing: float) -> tuple[Role, str]:
    """Return a column's role, and the reason if that is not to be an input."""
    column = finding.column
    if column.is_contact:
        return "dropped", CONTACT
    if column.name == table.index or column.name.startswith(_SAVED_INDEX):
        return "id", ROW_LABELS
    if column.name in own_outputs(table):
        return "dropped", say("written by an earlier run")
    role, reason = _role_by_cells(table, finding, share_missing)
    platform = table.cached("platform columns", lambda: platform_columns(table)).get(column.name)
    if platform and not (role == "id" and identifiers.is_named_id(column.title)):
        return "dropped", say("added by {}", platform)
    return role, reason


def _role_by_cells(table: Table, finding: Finding, share_missing: float) -> tuple[Role, str]:
    column = finding.column
    if share_missing >= NEARLY_EMPTY:
        return "dropped", say("empty") if share_missing == 1 else say("at least {:.0%} empty", NEARLY_EMPTY)
    if finding.is_constant:
        return "dropped", CONSTANT
    if column.kind == "date":
        return "describe", say("a date: name it in --columns to cluster on it")
    if column.unit == HOURS_OF_DAY:
        return "describe", _TIME_OF_DAY
    if _LABELS_NAME.fullmatch(column.name) and _may_be_labels(finding) and len(table.names) > 1:
        return "describe", say("labels of clusters")
    if column.kind == "numeric":
        return _role_of_numbers(table, finding)
    return _role_of_words(table, finding) if column.kind in ("text", "nominal", "binary") else ("input", "")


def _may_be_labels(finding: Finding) -> bool:
    return finding.extremes is not None and finding.extremes[0] in (-1, 0, 1) and finding.extremes[1].is_integer()


def _role_of_numbers(table: Table, finding: Finding) -> tuple[Role, str]:
    """Whole numbers that all differ may be incomes, so it takes a name or a lack of ties to be an identifier."""
    name = finding.column.name
    if table.is_array or len(table.names) == 1 or finding.extremes is None:
        return "input", ""
    values = finding.values
    if any(_is_survey_weight(own, values) for own in {name, finding.column.title}):
        return "describe", say("a survey weight, which --weights would use")
    is_named = identifiers.is_named_id(name)
    is_label = identifiers.is_named_label(name) or identifiers.is_named_id(finding.column.label)
    is_label |= identifiers.is_unnamed_first(table, name) and table.has_header
    may_be_serial = identifiers.may_be_serial(table, name, *finding.extremes) and not finding.column.unit
    if not (is_named or is_label or may_be_serial) or any((part % 1 > 0).any() for part in (values[:50], values)):
        return "input", ""
    n_distinct = table.values[name].drop_nulls().n_unique()
    all_differ = not finding.n_missing and n_distinct == table.n_rows
    if all_differ and may_be_serial and identifiers.is_running_number(table, name, *finding.extremes):
        return "id", say("identifier: a running number")
    n_filled = table.n_rows - finding.n_missing
    nearly_all_differ = n_filled >= identifiers.MIN_ROWS and n_distinct >= identifiers.MIN_KEY_DISTINCT_SHARE * n_filled
    is_key = is_label or (may_be_serial and nearly_all_differ and identifiers.avoids_ties(table, name, values))
    if all_differ and (is_named or is_key):
        return "id", _ALL_DIFFER
    if is_key and nearly_all_differ:
        return "dropped", say("an identifier, though a few values repeat")
    return ("dropped", _NAMED_ID) if is_named else ("input", "")


def _is_survey_weight(name: str, values: Floats) -> bool:
    """Whether positive numbers are named as a survey's weights, or as any weights and have a mean of 1."""
    words = words_of(name)
    is_declared = bool(_SURVEY_WEIGHT_NAME.search(words))
    if not is_declared and not _WEIGHT_NAME.fullmatch(words):
        return False
    values = values[~np.isnan(values)]
    if len(values) < identifiers.MIN_ROWS or values.min() < 0:
        return False
    tolerance = min(WEIGHT_MEAN_TOLERANCE + 2 * values.std() / np.sqrt(len(values)), 4 * WEIGHT_MEAN_TOLERANCE)
    return is_declared or abs(values.mean() - 1) <= tolerance


def _role_of_words(table: Table, finding: Finding) -> tuple[Role, str]:
    name = finding.column.name
    is_text = finding.column.kind == "text"
    is_named = identifiers.is_named_id(name)
    is_label = is_named or finding.is_code or identifiers.is_named_label(name)
    is_varied = 2 * (finding.n_distinct or 0) > table.n_rows - finding.n_missing
    may_be_measure = is_varied and not is_label and name != table.names[0]
    if may_be_measure and is_quotable(odd := odd_measure(texts(table, name))) and odd:
        return "dropped", say("numbers, but for cells such as {}; write them all one way", quote(odd))
    if finding.n_distinct == table.n_rows:
        if texts(table, name).str.len_chars().to_numpy().mean() > 50:
            return "dropped", say("free text")
        if is_text or is_label or name == table.names[0]:
            return "id", _ALL_DIFFER
    if finding.column.levels and all(map(_DOTTED_TIME.fullmatch, finding.column.levels)):
        return "describe", _TIME_OF_DAY
    if is_text:
        return "dropped", say("text with {:,} different values", finding.n_distinct)
    is_named |= bool(_PERSON_NAME.search(words_of(name))) and (finding.n_distinct or 0) > 0.6 * table.n_rows
    return ("describe", _NAMED_ID) if is_named else ("input", "")
