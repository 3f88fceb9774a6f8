"""What reading a column finds out, and the notes that tell the user."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from julei.tables.column import Column
from julei.tables.numbers import Floats
from julei.tables.spelling import natural_order
from julei.tables.wording import count, joined, quote, say, some

MAX_NAMED_CODES = 8


class Topic(Enum):
    """A decision about a column that the user is told of."""

    DECIMAL_COMMA = auto()
    UNIT = auto()
    MULTIPLES = auto()
    DURATION = auto()
    DAY_FIRST = auto()
    CODES = auto()
    NO_ANSWER = auto()
    SLIPS = auto()
    SPELLINGS = auto()
    SCALE = auto()
    BLANKS_ABSENT = auto()
    CHOICES = auto()


class Remark(NamedTuple):
    topic: Topic
    examples: tuple[str, ...] = ()
    n_cells: int = 0


@dataclass
class Finding:
    """A column's kind, and the facts that its role depends on."""

    column: Column
    n_missing: int
    is_constant: bool
    n_distinct: int | None = None
    """Counted for text only."""
    is_code: bool = False
    """Digits that are a label, such as 007."""
    is_guess: bool = False
    """Dates that read either way."""
    values: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    """Of numbers and dates, with NaN for each missing cell."""
    extremes: tuple[float, float] | None = None
    """Of those values."""
    codes: tuple[str, ...] = ()
    """The codes for missing that were found or given, which hold whatever kind the column is then given."""
    scale: str = ""
    """The name of a worded scale, under which items share their levels."""
    remarks: list[Remark] = field(default_factory=list)

    def changed(self, *remarks: Remark, **changes: Any) -> "Finding":
        """Return a copy with more remarks, and with changes to its column."""
        return replace(self, column=replace(self.column, **changes), remarks=[*self.remarks, *remarks])


class _Group(NamedTuple):
    """The remarks of all columns on one topic."""

    names: list[str]
    examples: list[str]
    n_cells: int

    @property
    def columns(self) -> str:
        if len(self.names) <= 3:
            return some(self.names)
        return say("{} ({})", count(len(self.names), "column"), joined([*map(quote, self.names[:2]), "…"]))

    @property
    def cells(self) -> str:
        return count(self.n_cells, "cell")


def _slips(group: _Group) -> str:
    if not group.examples:
        return say("In {}, took {} that did not fit the column as missing.", group.columns, group.cells)
    return say(
        "In {}, took {} that did not fit the column as missing: {}.", group.columns, group.cells, some(group.examples)
    )


def _codes(group: _Group) -> str:
    codes = joined(sorted(group.examples, key=natural_order)[:MAX_NAMED_CODES])
    return say("In {}, took {} as missing in {} (see --missing).", group.columns, codes, group.cells)


_WORDING: dict[Topic, Callable[[_Group], str]] = {
    Topic.DECIMAL_COMMA: lambda group: say("Read a decimal comma, and any point as thousands, in {}.", group.columns),
    Topic.UNIT: lambda group: say("Read {} as numbers in {}.", group.columns, some(group.examples)),
    Topic.MULTIPLES: lambda group: say("In {}, read k, M, 万 and 亿 as multiples of the number before.", group.columns),
    Topic.DURATION: lambda group: say("Read {} as durations, in seconds.", group.columns),
    Topic.DAY_FIRST: lambda group: say(
        "Read the dates in {} day first (--kind '{}=date:mdy' if not).", group.columns, group.names[0]
    ),
    Topic.CODES: _codes,
    Topic.NO_ANSWER: lambda group: say(
        "In {}, took {} as missing in {} (see --missing).", group.columns, some(group.examples, 3), group.cells
    ),
    Topic.SLIPS: _slips,
    Topic.SPELLINGS: lambda group: say(
        "In {}, merged other spellings of a category: {}.", group.columns, some(group.examples)
    ),
    Topic.SCALE: lambda group: say(
        "Put the answers in {} in order, as from {} to {}.", group.columns, *map(quote, group.examples[:2])
    ),
    Topic.BLANKS_ABSENT: lambda group: say("Took blanks in {} as absent, since no cell says so.", group.columns),
    Topic.CHOICES: lambda group: say("Read {} as lists of choices, each of which is present or absent.", group.columns),
}


def notes_on(findings: Iterable[Finding]) -> list[str]:
    """Write one note on each topic, however many columns it concerns."""
    by_topic: dict[Topic, list[tuple[str, Remark]]] = defaultdict(list)
    for finding in findings:
        for remark in finding.remarks:
            by_topic[remark.topic].append((finding.column.name, remark))
    return [_WORDING[topic](_grouped(by_topic[topic])) for topic in Topic if topic in by_topic]


def _grouped(remarks: list[tuple[str, Remark]]) -> _Group:
    return _Group(
        names=list(dict.fromkeys(name for name, _ in remarks)),
        examples=list(dict.fromkeys(example for _, remark in remarks for example in remark.examples)),
        n_cells=sum(remark.n_cells for _, remark in remarks),
    )
