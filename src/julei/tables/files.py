"""Files and standard input. The content decides the format, whatever the extension says."""

import contextlib
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from julei.engine.paths import expand_home
from julei.errors import InputError
from julei.tables.delimited import read_delimited
from julei.tables.dialect import to_utf8
from julei.tables.frames import from_memory
from julei.tables.header import Options
from julei.tables.limits import check_unpacked
from julei.tables.table import Table

_MARKS = {
    "gzip": (b"\x1f\x8b",),
    "workbook": (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"),
    "parquet": (b"PAR1\x15",),
    "spss": (b"$FL2", b"$FL3"),
    # Before Stata 13, a file starts with the number of its format, its byte order and a 1.
    "stata": (b"<stata_dta>", *(bytes([version, order, 1]) for version in range(104, 116) for order in (1, 2))),
}
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')


def from_file(path: str, options: Options) -> Table:
    with reading(path):
        data = sys.stdin.buffer.read() if path == "-" else expand_home(path).read_bytes()
    return from_bytes(data, name_of(path), options)


def name_of(path: str) -> str:
    return "standard input" if path == "-" else Path(path).name or Path(path).absolute().name


def format_of(data: bytes) -> str:
    """From a file's first bytes."""
    found = (name for name, marks in _MARKS.items() if data.startswith(marks))
    return next(found, "json" if _JSON.match(data) else "text")


def from_bytes(data: bytes, name: str, options: Options) -> Table:
    if format_of(data) == "gzip":
        with reading(name):
            data = _gunzip(data, name)
    if (form := format_of(data)) == "workbook":
        from julei.tables.workbook import read_workbook

        return read_workbook(data, name, options)
    if options.sheet is not None:
        raise InputError(f"{name} is not a spreadsheet, so --sheet does not apply.")
    if form == "parquet":
        from julei.tables.parquet import ParquetFile

        with reading(name):
            return ParquetFile(data, name).whole()
    if form in ("spss", "stata"):
        from julei.tables.spss_stata import read_spss, read_stata

        return (read_spss if form == "spss" else read_stata)(data, name, options.encoding)
    return _read_json(data, name, options.encoding) if form == "json" else read_delimited(data, name, options)


@contextlib.contextmanager
def reading(name: str) -> Iterator[None]:
    """Around opening a file, unpacking it, or reading it as Parquet."""
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name} is a damaged or truncated gzip file.") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"Cannot read {name}: {reason.lower()}.") from None
        raise InputError(f"{name} is a damaged or truncated Parquet file.") from None


def _gunzip(data: bytes, name: str) -> bytes:
    """The size that gzip declares is only true modulo 4 GiB, so the bytes are counted as they come."""
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as stream:
        while block := stream.read(2**24):
            check_unpacked(unpacked.tell() + len(block), name)
            unpacked.write(block)
    return unpacked.getvalue()


def _read_json(data: bytes, name: str, encoding: str | None) -> Table:
    """JSON Lines, or one array of objects. Polars would neither name a bad line nor take mixed types."""
    text = to_utf8(data, name, encoding or "utf-8", [])
    rows = []
    for skipped, part in enumerate([text] if text.lstrip().startswith(b"[") else text.splitlines()):
        try:
            value = json.loads(part) if part.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(f"Line {skipped + error.lineno} of {name} is not valid JSON.") from None
        except (ValueError, RecursionError):
            raise InputError(f"{name} holds a number too long, or lists nested too deeply, to read.") from None
        rows += value if isinstance(value, list) else [value]
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(f"Every row of {name} must be a JSON object.")
    try:
        table = from_memory(rows)
    except UnicodeError:
        raise InputError(f"{name} spells half of a character, as \\ud800 does, which is not text.") from None
    table.name = name
    return table
