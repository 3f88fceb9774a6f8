"""The header rows and the own columns of survey platforms' exports. `exports.toml` describes each platform."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from julei.errors import InputError
from julei.tables.questionnaires import load_toml
from julei.tables.spelling import form, words_of
from julei.tables.table import Table

Row = Sequence[str]
JUDGED_COLUMNS = 60  # enough to see that a row is data
MIN_MARKED_LABELS = 2  # one cell such as "Start Date" could be an answer
_NUMBERED = re.compile(r"V\d+")  # older Qualtrics exports call their own columns so, and name them in the second row


class Platform(NamedTuple):
    """An entry of `exports.toml`, with its patterns compiled."""

    name: str
    signature: re.Pattern[str]
    columns: re.Pattern[str]
    least: int
    second_row: str
    second_cells: re.Pattern[str]
    third_row: re.Pattern[str]


class ExportHeader(NamedTuple):
    platform: str
    names: Row
    labels: Row
    n_rows: int


@functools.cache
def _platforms() -> list[Platform]:
    def any_of(patterns: list[str]) -> re.Pattern[str]:
        return re.compile("|".join(patterns) or "(?!)")

    return [
        Platform(
            name=name,
            signature=any_of(entry["signature"]),
            columns=any_of(entry["signature"] + entry["columns"]),
            least=entry["least"],
            second_row=entry.get("second_row", ""),
            second_cells=any_of(entry.get("second_cells", [])),
            third_row=re.compile(entry.get("third_row", "(?!)")),
        )
        for name, entry in load_toml("exports.toml").items()
    ]


def find_export_header(rows: Sequence[Row]) -> ExportHeader | None:
    """Read the header of several rows with which an export starts, if these rows start with one."""
    if len(rows) < 2 or sum(map(bool, rows[0])) < 2 or _is_data(rows[0][:JUDGED_COLUMNS]):
        return None
    for platform in _platforms():
        if platform.second_row == "labels" and (header := _names_above_labels(platform, rows)):
            return header
        if platform.second_row == "items" and (header := _questions_above_items(platform, rows)):
            return header
    return None


def _is_data(row: Row) -> bool:
    """Whether a row has more numbers and dates than words."""
    forms = [form(cell) for cell in row]
    return forms.count("word") < forms.count("number") + forms.count("date")


def _is_third_row(platform: Platform, row: Row) -> bool:
    return any(map(platform.third_row.match, row))


def _names_above_labels(platform: Platform, rows: Sequence[Row]) -> ExportHeader | None:
    names, labels = rows[:2]
    if _is_third_row(platform, labels):  # the user has deleted one of the two rows above it
        return ExportHeader(platform.name, names, (), 2)
    if len(rows) > 2 and _is_third_row(platform, rows[2]):
        return ExportHeader(platform.name, names, labels, 3)
    n_marked = sum(bool(platform.second_cells.fullmatch(words_of(cell))) for cell in labels)
    has_own_names = any(platform.columns.fullmatch(words_of(name)) or _NUMBERED.fullmatch(name) for name in names)
    is_header = n_marked >= MIN_MARKED_LABELS and has_own_names and _are_words(labels) and _are_words(names)
    return ExportHeader(platform.name, names, labels, 2) if is_header else None


def _are_words(row: Row) -> bool:
    return all(form(cell) in ("word", "blank") for cell in row)


def _questions_above_items(platform: Platform, rows: Sequence[Row]) -> ExportHeader | None:
    """A question stands above the first of its items, and nothing stands under the platform's own columns."""
    questions, items = rows[:2]
    pairs = list(zip([*questions, *[""] * len(items)], items, strict=False))
    under_own = [item for question, item in pairs if platform.columns.fullmatch(words_of(question))]
    is_marked = [bool(platform.second_cells.fullmatch(words_of(item))) for item in items]
    is_answer = any(cell in other for other in rows[2:] for cell in _marked(items, is_marked))
    spans_columns = any(item.strip() and not question.strip() for question, item in pairs)
    has_own_columns = bool(under_own) and not "".join(under_own).strip()
    if not ((any(is_marked) and not is_answer) or (has_own_columns and spans_columns)) or not questions[0].strip():
        return None
    names = []
    current_question = ""
    for question, item in pairs:
        current_question = question.strip() or current_question
        is_placeholder = not item.strip() or words_of(item).endswith("response")
        names.append(question if is_placeholder else f"{current_question} - {item}")
    return ExportHeader(platform.name, names, (), 2)


def _marked(items: Row, is_marked: list[bool]) -> set[str]:
    """The cells that mark a header row. A write-in option is left out, since respondents tick it."""
    return {item for item, marked in zip(items, is_marked, strict=True) if marked and "esponse" in item.lower()}


def platform_columns(table: Table) -> dict[str, str]:
    """Map each column that a platform has added to the answers to the platform's name."""
    declared = {metadata.platform for metadata in table.metadata.values()}
    words = {name: _words_to_match(table, name) for name in table.names}
    found: dict[str, str] = {}
    for platform in _platforms():
        if platform.name not in declared and not any(map(platform.signature.fullmatch, words.values())):
            continue
        names = [name for name in table.names if platform.columns.fullmatch(words[name])]
        if platform.name in declared or len(names) >= platform.least:
            found |= dict.fromkeys(names, platform.name)
    return found


def _words_to_match(table: Table, name: str) -> str:
    return words_of(table.label(name) if _NUMBERED.fullmatch(name) else name)


def check_no_header_rows(table: Table) -> None:
    """Refuse a data frame whose first rows are the rest of an export's header. Its rows must all get a label."""
    if table.separator or table.lines is not None or table.is_array or not table.has_header or table.n_rows < 3:
        return
    names = [re.sub(r"^Unnamed: \d+$", "", name) for name in table.names]
    rows = [[cell if isinstance(cell, str) else "" for cell in row] for row in table.values.head(3).iter_rows()]
    if any(rows[0]) and (header := find_export_header([names, *rows])):
        raise InputError(
            f"In {table.name}, the first {'row is' if header.n_rows == 2 else 'two rows are'} part of the header of a "
            f"{header.platform} export. Pass the path of the exported file instead, or leave such rows out."
        )
