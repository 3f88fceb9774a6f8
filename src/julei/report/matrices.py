"""Matrices and small tables as text."""

import math

import numpy as np
import polars as pl

from julei.engine.arrays import Array
from julei.report.text import aligned, short


def _pattern(values: Array, digits: int | None) -> str:
    """One format for all, so that decimal points line up: four decimals, or more for tiny values."""
    largest = float(np.nanmax(np.abs(values), initial=0))
    if digits is None and largest and not 1e-4 <= largest < 1e15:
        return ".3e"
    usual = max(4, 2 - math.floor(math.log10(largest or 1))) if largest < 1000 else 2
    return f"z.{usual if digits is None else digits}f"


def grid(values: Array, labels: list[str], full: bool, digits: int | None) -> str:
    pattern, names = _pattern(values, digits), [short(label, 20) for label in labels]
    rows = [
        [name, *(format(value, pattern) for value in values[i, : None if full else i + 1])]
        for i, name in enumerate(names)
    ]
    return "\n".join(aligned([["", *names], *rows]))


def listing(frame: pl.DataFrame, digits: int | None = None) -> str:
    columns = []
    for cells in frame:
        pattern = _pattern(cells.to_numpy(), digits) if cells.dtype.is_float() else ""
        columns.append([cells.name, *("–" if cell is None else short(format(cell, pattern), 30) for cell in cells)])
    return "\n".join(aligned([list(row) for row in zip(*columns, strict=True)]))
