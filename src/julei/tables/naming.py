"""The rows that a user names: one by one, or in sets such as pairs."""

import os
import re
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.plan import Plan
from julei.tables.read import read
from julei.tables.spelling import name_key
from julei.tables.wording import quote, say, some


class RowFinder:
    """By identifier. Without one, text is a row's number from 1, as outputs show it, and a Python integer
    is its position from 0 or its label in a pandas index."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._names = plan, plan.identifiers(np.arange(len(plan.names or range(plan.table.n_rows))))
        is_bare = (
            plan.names and not plan.table.has_header and plan.names == [str(i + 1) for i in range(len(plan.names))]
        )
        self._has_ids = (plan.has_names or any(column.role == "id" for column in plan.columns)) and not is_bare
        self._exact, self._loose, self._numbered = _places(self._names), dict[Any, int](), dict[Any, int]()

    def find(self, name: Any) -> int | None:
        """−1 where several rows have the name."""
        plan, text = self._plan, str(name).strip()
        if isinstance(name, Integral) and not self._has_ids:
            numbers = plan.table.index_numbers
            self._numbered = self._numbered or _places(range(len(self._names)) if numbers is None else numbers.tolist())
            return self._numbered.get(int(name))
        if text in self._exact:
            return self._exact[text]
        self._loose = self._loose or _places(map(_loose, self._names))
        return self._loose.get(_loose(text))

    def rows(self, names: Iterable[Any], option: str) -> Array:
        rows = []
        for name in names:
            if (row := self.find(name)) is None or row < 0:
                fault = "no row is" if row is None else "several rows are"
                how = (
                    f"Rows are named as in {some(self._names, 3)}."
                    if self._has_ids
                    else "With no --id, rows go by number."
                )
                raise InputError(
                    f"{option} names {quote(name)}, but {fault} called so in {self._plan.table.name}. {how}"
                )
            rows.append(row)
        return np.array(rows, np.int64)

    def sets(self, given: Any, option: str, notes: list[str]) -> list[Array]:
        """From text such as "a,b;c,d", a file or table with a set on each line, or a list of any of those."""
        if isinstance(given, str) and not os.path.isfile(given):  # noqa: PTH113 (a long list is too long for Path)
            lines: list[Any] = [split(line) for line in re.split("[;；]", given) if line.strip()]
        elif isinstance(given, str | os.PathLike) or hasattr(given, "columns"):
            lines = self._lines(given, notes)
        elif isinstance(given, Iterable):
            items = list(given)
            if all(isinstance(item, str | os.PathLike) and self.find(item) is None for item in items):
                return [rows for item in items for rows in self.sets(item, option, notes)]
            lines = [items] if all(np.isscalar(item) for item in items) else items
        else:
            lines = [[given]]
        for line in lines:
            if isinstance(line, str) or not isinstance(line, Iterable) or len(list(line)) < 2:
                raise InputError(
                    f"{option} takes two or more rows as in A,B, or a file of such pairs; not {quote(line)}."
                )
        return [self.rows(line, option) for line in lines]

    def _lines(self, source: Any, notes: list[str]) -> list[list[Any]]:
        table = read(source, header=False)
        cells = table.cells().drop(table.index or [])
        cells = cells if hasattr(source, "columns") else cells.cast(pl.String)
        lines = [[cell for cell in row if cell is not None and str(cell).strip()] for row in cells.iter_rows()]
        if not table.has_header and len(lines) > 1 and all(self.find(cell) is None for cell in lines[0]):
            notes.append(say("Took the first line of {} for a header: {}.", table.name, some(lines.pop(0))))
        return lines


def split(text: str) -> list[str]:
    return [name.strip() for name in re.split("[,，]", text) if name.strip()]


def _loose(name: str) -> str:
    return name_key(name).lstrip("0")


def _places(names: Iterable[Any]) -> dict[Any, int]:
    places: dict[Any, int] = {}
    for place, name in enumerate(names):
        places[name] = -1 if name in places else place
    return places
