"""Which sheet of a workbook holds the data."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain

from julei.errors import InputError
from julei.tables.header import HEAD_ROWS, Options, filled, find_top
from julei.tables.sheets import Sheet, Workbook
from julei.tables.spelling import form, name_key
from julei.tables.wording import quote, some

_ERROR = re.compile(r"(#[A-Z/0_]+[!?]?)?")
_MIN_MEASURES = 100  # a first sheet with so many numbers may be the data, however long a list comes after it
_WORD_WEIGHT = 0.5  # notes and lists of codes are words, so a word is less of a sign of data than a number is
_ALIKE_SHARE = 0.5  # a sheet with this share of the largest one's data may just as well be the one that is meant
_ALIKE_SHARE_WITH_SAME_COLUMNS = 0.1  # as another month's sheet has; one that is smaller still is a summary
_SAMPLED_CELLS = 5000  # enough to tell sizes apart that differ by half
_MIN_SHARE_OF_NAMES = 0.2  # of a codebook's list; a column of 300 people is none because a summary names three
_MAX_CODEBOOK_COLUMNS = 20  # name, label, type and the like
_MAX_CODEBOOK_ROWS = 20_000  # a row for each variable, or for each of its codes


@dataclass
class _Summary:
    """What is kept of a sheet while the others are read."""

    name: str
    column_names: set[str]
    size: float
    """The number of filled cells, with words counting less."""
    measures: float
    """The number of cells that are numbers or dates, if they are most cells, and otherwise 0."""
    word_lists: list[set[str]]
    """The columns of a sheet of words that could be lists of variables."""

    def describes(self, other: "_Summary") -> bool:
        """Tell whether this is the other sheet's codebook, which lists most of its columns."""
        return other is not self and any(
            len(words & other.column_names) > max(1, len(other.column_names) / 2, _MIN_SHARE_OF_NAMES * len(words))
            for words in self.word_lists
        )


def choose_sheet(book: Workbook, options: Options) -> Sheet:
    """Read the sheet that was asked for, or else the one that holds the data."""
    if options.sheet is not None:
        return book.sheet(_sheet_named(book, options.sheet))
    if len(book.all_tabs) == 1:
        return book.sheet(book.all_tabs[0])
    summaries, largest = _summarise(book, book.visible_sheets, options)
    if largest is None:
        summaries, largest = _summarise(book, book.hidden_sheets, options)
    if largest is None:
        raise InputError(f"Every sheet of {book.name} is empty.")
    candidates = _with_expected_columns(summaries, options) or _with_most_data(summaries)
    if len(candidates) > 1:
        names = some([candidate.name for candidate in candidates], 20)
        raise InputError(f"Several sheets of {book.name} could be the data: {names}; choose one with --sheet.")
    return largest if candidates[0].name == largest.name else book.sheet(candidates[0].name)


def _sheet_named(book: Workbook, wanted: str | int) -> str:
    by_position = {str(position): name for position, name in enumerate(book.all_tabs, 1)}
    choices = by_position | {name_key(name): name for name in book.all_tabs}
    if name_key(str(wanted)) not in choices:
        raise InputError(f"{book.name} has no sheet {quote(wanted)}; --sheet takes {some(book.all_tabs, 20)}.")
    return choices[name_key(str(wanted))]


def _summarise(book: Workbook, names: list[str], options: Options) -> tuple[list[_Summary], Sheet | None]:
    """Summarise the sheets that are not empty. The largest is kept, since it is usually the one to read."""
    summaries: list[_Summary] = []
    largest = None
    for sheet in map(book.sheet, names):
        if not summaries and _holds_only_errors(sheet):
            raise InputError(
                f"Sheet {quote(sheet.name)} of {book.name} has errors such as #SPILL! in place of a table; "
                "mend its formulas, or choose another with --sheet."
            )
        if any(map(filled, sheet.head)):
            summary = _summary(sheet, options)
            if all(summary.size > other.size for other in summaries):
                largest = sheet
            summaries.append(summary)
    return summaries, largest


def _holds_only_errors(sheet: Sheet) -> bool:
    """Tell whether a formula that was to fill the sheet has failed. The reader gives an error as empty text."""
    rows = [values for row in sheet.rows[:HEAD_ROWS] if (values := [value for value in row if value is not None])]
    return 0 < len(rows) <= 2 and all(isinstance(value, str) and _ERROR.fullmatch(value) for value in rows[-1])


def _summary(sheet: Sheet, options: Options) -> _Summary:
    header = find_top(sheet.head, options).header or []
    n_columns = len(sheet.rows[0])
    rows = [row for row in sheet.rows if row.count(None) < n_columns]
    sample = rows[:: 1 + len(rows) * n_columns // _SAMPLED_CELLS]
    forms = Counter(_form(value) for value in chain.from_iterable(sample))
    n_measures = forms["number"] + forms["date"]
    size = (n_measures + _WORD_WEIGHT * forms["word"]) * len(rows) / len(sample)
    is_small = n_columns <= _MAX_CODEBOOK_COLUMNS and len(rows) <= _MAX_CODEBOOK_ROWS
    word_lists = _word_lists(rows) if is_small and forms["word"] > n_measures else []
    measures = n_measures * len(rows) / len(sample) if n_measures > 2 * forms["word"] else 0
    return _Summary(sheet.name, set(map(name_key, filled(header))), size, measures, word_lists)


def _form(value: object) -> str:
    if value is None:
        return "blank"
    return form(value) if isinstance(value, str) else "number"


def _word_lists(rows: list[list[object]]) -> list[set[str]]:
    """List the words that stand once in each column. Words that repeat are categories, which a summary may count."""
    counts = (Counter(values) for values in zip(*rows, strict=True))
    return [{name_key(word) for word, n in count.items() if n == 1 and isinstance(word, str)} for count in counts]


def _with_expected_columns(summaries: list[_Summary], options: Options) -> list[_Summary]:
    """Find the sheets that have the columns which a saved model needs."""
    expected = set(map(name_key, options.expect))
    return [summary for summary in summaries if expected and expected <= summary.column_names]


def _with_most_data(summaries: list[_Summary]) -> list[_Summary]:
    """Find the largest sheet that is no codebook, and those that are like it."""
    tables = [summary for summary in summaries if not any(map(summary.describes, summaries))] or summaries
    largest = max(tables, key=lambda summary: summary.size)

    def is_alike(summary: _Summary) -> bool:
        if summary is tables[0] and summary.measures >= _MIN_MEASURES and not largest.measures:
            return True
        has_same_columns = bool(summary.column_names) and summary.column_names == largest.column_names
        return summary.size >= largest.size * (_ALIKE_SHARE_WITH_SAME_COLUMNS if has_same_columns else _ALIKE_SHARE)

    return list(filter(is_alike, tables))
