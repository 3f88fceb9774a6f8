"""Cells that list several choices, such as "tea;milk". Each choice becomes a column of presences."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from julei.tables.categories import spellings, texts
from julei.tables.column import PRESENCE_LEVELS, UNSEEN, Column
from julei.tables.contacts import has_contact
from julei.tables.decimals import are_code_lists
from julei.tables.numbers import Floats, floats
from julei.tables.spelling import MISSING, NO_ANSWER, form, level_key, natural_order, without_write_in
from julei.tables.table import Table

MAX_CHOICES = 100
MIN_LISTED_SHARE = 0.8  # of the ticks are on choices that repeat; the rest are respondents' own words
MIN_MOVING_SHARE = 1 / 3  # of the choices come at several positions, which the parts of "Austin, TX" never do
MANY_SPELLINGS = 2_000  # from so many, a sample first rules out free text

_SURE_SEPARATOR = "┋"
_SEPARATORS = (_SURE_SEPARATOR, ";；", "|", "\n", ",，", "、")
_OUTSIDE_BRACKETS = r"(?![^(（]*[)）])(?!(?<=\d,)\d{3}\b)"  # and not marking thousands
_ANY_SEPARATOR = re.compile(f"[{''.join(_SEPARATORS)}]{_OUTSIDE_BRACKETS}")
_PADDING = " \t\r'\"[]"  # with what Python writes around the items of a list


class Choices(NamedTuple):
    names: tuple[str, ...]
    has_write_ins: bool


def find_choices(table: Table, name: str, n_distinct: int, is_asked: bool = False) -> Choices | None:
    """Return the choices that a column's cells list, or None if they are no such lists."""
    if n_distinct > MANY_SPELLINGS and not is_asked and not _may_be_lists(table.sample(name)):
        return None
    counts = spellings(table, name)
    all_text = "".join(counts["cell"].to_list())
    present = [marks for marks in _SEPARATORS if any(mark in all_text for mark in marks)]
    for marks in present or ([_SURE_SEPARATOR] if is_asked else []):
        separator = re.compile(f"[{marks}]{_OUTSIDE_BRACKETS}")
        lists = [(_split(cell, separator), count) for cell, count in counts.iter_rows()]
        is_sure = is_asked or marks == _SURE_SEPARATOR or are_code_lists(table, name)
        if choices := _choices_of([pair for pair in lists if pair[0]], marks[0], is_sure):
            return choices
    return None


def _may_be_lists(sample: list[str]) -> bool:
    parts = [part for cell in sample for part in _split(cell, _ANY_SEPARATOR)]
    return len(parts) > 1.5 * len(sample) and len(set(parts)) < 0.7 * len(parts)


def _split(cell: str, separator: re.Pattern[str]) -> list[str]:
    parts = (" ".join(part.strip(_PADDING).split()) for part in separator.split(without_write_in(cell)))
    parts_with_keys = ((part, level_key(part)) for part in parts)
    return [part for part, key in parts_with_keys if key not in MISSING and key not in NO_ANSWER and key[:1] != "-"]


def _choices_of(lists: list[tuple[list[str], int]], mark: str, is_sure: bool) -> Choices | None:
    ticks: Counter[str] = Counter()
    spelled: dict[str, Counter[str]] = defaultdict(Counter)
    positions: dict[str, set[int]] = defaultdict(set)
    keyed = [(tuple(map(level_key, parts)), count) for parts, count in lists]
    for (parts, count), (keys, _) in zip(lists, keyed, strict=True):
        for position, (part, key) in enumerate(zip(parts, keys, strict=True)):
            ticks[key] += count
            spelled[key][part] += count
            positions[key].add(position)
    n_rows = sum(count for _, count in lists)
    fewest = 1 if is_sure and len(ticks) <= min(MAX_CHOICES, n_rows / 2) and n_rows < 50 else 2
    by_ticks = sorted(ticks, key=lambda key: (-ticks[key], key))
    listed = {key for key in by_ticks[:MAX_CHOICES] if ticks[key] >= fewest and not has_contact(key)}
    if not listed or not (is_sure or _recombine(keyed, listed, ticks, positions, mark)):
        return None
    names = {key: min(spelled[key], key=lambda part: (-spelled[key][part], part)) for key in listed}
    if mark == "," and not is_sure:
        names = _rejoined(names, keyed, ticks)
    return Choices(tuple(names[key] for key in sorted(names, key=natural_order)), len(listed) < len(ticks))


def _recombine(
    lists: list[tuple[tuple[str, ...], int]],
    listed: set[str],
    ticks: Counter[str],
    positions: dict[str, set[int]],
    mark: str,
) -> bool:
    """Whether a few parts come in many combinations, as choices do and the words of a category do not."""
    combinations = {frozenset(keys) & listed for keys, _ in lists}
    if len(combinations) < 3 or sum(ticks[key] for key in listed) < MIN_LISTED_SHARE * ticks.total():
        return False
    if mark == "," and all(form(key) == "number" for key in listed):  # `are_code_lists` judges those
        return False
    alone = {keys[0] for keys, _ in lists if len(keys) == 1}
    if mark not in ",\n" and any(len(keys) > 1 and alone.intersection(keys) for keys, _ in lists):
        return True
    n_moving = sum(len(positions[key]) > 1 for key in listed)
    return len(combinations) > len(listed) and n_moving >= MIN_MOVING_SHARE * len(listed)


def _rejoined(names: dict[str, str], lists: list[tuple[tuple[str, ...], int]], ticks: Counter[str]) -> dict[str, str]:
    """Mend choices that have a comma of their own, such as "Yes, at home": their parts never come apart."""
    pairs: Counter[tuple[str, str]] = Counter()
    for keys, count in lists:
        for pair in pairwise(keys):
            pairs[pair] += count
    follower = {a: b for (a, b), count in pairs.items() if count == ticks[a] == ticks[b] and {a, b} <= names.keys()}
    mended = {key: name for key, name in names.items() if key not in follower.values()}
    for first in mended:
        key = first
        while key := follower.get(key, ""):
            mended[first] += f", {names[key]}"
    return mended


def choice_columns(column: Column) -> list[Column]:
    """Expand a column of kind `multi` into a presence for each choice. Any other stands for itself."""
    if column.kind != "multi":
        return [column]
    presence = replace(column, kind="presence", levels=PRESENCE_LEVELS, listed_in=column.name)
    return [
        replace(presence, name=f"{column.name} - {choice}", label=f"{column.title} - {choice}", present=(choice,))
        for choice in column.choices
    ]


def encode_choice(table: Table, name: str, column: Column) -> Floats:
    """Return 1 for each row that lists the column's choice, and 0 for the others, whatever separates the choices.

    A row that lists something new has `UNSEEN` in place of 0, unless the fitted rows had write-ins too.
    """
    cells = spellings(table, name)["cell"]
    ticked, has_unknown = table.cached(("choices", name, column.choices), lambda: _read_lists(cells, column.choices))
    if has_unknown.sum() > 3 and not ticked.any():
        row = texts(table, name).index_of(cells[int(has_unknown.argmax())]) or 0
        raise table.cell_error(name, row, "and no row lists any of the choices that the model knows")
    absent = np.where(has_unknown & (not column.has_write_ins), UNSEEN, 0.0)
    codes = np.where(ticked[:, column.choices.index(column.present[0])], 1.0, absent)
    return floats(texts(table, name).replace_strict(cells, pl.Series(codes), default=0.0, return_dtype=pl.Float64))


def _read_lists(cells: pl.Series, choices: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return which choices each cell lists, and whether it lists anything else. The longest match goes first."""
    index = {tuple(map(level_key, _split(choice, _ANY_SEPARATOR))): j for j, choice in enumerate(choices)}
    lengths = sorted({len(keys) for keys in index}, reverse=True)
    ticked = np.zeros((len(cells), len(choices)), bool)
    has_unknown = np.zeros(len(cells), bool)
    for row, cell in enumerate(cells):
        keys = tuple(map(level_key, _split(cell, _ANY_SEPARATOR)))
        while keys:
            match = next((keys[:length] for length in lengths if keys[:length] in index), ())
            if match:
                ticked[row, index[match]] = True
            has_unknown[row] |= not match
            keys = keys[len(match) or 1 :]
    return ticked, has_unknown
