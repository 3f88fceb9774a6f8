"""How people spell blanks, numbers, dates and categories. Patterns here suit both `re` and Polars."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

import numpy as np
import polars as pl

# Missing in any column, unless the column shows that it is a category there (NA beside EU).
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "(null)", "\\n", "?", ".", "..", "...", "缺失"}
    | {"-", "--", "---", "—", "——", "–", "/"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"}
    | {"(跳过)", "(空)"}
)
# What respondents say in place of an answer. These are missing wherever real answers stand beside them.
NO_ANSWER = frozenset(
    {"don't know", "dont know", "do not know", "i don't know", "i do not know", "dk", "not sure", "unsure"}
    | {"i'm not sure", "i am not sure", "can't say", "can't choose", "don't remember", "no opinion"}
    | {"prefer not to say", "prefer not to answer", "prefer not to disclose", "prefer not to respond"}
    | {"i prefer not to say", "i prefer not to answer", "rather not say", "i'd rather not say", "decline to answer"}
    | {"refused", "refusal", "no answer", "no response", "not answered", "not asked", "skipped"}
    | {"not applicable", "does not apply", "inapplicable"}
    | {
        "不知道",
        "不清楚",
        "不适用",
        "拒绝回答",
        "拒答",
        "不愿回答",
        "不愿透露",
        "不便透露",
        "无法回答",
        "未作答",
        "未填写",
    }
)
# Among numbers and dates, these too.
NO_VALUE = MISSING | NO_ANSWER | {"none", "nil", "missing", "unknown", "nd", "n.d.", "*", "无", "暂无", "未知", "空"}
ABSENT = frozenset(
    {"0", "n", "no", "f", "false", "absent", "none", "never", "neg", "negative", "off", "-", "×"}
    | {"unchecked", "not selected", "未选中"}
    | {"否", "无", "没有", "阴", "阴性"}
)
PRESENT = frozenset(
    {"y", "yes", "t", "true", "present", "p", "pos", "positive", "on", "+", "x", "√", "✓", "是", "有", "阳", "阳性"}
    | {"checked", "selected", "✔", "选中"}
)

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽])"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NUMBER = re.compile(
    rf"[-+−(]?{CURRENCY}? ?[-+−]?(?:\d+(?:[.,' ]\d{{3}})*(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
    rf" ?(?:%|{CURRENCY})?[-)]?",
    re.IGNORECASE,
)
_DATE = re.compile(
    rf"\d{{1,4}}[-/.年]\d{{1,2}}[-/.月]\d|\d{{4}}(?:[-/]\d\d$|年\d+月)"
    rf"|\d\d?[- ]{_MONTH}\W+\d|{_MONTH}\W+\d\d?\W+\d"
)

_IDLE_ENDING = re.compile(r"^(-?\d+)\.0+$|([^\W\d]{2})[.。]$")
_ALLELES = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)
_WRITE_IN = re.compile("〖.*?〗")  # how 问卷星 appends a respondent's own words to a choice

Form = Literal["blank", "number", "date", "word"]


def tidy(text: str) -> str:
    """Without the differences that nobody sees: padding, full-width letters, detached accents."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())


def name_key(name: str) -> str:
    return tidy(name).casefold().replace(" ", "")


@lru_cache(maxsize=2**15)
def words_of(name: str) -> str:
    """CustomerID, CUST_ID and 客户ID all end in the word id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\x00-\x7f])(?=I[Dd]|id$)", " ", name)
    return re.sub(r"[\W_]+", " ", spaced).strip().lower()


@lru_cache(maxsize=4096)
def level_key(text: str) -> str:
    """What spellings of one category share. Case counts in one-letter codes and in Aa; 1.0 is 1 and "yes." is yes."""
    text = tidy(without_write_in(text)).replace("’", "'")
    key = _IDLE_ENDING.sub(r"\1\2", text.casefold()) if len(text) > 1 and not _ALLELES.fullmatch(text) else text
    return "0" if key == "-0" else key  # what rounding leaves of a small negative number


def without_write_in(text: str) -> str:
    return _WRITE_IN.sub("", text) if "〖" in text else text


def is_no_answer(key: str) -> bool:
    """Whether a category declines to answer, alone or as in "Don't know / Refused" and "Unfamiliar (N/A)"."""
    parts = re.split(r" ?(?:/(?!a\b)|[()]|\bor\b|或|、) ?", re.sub(r"^-?\d+\W+", "", key))
    return any(part in NO_ANSWER or (part == "n/a" and len(parts) > 1) for part in parts)


def natural_order(key: str) -> tuple[float, list[str], str]:
    """A sort key that puts numbers first, by value, and then words with A2 before A10."""
    number = float(key) if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", key) else float("inf")
    return number, [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", key)], key


def spread(cells: pl.Series, size: int = 60) -> list[str]:
    """Cells from all along a column: enough to rule out what most of it is not."""
    cells = cells.drop_nulls()
    if len(cells) > size:  # A prime step, so that no pattern in the rows keeps time with it.
        cells = cells.gather(np.arange(size) * 2_654_435_761 % len(cells))
    return cells.to_list()


@lru_cache(maxsize=4096)
def form(cell: str) -> Form:
    text = tidy(cell[:200]).casefold()
    if text in NO_VALUE:
        return "blank"
    if _NUMBER.fullmatch(text):
        return "number"
    return "date" if _DATE.match(text) else "word"
