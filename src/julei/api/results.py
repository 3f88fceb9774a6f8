"""What users get back: a result, a model, and the assignment of new rows."""

import json
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from julei.analysis import summary
from julei.analysis.archive import to_bytes
from julei.analysis.explain import Trait
from julei.analysis.labelled import WORDS, Labelled, Spilled
from julei.analysis.model import FittedModel
from julei.analysis.run import Analysis
from julei.analysis.stream import assign_parts
from julei.api.saving import save_file, save_folder
from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.threads import threads as using_threads
from julei.report import terminal
from julei.tables.parts import Parts
from julei.tables.plan import Reading, open_large, open_table
from julei.tables.write import check_writable, write_parts

if TYPE_CHECKING:
    from julei.api.tree import Tree
    from julei.report.figures import Plots

Location = str | os.PathLike[str]


class Model:
    """A preparation and a fitted method, which together label new rows."""

    def __init__(self, fitted: FittedModel) -> None:
        self._fitted = fitted
        self.method = fitted.method.name
        self.k = fitted.k
        self.columns = [coding.column.name for coding in fitted.preparation.codings]

    def assign(
        self, data: Any, *, update: bool = False, threads: int | None = None, **options: Unpack[Reading]
    ) -> "Assignment":
        """Label new rows. Columns are matched by name, and a row's label does not depend on the others.

        With `update`, a leader model learns from the rows in their order. This model stays as it is, and
        the assignment's `model` is the new one, in which the old clusters keep their numbers.
        """
        fitted = self._fitted
        if update:
            fitted.check_updatable()
        with using_threads(threads), progress.shown():
            opener = open_large if fitted.method.ordered else open_table
            source = opener(_as_rows(data, len(self.columns)), options, Reading, tuple(self.columns))
            outcome = (
                assign_parts(fitted, source, update) if isinstance(source, Parts) else fitted.assign(source, update)
            )
            return Assignment(outcome[0], outcome[1], update)

    def save(self, path: Location) -> None:
        save_file(Path(path), lambda draft: draft.write_bytes(to_bytes(self._fitted)))

    def __repr__(self) -> str:
        return f"<julei.Model: {self.method}, {self.k} clusters on {len(self.columns)} columns>"


class Assignment:
    """`labels` has a cluster for every row, counting from 0, or −1 for a row that was set aside."""

    def __init__(self, fitted: FittedModel, labelled: Labelled | Spilled, is_new: bool) -> None:
        self._fitted, self._labelled, self._is_new = fitted, labelled, is_new
        self.model, self.notes = Model(fitted), labelled.notes

    @cached_property
    def labels(self) -> Array:
        return self._labelled.labels

    @cached_property
    def table(self) -> Any:
        """The rows as they came, plus `cluster` and per-row facts, in the library that came in."""
        return self._labelled.table.native(pl.concat(self._rows()), keep_index=True)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        return summary.of_labels(self._fitted, self._labelled)

    def write(self, out: Location, *, format: str = "csv", force: bool = False) -> Path:
        """Write the output folder, whole or not at all. Earlier results are replaced only with `force`."""
        check_writable(self._labelled.n_rows, len(self._labelled.table.names), format)
        with progress.shown():
            save_folder(Path(out), self._outputs(format), force)
        return Path(out)

    def _outputs(self, format: str) -> dict[str, Callable[[Path], object]]:
        model = {"model.julei": lambda path: path.write_bytes(to_bytes(self._fitted))} if self._is_new else {}
        return {
            **model,
            f"clusters.{format}": lambda path: write_parts(self._rows(), path, format),
            "summary.json": lambda path: path.write_text(
                json.dumps(self.summary, ensure_ascii=False, indent=2) + "\n", "utf-8"
            ),
        }

    def _rows(self) -> Iterator[pl.DataFrame]:
        for piece in self._labelled.pieces():
            cells, added = piece.table.cells(), {"cluster": piece.labels, **piece.facts}
            yield cells.hstack(
                [_column(name, values).alias(_free(name, cells.columns)) for name, values in added.items()]
            )

    def __repr__(self) -> str:
        return terminal.assignment(self.summary)


class Result(Assignment, Model):
    """Clusters, with what is needed to explain, trust and reuse them. Printing it gives the summary."""

    def __init__(self, analysis: Analysis) -> None:
        Assignment.__init__(self, analysis.model, analysis.whole, is_new=True)
        Model.__init__(self, analysis.model)
        self._analysis = analysis
        self.medoids: list[int] = analysis.medoids
        self.sizes, self.verdict, self.scores, self.steps = (
            analysis.sizes,
            analysis.verdict,
            analysis.scores,
            analysis.steps,
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summary.of_analysis(self._analysis)

    @cached_property
    def profile(self) -> Any:
        """A row for each cluster: its size, and each column's mean or commonest category."""
        leading = {"cluster": range(self.k), "size": self.sizes}
        return self._labelled.table.native(profile_of(leading, self._analysis.traits))

    @cached_property
    def stability(self) -> list[float]:
        """For each cluster, its mean Jaccard with the likest one found anew in 80% of the rows, over 10 rounds."""
        with progress.shown():
            return list(self._analysis.stabilities().tolist())

    @cached_property
    def tree(self) -> "Tree | None":
        """The tree of a hierarchical method. Its leaves are the rows that were fitted, in the table's order."""
        from julei.api.tree import Tree
        from julei.methods.hierarchy.tree import renumbered

        if (fitted := self._analysis.tree) is None:
            return None
        order = fitted.places.argsort()
        weights, names = (
            None if fitted.weights is None else fitted.weights[order],
            self._analysis.plan.row_names(fitted.places[order]),
        )
        return Tree._of(renumbered(fitted.matrix, order), names, fitted.objects.picked(order), weights)

    @property
    def plot(self) -> "Plots":
        """Figures, each drawn on a given Matplotlib `ax` or a new one: `map`, `sizes`, `curve` and others."""
        from julei.report.figures import Plots

        return Plots(self._analysis)

    def report(self, path: Location) -> None:
        """Write the report: one HTML file that works offline."""
        save_file(Path(path), self._write_report)

    def _write_report(self, path: Path) -> None:
        from julei.report.page import page

        path.write_text(page(self._analysis), "utf-8")

    def _outputs(self, format: str) -> dict[str, Callable[[Path], object]]:
        return super()._outputs(format) | {"report.html": self._write_report}

    def __repr__(self) -> str:
        return terminal.result(self._analysis)


def profile_of(leading: dict[str, Any], traits: list[Trait]) -> pl.DataFrame:
    columns = {trait.column.name: trait.values[:-1] for trait in traits}
    return pl.DataFrame({_free(name, list(columns)): cells for name, cells in leading.items()} | columns)


def _as_rows(data: Any, width: int) -> Any:
    """One row on its own, as a dict, a pandas Series or a flat array, becomes a table of that row."""
    if width > 1 and hasattr(data, "to_dict") and not hasattr(data, "columns"):
        data = data.to_dict()
    if isinstance(data, dict):
        return {name: [cell] if np.ndim(cell) == 0 else cell for name, cell in data.items()}
    return (
        [data]
        if width > 1 and isinstance(data, list | np.ndarray) and len(data) == width and np.isscalar(data[0])
        else data
    )


def _column(name: str, values: Array) -> pl.Series:
    return pl.Series(WORDS[name]).gather(values) if name in WORDS else pl.Series(values, nan_to_null=True)


def _free(name: str, taken: list[str]) -> str:
    """A name that no column has, even to a spreadsheet that ignores case."""
    used = {column.casefold() for column in taken}
    return next(n for n in (name, *(f"{name}_{i}" for i in range(2, len(taken) + 3))) if n not in used)
