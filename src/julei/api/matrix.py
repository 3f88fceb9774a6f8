"""A table's labelled matrix of distances or similarities, for `julei distance`."""

from typing import Any, NamedTuple, Unpack

import numpy as np
import polars as pl

from julei.analysis.distances import Compared, of_columns, of_rows, square
from julei.api.distances import binary_counts
from julei.engine.arrays import Array
from julei.engine.resources import Resources
from julei.errors import InputError
from julei.spaces.metrics import metric_named
from julei.tables.matrix import as_matrix
from julei.tables.plan import Choosing, open_table
from julei.tables.reduce import amount_asked
from julei.tables.scale import check_scale
from julei.tables.table import unique_names
from julei.tables.wording import say


class LabelledMatrix(NamedTuple):
    values: Array
    labels: list[str]
    metric: str
    notes: list[str]
    bits: Array | None = None  # the objects as 0s and 1s, where they are that

    def frame(self) -> pl.DataFrame:
        corner, *names = unique_names(["name", *self.labels], [])
        return pl.DataFrame({corner: names}).hstack(pl.DataFrame(self.values.T, schema=names, orient="col"))

    def counts(self) -> pl.DataFrame:
        """A row for each pair, with its q, r, s and t."""
        if self.bits is None:
            raise InputError(
                "--counts needs rows of yes and no with none missing, and --metric matching, jaccard or dice."
            )
        first, second = np.triu_indices(len(self.labels), 1)
        names = pl.Series(self.labels)
        pairs = {"first": names.gather(first), "second": names.gather(second)}
        return pl.DataFrame(pairs | binary_counts(self.bits)._asdict() | {self.metric: self.values[first, second]})


def distance_matrix(
    data: Any,
    *,
    of: str = "rows",
    metric: str | None = None,
    usual: str = "correlation",
    scale: str = "auto",
    p: float | None = None,
    reduce: str | None = None,
    similarity: bool = False,
    distances: bool | None = None,
    threads: int | None = None,
    **options: Unpack[Choosing],
) -> LabelledMatrix:
    if of not in ("rows", "columns"):
        raise InputError(f"--of takes rows or columns, not {of!r}.")
    if of == "columns" and reduce:
        raise InputError("--reduce does not go with --of columns.")
    scale, amount = check_scale(scale), amount_asked(reduce)
    with Resources(threads).applied():
        table = open_table(data, options)
        if given := distances is not False and as_matrix(table, bool(distances)):
            name = given.metric(metric, usual)
            matrix = LabelledMatrix(given.distances(name), given.labels, name, [*table.notes, given.note])
        elif of == "columns":
            values, chosen, notes = of_columns(table, options, metric or usual, scale, p)
            names = [column.name for column in chosen.inputs]
            matrix = LabelledMatrix(values, names, metric_named(metric or usual).name, notes)
        else:
            matrix = _between_rows(of_rows(table, options, metric, scale, p, amount))
    if not similarity:
        return matrix
    rule = metric_named("euclidean" if matrix.metric == "given" else matrix.metric).similarity
    values = 1 - matrix.values if rule == "1 − d" else 1 / (1 + matrix.values)
    return matrix._replace(values=values, notes=[*matrix.notes, say("Similarity is {}.", rule)])


def _between_rows(compared: Compared) -> LabelledMatrix:
    rows, name = compared.rows, compared.metric.name
    values = square(compared.measure, rows)
    notes = compared.notes + [say("Distances are in kilometres.")] * (name == "haversine")
    bits = rows[:, :-1] if compared.measure.metric.rows == "bits" else rows
    is_binary = name in ("matching", "jaccard", "dice") and np.isin(bits, (0, 1)).all()
    labels = compared.plan.row_names(np.arange(len(rows)))
    return LabelledMatrix(values, labels, name, notes, bits if is_binary else None)
