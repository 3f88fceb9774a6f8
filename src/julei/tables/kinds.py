"""The kind of each column, judged on all its cells and never on their order."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from julei.tables.categories import is_listed, recode
from julei.tables.clock import clock_unit
from julei.tables.column import Column
from julei.tables.contacts import are_contacts
from julei.tables.cycles import cyclic_if_named
from julei.tables.dates import MICROSECONDS_PER_DAY, may_be_dates, read_dates
from julei.tables.decimals import are_code_lists
from julei.tables.encoding import encode, strays
from julei.tables.findings import Finding, Remark, Topic
from julei.tables.identifiers import is_named_id
from julei.tables.measures import as_dates, as_numbers
from julei.tables.missing_codes import TOP_ANSWER, code_text
from julei.tables.numbers import Floats, extremes, may_be_numbers, read_numbers
from julei.tables.questionnaires import items
from julei.tables.questionnaires.codes import labels_of_codes
from julei.tables.spelling import MISSING, is_no_answer, level_key, words_of
from julei.tables.table import ColumnMetadata, Table
from julei.tables.words import Codes, as_categories, as_choices, as_scale, as_words, count_distinct

MAX_STRAY_SPELLINGS = 50
MAX_DECLARED_LEVELS = 200  # more numbers than this are a measure or a key, whatever is declared
MIN_PADDED_SHARE = 0.02  # of the cells have leading zeros, in a column of codes; fewer are odd spellings
MIN_COMPACT_DAYS = 31  # serial numbers such as 20240101 to 20240130 are all days too, but of one month

_COMPACT_DATE = re.compile(r"\s*(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|1\d|2\d|3[01])(\.0)?\s*$")


def find_kinds(table: Table, codes_of: Callable[[str], Codes]) -> dict[str, Finding]:
    """Judge each column alone, and then by what the others show. `codes_of` gives the user's codes for missing."""
    findings = {name: _find_kind(table, name, codes_of(name)) for name in table.names}
    if not table.is_array:
        searched = {name for name in table.names if codes_of(name) is None}
        findings = items.with_codes_for_missing(table, findings, searched)
        findings = items.with_ratings(findings, searched)
    findings = items.with_flags(table, findings)
    findings = items.with_shared_scales(table, findings)
    findings = items.with_tick_boxes(table, findings)
    return {name: cyclic_if_named(own) if own.column.kind == "numeric" else own for name, own in findings.items()}


def _find_kind(table: Table, name: str, codes: Codes) -> Finding:
    cells = table.values[name]
    is_bare_number = table.is_array and cells.dtype.is_numeric()
    if not is_bare_number and are_contacts(table, name):
        return Finding(Column(name, "text", is_contact=True), cells.null_count(), False, count_distinct(table, name))
    if isinstance(cells.dtype, pl.Enum):
        return _in_declared_order(table, name, codes)
    if codes is None and (refusals := _labelled_refusals(table, name)):
        codes = refusals
    return _typed_kind(table, name, codes) or _kind_of_text(table, name, codes)


def _labelled_refusals(table: Table, name: str) -> tuple[str, ...]:
    """The codes that the file itself labels as no answer."""
    labels = table.value_labels(name)
    if not table.values[name].dtype.is_numeric():
        return ()
    return tuple(code_text(code) for code, label in labels.items() if is_no_answer(level_key(label)))


def _in_declared_order(table: Table, name: str, codes: Codes) -> Finding:
    """Keep the order that the source declares. A refusal at either end is missing, and one within it is a point."""
    declared = table.values[name].dtype.categories.to_list()  # type: ignore[attr-defined]
    coded = labels_of_codes(table.value_labels(name), is_ordered=True)
    answers = [at for at, level in enumerate(declared) if level not in coded and not is_no_answer(level_key(level))]
    if codes is None and len(answers) > 1:
        codes = tuple(map(level_key, declared[: answers[0]] + declared[answers[-1] + 1 :]))
    finding = as_categories(table, name, codes or ())
    levels = tuple(level for level in declared if not is_listed(level_key(level), finding.column.missing))
    n_refused = finding.n_missing - table.values[name].null_count()
    refusals = tuple(level for level in declared if level_key(level) in (codes or ()))
    remarks = [Remark(Topic.NO_ANSWER, refusals, n_refused)] if refusals and n_refused else []
    return finding.changed(*remarks, kind="ordinal", levels=levels)


def _typed_kind(table: Table, name: str, codes: Codes) -> Finding | None:
    """The kind of a column whose source says what its cells are."""
    cells = table.values[name]
    if cells.dtype in (pl.Date, pl.Datetime) or _are_dates_in_digits(table, name, codes):
        return as_dates(table, name, codes or ())
    if not (cells.dtype.is_numeric() or cells.dtype in (pl.Duration, pl.Time, pl.Null)):
        return None
    metadata = table.metadata.get(name, ColumnMetadata())
    is_nominal = metadata.is_nominal and not _has_labelled_ends(metadata)
    if is_nominal and 1 < count_distinct(table, name) <= min(MAX_DECLARED_LEVELS, max(2, table.n_rows / 2)):
        return as_categories(table, name, codes)
    return as_numbers(table, name, codes or ())


def _has_labelled_ends(metadata: ColumnMetadata) -> bool:
    """Whether the labels skip the codes between two ends, as those of a rating from "Poor" to "Good" do."""
    codes = [code for code, label in metadata.value_labels.items() if not is_no_answer(level_key(label))]
    return 2 <= len(codes) <= 3 and min(codes) in (0, 1) and 4 <= max(codes) <= TOP_ANSWER


def _kind_of_text(table: Table, name: str, codes: Codes) -> Finding:
    if table.values[name].dtype != pl.String:
        return _kind_of_words(table, name, codes)
    sample = table.sample(name)
    if are_code_lists(table, name) and (finding := as_choices(table, name)):
        return finding
    if any(cell.strip().isdecimal() for cell in sample) and _is_code(table.values[name]):
        return _code_or_cycle(table, name, codes)
    if may_be_dates(sample) and _mostly(table, name, read_dates(table, name).values, codes):
        return as_dates(table, name, codes or ())
    unit = clock_unit(table, name) or None
    values = read_numbers(table, name, unit=unit).values if unit or may_be_numbers(sample) else np.empty(0)
    if not _mostly(table, name, values, codes):
        return _kind_of_words(table, name, codes)
    has_words = len(strays(table, name, values, codes or ())) > 0  # such as the labelled ends of a scale
    finding = (as_scale(table, name, codes) or _lists_if_any(table, name)) if has_words else None
    return finding or as_numbers(table, name, codes or ())


def _kind_of_words(table: Table, name: str, codes: Codes) -> Finding:
    return as_scale(table, name, codes) or as_choices(table, name) or as_words(table, name, codes)


def _lists_if_any(table: Table, name: str) -> Finding | None:
    """Codes of which most rows tick one, and a few list several, as in 2;5."""
    is_listing = table.values[name].str.contains(r"^\d\d?(\s*[;|┋]\s*\d\d?)+\W*$").sum() > 2
    return as_choices(table, name) if is_listing else None


def _code_or_cycle(table: Table, name: str, codes: Codes) -> Finding:
    """Digits with leading zeros are labels, except for hours and months such as 07."""
    words = replace(as_words(table, name, codes), is_code=True)
    if words.column.kind == "text" and count_distinct(table, name) > 366:
        return words
    numbers = as_numbers(table, name, codes or ())
    return numbers if cyclic_if_named(numbers).column.kind == "cyclic" else words


def _are_dates_in_digits(table: Table, name: str, codes: Codes) -> bool:
    """45322 is a date only under a name that says so, and 20240131 also where every cell is such a day."""
    if re.search(r"^date\b|(?<!to )\bdate$|日期", words_of(name)):
        return _mostly(table, name, read_dates(table, name).values, codes)
    cells = table.values[name]
    first_cell = cells.first(ignore_nulls=True)
    if table.is_array or not _COMPACT_DATE.match(str(first_cell)) or is_named_id(name):
        return False
    days = read_dates(table, name).values
    first, last = extremes(days)
    return last - first > MIN_COMPACT_DAYS and not len(strays(table, name, days, codes or ()))


def _is_code(cells: pl.Series) -> bool:
    """Whether digits often have leading zeros, or are too many for a number."""
    if not cells.str.contains(r"^\s*(0\d|\d{16})").any():
        return False
    n_padded = cells.str.contains(r"^\s*0\d+\s*$").sum()
    is_padded = n_padded >= MIN_PADDED_SHARE * cells.count() and n_padded > (cells.count() >= 10)
    is_code = is_padded or (n_padded > 0 and is_named_id(cells.name)) or cells.str.contains(r"^\s*\d{16,}\s*$").any()
    return is_code and not cells.str.contains(r"\d[.,]\d|^-\d").any()


def _mostly(table: Table, name: str, values: Floats, codes: Codes) -> bool:
    """Whether the cells that were not read are slips, rather than a sign of another kind."""
    if not (n_read := int(np.isfinite(values).sum())):
        return False
    bad = strays(table, name, values, codes or ())
    if n_read <= len(bad) or bad.n_unique() > MAX_STRAY_SPELLINGS:
        return False
    return len(bad) <= max(1, n_read / 9) or len(np.unique(values)) > 12


def parsed(table: Table, name: str) -> pl.Series:
    """A column in its natural type. Nothing that was typed is lost: a column with slips stays text."""
    cells = table.values[name]
    if cells.dtype != pl.String and not table.separator:
        return cells.fill_nan(None) if cells.dtype.is_float() else cells
    finding = _find_kind(table, name, ())
    column = finding.column
    if column.is_contact and cells.dtype != pl.String:
        return table.cells()[name]
    is_number = column.kind == "numeric" and not column.missing and not clock_unit(table, name)
    if is_number or (column.kind != "date" and cells.dtype != pl.String):
        numbers = pl.Series(read_numbers(table, name).values, nan_to_null=True)
        return numbers.cast(pl.Int64) if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all() else numbers
    if column.kind == "date" and not column.missing and not finding.is_guess:
        days = pl.Series(encode(table, column), nan_to_null=True)
        times = (days * MICROSECONDS_PER_DAY / 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        return times.dt.date() if (days % 1 == 0).all() else times
    blanks = MISSING - set(map(level_key, column.levels))
    return cells.clone().scatter(np.flatnonzero(recode(table, name, lambda key: float(key in blanks)) == 1), None)
