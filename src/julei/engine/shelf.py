"""Items that are too many to hold at once, and the two things that can be done with them.

Items come in groups. A group is anything that can be iterated again and again, such as a file that is
read in parts, and is what a Dask worker is handed. Steps see single items and their outcomes come back in
order, so a result depends neither on the grouping nor on where the work is done.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from julei.engine.spill import Spill
from julei.engine.threads import Outcome, parallel_map, thread_count


class Shelf(Protocol):
    """Steps must be functions of a module, and give the same outcome whenever they are run again."""

    groups: Sequence[Any]

    def map(self, step: Callable[..., Outcome], *arguments: Any) -> Iterable[Outcome]:
        """`step(item, *arguments)` for every item, in order."""

    def kept(self, step: Callable[..., Any], *arguments: Any) -> Self:
        """The same outcomes as a new shelf: they stay where they were made."""

    def beside(self, other: Self) -> Self:
        """Pairs of an item and what was kept of it."""

    def holding(self, groups: Sequence[Any]) -> Self:
        """Other items, to be worked on in the same place."""

    def close(self) -> None:
        """End a connection that was made for this shelf and those that came of it."""


@dataclass
class Local:
    """A shelf on this machine. What it keeps goes to a temporary file."""

    groups: Sequence[Any] = ()
    at_once: int = 64  # the most items that may be in memory together

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.groups)

    def map(self, step: Callable[..., Outcome], *arguments: Any) -> Iterator[Outcome]:
        items = iter(self)
        while batch := list(itertools.islice(items, min(thread_count(), self.at_once))):
            outcomes = parallel_map(lambda item: step(item, *arguments), batch)
            batch.clear()
            yield from outcomes

    def kept(self, step: Callable[..., Any], *arguments: Any) -> Self:
        return self.keeping(self.map(step, *arguments))

    def keeping(self, items: Iterable[Any]) -> Self:
        return self.holding(list(map(Spill().append, items)))

    def beside(self, other: Self) -> Self:
        return self.holding([_Paired(self, other)])

    def holding(self, groups: Sequence[Any]) -> Self:
        return replace(self, groups=groups)

    def close(self) -> None:
        pass


@dataclass
class _Paired:
    firsts: Iterable[Any]
    seconds: Iterable[Any]

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return zip(self.firsts, self.seconds, strict=True)
