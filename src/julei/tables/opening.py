"""What a path stands for, and whether it is read whole or in parts."""

import contextlib
import fnmatch
import glob
import gzip
import io
import itertools
import re
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from julei.engine.memory import fits, require, require_addresses
from julei.engine.paths import expand_home
from julei.errors import InputError
from julei.tables.files import format_of, from_bytes, name_of, reading
from julei.tables.header import Options
from julei.tables.table import Table

if TYPE_CHECKING:
    from julei.engine.shelf import Shelf
    from julei.tables.parts import Parts

_PER_CELL, _PER_BYTE = 64, 2.5  # the peak memory of a job on a whole table: for each cell, and each byte of text
_IN_ORDER = 384 << 20  # a method that takes rows in order gains nothing from holding more
_READ_BYTES, _HEAD_BYTES = 1 << 20, 1 << 16
_CLUTTER = (  # what other programs leave among the parts, in lower case
    ".*",  # hidden files, checksums and LibreOffice's locks
    "_*",  # Spark's markers, and __MACOSX
    "~$*",  # Office's locks
    "~*.tmp",  # and its drafts
    "*~",  # editors' backups
    "thumbs.db",
    "ehthumbs.db",
    "desktop.ini",
    "$recycle.bin",
    "system volume information",
    "*:zone.identifier",  # Windows' mark on a download, as Linux sees it
    "icon\r",  # a folder's icon on macOS
    "@eadir",  # Synology's index
)


class Room(NamedTuple):
    """Where a job may run."""

    memory: int | None = None  # None for a share of the total
    workers: "Shelf | None" = None
    in_order: bool = False  # the method takes the rows one after another
    whole_for: str = ""  # an option that needs all rows in memory

    def holds(self, size: float) -> bool:
        """Say whether an input that takes this many bytes is read whole. What is free can only refuse the job."""
        if self.whole_for:
            if self.memory and not fits(size, self.memory):
                raise InputError(
                    f"{self.whole_for} needs all rows in memory, which takes about {size / 2**30:,.2g} GiB beside "
                    "the program; leave it out, or give more --memory."
                )
            return True
        if self.workers is not None or (self.in_order and size > _IN_ORDER) or not fits(size, self.memory):
            return False
        require(int(size), "Read whole, these rows", "Give a --memory below what is free, to read them in parts.")
        require_addresses(int(size), "Reading this table whole")
        return True

    def check_shared(self) -> None:
        """That the job can be shared out among Dask's workers."""
        if self.whole_for:
            raise InputError(f"{self.whole_for} needs all rows in memory, so it does not go with Dask.")
        if self.in_order:
            raise InputError("A leader learns from the rows one after another, so it does not go with Dask.")


def open_path(path: str, options: Options, room: Room) -> "Table | Parts":
    """A file, a pipe, a folder or a pattern. Several files that fit in memory become one table."""
    name, files = name_of(path), _listed(path)
    if files is None:
        with reading(path):
            found = _single(path, room)
        if isinstance(found, bytes):
            table = from_bytes(found, name, options)
            table.decimal = options.decimal or table.decimal
            return table
    from julei.tables.parts import from_files

    if files is None:
        return from_files({name: found}, name, options, room)
    with reading(path):
        is_small = room.holds(sum(map(_needed, files.values())))
    parts = from_files(files, name, options, room)
    return parts.gathered() if is_small else parts


def _listed(path: str) -> dict[str, Path] | None:
    """The files of a folder or a pattern by their names within it, with part-2 before part-10."""
    given = expand_home(path)
    with reading(path):
        if path == "-" or (not given.is_dir() and (given.exists() or not re.search(r"[*?[]", path))):
            return None
        if given.is_dir():
            root, found = given, list(given.rglob("*"))
        else:
            root = Path(*itertools.takewhile(lambda step: not re.search(r"[*?[]", step), given.parts))
            found = list(map(Path, glob.glob(str(given), recursive=True)))  # noqa: PTH207
        files = {file.relative_to(root): file.absolute() for file in found if not file.is_dir()}
    kept = {str(name): file for name, file in files.items() if not any(map(_is_clutter, name.parts))}
    if not kept:
        raise InputError(f"There are no files in {path}." if given.is_dir() else f"No file matches {path}.")
    return {name: kept[name] for name in sorted(kept, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))}


def _is_clutter(name: str) -> bool:
    return any(fnmatch.fnmatchcase(name.casefold(), pattern) for pattern in _CLUTTER)


def _single(path: str, room: Room) -> Any:
    """A file's bytes if it is to be read whole. Otherwise its path, or for a pipe, a temporary copy."""
    source = expand_home(path)
    if path != "-" and source.is_file():
        return source.read_bytes() if room.holds(_needed(source)) else source.absolute()
    if room.workers and (path == "-" or source.exists()):
        raise InputError(f"Dask workers cannot read {name_of(path)}; save it as a file that they can reach.")
    with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else source.open("rb") as stream:
        head, blocks = io.BytesIO(), iter(partial(stream.read, _READ_BYTES), b"")
        for block in blocks:
            head.write(block)
            if not room.holds(_for_text(block[:_HEAD_BYTES], head.tell())):
                break
        else:
            return head.getvalue()
        from julei.engine.spill import Spill

        copy = Spill()
        copy.write(itertools.chain([head.getvalue()], blocks))
        return copy


def _needed(path: Path) -> float:
    """Roughly. Formats that cannot be read in parts count as nothing."""
    with path.open("rb") as file, reading(path.name):
        head, size = file.read(_HEAD_BYTES), float(path.stat().st_size)
        if format_of(head) == "parquet":
            from julei.tables.parquet import ParquetFile

            n_rows, n_columns = ParquetFile(path, path.name).shape()
            return _PER_CELL * n_rows * n_columns
        if format_of(head) == "gzip":
            file.seek(0)
            head = gzip.GzipFile(fileobj=file).read(4 * _READ_BYTES)
            size *= len(head) / file.tell()
    return _for_text(head, size) if format_of(head) == "text" else 0


def _for_text(head: bytes, size: float) -> float:
    cells = head.count(b"\n") + max(map(head.count, (b",", b";", b"\t", b"|", b" ")))
    return size * (_PER_BYTE + _PER_CELL * cells / max(len(head), 1))
