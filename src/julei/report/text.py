"""Users' text and numbers, made fit to show."""

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Sequence

import numpy as np
from rich.cells import cell_len

from julei.tables.column import Column

_ASIDE = re.compile(r"\s*[(\[（].*[)\]）]$")  # a unit or a Latin name, as in "Income (k$)"
_NUMBERING = re.compile(r"^\d{1,3}、(?=.)")  # with which 问卷星 starts each question
_QUESTION_AND_ITEM = re.compile(r"(?P<question>.{8,})(?:(?: - |—)(?P<item>.+)| \[(?P<row>.{5,})\])")
_BRIEF_LENGTH = 24
_ITEM_ALONE = 30  # characters, in which there is no room for the question too
_MIN_QUESTION = 14
_HAN, _WIDE = "\u3400-\u9fff", "\u2e80-\ud7ff\uff00-\uffef"
_PIECES = re.compile(
    rf"[（“]*(?:(?<=[ 、：])[{_HAN}]{{1,8}}(?=[,、]|$)|[{_WIDE}]|[^\s{_WIDE}]+)[,，。、；：）”]*\s*"
)  # a name in a list stays whole


def visible(text: object) -> str:
    """With control characters spelled out, so that a cell cannot steer a terminal or break a figure."""
    hidden = ("Cc", "Cs", "Zl", "Zp")
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in hidden or "\u202a" <= letter <= "\u202e" or "\u2066" <= letter <= "\u2069"
        else letter
        for letter in str(text)
    )


def short(text: object, length: int) -> str:
    text = visible(str(text)[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"


def briefly(texts: Sequence[str], length: int = 24) -> list[str]:
    """Without what stands in brackets, and cut short, as far as that keeps them apart."""
    briefs = [short(_ASIDE.sub("", text) or text, length) for text in texts]
    uses = Counter(briefs)
    return [brief if uses[brief] == 1 else short(text, 2 * length) for brief, text in zip(briefs, texts, strict=True)]


def title_of(column: Column, length: int) -> str:
    """What to call a column in so many characters."""
    return short_title(column.title, length)


def short_title(title: str, length: int) -> str:
    """Shorten a column's name or label. A long question gives way to its item, or loses its middle."""
    title = _NUMBERING.sub("", title)
    if len(title) <= length:
        return visible(title)
    if parts := _QUESTION_AND_ITEM.fullmatch(title):
        item = parts["item"] or parts["row"]
        if length <= _ITEM_ALONE:
            return _short_item(item, length)
        item = _short_item(item, length - _MIN_QUESTION - 1)
        return f"{short(parts['question'], length - len(item) - 1)} {item}"
    if is_question(title):
        start = title[: length // 3].rsplit(" ", 1)[0]
        end = title[len(start) - length + 1 :].split(" ", 1)[-1]
        return visible(f"{start}…{end}")
    return short(title, length)


def _short_item(item: str, length: int) -> str:
    """A long item loses its heading first, as "Star Trek: First Contact" does."""
    return short(item if len(item) <= length else item.split(": ", 1)[-1], length)


def is_question(title: str) -> bool:
    return title.endswith(("?", "？")) and len(title.encode()) > 20


def brief_titles(columns: Sequence[Column], length: int = _BRIEF_LENGTH) -> list[str]:
    """What to call columns within a cluster's name: by an item or a choice alone, as far as that keeps them apart."""
    titles = [_brief_title(column, length) for column in columns]
    titles = _told_apart(titles, columns, [title_of(column, 2 * length) for column in columns])
    return _told_apart(titles, columns, [short(column.name, 2 * length) for column in columns])


def _told_apart(titles: list[str], columns: Sequence[Column], longer: list[str]) -> list[str]:
    """Replace the titles that two columns of one kind share."""
    keys = [(title, column.kind) for title, column in zip(titles, columns, strict=True)]
    uses = Counter(keys)
    return [key[0] if uses[key] == 1 else other for key, other in zip(keys, longer, strict=True)]


def sentence_titles(columns: Sequence[Column]) -> list[str]:
    """What to call columns in a sentence, which has room for a unit but not for a question before each item."""
    items = [column for column in columns if _QUESTION_AND_ITEM.fullmatch(column.title)]
    briefs = dict(zip(items, brief_titles(items, _ITEM_ALONE), strict=True))
    return [briefs.get(column) or title_of(column, 40) for column in columns]


def _brief_title(column: Column, length: int) -> str:
    if column.listed_in and len(column.present[0].encode()) > 1 and not column.present[0].isdecimal():
        return short(column.present[0], length)
    parts = _QUESTION_AND_ITEM.fullmatch(column.title)
    if parts and len(column.title) > _BRIEF_LENGTH:
        return _short_item(parts["item"] or parts["row"], length)
    if is_question(column.title):
        return title_of(column, 2 * length)
    title = _NUMBERING.sub("", column.title)
    return short(_ASIDE.sub("", title) or title, length)


def level_of(column: Column, level: str) -> str:
    return _brief_levels(column.levels).get(level, level)


@functools.lru_cache(64)
def _brief_levels(levels: tuple[str, ...]) -> dict[str, str]:
    return dict(zip(levels, briefly(levels), strict=True))


def grouping(value: float) -> str:
    """For a format: thousands are marked only from five digits, so that a year looks like one."""
    return "," if abs(value) >= 10_000 else ""


def number(value: float, step: float = math.inf, digits: int = 4, keep: bool = False) -> str:
    """With that many significant digits, or as many more as it takes to show a difference of `step`.

    Trailing zeros go, unless one is to `keep` them.
    """
    size = abs(value)
    if size and not 1e-4 <= size < 1e15:
        return f"{value:.4g}"
    decimals = max(
        0,
        digits - 1 - math.floor(math.log10(size)) if size else 0,
        1 - math.floor(math.log10(step)) if 0 < step < math.inf else 0,
    )
    text = f"{value:{grouping(value)}.{min(decimals, 10)}f}"
    return text.rstrip("0").rstrip(".") if "." in text and not keep else text


def value_of(column: Column, value: float) -> str:
    """A number as `encode` gives it, in the column's own terms."""
    return str(np.datetime64(math.floor(value), "D")) if column.kind == "date" else number(value)


def wrapped(line: str, width: int) -> str:
    """Broken between words or wide characters, with later lines indented."""
    lines = [""]
    for piece in _PIECES.findall(visible(line)):
        if lines[-1].strip() and cell_len(lines[-1] + piece.rstrip()) > width:
            lines.append("   ")
        lines[-1] += piece
    return "\n".join(own.rstrip() for own in lines)


def aligned(rows: list[list[str]], left: Container[int] = (0,)) -> list[str]:
    """Lines of cells in columns, which stand to the right unless they are among those to the `left`."""
    widths = [max(cell_len(row[i]) for row in rows if i < len(row)) for i in range(max(map(len, rows)))]

    def padded(i: int, cell: str) -> str:
        room = " " * (widths[i] - cell_len(cell))
        return cell + room if i in left else room + cell

    return ["  ".join(padded(*pair) for pair in enumerate(row)).rstrip() for row in rows]
