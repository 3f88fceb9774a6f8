"""A large file as a series of tables, so that memory need not grow with its length."""

import contextlib
import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from julei.engine import progress
from julei.engine.spill import Spill
from julei.errors import InputError
from julei.tables.delimited import read_delimited_parts
from julei.tables.dialect import blocks_to_utf8
from julei.tables.files import format_of, from_bytes, name_of, reading
from julei.tables.frames import from_columns
from julei.tables.header import Options
from julei.tables.limits import MAX_CELL_LENGTH
from julei.tables.table import Table

LARGE_BYTES, PART_BYTES = 64 << 20, 8 << 20
_MOST_SAMPLED, _SAMPLED_CELLS = 100_000, 2_000_000


def open_file(path: str, options: Options) -> "Table | Parts":
    """Input that can be read only once, such as a pipe, is first copied to a temporary file."""
    name, source, copy = name_of(path), Path(path).expanduser(), None
    with reading(path):
        if path == "-" or not source.is_file():
            copy = Spill()
            with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else source.open("rb") as stream:
                copy.write(_blocks(stream))
        parts = Parts(copy.file if copy else source, name, options, copy)
        if options.sheet is None and parts.is_large():
            return parts
        with parts.opened() as file:
            data = file.read()
    table = from_bytes(data, name, options)
    table.decimal = options.decimal
    return table


class Parts:
    """Each pass reads the file again. After the first, `n_rows` and `notes` are known."""

    def __init__(self, source: Path | IO[bytes], name: str, options: Options, owner: object = None) -> None:
        self._source, self.name, self._options, self._owner = source, name, options, owner
        self._stamp, self.n_rows, self.notes = self._changed_at(), 0, list[str]()

    def _changed_at(self) -> tuple[int, ...]:
        return ((status := self._source.stat()).st_size, status.st_mtime_ns) if isinstance(self._source, Path) else ()

    @contextlib.contextmanager
    def opened(self) -> Iterator[Any]:
        """The bytes from their start, unpacked."""
        source = self._source
        with source.open("rb") if isinstance(source, Path) else os.fdopen(source.fileno(), "rb", closefd=False) as file:
            file.seek(0)
            yield gzip.GzipFile(fileobj=file) if format_of(file.peek(2)) == "gzip" else file

    def is_large(self) -> bool:
        with self.opened() as file:
            form = format_of(file.read(4096))
            if form == "parquet" and not isinstance(file, gzip.GzipFile):
                frame = self._scanned()
                return bool(8 * frame.select(pl.len()).collect().item() * len(frame.collect_schema()) > LARGE_BYTES)
            return form == "text" and file.seek(LARGE_BYTES) >= 0 and bool(file.read(1))

    def _scanned(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._source, glob=False)

    def tables(self, typed: bool = True) -> Iterator[Table]:
        """Unless they are `typed`, text is left as it is, which is quicker where only the cells are wanted."""
        n_rows, notes = 0, list[str]()
        with reading(self.name), self.opened() as file:
            if format_of(file.peek(5)) == "parquet":
                tables = self._parquet_parts()
            else:
                blocks = blocks_to_utf8(_blocks(file, whole_lines=True), self.name, self._options.encoding, notes)
                tables = read_delimited_parts(_whole_records(blocks), self.name, self._options, typed)
            for table in tables:
                if self._changed_at() != self._stamp:
                    raise InputError(f"{self.name} has changed since it was first read; run again on a copy.")
                table.decimal, n_rows, last_notes = self._options.decimal, n_rows + table.n_rows, table.notes
                progress.pulse()
                yield table
        self.n_rows, self.notes = n_rows, [*notes, *last_notes]

    def _parquet_parts(self) -> Iterator[Table]:
        whole = self._scanned()
        size = max(1024, 4 * PART_BYTES // (8 * len(whole.collect_schema())))
        for start in range(0, whole.select(pl.len()).collect().item(), size):
            frame = whole.slice(start, size).collect()
            table = from_columns(frame.columns, frame, self.name)
            table.rows_before = start
            yield table

    def sample(self, random: np.random.Generator) -> Table:
        """Rows drawn evenly from the whole file, in its order."""
        frames, keys, places, limit = list[pl.DataFrame](), np.empty(0), np.empty(0, np.int64), 1.0
        for table in self.tables(typed=False):
            size = min(_MOST_SAMPLED, max(1000, _SAMPLED_CELLS // len(table.names)))
            own = random.random(table.n_rows)
            rows = np.flatnonzero(own < limit)
            frames.append(_copied(table.cells()[rows]))
            keys, places = np.append(keys, own[rows]), np.append(places, table.rows_before + rows)
            if len(keys) > size * 1.25:
                kept = keys < (limit := np.partition(keys, size)[size])
                frames, keys, places = [_copied(pl.concat(frames).filter(kept))], keys[kept], places[kept]
        cells = pl.concat(frames, rechunk=True)
        sample = Table(self.name, cells, table.has_header, self.notes, decimal=table.decimal, separator=table.separator)
        sample.sampled_from, sample.numbers = self.n_rows, places
        return sample


def _copied(frame: pl.DataFrame) -> pl.DataFrame:
    """With text of its own: picked rows otherwise keep alive the buffers of all that they came from."""
    return frame.with_columns(pl.col(pl.String) + "")


def _blocks(stream: Any, whole_lines: bool = False) -> Iterator[bytes]:
    for block in iter(partial(stream.read, PART_BYTES), b""):
        yield block + stream.readline(MAX_CELL_LENGTH) if whole_lines else block


def _whole_records(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut anew where a line ends outside quotation marks, with enough left for the last to show a footer."""
    held = b""
    for block in blocks:
        held += block
        if len(held) < PART_BYTES:
            continue
        ending = b"\n" if b"\n" in held else b"\r"
        cut = plain = held.rfind(ending, 0, len(held) - min(PART_BYTES // 8, 1 << 18)) + 1
        quotes = held.count(b'"', 0, cut) if b'"' in held else 0
        while quotes % 2 and cut > max(plain - 2 * MAX_CELL_LENGTH, 0):
            earlier = held.rfind(ending, 0, cut - 1) + 1
            cut, quotes = earlier, quotes - held.count(b'"', earlier, cut)
        if cut := plain if quotes % 2 else cut:  # a stray mark, as in 5" nail, opens nothing
            yield held[:cut]
            held = held[cut:]
    yield held
