"""The largest input that is read. Below these limits, time and memory are linear in its size."""

import datetime

import polars as pl

from julei.engine.memory import require
from julei.errors import InputError
from julei.tables.wording import quote

MAX_COLUMNS = 100_000
MAX_CELL_LENGTH = 131_072  # The csv module's own limit, which is global and so not ours to change.
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_SPANNED_CELLS = 200_000_000
EPOCH = datetime.date(1970, 1, 1)
FIRST_DAY, END_DAY = -719_162, 2_932_897  # the years 1 to 9999, which Python's dates hold, in days since 1970
_INSTEAD = "Delete what lies outside the table, or split it."
_TICKS_PER_DAY = {None: 1, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns, and at most {MAX_COLUMNS:,} are read.")


def check_dates(frame: pl.DataFrame, name: str) -> None:
    for cells in (cells for cells in frame if cells.dtype in (pl.Date, pl.Datetime)):
        days = cells.to_physical() // _TICKS_PER_DAY[getattr(cells.dtype, "time_unit", None)]
        if ((days < FIRST_DAY) | (days >= END_DAY)).any():
            raise InputError(f"Column {quote(cells.name)} of {name} has a date outside the years 1 to 9999.")


def check_unpacked(n_bytes: int, name: str) -> None:
    if n_bytes > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; save it as plain CSV.")


def check_span(n_rows: int, n_columns: int, name: str, n_bytes: int = 0, cell_bytes: int = 16) -> None:
    """Cells that a file leaves out still take memory, so a small file may not span very many."""
    if n_rows * n_columns > MAX_SPANNED_CELLS + n_bytes:
        raise InputError(
            f"{name} spans {n_rows:,} rows by {n_columns:,} columns, too many to hold; "
            "delete what lies outside the table, or save the table alone as CSV."
        )
    require(cell_bytes * n_rows * n_columns, f"{name} spans {n_rows:,} rows by {n_columns:,} columns, which", _INSTEAD)
