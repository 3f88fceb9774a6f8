"""cluster_variables() and its result."""

from typing import TYPE_CHECKING, Any, Unpack

import polars as pl

from julei.analysis.options import check_count, check_height
from julei.analysis.variables import Grouping, group_variables
from julei.api.matrix import LabelledMatrix, distance_matrix
from julei.api.tree import Tree
from julei.engine.memory import bytes_asked
from julei.engine.resources import Resources
from julei.errors import InputError
from julei.methods.hierarchy.linkage import tree_method
from julei.report import matrices
from julei.report.language import language_asked, voice
from julei.report.text import short, visible
from julei.spaces.given import Objects
from julei.tables.plan import Choosing, open_table
from julei.tables.table import Table
from julei.tables.wording import count, joined, say

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def cluster_variables(
    data: Any,
    k: int | None = None,
    method: str = "average",
    metric: str | None = None,
    *,
    threshold: float | None = None,
    scale: str = "auto",
    distances: bool | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    lang: str | None = None,
    **options: Unpack[Choosing],
) -> "Variables":
    """Group the columns of a table, or the variables of a distance or correlation matrix, by 1 − r².

    Without `k` or `threshold`, it makes the fewest groups in which every variable has |r| ≥ 0.8 with
    the one that is kept. A table whose matrix would not fit in `memory` is refused.

    >>> cluster_variables({"a": [1, 2, 3, 5], "b": [2, 4, 7, 9], "c": [1, 0, 0, 1.5]}).groups
    [['a', 'b'], ['c']]
    """
    if k is not None and threshold is not None:
        raise InputError("Give either -k or --threshold.")
    if k is not None:
        check_count("-k", k, 1)
    if threshold is not None:
        check_height("--threshold", threshold)
    lang, method = language_asked(lang), tree_method(method)
    with Resources(threads, bytes_asked(memory)).applied():
        table = open_table(data, options)
        measured = distance_matrix(
            table, of="columns", metric=metric, usual="1-r2", scale=scale, distances=distances, **options
        )
        grouping = group_variables(measured.values, measured.metric, method, k, threshold)
    return Variables(table, measured, method, grouping, lang)


class Variables:
    """`groups` lists the names in each group, `keep` one name from each, and `labels` each variable's group."""

    def __init__(self, source: Table, measured: LabelledMatrix, method: str, grouping: Grouping, lang: str) -> None:
        self.lang = lang
        self.names, self.labels, self.k = measured.labels, grouping.labels, len(grouping.kept)
        self.keep = [self.names[i] for i in grouping.kept]
        self.groups: list[list[str]] = [[] for _ in self.keep]
        for name, label in zip(self.names, self.labels, strict=True):
            self.groups[label].append(name)
        self.tree = Tree._of(grouping.matrix, self.names, Objects(measured.values, None), None)
        self.notes = [*measured.notes, *grouping.notes]
        kept = pl.int_range(len(self.names), eager=True).is_in(grouping.kept.tolist())
        columns = {
            "variable": self.names,
            "group": self.labels,
            "keep": kept,
            "r2_own": grouping.own,
            "r2_nearest": grouping.nearest,
        }
        self.frame = pl.DataFrame(columns).fill_nan(None).sort("group", maintain_order=True)
        self.table = source.native(self.frame)
        self.summary = {
            "method": method,
            "metric": measured.metric,
            "k": self.k,
            "groups": self.groups,
            "keep": self.keep,
            "variables": self.frame.to_dicts(),
            "notes": self.notes,
        }

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """The dendrogram, with the groups boxed; see `Tree.plot`."""
        return self.tree.plot(self.k, ax=ax, **style)

    def __repr__(self) -> str:
        t, counts = voice(self.lang), (count(self.k, "group"), count(len(self.names), "variable"))
        head = t(say("{} of {}, by {} linkage", *counts, self.summary["method"]))
        shown = self.frame.with_columns(keep=pl.when("keep").then(pl.lit("*")).otherwise(pl.lit("")))
        shown.columns = list(map(t, [say("variable"), say("group"), say("keep"), say("R² own"), say("R² nearest")]))
        keep = t(say("Keep: {}", joined([short(name, 40) for name in self.keep])))
        notes = "\n".join(visible(t(note)) for note in self.notes)
        return "\n\n".join(filter(None, [head, matrices.listing(shown, 3), keep, notes]))
