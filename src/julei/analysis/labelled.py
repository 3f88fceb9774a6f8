"""A table with its labels: in memory, or for a file read in parts, on disk."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from julei.engine.arrays import Array
from julei.engine.spill import Spill
from julei.tables.parts import Parts
from julei.tables.prepare import Prepared
from julei.tables.table import Table

GAPS = ("missing_cells", "unseen_categories")
WORDS = {"point": ("noise", "border", "core")}  # facts that are kept as numbers, and shown as these


@dataclass
class Labelled:
    """A table's labels, with the facts that go beside them."""

    table: Table
    labels: Array
    facts: dict[str, Array]
    notes: list[str]

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    def counts(self, k: int) -> list[int]:
        """The noise, and then each cluster's rows."""
        return list(np.bincount(self.labels + 1, minlength=k + 1).tolist())

    @property
    def outliers(self) -> int:
        return int(np.count_nonzero(self.facts.get("outlier", ())))

    def pieces(self) -> Iterator["Labelled"]:
        yield self


@dataclass
class Spilled:
    """The same for a file in parts, which is read again for its cells. `table` is only some of its rows."""

    parts: Parts
    table: Table
    notes: list[str] = field(default_factory=list)
    numbers: Array | None = None  # what each stored label is shown as, if not itself
    outliers: int = 0
    _records: Spill = field(default_factory=Spill)
    _counts: Array = field(default_factory=lambda: np.zeros(1, np.int64))
    _shown: set[str] = field(default_factory=set)

    def add(self, part: Labelled) -> None:
        facts = {name: fact for name, fact in part.facts.items() if name not in GAPS}
        columns = {"label": part.labels, **facts, **{name: part.facts.get(name, 0 * part.labels) for name in GAPS}}
        self._records.append(
            np.rec.fromarrays(list(columns.values()), [(name, line.dtype) for name, line in columns.items()])
        )
        counts = np.bincount(part.labels + 1, minlength=len(self._counts))
        counts[: len(self._counts)] += self._counts
        self._counts, self._shown = counts, self._shown | part.facts.keys()
        self.outliers += part.outliers

    @property
    def n_rows(self) -> int:
        return self.parts.n_rows

    @property
    def labels(self) -> Array:
        return np.concatenate([self._numbered(records["label"]) for records in self._records])

    def counts(self, k: int) -> list[int]:
        labels = self._numbered(np.arange(-1, len(self._counts) - 1))
        return list(np.bincount(labels + 1, self._counts, k + 1).astype(np.int64).tolist())

    def pieces(self, typed: bool = False) -> Iterator[Labelled]:
        for table, records in zip(self.parts.tables(typed), self._records, strict=True):
            facts = {name: records[name].copy() for name in records.dtype.names or () if name in self._shown}
            yield Labelled(table, self._numbered(records["label"].copy()), facts, [])

    def _numbered(self, labels: Array) -> Array:
        return labels if self.numbers is None else renumbered(labels, self.numbers)


def renumbered(labels: Array, numbers: Array) -> Array:
    """Noise stays noise."""
    return np.append(numbers, -1).astype(np.int32)[labels]


def scattered(values: Array, places: Array, n: int, elsewhere: float) -> Array:
    result = np.full(n, elsewhere, values.dtype)
    result[places] = values
    return result


def laid_out(
    table: Table, labels: Array, facts: dict[str, Array], places: Array, prepared: Prepared | None
) -> Labelled:
    """From what is known of the rows at `places`."""
    facts = {
        name: scattered(fact, places, table.n_rows, 0 if name in WORDS else np.nan) for name, fact in facts.items()
    }
    gaps = zip(GAPS, (prepared.missing, prepared.unseen), strict=True) if prepared else ()
    facts |= {name: count for name, count in gaps if count.any()}
    return Labelled(table, scattered(labels, places, table.n_rows, -1), facts, [])
