"""Text tables. Polars parses a large, regular file; any other is read by record, to name what is wrong."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, pairwise, zip_longest
from statistics import mode

import numpy as np
import polars as pl

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.body import data_rows, filled_rows, header_metadata, name_columns, take
from julei.tables.dialect import Dialect, Record, find_dialect, records, to_utf8
from julei.tables.formulas import without_apostrophes
from julei.tables.header import HEAD_ROWS, Options, Row, Top, filled, find_top, is_staircase
from julei.tables.limits import MAX_CELL_LENGTH, check_span, check_width
from julei.tables.numbers import are_plain_numbers
from julei.tables.spelling import form
from julei.tables.table import Table
from julei.tables.wording import count

LARGE_BYTES = 100_000
_HEAD_CELLS = 200_000
_BATCH_ROWS = 20_000


def read_delimited(data: bytes, name: str, options: Options) -> Table:
    notes: list[str] = []
    text = _opened(to_utf8(data, name, options.encoding, notes), name, options, notes)
    return text.read_regular() or text.read_by_record()


def read_delimited_parts(blocks: Iterable[bytes], name: str, options: Options, typed: bool) -> Iterator[Table]:
    """A table for each block of whole records in UTF-8, of which there are two at least.

    The last has the notes. Unless they are `typed`, no numbers are parsed.
    """
    part, above, first = _Part(typed), b"", None
    for block, following in pairwise(chain(blocks, [b""])):
        first, part.is_last = first or _opened(block, name, options, []), not following
        text = replace(first, data=above + block, top=first.top._replace(notes=[*first.top.notes]), part=part)
        if block.strip(b" \t\r\n" + first.dialect.separator.encode()) or part.is_last:
            table = text.read_regular() or text.read_by_record()
            table.rows_before, part.rows = part.rows, part.rows + table.n_rows
            yield table
        title_lines = 0 if above or part.lines else first.head[first.top.start].line - 1
        above = above or b"".join(block[: 1 << 22].splitlines(True)[:title_lines])
        part.lines += block.count(b"\n") - title_lines


@dataclass
class _Part:
    """What came before, apart from the lines above the first row, which every part is given again."""

    typed: bool
    lines: int = 0
    rows: int = 0
    empty_rows: int = 0
    is_last: bool = False


def _opened(data: bytes, name: str, options: Options, notes: list[str]) -> "_Text":
    if b"\0" in data[:8]:
        raise InputError(f"{name} is not a table in a known format; if it is text, give --encoding.")
    dialect = find_dialect(data, name, options)
    head = list(_head(records(data, name, dialect)))
    if options.separator is None and dialect.separator in ";|" and _are_lists([record.cells for record in head]):
        dialect = dialect._replace(separator=",")
        head = list(_head(records(data, name, dialect)))
    if not any(filled(record.cells) for record in head):
        raise InputError(f"{name} is empty.")
    top = find_top([record.cells for record in head], options)
    if top.start == len(head):
        raise InputError(f"{name} has a header but no rows of data (--no-header if that line is data).")
    top.notes[:0] = notes
    text = _Text(data, name, dialect, options, head, top)
    text.check_not_split()
    if text.width > 100:
        check_span(data.count(b"\n") or data.count(b"\r"), text.width, name, len(data))
    return text


def _are_lists(rows: list[Row]) -> bool:
    """Whether a single name heads lines of all lengths that draw on a few choices, as "tea;milk" does."""
    lengths = [len(row) for row in rows[1:]]
    if len(lengths) < 10 or len(rows[0]) != 1 or len(set(lengths)) < 3 or is_staircase(lengths):
        return False
    cells = [cell for row in rows[1:] for cell in row]
    return lengths.count(mode(lengths)) < 0.8 * len(lengths) and 3 * len(set(cells)) < len(cells)


def _head(all_records: Iterator[Record]) -> Iterator[Record]:
    n_cells = 0
    for i, record in enumerate(islice(all_records, HEAD_ROWS)):
        check_width(len(record.cells))
        yield record
        n_cells += len(record.cells)
        if n_cells > _HEAD_CELLS and i > 10:
            return


def _extent(row: Row) -> int:
    """The length of a row without its empty cells at the end."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


@dataclass
class _Text:
    data: bytes
    name: str
    dialect: Dialect
    options: Options
    head: list[Record]
    top: Top
    part: _Part | None = None

    def __post_init__(self) -> None:
        header, spaced = self.top.header, self.dialect.separator.isspace()
        if header and spaced and self.sample:
            longest = max if self.is_triangle else mode
            if longest(map(_extent, self.sample)) == len(header) + 1:  # R leaves the row labels unnamed.
                self.top = self.top._replace(header=["", *header])

    @cached_property
    def sample(self) -> list[Row]:
        return [cells for _, cells in self.head[self.top.start :] if filled(cells)]

    @cached_property
    def is_triangle(self) -> bool:
        return is_staircase([len(row) for row in self.sample])

    @cached_property
    def width(self) -> int:
        if self.is_triangle:
            return max(len(self.top.header or []), *(len(cells) for _, cells in self._body()))
        return len(self.top.header) if self.top.header else mode(map(len, self.sample))

    def check_not_split(self) -> None:
        """One column of decimal commas under its name looks like a title over two columns."""
        above = self.head[self.top.start - 1].cells if self.top.start else []
        is_guess = self.options.header is None and not self.top.header
        if is_guess and len(above) == 1 and self.width == 2 and all(form(r[0]) != "word" for r in self.sample):
            raise InputError(
                f"Line {self.top.start} of {self.name} has one field and the next has two; give --decimal , "
                "if it heads one column of numbers, or --no-header if it is a title."
            )

    def read_regular(self) -> Table | None:
        """The table, if the file is large and all its records have the same number of fields."""
        separator = self.dialect.separator
        if len(self.data) < LARGE_BYTES or self.is_triangle or self.dialect.escape or separator not in ",;\t|":
            return None
        columns = islice(zip_longest(*self.sample, [""] * self.width, fillvalue=""), self.width)
        plain = [self.options.decimal != "," and are_plain_numbers(cells, separator) for cells in columns]
        for as_numbers in [plain] * (not self.part or self.part.typed) + [[False] * self.width]:
            try:
                body = self._parse(as_numbers)
            except pl.exceptions.PolarsError:
                continue
            return self._table_of(body, is_typed=any(as_numbers)) if self._is_regular(body) else None
        return None

    def _parse(self, as_numbers: list[bool]) -> pl.DataFrame:
        return pl.read_csv(
            self.data,
            has_header=False,
            separator=self.dialect.separator,
            skip_lines=self.head[self.top.start].line - 1,
            schema={str(i): pl.Float64 if is_number else pl.String for i, is_number in enumerate(as_numbers)},
        )

    def _is_regular(self, body: pl.DataFrame) -> bool:
        """Polars pads a short record in silence, which shows as too few separators in the file."""
        texts = [cells for cells in body if cells.dtype == pl.String]
        if body.is_empty() or any((c.str.len_bytes() > MAX_CELL_LENGTH).any() for c in texts):
            return False
        if not body[:, -1].has_nulls():
            return True
        separator = self.dialect.separator
        above = sum(separator.join(cells).count(separator) for _, cells in self.head[: self.top.start])
        quoted = sum(int(c.str.count_matches(separator, literal=True).sum()) for c in texts)
        end = self.data[-100:]
        n_records = body.height - max(0, end.count(b"\n", len(end.rstrip(b"\r\n"))) - 1)
        return self.data.count(separator.encode()) == above + quoted + n_records * (self.width - 1)

    def _data_rows(self, body: pl.DataFrame) -> Array:
        if not self.part or self.part.is_last:
            return data_rows(body, self.top.notes, self.part.empty_rows if self.part else 0)
        rows = filled_rows(body)
        self.part.empty_rows += body.height - len(rows)
        return rows

    def _table_of(self, body: pl.DataFrame, is_typed: bool) -> Table:
        rows = self._data_rows(body)
        table = self._table(take(body, rows).rechunk(), names := name_columns(body, self.top, bool(self.part)))
        if is_typed:
            table.read_cells = lambda: self._named(take(self._parse([False] * self.width), rows), names)
        return table

    def read_by_record(self) -> Table:
        frames, lines, lengths = [], [], []
        remaining = self._body()
        while batch := list(islice(remaining, _BATCH_ROWS)):
            lines += [line for line, _ in batch]
            lengths += [len(c) if len(c) <= self.width else max(self.width, _extent(c)) for _, c in batch]
            frames.append(self._frame([cells for _, cells in batch]))
        body = pl.concat(frames)
        rows = self._data_rows(body)
        kept_lines = np.array(lines)[rows]
        self._check_lengths(np.array(lengths)[rows].tolist(), kept_lines.tolist())
        body = take(body, rows)
        table = self._table(body, name_columns(body, self.top, bool(self.part)))
        table.lines = kept_lines
        return table

    def _body(self) -> Iterator[Record]:
        return islice(
            records(self.data, self.name, self.dialect, self.part.lines if self.part else 0), self.top.start, None
        )

    def _frame(self, rows: list[list[str]]) -> pl.DataFrame:
        check_width(self.width)
        columns = islice(zip_longest(*rows, [None] * self.width), self.width)
        return pl.DataFrame(
            [pl.Series(str(i), [c or None for c in cells[:-1]], pl.String) for i, cells in enumerate(columns)]
        )

    def _check_lengths(self, lengths: list[int], lines: list[int]) -> None:
        if self.is_triangle and is_staircase(lengths):
            return
        needed = min(self.width, max(map(_extent, [self.top.header or [], *self.sample])))
        for length, line in zip(lengths, lines, strict=True):
            if not needed <= length <= self.width:
                cause = "it may be cut short" if length < needed else "a cell may need quotation marks"
                raise InputError(
                    f"Line {line} of {self.name} has {count(length, 'field')} where the table has "
                    f"{self.width}; {cause}, or the --separator is not {self.dialect.separator!r}."
                )

    def _named(self, body: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
        """The columns under their names, without the apostrophes that keep a spreadsheet from running text."""
        named = body[list(names)].rename(names)
        return without_apostrophes(named) if b"'" in self.data else named

    def _table(self, body: pl.DataFrame, names: dict[str, str]) -> Table:
        return Table(
            self.name,
            self._named(body, names),
            has_header=self.top.header is not None,
            notes=self.top.notes,
            metadata=header_metadata(body, self.top, names),
            separator=self.dialect.separator,
        )
