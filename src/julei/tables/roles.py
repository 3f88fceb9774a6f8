"""The role that a column has unless the user says otherwise."""

import re
from itertools import takewhile

from julei.tables.categories import texts
from julei.tables.column import Role
from julei.tables.encoding import encode
from julei.tables.kinds import Finding
from julei.tables.numbers import extremes, odd_measure
from julei.tables.spelling import words_of
from julei.tables.table import Table, default_name
from julei.tables.wording import quote, say

CONSTANT = say("constant")
ROW_LABELS = say("identifier: the row labels")
GAPS = ("missing_cells", "unseen_categories")
# What a run writes after `cluster`.
FACTS = (
    "cluster_name",
    "confidence",
    "second_choice",
    "outlier",
    "distance",
    "probability",
    "strength",
    "point",
    *GAPS,
)
_SAVED_INDEX = "__index_level_"  # pandas' index in Parquet and Arrow
_NEARLY_EMPTY = 0.8
_TIME_OF_DAY = re.compile(r"[0-2]?\d(:[0-5]\d(:[\d.]+)?|\.[0-5]\d\.[0-5]\d)")
_THINGS = "sample|row|case|serial|record|customer|client|account|order|invoice|student|patient|subject|item"
_ID_NAME = re.compile(
    rf"(^| )(id|uuid|guid|zip|zip ?code|post(al)? ?code|phone)$|^id |^({_THINGS}|user|cust|product|member)id$"
    rf"|^({_THINGS}|phone) ?(no|nr|num|number|code)$"
    r"|(编号|序号|学号|工号|账号|卡号|单号|证号|号码|代码|编码|邮编)$|^(手机|电话|联系电话)号?$"
)
_PERSON_NAME = re.compile(r"name$|姓名$|名称$")
_ADDRESS_NAME = re.compile(r"zip|post|phone|邮编|手机|电话")
# Names that a measure can have too, so they only count where every value differs.
_LABEL_NAME = re.compile(rf" (no|nr|code|key)$|^(no|nr|code|key|index|obs|{_THINGS}|unnamed 0|)$|name$|[号名称]$")
# Measures that run without gaps in a table of frequencies.
_MEASURE_NAME = re.compile(r"\b(age|score|marks?|points|value|height|weight|count|days|hours|years)\b|年龄|分数|成绩")


def find_role(table: Table, finding: Finding) -> tuple[Role, str]:
    column, share_missing = finding.column, finding.n_missing / table.n_rows
    if column.name == table.index or column.name.startswith(_SAVED_INDEX):
        return "id", ROW_LABELS
    if column.name in table.cached("own outputs", lambda: _own_outputs(table.names)):
        return "dropped", say("written by an earlier run")
    if share_missing >= _NEARLY_EMPTY:
        return "dropped", say("empty") if share_missing == 1 else say("{:.0%} empty", min(share_missing, 0.99))
    if finding.is_constant:
        return "dropped", CONSTANT
    if column.kind == "date":
        return "describe", say("a date: name it in --columns to cluster on it")
    if column.kind == "numeric":
        return _role_of_numbers(table, finding)
    return _role_of_words(table, finding) if column.kind in ("text", "nominal", "binary") else ("input", "")


def _own_outputs(names: list[str]) -> set[str]:
    """`cluster` and the facts after it, or the scores of outliers, where they stand as julei writes them."""
    stems, found = [re.sub(r"_\d+$", "", name) for name in names], set()
    for start, stem in enumerate(stems):
        if stem == "cluster" and stems[start + 1 : start + 4] == list(FACTS[:3]):
            found |= set(names[start : start + 1 + len(list(takewhile(FACTS.__contains__, stems[start + 1 :])))])
        if stems[start : start + 4] == ["outlier", "outlier_score", "outlier_rank", "outlier_columns"]:
            found |= set(names[start : start + 4])
    return found


def is_named_id(name: str) -> bool:
    return bool(_ID_NAME.search(words_of(name)))


def names_rows_well(name: str) -> bool:
    return is_named_id(name) and not _ADDRESS_NAME.search(words_of(name))


def _role_of_numbers(table: Table, finding: Finding) -> tuple[Role, str]:
    """Whole numbers that all differ may be incomes, so it takes a name or a dense run to be an identifier."""
    name, words = finding.column.name, words_of(finding.column.name)
    if table.is_array or len(table.names) == 1:
        return "input", ""
    values = encode(table, finding.column)
    if (values[:50] % 1 > 0).any():
        return "input", ""
    is_named = is_named_id(name)
    low, high = extremes(values)
    is_unnamed_first = name == default_name(0) and (table.has_header or len(table.names) > 2 < table.n_rows / 2)
    fewest, n = 0.99 * table.sampled_from if table.sampled_from else table.n_rows, table.sampled_from or table.n_rows
    is_run = fewest <= high - low + 1 <= 1.5 * n and (n >= 20 or is_unnamed_first)
    is_label = _LABEL_NAME.search(words) or (is_unnamed_first and table.has_header)
    is_run &= not _MEASURE_NAME.search(words)
    if not (is_named or is_run or is_label) or (values % 1 > 0).any():
        return "input", ""
    if not finding.n_missing and table.values[name].n_unique() == table.n_rows:
        return "id", say("identifier: a running number") if is_run else say("identifier: every value differs")
    return ("dropped", say("an identifier by its name, though values repeat")) if is_named else ("input", "")


def _role_of_words(table: Table, finding: Finding) -> tuple[Role, str]:
    name, words = finding.column.name, words_of(finding.column.name)
    is_text, is_named = finding.column.kind == "text", is_named_id(name)
    is_label = is_named or finding.is_code or bool(_LABEL_NAME.search(words))
    if not is_label and name != table.names[0] and (odd := odd_measure(texts(table, name))):
        return "dropped", say("numbers, but for cells such as {}; write them all one way", quote(odd))
    if finding.n_distinct == table.n_rows:
        if texts(table, name).str.len_chars().to_numpy().mean() > 50:
            return "dropped", say("free text")
        if is_text or is_label or name == table.names[0]:
            return "id", say("identifier: every value differs")
    if finding.column.levels and all(map(_TIME_OF_DAY.fullmatch, finding.column.levels)):
        return "describe", say("a time of day")
    if is_text:
        return "dropped", say("text with {:,} different values", finding.n_distinct)
    is_named |= bool(_PERSON_NAME.search(words)) and (finding.n_distinct or 0) > 0.6 * table.n_rows
    return ("describe", say("an identifier by its name, though values repeat")) if is_named else ("input", "")
