"""The two halves of the k-prototypes iteration, over a source of blocks."""

from typing import Any, NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.blocks import Block, Remade, Source, dense, dense_rows, joined
from julei.methods.partition.loop import converge
from julei.methods.prototypes.mix import Mix
from julei.search.closest import label_closest
from julei.spaces.space import General, new_strip


class Prototypes(NamedTuple):
    centres: Array
    labels: Array  # these two are empty unless the source is resident
    distances: Array
    cost: float
    steps: int
    weights: Array  # of each cluster; 0 only where there are too few distinct rows to fill them all


class _Share(NamedTuple):
    space: General
    strip: Array
    labels: Array
    costs: Array


def iterate(source: Source, mix: Mix, start: Array, max_iter: int) -> Prototypes:
    run = _Run(source, mix, start)
    steps = converge(source, run, max_iter, 0.0, False)[0]
    for _ in range(len(start)):  # a run that is cut short can leave a cluster empty
        if not run.refill():
            break
        run.assign(source)
    labels, costs = (
        joined(source, _of_share, name) if source.resident else np.empty(0) for name in ("labels", "costs")
    )
    return Prototypes(run.centres, labels, costs, run.cost, steps, run.totals[:, -1])


def _of_share(block: Block, name: str) -> Array:
    return getattr(block.state["share"], name)


class _Run:
    def __init__(self, source: Source, mix: Mix, centres: Array) -> None:
        self.source, self.mix, self.centres = source, mix, centres
        self.cost, self.totals, self.improved = np.inf, np.empty(0), True

    def assign(self, rows: Any) -> None:
        self.assigned = Remade(self.mix.space, self.centres)
        totals, costs = zip(*rows.map(_sweep, self.mix, self.centres, self.assigned), strict=True)
        self.totals, self.cost, self.improved = sum(totals[1:], totals[0]), sum(costs), sum(costs) < self.cost

    def move(self, careful: bool) -> float:
        if not self.improved:
            return 0.0
        before, self.centres = self.centres, self.mix.moved(self.centres, self.totals)
        return float(self.refill() or not np.array_equal(before, self.centres))

    def refill(self) -> bool:
        """Put the centres that have no rows on the costliest rows."""
        empty = np.flatnonzero(self.totals[:, -1] == 0)
        if not len(empty) or self.cost == 0:
            return False
        found = joined(self.source, _costliest, self.mix, self.assigned, len(empty))
        _, places, owners = found[np.argsort(-found[:, 0], kind="stable")[: len(empty)]].T.astype(np.int64)
        rows = dense_rows(self.source, places)
        self.centres[empty[: len(rows)]] = np.where(np.isnan(rows), self.centres[owners], rows)
        return True


def closest_in_block(block: Block, mix: Mix, centres: Remade[General]) -> tuple[Array, Array]:
    """Labels and costs, which the block holds until it is asked again."""
    if "share" not in block.state:
        space = mix.space(dense(block))
        block.state["share"] = _Share(space, new_strip(space), np.zeros(space.n, np.int32), np.empty(space.n))
    space, strip, labels, costs = block.state["share"]
    label_closest(space, (0, space.n), centres.value, strip, labels, costs)
    return labels, costs


def _sweep(block: Block, mix: Mix, centres: Array, space: Remade[General]) -> tuple[Array, float]:
    labels, costs = closest_in_block(block, mix, space)
    return mix.totals(dense(block), block.weights, labels, centres), float(np.einsum("i,i", costs, block.weights))


def _costliest(block: Block, mix: Mix, centres: Remade[General], count: int) -> Array:
    labels, costs = closest_in_block(block, mix, centres)
    costs = costs * (block.weights > 0)
    rows = np.argsort(-costs, kind="stable")[: min(count, np.count_nonzero(costs))]
    return np.column_stack([costs[rows], block.start + rows, labels[rows]])
