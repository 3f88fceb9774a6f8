"""Files, and runs of their rows, that can be read again and again, on this machine or another."""

import contextlib
import gzip
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from julei.engine.spill import Spill
from julei.errors import InputError
from julei.tables.delimited import read_delimited_parts
from julei.tables.dialect import blocks_to_utf8
from julei.tables.files import format_of, from_bytes, reading
from julei.tables.header import Options
from julei.tables.limits import MAX_CELL_LENGTH
from julei.tables.parquet import ParquetFile
from julei.tables.several_files import as_type
from julei.tables.table import ColumnMetadata, Table, default_name
from julei.tables.wording import count, say


@dataclass
class Part:
    table: Table
    start: int  # how many rows of the whole input come before it

    def __sizeof__(self) -> int:
        return int(self.table.values.estimated_size())


class Contents(NamedTuple):
    form: str
    n_rows: int
    schema: dict[str, pl.DataType]
    notes: list[str]
    metadata: dict[str, ColumnMetadata]
    decimal: str | None


@dataclass
class Piece:
    """Iterating gives its parts."""

    source: Path | Spill
    name: str
    options: Options
    part_bytes: int
    stamp: tuple[int, ...] = ()
    start: int = 0  # of the file in the whole input
    rows: range | None = None  # of a Parquet file, if not all
    schema: dict[str, pl.DataType] = field(default_factory=dict)  # that all files are brought to
    metadata: dict[str, ColumnMetadata] = field(default_factory=dict)  # that all files share
    typed: bool = True  # if not, text is left as it is, which is quicker where only the cells are wanted

    def stamped(self) -> "Piece":
        with reading(self.name):
            return replace(self, stamp=self._stamp())

    def _stamp(self) -> tuple[int, ...]:
        return ((status := self.source.stat()).st_size, status.st_mtime_ns) if isinstance(self.source, Path) else ()

    @property
    def part_rows(self) -> int:
        """Of Parquet, at 8 bytes a cell."""
        return max(1024, self.part_bytes // (8 * len(self.schema)))

    def __iter__(self) -> Iterator[Part]:
        for table in self._tables([]):
            if self._stamp() != self.stamp:
                raise InputError(f"{self.name} has changed since it was first read; run again on a copy.")
            yield Part(self._aligned(table), self.start + table.rows_before)

    def contents(self) -> Contents:
        """Text is read through for this, and so checked."""
        with reading(self.name), self._opened() as file:
            if (form := self._form(file)) == "parquet":
                parquet = self._parquet()
                n_rows, _ = parquet.shape()
                blank = parquet.blank()
                schema = dict(blank.values.schema)
                return Contents(form, n_rows, schema, blank.notes, blank.metadata, blank.decimal)
        n_rows, notes, filled = 0, list[str](), set[str]()
        for table in replace(self, typed=False)._tables(notes):
            n_rows += table.n_rows
            filled |= {own.name for j, own in enumerate(table.values) if own.name != default_name(j) or _has_text(own)}
        schema = {name: kind for name, kind in table.cells().schema.items() if name in filled}
        empty = len(table.names) - len(schema)
        notes += [*table.notes, *[say("Skipped {}.", count(empty, "empty column"))] * bool(empty)]
        return Contents(form, n_rows, schema, notes, table.metadata, table.decimal)

    def head(self, size: int) -> bytes:
        with reading(self.name), self._opened() as file:
            return bytes(file.read(size))

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        """The bytes from their start, unpacked."""
        source = self.source
        with (
            source.open("rb") if isinstance(source, Path) else os.fdopen(source.file.fileno(), "rb", closefd=False)
        ) as file:
            file.seek(0)
            yield gzip.GzipFile(fileobj=file) if format_of(file.peek(2)) == "gzip" else file

    def _form(self, file: Any) -> str:
        form = format_of(file.peek(4096))
        is_packed = form == "parquet" and isinstance(file, gzip.GzipFile)
        return "packed parquet" if is_packed else form

    def _parquet(self) -> ParquetFile:
        return ParquetFile(self.source if isinstance(self.source, Path) else self.source.file, self.name)

    def _tables(self, notes: list[str]) -> Iterator[Table]:
        with reading(self.name), self._opened() as file:
            form = self._form(file)
            if form == "parquet" and self.rows is not None:
                yield from self._parquet().parts(self.rows, self.part_rows)
            elif form == "text" and self.options.sheet is None:
                lines = (b + file.readline(MAX_CELL_LENGTH) for b in iter(partial(file.read, self.part_bytes), b""))
                blocks = _whole_records(blocks_to_utf8(lines, self.name, self.options.encoding, notes), self.part_bytes)
                yield from read_delimited_parts(blocks, self.name, self.options, self.typed)
            else:
                # Parts are put together from their cells, in which an SPSS file's missing codes would be numbers.
                yield replace(from_bytes(file.read(), self.name, self.options), read_cells=None)

    def _aligned(self, table: Table) -> Table:
        """With the columns in the order, and of the types, that the whole input has."""
        table.decimal = self.options.decimal or table.decimal
        table.metadata = table.metadata | self.metadata
        if table.names == list(self.schema) and (table.read_cells or dict(table.values.schema) == self.schema):
            return table
        cells = pl.DataFrame([as_type(table, name, dtype) for name, dtype in self.schema.items()])
        return replace(table, values=cells, read_cells=None)


def _has_text(cells: pl.Series) -> bool:
    return bool((cells.str.strip_chars() != "").any()) if cells.dtype == pl.String else cells.count() > 0


def _whole_records(blocks: Iterable[bytes], size: int) -> Iterator[bytes]:
    """Cut anew where a line ends outside quotation marks, with enough left for the last to show a footer."""
    held = b""
    for block in blocks:
        held += block
        if len(held) < size:
            continue
        ending = b"\n" if b"\n" in held else b"\r"
        cut = plain = held.rfind(ending, 0, len(held) - min(size // 8, 1 << 18)) + 1
        quotes = held.count(b'"', 0, cut) if b'"' in held else 0
        while quotes % 2 and cut > max(plain - 2 * MAX_CELL_LENGTH, 0):
            earlier = held.rfind(ending, 0, cut - 1) + 1
            cut, quotes = earlier, quotes - held.count(b'"', earlier, cut)
        if cut := plain if quotes % 2 else cut:  # a stray mark, as in 5" nail, opens nothing
            yield held[:cut]
            held = held[cut:]
    yield held
