"""The table in a spreadsheet: xlsx, xls or ods."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from julei.errors import InputError
from julei.tables.body import data_rows, header_metadata, name_columns
from julei.tables.durations import with_durations_as_text
from julei.tables.header import Options, filled, find_top
from julei.tables.merged import MergedCell, fill_down
from julei.tables.sheet_cells import to_column
from julei.tables.sheet_choice import choose_sheet
from julei.tables.sheets import Sheet, Workbook
from julei.tables.table import Table
from julei.tables.wording import quote, say, some


def read_workbook(data: bytes, name: str, options: Options) -> Table:
    """Choose a sheet, and read the table that it holds."""
    book = Workbook(data, name)
    sheet = choose_sheet(book, options)
    if not any(map(filled, sheet.head)):
        raise InputError(f"Sheet {quote(sheet.name)} of {name} is empty; choose another with --sheet.")
    top = find_top(sheet.head, options)
    if others := [other for other in book.all_tabs if other != sheet.name]:
        top.notes.insert(0, say("Read sheet {}; --sheet chooses {}.", quote(sheet.name), some(others)))

    decimal = options.decimal or book.decimal
    columns = list(zip(*sheet.rows[top.start :], strict=True))
    body = _frame(columns, sheet, decimal)
    rows = data_rows(with_durations_as_text(body), top.notes)
    if len(rows) < body.height or sheet.merged_cells:
        # The types are found again, since a column of numbers is text while its footnote is in it.
        body = _frame(_data_cells(columns, rows.tolist(), _merged_in_body(sheet, top.start), top.notes), sheet, decimal)

    names = name_columns(body, top)
    return Table(
        name,
        body[list(names)].rename(names),
        has_header=top.header is not None,
        notes=top.notes,
        metadata=header_metadata(body, top, names),
        decimal=decimal,
        lines=rows + sheet.n_rows_above + top.start + 1,
    )


def _frame(columns: Sequence[Sequence[Any]], sheet: Sheet, decimal: str | None) -> pl.DataFrame:
    return pl.DataFrame(
        {
            str(position): to_column(values, decimal or ".", position in sheet.duration_columns)
            for position, values in enumerate(columns)
        }
    )


def _merged_in_body(sheet: Sheet, first_row: int) -> list[MergedCell]:
    """Count the rows of the merged cells from the first row of data."""
    return [
        MergedCell(column, range(rows.start - first_row, rows.stop - first_row)) for column, rows in sheet.merged_cells
    ]


def _data_cells(
    columns: Sequence[Sequence[Any]], rows: list[int], merged_cells: list[MergedCell], notes: list[str]
) -> list[list[Any]]:
    """Keep the rows that are data, and give each the value of the merged cells that span it."""
    cells = [list(values) for values in columns]
    if not fill_down(cells, merged_cells).isdisjoint(rows):
        notes.append(say("Gave the value of a merged cell to each row that it spans."))
    return [[values[row] for row in rows] for values in cells]
