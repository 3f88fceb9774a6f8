"""The table of a tree's merges."""

from collections.abc import Callable

import numpy as np
import polars as pl

from julei.engine.arrays import Array
from julei.methods.hierarchy.statistics import merge_statistics
from julei.spaces.given import Objects
from julei.tables.wording import say


def merge_table(
    matrix: Array, objects: Objects, weights: Array | None, names: Callable[[Array], list[str]], last: int | None = None
) -> pl.DataFrame:
    """As in SAS, CL5 is the cluster made by the merge that left 5. `last` keeps only that many merges."""
    n, shown = len(matrix) + 1, slice(-last if last else None, None)

    def joined(nodes: Array) -> list[str]:
        leaves = iter(names(nodes[nodes < n]))
        return [next(leaves) if node < n else f"CL{2 * n - 1 - node}" for node in nodes.tolist()]

    first, second, heights, sizes = matrix[shown].T
    columns = {
        "clusters": np.arange(n - 1, 0, -1)[shown],
        "first": joined(first.astype(np.intp)),
        "second": joined(second.astype(np.intp)),
    }
    found = {name: values[shown] for name, values in merge_statistics(matrix, objects, weights).items()}
    return pl.DataFrame(columns | {"size": sizes.astype(np.int64), "height": heights} | found).fill_nan(None)


def merge_headings() -> dict[str, str]:
    """For the columns of `merge_table`."""
    headings = {"clusters": say("clusters"), "first": say("merges"), "second": say("and"), "size": say("rows")}
    headings |= {"height": say("height"), "semipartial_r2": say("semipartial R²"), "r2": "R²"}
    return headings | {"pseudo_f": say("pseudo-F"), "pseudo_t2": say("pseudo-t²")}
