"""A model, and its assignment of rows."""

import json
import os
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from julei.analysis import summary
from julei.analysis.archive import to_bytes
from julei.analysis.explain import Trait
from julei.analysis.labelled import Labelled, free_name
from julei.analysis.model import FittedModel
from julei.api.room import room_for
from julei.api.saving import PARTS, save_file, save_folder
from julei.engine.arrays import Array
from julei.engine.memory import bytes_asked
from julei.engine.paths import expand_home
from julei.engine.resources import Resources
from julei.report import terminal
from julei.report.language import language_asked, voice
from julei.tables.column import Column
from julei.tables.forks import check_process
from julei.tables.plan import Reading, open_large
from julei.tables.table import Table
from julei.tables.write import check_writable, write_parts

if TYPE_CHECKING:
    from julei.analysis.spilled import Spilled

Location = str | os.PathLike[str]


class Model:
    """A preparation and a fitted method, which together label new rows."""

    def __init__(self, fitted: FittedModel) -> None:
        self._fitted = fitted
        self.method = fitted.method.name
        self.k = fitted.k
        self.names = _all_names(fitted)
        self.columns = list(dict.fromkeys(coding.column.source for coding in fitted.preparation.codings))

    def assign(
        self,
        data: Any,
        *,
        update: bool = False,
        threads: int | None = None,
        memory: int | str | None = None,
        scheduler: Any = None,
        lang: str | None = None,
        **options: Unpack[Reading],
    ) -> "Assignment":
        """Label new rows. Columns are matched by name, and a row's label does not depend on the others.

        With `update`, a leader model learns from the rows in their order. This model stays as it is, and
        the assignment's `model` is the new one, in which the old clusters keep their numbers.
        """
        fitted, lang = self._fitted, language_asked(lang)
        if update:
            fitted.check_updatable()
        resources = Resources(threads, bytes_asked(memory))
        with resources.applied(), room_for(resources.memory, scheduler, update) as room:
            source = open_large(_as_rows(data, len(self.columns)), options, room, Reading, tuple(self.columns))
            if isinstance(source, Table):
                return Assignment(*fitted.assign(source, update), update, lang, resources)
            from julei.analysis.stream import assign_parts

            return Assignment(*assign_parts(fitted, source, update), update, lang, resources)

    def save(self, path: Location) -> None:
        save_file(expand_home(path), lambda draft: draft.write_bytes(to_bytes(self._fitted)))

    def __repr__(self) -> str:
        return f"<julei.Model: {self.method}, {self.k} clusters on {len(self.columns)} columns>"


class Assignment:
    """`labels` has a cluster for every row, counting from 0, or −1 for a row that was set aside."""

    def __init__(
        self, fitted: FittedModel, labelled: "Labelled | Spilled", is_new: bool, lang: str, resources: Resources
    ) -> None:
        self._resources = resources
        self._fitted, self._labelled, self._is_new, self.lang = fitted, labelled, is_new, lang
        self.model, self.notes = Model(fitted), labelled.notes
        self._names = self.model.names if fitted.guide else None

    @cached_property
    def labels(self) -> Array:
        return self._labelled.labels

    @cached_property
    def table(self) -> Any:
        """The rows as they came, plus `cluster` and per-row facts, in the library that came in."""
        check_process()
        with self._resources.applied():
            return self._labelled.native(self._names)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        return summary.of_labels(self._fitted, self._labelled)

    def write(self, out: Location, *, format: str = "csv", force: bool = False) -> Path:
        """Write the output folder, whole or not at all. Earlier results are replaced only with `force`."""
        with self._resources.applied():
            return self._write(expand_home(out), self._outputs(format), format, force)

    def _write(self, out: Path, outputs: dict[str, Callable[[Path], object]], format: str, force: bool) -> Path:
        check_process()
        check_writable(self._labelled.n_rows, len(self._labelled.table.names), format)
        save_folder(out, outputs, force)
        return out

    def _outputs(self, format: str) -> dict[str, Callable[[Path], object]]:
        model = {"model.julei": lambda path: path.write_bytes(to_bytes(self._fitted))} if self._is_new else {}
        return {
            **model,
            **self._table_output(format),
            "summary.json": lambda path: path.write_text(
                json.dumps(self.summary, ensure_ascii=False, indent=2) + "\n", "utf-8"
            ),
        }

    def _table_output(self, format: str) -> dict[str, Callable[[Path], object]]:
        """Dask's workers each write their own parts, except to a sheet."""
        labelled, names = self._labelled, self._names
        options = labelled.write_options(self._known_columns())
        if isinstance(labelled, Labelled) or labelled.parts.is_local or format == "xlsx":
            return {
                f"clusters.{format}": lambda path: write_parts(labelled.frames(names, format), path, format, options)
            }
        return {PARTS: partial(labelled.write_each, names, format, options)}

    def _known_columns(self) -> list[Column]:
        return [coding.column for coding in self._fitted.preparation.codings]

    def close(self) -> None:
        """Leave a Dask cluster that was joined or started for this result, as collecting it would."""
        if not isinstance(self._labelled, Labelled):
            self._labelled.records.close()

    def __repr__(self) -> str:
        return terminal.assignment(self.summary, voice(self.lang))


def profile_of(leading: dict[str, Any], traits: list[Trait]) -> pl.DataFrame:
    columns = {trait.column.name: trait.values[:-1] for trait in traits}
    return pl.DataFrame({free_name(name, list(columns)): cells for name, cells in leading.items()} | columns)


def _as_rows(data: Any, width: int) -> Any:
    """One row on its own, as a dict, a pandas Series or a flat array, becomes a table of that row."""
    if width > 1 and hasattr(data, "to_dict") and not hasattr(data, "columns"):
        data = data.to_dict()
    if isinstance(data, dict):
        return {name: [cell] if np.ndim(cell) == 0 else cell for name, cell in data.items()}
    is_flat = width > 1 and isinstance(data, list | np.ndarray) and len(data) == width and np.isscalar(data[0])
    return [data] if is_flat else data


def _all_names(fitted: FittedModel) -> list[str]:
    return [*fitted.names, *(f"#{cluster}" for cluster in range(len(fitted.names), fitted.k))][: fitted.k]
