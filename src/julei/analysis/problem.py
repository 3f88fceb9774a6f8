"""What every family of methods is handed, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.spaces.given import Objects
from julei.tables.prepare import Preparation, Prepared, canonical_order


@dataclass
class Problem:
    """The rows that take part, in an order that does not depend on the table's."""

    objects: Objects
    weights: Array | None
    places: Array  # where each is in the table
    preparation: Preparation
    seed: int

    @classmethod
    def of(cls, preparation: Preparation, prepared: Prepared, weights: Array | None, seed: int) -> "Problem":
        weights = None if weights is None else weights[prepared.kept]
        order = canonical_order(prepared.rows, weights)
        rows = np.ascontiguousarray(prepared.rows).take(order, axis=0)
        return cls(
            Objects(rows, preparation.measure),
            None if weights is None else weights[order],
            prepared.kept[order],
            preparation,
            seed,
        )

    @cached_property
    def masses(self) -> Array:
        return np.ones(len(self.places)) if self.weights is None else self.weights

    @property
    def rows(self) -> Array:
        return self.objects.rows

    @property
    def has_points(self) -> bool:
        """Whether straight lines between the rows, as they are, mean something under the metric."""
        return self.objects.measure is not None and self.objects.measure.metric.rows not in ("ranged", "bits")

    @cached_property
    def distinct(self) -> int:
        """How many different rows have weight."""
        if self.objects.measure is None:
            return int(np.count_nonzero((self.rows == 0).argmax(axis=1) == np.arange(len(self.rows))))
        rows = self.rows if self.masses.all() else self.rows[self.masses > 0]
        words = (rows + 0.0).view(np.int64)  # so that missing cells are equal, and −0 is 0
        return int(np.count_nonzero((words[1:] != words[:-1]).any(axis=1))) + min(len(rows), 1)

    def random(self, *purpose: int) -> np.random.Generator:
        """A stream of its own for each purpose, so that k = 4 alone is the k = 4 of a range."""
        return np.random.default_rng([self.seed, *purpose])


class FittedTree(NamedTuple):
    matrix: Array
    objects: Objects  # its leaves
    weights: Array | None
    places: Array  # where they are in the table


@dataclass
class Fitted:
    labels: Array
    rule: dict[str, Array]  # what the family's `assign` needs
    scores: dict[str, float] = field(default_factory=dict)
    steps: list[dict[str, Any]] = field(default_factory=list)
    facts: Callable[[], dict[str, Array]] = dict  # about each row; worked out only for the chosen fit
    notes: list[str] = field(default_factory=list)
    tree: FittedTree | None = None


class Fitter(NamedTuple):
    fit: Callable[[int], Fitted]
    k: int | None = None  # where the options settle it
    numbered: bool = False  # the user's own starts give the clusters their numbers
