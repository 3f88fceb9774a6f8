"""The columns that an earlier run of julei added to a table, wherever the user has moved them since."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import polars as pl

from julei.tables.categories import texts
from julei.tables.table import Table

GAPS = ("missing_cells", "unseen_categories")
_OUTLIER_FACTS = ("outlier_score", "outlier_rank", "outlier_columns")
_UNMISTAKABLE = ("cluster", "cluster_name", *_OUTLIER_FACTS)


def _numbers(cells: pl.Series) -> np.ndarray:
    return cells.drop_nulls().str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).to_numpy()


def _are_labels(cells: pl.Series) -> bool:
    numbers = _numbers(cells)
    return bool(((numbers >= -1) & (numbers % 1 == 0)).all())


def _are_shares(cells: pl.Series) -> bool:
    numbers = _numbers(cells)
    return not ((numbers < 0) | (numbers > 1)).any() and not np.isnan(numbers).any()


def _are_flags(cells: pl.Series) -> bool:
    return cells.drop_nulls().str.to_lowercase().is_in(["true", "false", "0", "1"]).all()


# What the cells of each column that every run of `cluster` writes are like.
_CLUSTER_FACTS: dict[str, Callable[[pl.Series], bool]] = {
    "cluster": _are_labels,
    "cluster_name": lambda _: True,
    "confidence": _are_shares,
    "second_choice": _are_labels,
    "outlier": _are_flags,
}


# And those of the columns that some methods write after them.
_METHOD_FACTS: dict[str, Callable[[pl.Series], bool]] = {
    "distance": lambda cells: bool((_numbers(cells) >= 0).all()),
    "probability": _are_shares,
    "strength": _are_shares,
    "point": lambda cells: cells.drop_nulls().is_in(["core", "border", "noise"]).all(),
}


def _versions(table: Table) -> dict[str, list[str]]:
    """The columns under each of julei's names, the latest first. A taken name was numbered, as in cluster_2."""
    numbered: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for name in table.names:
        stem, number = _stem(name)
        if stem in _OUTLIER_FACTS or (stem in _CLUSTER_FACTS and _CLUSTER_FACTS[stem](texts(table, name))):
            numbered[stem].append((number, name))
    return defaultdict(list, {stem: [name for _, name in sorted(own, reverse=True)] for stem, own in numbered.items()})


def _stem(name: str) -> tuple[str, int]:
    found = re.fullmatch(r"(.*?)(?:_(\d{1,6}))?", name, re.DOTALL)
    assert found is not None
    return found[1], int(found[2] or 1)


def latest_labels(table: Table) -> str | None:
    """The column of labels that the last run wrote."""
    return next(iter(_versions(table)["cluster"]), None)


def own_outputs(table: Table) -> set[str]:
    """Return the columns that earlier runs added. It takes two of their names, with cells to match, to be sure."""
    return table.cached("own outputs", lambda: _find_outputs(table))


def _find_outputs(table: Table) -> set[str]:
    versions = _versions(table)
    stems = [stem for stem in (*_CLUSTER_FACTS, *_OUTLIER_FACTS) if versions[stem]]
    if len(stems) < (2 if set(stems) & set(_UNMISTAKABLE) else 3):
        return set()
    n_rankings = max(len(versions[stem]) for stem in _OUTLIER_FACTS)
    n_clusterings = max(len(versions["cluster_name"]), len(versions["second_choice"]), not n_rankings)
    n_runs = dict.fromkeys(_CLUSTER_FACTS, n_clusterings) | dict.fromkeys(_OUTLIER_FACTS, n_rankings)
    n_runs["outlier"] += n_rankings
    found = {name for stem in stems for name in versions[stem][: n_runs[stem]]}
    return found | _method_facts(table, found)


def _method_facts(table: Table, found: set[str]) -> set[str]:
    """Find the one fact that each run's method adds, such as `distance`, and the counts of gaps."""
    facts = set()
    is_past_inputs = False
    neighbours = ["", *table.names, ""]
    for before, name, after in zip(neighbours, table.names, neighbours[2:], strict=False):
        stem, number = _stem(name)
        follows_ours = before in found and (is_past_inputs or _stem(before)[0] not in _UNMISTAKABLE)
        is_renumbered = number > 1 and stem in table.names
        is_reversed = after in found and _stem(after)[0] == "outlier"
        is_placed = follows_ours or is_renumbered or is_reversed
        if stem in GAPS or (stem in _METHOD_FACTS and is_placed and _METHOD_FACTS[stem](texts(table, name))):
            facts.add(name)
        is_past_inputs |= name not in found
    return facts
