"""The labels of an input in parts, which stay on its shelf: on disk, or with the workers that made them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from julei.analysis.beyond import FarCounts
from julei.analysis.explain import Profile
from julei.analysis.labelled import Labelled, renumbered
from julei.engine.arrays import Array
from julei.engine.shelf import Shelf
from julei.errors import InputError
from julei.tables.column import Column
from julei.tables.outputs import GAPS
from julei.tables.parts import Parts
from julei.tables.pieces import Part
from julei.tables.table import Table
from julei.tables.write import write_parts
from julei.tables.write_options import WriteOptions, write_options_for


class Record(NamedTuple):
    """What is kept of one part."""

    labels: Array
    facts: dict[str, Array]
    gaps: Array
    profile: Profile | None = None
    far: FarCounts = FarCounts()


class _Form(NamedTuple):
    """What makes every part's columns alike."""

    kinds: dict[str, np.dtype[Any]]  # of each fact that any part has
    numbers: Array | None
    names: Sequence[str] | None


@dataclass
class Spilled:
    """As `Labelled`. The input is read again for its cells."""

    parts: Parts
    records: Shelf
    notes: list[str] = field(default_factory=list)
    numbers: Array | None = None  # what each stored label is shown as, if not itself

    def __post_init__(self) -> None:
        self.outliers, self.gaps, self.profile = 0, np.zeros(4, np.int64), None
        self._counts, kinds = np.zeros(1, np.int64), dict[str, np.dtype[Any]]()
        self.far = FarCounts()
        for counts, outliers, own_kinds, gaps, profile, far in self.records.map(_tally):
            self.far = self.far.plus(far)
            self._counts = np.pad(self._counts, (0, max(len(counts) - len(self._counts), 0)))
            self._counts[: len(counts)] += counts
            self.outliers, self.gaps, kinds = self.outliers + outliers, self.gaps + gaps, kinds | own_kinds
            self.profile = self.profile.merge(profile) if self.profile and profile else profile
        self._kinds = dict(sorted(kinds.items(), key=lambda kind: kind[0] in GAPS and 1 + GAPS.index(kind[0])))

    @property
    def table(self) -> Table:
        return self.parts.blank

    @property
    def n_rows(self) -> int:
        return self.parts.n_rows

    @property
    def labels(self) -> Array:
        return np.concatenate(list(self.records.map(_labels, self.numbers)))

    def counts(self, k: int) -> list[int]:
        labels = _shown(np.arange(-1, len(self._counts) - 1), self.numbers)
        return list(np.bincount(labels + 1, self._counts, k + 1).astype(np.int64).tolist())

    def native(self, names: Sequence[str] | None) -> Any:
        """A Dask frame for a Dask collection, and otherwise one Polars frame of all rows."""
        if not self.parts.is_dask:
            return pl.concat(self.frames(names))
        from julei.engine.chunks import frame_of

        return frame_of(self._paired().kept(_pandas, _Form(self._kinds, self.numbers, names)))

    def frames(self, names: Sequence[str] | None, format: str = "") -> Iterable[pl.DataFrame]:
        return self._paired().map(_frame, _Form(self._kinds, self.numbers, names), format)

    def write_options(self, columns: Sequence[Column]) -> WriteOptions:
        """Find how the first part spells its numbers, so that the outputs keep to it."""
        return next(filter(None, self.parts.typed.map(_write_options, columns)))

    def write_each(self, names: Sequence[str] | None, format: str, options: WriteOptions, folder: Path) -> None:
        """A file for each part, written where its labels are."""
        folder.mkdir()
        list(self._paired().map(_write, _Form(self._kinds, self.numbers, names), format, options, folder.absolute()))

    def _paired(self) -> Shelf:
        return self.parts.cells.beside(self.records)


def _tally(record: Record) -> tuple[Array, int, dict[str, np.dtype[Any]], Array, Profile | None, FarCounts]:
    labels, facts, gaps, profile, far = record
    kinds = {name: fact.dtype for name, fact in facts.items()}
    return np.bincount(labels + 1), int(np.count_nonzero(facts.get("outlier", ()))), kinds, gaps, profile, far


def _shown(labels: Array, numbers: Array | None) -> Array:
    return labels.copy() if numbers is None else renumbered(labels, numbers)


def _labels(record: Record, numbers: Array | None) -> Array:
    return _shown(record.labels, numbers)


def _frame(pair: tuple[Part, Record], form: _Form, format: str = "") -> pl.DataFrame:
    part, (labels, own, *_) = pair
    facts = {
        name: own[name].copy() if name in own else np.full(len(labels), np.nan if kind.kind == "f" else 0, kind)
        for name, kind in form.kinds.items()
    }
    if "second_choice" in facts:
        facts["second_choice"] = _shown(facts["second_choice"], form.numbers)
    return Labelled(part.table, _shown(labels, form.numbers), facts, []).frame(form.names, format)


def _pandas(pair: tuple[Part, Record], form: _Form) -> Any:
    table, frame = pair[0].table, _frame(pair, form)
    return table.native(frame, keep_index=True) if table.to_native else frame.to_pandas()


def _write_options(part: Part, columns: Sequence[Column]) -> WriteOptions | None:
    return write_options_for(part.table, columns) if part.start == 0 else None


def _write(pair: tuple[Part, Record], form: _Form, format: str, options: WriteOptions, folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"A Dask worker cannot see {folder.parent.parent}; give an --out that all machines share.")
    write_parts([_frame(pair, form, format)], folder / f"part-{pair[0].start:013}.{format}", format, options)
