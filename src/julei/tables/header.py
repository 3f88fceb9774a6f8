"""The top of a table: title lines, the header and where the data starts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from julei.tables.contacts import masked
from julei.tables.questionnaires.exports import find_export_header
from julei.tables.spelling import Form, form, name_key
from julei.tables.table import default_name
from julei.tables.wording import count, say, some

Row = Sequence[str]
HEAD_ROWS = 100
_COLUMNS_JUDGED = 60
_MAX_TITLES_ABOVE_EXPORT = 6
_EXPORT_ROWS = 20  # the header of an export, and enough answers to tell it from them
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Options:
    """What the user said about the file."""

    sheet: str | int | None = None
    encoding: str | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    expect: Sequence[str] = ()


class Top(NamedTuple):
    header: Row | None
    start: int
    """The first row of data."""
    notes: list[str]
    labels: Row = ()
    """The questions, where a survey export has them in a row of their own."""
    platform: str = ""


def find_top(rows: Sequence[Row], options: Options) -> Top:
    """Judge the first rows of a file or sheet, of which at least one is not empty."""
    if options.header is not False and (top := _export_top(rows)):
        return top
    start = _first_row(rows, options)
    notes = []
    if titles := [masked(" ".join(filled(row))) for row in rows[:start] if filled(row)]:
        notes.append(say("Skipped {} above the table: {}.", count(len(titles), "line"), some(titles, 2)))
    if options.header is None and not _is_header(rows[start], rows[start + 1 :], options.expect):
        return Top(None, start, [*notes, say("Found no header, so the first row is data (--header if it is one).")])
    if options.header is False:
        return Top(None, start, notes)
    header, below = rows[start], rows[start + 1 :]
    if not _continues_header(below):
        return Top(header, start + 1, notes)
    header, skipped = sorted([header, below[0]], key=lambda row: -len(set(filled(row))))
    return Top(
        header, start + 2, [*notes, say("Skipped a second header row: {}.", some(list(map(masked, filled(skipped)))))]
    )


def _export_top(rows: Sequence[Row]) -> Top | None:
    """The top of a survey export, which may lie under a few empty rows or titles."""
    used = [i for i, row in enumerate(rows[:_EXPORT_ROWS]) if filled(row)]
    for skipped in range(min(_MAX_TITLES_ABOVE_EXPORT, len(used))):
        if export := find_export_header([rows[i] for i in used[skipped:]]):
            start = used[skipped + export.n_rows - 1] + 1
            note = say("Read the first {} rows as the header of a {} export.", start, export.platform)
            return Top(export.names, start, [note], export.labels, export.platform)
    return None


def filled(row: Row) -> list[str]:
    return [cell for cell in map(str.strip, row) if cell]


def is_staircase(lengths: Sequence[int]) -> bool:
    """Whether rows of these lengths make a triangle."""
    return len(lengths) >= 3 and {b - a for a, b in pairwise(lengths)} in ({1}, {-1})


def _first_row(rows: Sequence[Row], options: Options) -> int:
    sizes = [len(filled(row)) for row in rows]
    used = [i for i, size in enumerate(sizes) if size]
    if is_staircase([sizes[i] for i in used]) and form(filled(rows[used[1]])[-1]) == "number":
        return used[0]
    usual = median_high([sizes[i] for i in used][len(used) // 2 :])
    start = next(i for i in used if sizes[i] >= usual or sizes[i] > max(2, usual / 2))
    if not _is_header(rows[start], rows[start + 1 :], options.expect):
        while start and not _is_title(rows[start - 1]):  # A row with blanks is part of the table.
            start -= 1
    return start


def _is_title(row: Row) -> bool:
    cells = filled(row)
    return not cells or (cells == filled(row[:1]) and form(cells[0]) != "number")


class _Sample(NamedTuple):
    """A cell that may be a column's name, and the cells under it."""

    top: str
    below: list[str]
    usual: Form


def _samples(row: Row, below: Sequence[Row]) -> list[_Sample]:
    samples = []
    for i, top in enumerate(row[:_COLUMNS_JUDGED]):
        cells = [other[i].strip() for other in below[-30:] if i < len(other) and form(other[i]) != "blank"]
        usual = Counter(map(form, cells)).most_common(1)[0][0] if cells else "blank"
        samples.append(_Sample(top.strip(), cells, usual))
    return samples


def _is_header(row: Row, below: Sequence[Row], expect: Sequence[str]) -> bool:
    if set(map(name_key, expect)) & {name_key(cell) for cell in row if form(cell) != "number"}:
        return True
    if len(filled(row)) == 1 and is_staircase([len(filled(other)) for other in [row, *below[:3]]]):
        return False  # The first object of a triangle without its diagonal.
    samples = _samples(row, below)
    typed = [s for s in samples if s.usual in ("number", "date") and form(s.top) != "blank"]
    alike = [s for s in typed if form(s.top) == s.usual]
    if typed:
        return 2 * len(alike) <= len(typed) or _are_numbered(alike, samples[0])
    if expect and set(expect) <= set(map(default_name, range(len(row)))):
        return False
    repeated = sum(s.top in s.below or form(s.top) == "number" for s in samples)
    return repeated < len(samples) / 3


def _are_numbered(samples: list[_Sample], corner: _Sample) -> bool:
    """Whether numbers above columns of numbers are their names: years, or even steps such as wavelengths."""
    if len(samples) < 2 or not all(s.top.isdecimal() and len(s.top) < 9 for s in samples):
        return False
    steps = {int(b.top) - int(a.top) for a, b in pairwise(samples)}
    below = [cell for s in samples for cell in s.below]
    if all(_YEAR.fullmatch(s.top) for s in samples):
        in_order, are_years = min(steps) > 0 or max(steps) < 0, list(map(_YEAR.fullmatch, below))
        is_dense = max(map(abs, steps)) <= 10
        return in_order and (not all(are_years) if is_dense else len(samples) > 2 and not any(are_years))
    counts = steps == {1} and int(samples[0].top) <= 1
    if counts and not corner.top and corner.below:  # Above row labels.
        return True
    is_even = len(steps) == 1 and 0 not in steps and len(samples) > 2 and len(below) > len(samples)
    return (counts or is_even) and not any(cell.lstrip("-").isdecimal() for cell in below)


def _continues_header(rows: Sequence[Row]) -> bool:
    """Whether the first row has words where the rest have numbers, as a row of units does."""
    if rows and len(cells := filled(rows[0])) > 1 and not "".join(cells).strip("-—–"):
        return True  # Dashes for no unit, or a rule under the names.
    samples = _samples(rows[0], rows[1:]) if rows else []
    words = [s for s in samples if form(s.top) != "blank"]
    misplaced = [s for s in words if s.usual == "number" and not re.match(r"[<>≤≥~=\s]*\d", s.top)]
    if not misplaced or any(form(s.top) != "word" for s in words):
        return False
    return len(misplaced) > 1 or len(words) == 1 < len(samples) or misplaced[0].top[0] in "([（"
