"""What `cluster` returns."""

import contextlib
import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from julei.analysis import summary
from julei.analysis.steps.trace import with_blanks
from julei.api.models import Assignment, Location, Model, profile_of
from julei.api.saving import check_figures, save_file
from julei.engine.arrays import Array
from julei.engine.paths import expand_home
from julei.engine.resources import Resources
from julei.report import terminal
from julei.report.account import Account
from julei.report.backend import load_matplotlib
from julei.report.language import language_asked
from julei.tables.column import Column
from julei.tables.forks import check_process

if TYPE_CHECKING:
    from julei.api.tree import Tree
    from julei.report.figures import Plots

_PER_CLUSTER = {"cluster": pl.Int64, "name": pl.String, "size": pl.Int64, "share": pl.Float64, "sentence": pl.String}
_PER_CLUSTER |= {"stability": pl.Float64, "silhouette": pl.Float64, "rule": pl.String}
_PER_CLUSTER |= {"precision": pl.Float64, "coverage": pl.Float64}


class Result(Assignment, Model):
    """Clusters, with what is needed to explain, trust and reuse them. Printing it gives the summary."""

    def __init__(self, account: Account, resources: Resources) -> None:
        analysis = account.analysis
        self._account = account
        self._analysis = analysis
        model = replace(analysis.model, names=tuple(map(account.t, account.names)))
        Assignment.__init__(self, model, analysis.whole, True, account.lang, resources)
        Model.__init__(self, model)
        self.sizes, self.verdict, self.scores = analysis.sizes, analysis.verdict, analysis.scores
        self.medoids, self.command = analysis.medoid_rows, account.command
        self.steps = analysis.trace.steps if analysis.trace else []
        self.importance = {trait.column.name: trait.importance for trait in account.story.traits}

    @contextlib.contextmanager
    def _working(self) -> Iterator[Account]:
        check_process()
        with self._resources.applied():
            yield self._account

    @cached_property
    def summary(self) -> dict[str, Any]:
        with self._working() as account:
            return summary.of_analysis(replace(self._analysis, model=self._fitted)) | {
                "clusters": [portrait.plain(account.t) for portrait in account.portraits],
                "importance": self.importance,
                "distances": with_blanks(account.story.distances),
                "caveat": account.t(account.caveat),
                "command": self.command,
            }

    @cached_property
    def clusters(self) -> Any:
        """A row for each cluster: its name and sentence, its stability, and its rule's precision and coverage."""
        return self._labelled.table.native(pl.DataFrame(self.summary["clusters"], _PER_CLUSTER))

    @cached_property
    def profile(self) -> Any:
        """A row for each cluster: its size, and each column's mean or commonest category."""
        leading = {"cluster": range(self.k), "size": self.sizes}
        return self._labelled.table.native(profile_of(leading, self._analysis.traits))

    @property
    def stability(self) -> list[float]:
        """For each cluster, its mean Jaccard with the likest one found anew in 80% of the rows."""
        with self._working() as account:
            return list(account.story.stability.tolist())

    @property
    def distances(self) -> Array:
        """Between the clusters' middles, in prepared units."""
        return self._account.story.distances

    @property
    def typical(self) -> list[list[int]]:
        """For each cluster, the positions of the rows nearest to its middle."""
        return [self._analysis.plan.table.positions(rows) for rows in self._account.story.typical]

    @property
    def borderline(self) -> list[list[int]]:
        """For each cluster, the positions of the rows of lowest confidence."""
        return [self._analysis.plan.table.positions(rows) for rows in self._account.story.borderline]

    @cached_property
    def tree(self) -> "Tree | None":
        """The tree of a hierarchical method. Its leaves are the rows that were fitted, in the table's order."""
        from julei.api.tree import Tree
        from julei.methods.hierarchy.tree import renumbered

        if (fitted := self._analysis.tree) is None:
            return None
        order = fitted.places.argsort()
        weights = None if fitted.weights is None else fitted.weights[order]
        names = self._analysis.plan.row_names(fitted.places[order])
        return Tree._of(renumbered(fitted.matrix, order), names, fitted.objects.picked(order), weights)

    @property
    def plot(self) -> "Plots":
        """Figures, each drawn on a given Matplotlib `ax` or a new one. `plot.names` lists them."""
        load_matplotlib()
        from julei.report.figures import Plots

        return Plots(self._account, lambda path, data: save_file(path, lambda draft: draft.write_bytes(data)))

    def report(self, path: Location, lang: str | None = None) -> None:
        """Write the report: one HTML file that works offline."""
        save_file(expand_home(path), partial(self._write_report, language_asked(lang or self.lang)))

    def write(self, out: Location, *, format: str = "csv", force: bool = False, figures: str | None = None) -> Path:
        """Write the output folder, whole or not at all. With `figures`, also each figure as png, svg or pdf."""
        check_figures(figures)
        outputs = self._outputs(format) | {"report.html": partial(self._write_report, self.lang)}
        for name in self.plot.names if figures else ():
            outputs[f"figure-{name}.{figures}"] = partial(self._write_figure, name, str(figures))
        with self._working():
            return self._write(expand_home(out), outputs, format, force)

    def _known_columns(self) -> list[Column]:
        return self._analysis.plan.columns

    def _write_figure(self, name: str, format: str, path: Path) -> None:
        path.write_bytes(self.plot.picture(name, format))

    def _write_report(self, lang: str, path: Path) -> None:
        load_matplotlib()
        from julei.report.page import page

        with self._working() as account:
            if lang != account.lang:
                account = copy.copy(account)  # with the names and portraits so far, which suit any language
                account.lang = lang
            path.write_text(page(account), "utf-8")

    def __repr__(self) -> str:
        with self._working() as account:
            return terminal.result(account)

    def _repr_html_(self) -> str:
        load_matplotlib()
        from julei.report.page import first_screen

        with self._working() as account:
            return first_screen(account)
