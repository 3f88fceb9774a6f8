"""Starting centres, as the user gives them."""

import os
from typing import Any

import numpy as np

from julei.analysis.problem import Layout
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.tables.prepare import Preparation
from julei.tables.read import read
from julei.tables.table import Table


def start_asked(
    init: Any, named: tuple[str, ...], preparation: Preparation, layout: Layout = Preparation.for_method
) -> str | Array:
    """A named start, or centres in the table's own units: an array, a table, or text such as 1,2;3,4."""
    if init is None or (isinstance(init, str) and init.casefold() in named):
        return (init or "auto").casefold()
    names = [coding.column.name for coding in preparation.codings]
    if isinstance(init, str) and not os.path.isfile(init):  # noqa: PTH113 (a long list is too long for Path)
        init = _typed_centres(init, len(names), named, float if all(c.is_number for c in preparation.codings) else str)
    table = read(init, expect=names)
    if not table.has_header and len(table.names) == len(names):
        table = Table("--init", table.cells().rename(dict(zip(table.names, names, strict=True))))
    elif not table.has_header:
        raise InputError(
            f"Each centre of --init needs {len(names)} values, one for each input, not {len(table.names)}."
        )
    prepared = preparation.apply(table)
    if prepared.missing.any() or (preparation.direct and prepared.unseen.any()):
        raise InputError("The centres of --init must have no empty cells, and no categories that the table lacks.")
    return np.ascontiguousarray(layout(preparation, prepared))


def _typed_centres(text: str, width: int, named: tuple[str, ...], kind: type) -> Array:
    try:
        return np.array([[kind(cell) for cell in row.split(",")] for row in text.split(";")]).reshape(-1, width)
    except ValueError:
        raise InputError(
            f"--init takes {', '.join(named)}, a file of centres, or centres of {width} values each, "
            f"as in 1,20,40 or '1,2;3,4'; not {text!r}. To start from named rows, use --method pam."
        ) from None
