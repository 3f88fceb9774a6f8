"""Read a table from wherever it is."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from julei.errors import InputError
from julei.tables.files import from_file
from julei.tables.forks import check_process
from julei.tables.frames import from_memory
from julei.tables.header import Options
from julei.tables.kinds import parsed
from julei.tables.table import Table
from julei.tables.wording import quote

_DECIMAL_MARKS = {None: None, ".": ".", ",": ",", "point": ".", "comma": ","}


def read(
    source: Any,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    expect: Sequence[str] = (),
) -> Table:
    """Read a path, "-" for standard input, a data frame, an array, nested lists or a dict of columns.

    `expect` holds the column names that a saved model needs, by which the header of a short file is known.
    """
    check_process()
    if isinstance(source, Table):
        return source
    options = checked(Options(sheet, encoding, header, separator, decimal, expect))
    is_path = isinstance(source, str | os.PathLike)
    table = from_file(os.fspath(source), options) if is_path else from_memory(source, header)
    table.decimal = options.decimal or table.decimal
    return table


def checked(options: Options) -> Options:
    if options.decimal not in _DECIMAL_MARKS:
        raise InputError(f"--decimal takes '.' or ',', not {quote(options.decimal)}.")
    return replace(options, decimal=_DECIMAL_MARKS[options.decimal])


def read_table(
    source: Any,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> pl.DataFrame:
    """Read a table as people save it, with numbers as numbers, dates as dates and missing cells as null.

    Codes such as 007 stay text. The options settle what the file leaves ambiguous: `sheet` is a name or a
    position from 1, and `decimal` is "." or ",".

    >>> read_table("customers.xlsx", sheet="2024")  # doctest: +SKIP
    """
    table = read(source, sheet=sheet, encoding=encoding, header=header, separator=separator, decimal=decimal)
    return pl.DataFrame({name: parsed(table, name) for name in table.names})
