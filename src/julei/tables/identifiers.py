"""Telling the columns that name or number the rows from those that measure them."""

import re

import numpy as np

from julei.tables.numbers import Floats
from julei.tables.spelling import words_of
from julei.tables.table import Table, default_name

MIN_ROWS = 20  # in a shorter table, measures may all differ and run without gaps
MIN_KEY_DISTINCT_SHARE = 0.9  # a key with a few repeats is still a key
MIN_EXPECTED_TIES = 15  # a measure that should have so many ties by chance, and has next to none, is no measure
MIN_EXPECTED_TIES_FIRST = 5  # the first column, where identifiers usually stand, needs less evidence
MAX_NAME_WORDS = 5  # a longer name is a question, such as "Do you have a photo ID"

_THINGS = (
    "sample|row|case|serial|record|customer|client|account|order|invoice|student|patient|subject|item"
    "|respondent|resp|response|participant|employee|member|user|cust|product|transaction|ticket|policy"
)
_ID_NAME = re.compile(
    rf"(^| )(id|uuid|guid|sku|zip|zip ?code|post(al)? ?code)$|^id |^({_THINGS})id$"
    rf"|^({_THINGS}) ?(no|nr|num|number|code|key|ref)$"
    r"|(编号|序号|学号|工号|账号|卡号|单号|证号|号码|代码|编码|邮编)$"
)
_ADDRESS_NAME = re.compile(r"zip|post|邮编")
# Names that a measure can have too, so they only count where nearly every value differs.
_LABEL_NAME = re.compile(
    rf" (no|nr|code|key|ref|reference|pk|sk)$"
    rf"|^(no|nr|code|key|ref|(p|u|hh|unique|pers(on)?|ind|subj|emp|survey)id|idno|seqn?|mrn|index|obs"
    rf"|{_THINGS}|unnamed 0|)$"
    r"|name$|[号名称]$"
)
# Measures that run without gaps in a table of frequencies.
_MEASURE_NAME = re.compile(r"\b(age|score|marks?|points|value|height|weight|count|days|hours|years)\b|年龄|分数|成绩")


def is_named_id(name: str) -> bool:
    """Whether a name is that of an identifier, whatever the values."""
    words = words_of(name)
    return words.count(" ") < MAX_NAME_WORDS and bool(_ID_NAME.search(words))


def is_named_label(name: str) -> bool:
    """Whether a name is that of an identifier, provided that the values differ."""
    return bool(_LABEL_NAME.search(words_of(name)))


def names_rows_well(name: str) -> bool:
    return is_named_id(name) and not _ADDRESS_NAME.search(words_of(name))


def is_unnamed_first(table: Table, name: str) -> bool:
    return name == default_name(0) and (table.has_header or len(table.names) > 2 < table.n_rows / 2)


def may_be_serial(table: Table, name: str, low: float, high: float) -> bool:
    """Rule out, by their range alone, whole numbers that are too few to number the rows."""
    return high - low + 1 >= MIN_KEY_DISTINCT_SHARE * table.n_rows and not _MEASURE_NAME.search(words_of(name))


def is_running_number(table: Table, name: str, low: float, high: float) -> bool:
    """Whether whole numbers that all differ fill their range, or nearly."""
    n_rows = table.sampled_from or table.n_rows
    fewest = 0.99 * n_rows if table.sampled_from else n_rows
    return fewest <= high - low + 1 <= 1.5 * n_rows and (n_rows >= MIN_ROWS or is_unnamed_first(table, name))


def avoids_ties(table: Table, name: str, values: Floats) -> bool:
    """Whether whole numbers tie far less often than any measure over their range would, as serials with gaps do.

    Ties are least likely where values spread evenly, and n values among m then make about n² / 2m. Numbers that
    never differ by just 1 are a design, such as a sweep of wavelengths, and are not judged so.
    """
    ordered = np.sort(values[~np.isnan(values)])
    steps = np.diff(ordered)
    if not (steps == 1).any():
        return False
    n_possible = ordered[-1] - ordered[0] + 1
    expected = len(ordered) + n_possible * np.expm1(len(ordered) * np.log1p(-1 / n_possible))
    least = MIN_EXPECTED_TIES_FIRST if name == table.names[0] else MIN_EXPECTED_TIES
    return bool(expected >= least and np.count_nonzero(steps == 0) <= expected / 10)
