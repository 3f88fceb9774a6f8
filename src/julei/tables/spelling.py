"""How people spell blanks, numbers, dates and categories. Patterns here suit both `re` and Polars."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

# Missing in any column, unless the column shows that it is a category there (NA beside EU).
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "(null)", "\\n", "?", ".", "..", "...", "缺失"}
    | {"-", "--", "---", "—", "——", "–", "/"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# Among numbers and dates, these too.
NO_VALUE = MISSING | {"none", "nil", "missing", "unknown", "nd", "n.d.", "*", "无", "暂无", "未知", "空"}
ABSENT = frozenset(
    {"0", "n", "no", "f", "false", "absent", "none", "never", "neg", "negative", "off", "-", "×"}
    | {"否", "无", "没有", "阴", "阴性"}
)
PRESENT = frozenset(
    {"y", "yes", "t", "true", "present", "p", "pos", "positive", "on", "+", "x", "√", "✓", "是", "有", "阳", "阳性"}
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

Form = Literal["blank", "number", "date", "word"]


def tidy(text: str) -> str:
    """Without the differences that nobody sees: padding, full-width letters, detached accents."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())


def name_key(name: str) -> str:
    return tidy(name).casefold().replace(" ", "")


def words_of(name: str) -> str:
    """CustomerID, CUST_ID and 客户ID all end in the word id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\x00-\x7f])(?=I[Dd]|id$)", " ", name)
    return re.sub(r"[\W_]+", " ", spaced).strip().lower()


def level_key(text: str) -> str:
    """What spellings of one category share. Case counts in one-letter codes and in Aa; 1.0 is 1 and "yes." is yes."""
    text = tidy(text)
    key = _IDLE_ENDING.sub(r"\1\2", text.casefold()) if len(text) > 1 and not _ALLELES.fullmatch(text) else text
    return "0" if key == "-0" else key  # what rounding leaves of a small negative number


@lru_cache(maxsize=4096)
def form(cell: str) -> Form:
    text = tidy(cell[:200]).casefold()
    if text in NO_VALUE:
        return "blank"
    if _NUMBER.fullmatch(text):
        return "number"
    return "date" if _DATE.match(text) else "word"
