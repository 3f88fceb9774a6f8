"""The largest input that is read. Below these limits, time and memory are linear in its size."""

from julei.errors import InputError

MAX_COLUMNS = 100_000
MAX_CELL_LENGTH = 131_072  # The csv module's own limit, which is global and so not ours to change.
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_SPANNED_CELLS = 200_000_000


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns, and at most {MAX_COLUMNS:,} are read.")


def check_unpacked(n_bytes: int, name: str) -> None:
    if n_bytes > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; save it as plain CSV.")


def check_span(n_rows: int, n_columns: int, name: str, n_bytes: int = 0) -> None:
    """Cells that a file leaves out still take memory, so a small file may not span very many."""
    if n_rows * n_columns > MAX_SPANNED_CELLS + n_bytes:
        raise InputError(
            f"{name} spans {n_rows:,} rows by {n_columns:,} columns, too many to hold; "
            "delete what lies outside the table, or save the table alone as CSV."
        )
