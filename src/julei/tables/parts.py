"""A large input as a shelf of tables, so that memory need not grow with its length."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from julei.engine.arrays import Array
from julei.engine.memory import available, budget, require_addresses
from julei.engine.shelf import Local, Shelf
from julei.engine.spill import Spill
from julei.errors import InputError
from julei.tables.frames import from_memory
from julei.tables.header import Options
from julei.tables.opening import Room
from julei.tables.pieces import Contents, Part, Piece
from julei.tables.several_files import shared_metadata, shared_type
from julei.tables.table import Table
from julei.tables.wording import quote, say, some

PART_BYTES = 8 << 20
_PARTS_IN_A_PIECE = 8
_PROGRAM_BYTES, _WORK_PER_BYTE = 400 << 20, 32  # memory apart from the rows, and for a part in hand
_MOST_NOTES, _HEADER_BYTES = 8, 1 << 16


@dataclass
class Parts:
    """Each pass over a shelf reads the input again."""

    blank: Table  # the input's name, columns and notes, with one empty row
    n_rows: int
    typed: Shelf
    cells: Shelf  # the same with text left as it is, for passes that want only the cells
    is_dask: bool = False  # it came as a Dask collection

    @property
    def is_local(self) -> bool:
        return isinstance(self.typed, Local)

    @property
    def notes(self) -> list[str]:
        return self.blank.notes

    @property
    def is_square(self) -> bool:
        """As a matrix of distances is, with or without its names."""
        return abs(self.n_rows - len(self.blank.names)) <= 2

    def gathered(self) -> Table:
        return replace(self.sample(self.cells.map(picked, None)), sampled_from=None, numbers=None)

    def sample(self, picks: Iterable[Table | None]) -> Table:
        """One table of rows that were picked from the parts."""
        own = {"name": self.blank.name, "notes": [*self.notes], "to_native": self.blank.to_native}
        return replace(stacked(picks), sampled_from=self.n_rows, **own)  # type: ignore[arg-type]


def picked(part: Part, rows: Array | None) -> Table | None:
    """Some rows, or all, as a table that can travel and knows their places in the input."""
    table, start = part.table, part.start
    if rows is not None and not len(rows):
        return None
    # Text is copied, since picked rows would keep alive the buffers of all that they came from.
    cells = table.cells() if rows is None else table.cells()[rows].with_columns(pl.col(pl.String) + "")
    rows = np.arange(table.n_rows) if rows is None else rows
    numbers = start + rows.astype(np.int64) if table.numbers is None else table.numbers[rows]
    loose: dict[str, Any] = dict.fromkeys(["read_cells", "to_native", "lines", "index_numbers"])
    return replace(table, values=cells, numbers=numbers, rows_before=0, originals=[], **loose)


def stacked(picks: Iterable[Table | None]) -> Table:
    """In the order of the input, with no row twice."""
    tables = [pick for pick in picks if pick]
    numbers, rows = np.unique(np.concatenate([table.numbers for table in tables]), return_index=True)
    cells = pl.concat([table.values for table in tables], how="vertical_relaxed", rechunk=True)
    return replace(
        tables[0], values=cells if np.array_equal(rows, np.arange(cells.height)) else cells[rows], numbers=numbers
    )


def from_files(files: Mapping[str, Path | Spill], name: str, options: Options, room: Room) -> Parts:
    site = room.workers or _local(room)
    pieces = _with_rows([Piece(source, own, options, PART_BYTES).stamped() for own, source in files.items()])
    contents = list(site.holding([[piece] for piece in pieces]).map(Piece.contents))
    schema, starts = _shared_schema(pieces, contents), np.cumsum([0, *(own.n_rows for own in contents)]).tolist()
    if not starts[-1]:
        raise InputError(f"There are no rows to read in {name}.")
    metadata = shared_metadata(own.metadata for own in contents)
    groups = [
        run
        for piece, own, start in zip(pieces, contents, starts, strict=False)
        for run in _runs(replace(piece, start=start, schema=schema, metadata=metadata), own)
    ]
    typed = site.holding(groups)
    cells = site.holding([replace(group, typed=False) for group in groups]) if contents[0].form == "text" else typed
    blank = Table(name, pl.DataFrame(schema=schema).clear(1), notes=_notes(pieces, contents), metadata=metadata)
    blank.decimal = options.decimal or contents[0].decimal
    return Parts(blank, starts[-1], typed, cells)


def from_collection(data: Any, room: Room) -> Parts:
    """A Dask array or frame. It goes to the workers of `room`, or else to those of the current client."""
    from julei.engine.chunks import chunks_on, default_site

    room.check_shared()
    site = room.workers or default_site()
    tables = chunks_on(_local(room) if isinstance(site, Local) else site, data).kept(_part_of)
    lengths, (blank, *_) = zip(*tables.map(_glance), strict=True)
    blank.to_native = (lambda frame, _: frame.to_pandas()) if hasattr(data, "map_partitions") else None
    return Parts(blank, sum(lengths), tables, tables, is_dask=True)


def _part_of(chunk: tuple[int, Any, None]) -> Part:
    start, rows, _ = chunk
    return Part(replace(from_memory(rows), rows_before=start), start)


def _glance(part: Part) -> tuple[int, Table]:
    table = part.table
    return table.n_rows, Table(table.name, table.values.clear(1), notes=table.notes, metadata=table.metadata)


def _local(room: Room) -> Local:
    require_addresses(_PROGRAM_BYTES + _WORK_PER_BYTE * PART_BYTES, "Reading a table in parts")
    # How many parts are in hand at once changes no answer, so it may follow what is free.
    spare = min(budget(room.memory) - _PROGRAM_BYTES, available() // 2)
    return Local(at_once=max(1, spare // (_WORK_PER_BYTE * PART_BYTES)))


def _with_rows(pieces: list[Piece]) -> list[Piece]:
    """Without the files that hold nothing, or only the header of the longest, as idle writers leave them."""
    longest = max(pieces, key=lambda piece: piece.stamp[:1])
    header = _fields(longest.head(_HEADER_BYTES).partition(b"\n")[0])
    short = (piece for piece in pieces if piece is not longest and piece.stamp[0] < _HEADER_BYTES)
    idle = {piece.name for piece in short if _fields(piece.head(_HEADER_BYTES)) in ([b""], header)}
    return [piece for piece in pieces if piece.name not in idle]


def _fields(line: bytes) -> list[bytes]:
    return sorted(re.split(rb"[,;\t|]", line.strip()))


def _shared_schema(pieces: list[Piece], contents: list[Contents]) -> dict[str, pl.DataType]:
    """Columns are matched by name, and take a type that holds every file's."""
    first, name = contents[0], pieces[0].name
    for piece, own in zip(pieces, contents, strict=True):
        if own.form != first.form:
            raise InputError(
                f"{piece.name} is {own.form}, and {name} is {first.form}; one is damaged, or does not belong. "
                "Choose the files with a pattern, such as 'folder/*.parquet'."
            )
        lacks, adds = ([n for n in a.schema if n not in b.schema] for a, b in ((first, own), (own, first)))
        if lacks or adds:
            faults = [f"{verb} {some(names)}" for verb, names in (("lacks", lacks), ("adds", adds)) if names]
            raise InputError(f"{piece.name} has other columns than {name}: it {' and '.join(faults)}.")
    schema = dict(first.schema)
    for piece, own in zip(pieces, contents, strict=True):
        for column in (column for column in schema if own.schema[column] != schema[column]):
            try:
                schema[column] = shared_type(schema[column], own.schema[column])
            except pl.exceptions.PolarsError:
                raise InputError(
                    f"Column {quote(column)} is {own.schema[column]} in {piece.name}, but {schema[column]} before it."
                ) from None
    return schema


def _runs(piece: Piece, contents: Contents) -> Iterator[Piece]:
    """Parquet can be read from any row on, so several workers can share a file."""
    if contents.form != "parquet":
        yield piece
        return
    rows, size = range(contents.n_rows), _PARTS_IN_A_PIECE * piece.part_rows
    yield from (replace(piece, rows=rows[first : first + size]) for first in rows[::size])


def _notes(pieces: list[Piece], contents: list[Contents]) -> list[str]:
    if len(pieces) == 1:
        return contents[0].notes
    names: dict[str, list[str]] = {}
    for piece, own in zip(pieces, contents, strict=True):
        for note in own.notes:
            names.setdefault(note, []).append(piece.name)
    notes: list[str] = [say("Read {:,} files as one table, in the order of their names.", len(pieces))]
    if keys := list(
        dict.fromkeys(key for piece in pieces for key in re.findall(r"([^/\\=]+)=[^/\\]*[/\\]", piece.name))
    ):
        notes.append(say("The names of folders give {}, which is not read as a column.", some(keys)))
    notes += [say("In {}: {}", some(own, 2), note) for note, own in list(names.items())[:_MOST_NOTES]]
    rest = len(names) - _MOST_NOTES
    return notes + [say("There are {:,} more such notes on single files.", rest)] * (rest > 0)
