"""The search for medoids among the rows of one space: BUILD, classic PAM and FasterPAM."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array, round_up
from julei.engine.memory import require
from julei.engine.threads import parallel_map
from julei.methods.medoids import swaps
from julei.methods.medoids.swaps import ROUNDING, new_desk
from julei.spaces.formulas import HEIGHT
from julei.spaces.pairwise import pair_cost
from julei.spaces.space import Space

Observer: TypeAlias = Callable[[Array, float], None]  # the medoids and their cost

_TASK = 1 << 23  # pairs × columns that are worth a thread's while
_BATCHES = 16  # in a pass
FEW = 1500  # rows up to which FasterPAM runs as one kernel


class Search:
    """Medoids, with what each other row was last found to be worth in place of one."""

    def __init__(self, space: Space, weights: Array, k: int, eligible: Array) -> None:
        """`eligible` lists the rows that may be medoids."""
        require(8 * (k + 9) * space.n, f"{k:,} medoids among {space.n:,} rows", "Use the sampled search.")
        self.space, self.eligible = space, eligible
        self.seating = swaps.new_seating(weights, k)
        self.prices = swaps.new_prices(space.n)
        self.desk = new_desk(space, k)
        self.medoids, self.distances = self.seating.medoids, self.seating.first[: space.n]
        self._task = round_up(_TASK // (space.n * pair_cost(space)) + 1, HEIGHT)

    @property
    def cost(self) -> float:
        return float(self.seating.cost[0])

    def place(self, medoids: Array) -> None:
        for slot in np.flatnonzero(medoids != self.medoids).tolist():
            self._seat(slot, medoids[slot])

    def seed(self, draws: Array) -> None:
        """Greedy k-medoids++, from uniform numbers of the shape (k, TRIALS)."""
        swaps.seed(self.space, self.seating, self.eligible, self.prices, self.desk, draws)
        self.prices.changes.fill(np.inf)

    def build(self) -> None:
        """PAM's BUILD: fill each seat with the row that lowers the cost most. As in R, the last of equals."""
        for slot in range(len(self.medoids)):
            self._price(self.eligible)
            self._seat(slot, _first_least(self.prices.added, self.eligible[::-1]))

    def swap_best(self, most: int, on_swap: Observer | None = None) -> None:
        """Classic PAM: make the best of all swaps, up to `most` times or until none helps."""
        for _ in range(most):
            self._price(self.eligible)
            best = _first_least(self.prices.changes + self.cost, self.eligible)
            if not self.prices.changes[best] < -ROUNDING * self.cost:
                return
            self._seat(self.prices.leavers[best], best)
            if on_swap:
                on_swap(self.medoids.copy(), self.cost)

    def swap_eagerly(self, passes: int) -> None:
        """FasterPAM, until no swap helps. After a swap, the likeliest rows go first, and then those not yet priced."""
        if self.space.n <= FEW:
            swaps.swap_eagerly(self.space, self.seating, self.eligible, self.prices, self.desk, passes)
            return
        dates, size = self.prices.dates, len(self.eligible) // _BATCHES + 1
        for _ in range(passes * _BATCHES):
            ranked = self._ranked()
            for _ in range(2):
                self._try(self._stale(ranked[: size // 2]))
            turns, now = self._stale(ranked[np.argsort(dates[ranked] >= 0, kind="stable")]), self.seating.swaps[0]
            for start in range(0, len(turns), size):
                self._try(turns[start : start + size])
                if self.seating.swaps[0] > now:
                    break
            else:
                return

    def _stale(self, rows: Array) -> Array:
        return rows[self.prices.dates[rows] < self.seating.swaps[0]]

    def _ranked(self) -> Array:
        """Rows by their last price. Those without one follow, nearest to their medoid first."""
        labels = self.seating.owners[0, : self.space.n]
        spreads = np.bincount(labels, self.distances) / np.maximum(np.bincount(labels), 1)
        keys = np.minimum(self.prices.changes / (self.cost or 1.0), 9 + self.distances / (spreads + 1e-300)[labels])
        return self.eligible[np.argsort(keys[self.eligible])]

    def _try(self, batch: Array) -> None:
        """Price a batch on threads, then try those that look good in a fixed order."""
        self._price(batch)
        batch = batch[self.prices.changes[batch] < -ROUNDING * self.cost]
        batch = batch[np.argsort(self.prices.changes[batch], kind="stable")]
        self.prices.dates[batch] = -1
        for start in range(0, len(batch), 8 * self._task):
            swaps.swap_eagerly(self.space, self.seating, batch[start:][: 8 * self._task], self.prices, self.desk, 1)
            progress.pulse()

    def _seat(self, slot: int, row: int) -> None:
        swaps.seat(self.space, self.seating, int(slot), int(row), self.desk)

    def _price(self, candidates: Array) -> None:
        def run(start: int) -> None:
            desk = self.desk if start == 0 else new_desk(self.space, len(self.medoids))
            swaps.price(self.space, self.seating, candidates[start : start + size], self.prices, desk)

        size = self._task * min(8, 1 + len(candidates) // (4 * self._task))
        parallel_map(run, range(0, len(candidates), size))


def _first_least(costs: Array, rows: Array) -> int:
    """The first of `rows` whose cost is the least, rounding aside."""
    return int(rows[np.argmax(costs[rows] <= costs[rows].min() * (1 + ROUNDING / 2))])
