"""Sources of row blocks: what the drivers of scalable methods take instead of an array.

A step is a function of one block, and the driver combines the outcomes in block order. Boundaries
depend on the size of the input alone, so sums are the same on any number of threads.

Only a resident source is sure to keep its blocks' state. Elsewhere that is a cache, lost whenever a block
is read again or changes workers, and a step must give the same outcome without it.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np

from julei.engine import progress
from julei.engine.arrays import Array, SparseRows, frozen, round_up
from julei.engine.threads import parallel_map
from julei.errors import InputError

if TYPE_CHECKING:
    from julei.engine.shelf import Shelf

Outcome = TypeVar("Outcome")

_SMALLEST = 1 << 19  # work below which a block is not worth handing to a thread
_LARGEST = 1 << 28  # and above which Ctrl-C would wait too long
_ROW_COST = 14  # the work of a row apart from its cells, in cells
_USUAL_COUNT = 16


@dataclass(slots=True)
class Block:
    """Consecutive rows, and what steps have left with them for later steps."""

    rows: Array | SparseRows
    weights: Array
    start: int
    state: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Array, weights: Array | None, start: int) -> "Block":
        return cls(frozen(rows), frozen(np.ones(len(rows)) if weights is None else weights, np.float64), start)

    def __reduce__(self) -> tuple[Any, ...]:
        return Block.of, (self.rows, None if (self.weights == 1).all() else self.weights, self.start)

    def __sizeof__(self) -> int:
        """By this Dask sends work to a block rather than the block to the work, and budgets for its state."""
        return int(1.5 * getattr(self.rows, "nbytes", 0)) + 3 * self.weights.nbytes


class Remade(Generic[Outcome]):
    """An argument that is laid out for this machine's vectors. Sent to another, it is made again there."""

    __slots__ = ("_recipe", "value")

    def __init__(self, make: Callable[..., Outcome], *arguments: Any) -> None:
        self._recipe, self.value = (make, *arguments), make(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Remade, self._recipe


class Source(Protocol):
    """Rows in fixed blocks, wherever they are kept."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    sparse: bool
    resident: bool  # the blocks are in this process, so there is also room here for a value for each row
    lone: Block | None  # the only block, where there is just one and it is at hand

    def map(self, step: Callable[..., Outcome], *arguments: Any) -> list[Outcome]:
        """`step(block, *arguments)` for every block, in order."""

    def take(self, indices: Array | slice) -> Any:
        """The given rows, as an array or a SciPy CSR array."""


class Memory:
    """A source over a float array or a canonical SciPy CSR array.

    `effort` is how many times a step goes over each cell, roughly; 0 keeps the rows in one block.
    """

    resident = True

    def __init__(self, rows: Any, weights: Array | None = None, effort: float = 1) -> None:
        self._rows = rows
        self.shape, self.dtype, self.sparse = rows.shape, rows.dtype, not isinstance(rows, np.ndarray)
        size = self._block_size(effort)
        ones = np.ones(size) if weights is None else weights

        def cut(span: tuple[int, int]) -> Block:
            start, stop = span
            block_weights = ones[: stop - start] if weights is None else weights[start:stop]
            return Block(self._slice(start, stop), frozen(block_weights, np.float64), start)

        spans = list(pairwise([*range(0, self.shape[0], size), self.shape[0]]))
        copies = not self.sparse and not rows.flags.c_contiguous
        self._blocks = parallel_map(cut, spans) if copies else [cut(span) for span in spans]
        self.lone = self._blocks[0] if len(self._blocks) == 1 else None

    def _block_size(self, effort: float) -> int:
        n, d = self.shape
        cells = self._rows.nnz if self.sparse else n * d
        work = int((cells + n * _ROW_COST) * effort)
        # Each block returns sums for every column and cluster, which only many rows repay.
        count = min(_USUAL_COUNT, work // _SMALLEST, max(2, int(cells / (d * 512 * (effort or 1)))))
        count = max(count - count % 2, work // _LARGEST, 1)
        return round_up(-(-n // count), 64)

    def _slice(self, start: int, stop: int) -> Array | SparseRows:
        if not self.sparse:
            return frozen(self._rows[start:stop])
        starts = self._rows.indptr[start : stop + 1].astype(np.int64)
        cells = slice(starts[0], starts[-1])
        columns = frozen(self._rows.indices[cells], np.uint32)
        return SparseRows(frozen(self._rows.data[cells]), columns, frozen(starts - starts[0]))

    def map(self, step: Callable[..., Outcome], *arguments: Any) -> list[Outcome]:
        if self.lone:
            progress.pulse()
            return [step(self.lone, *arguments)]
        return parallel_map(lambda block: step(block, *arguments), self._blocks)

    def take(self, indices: Array | slice) -> Any:
        return self._rows[indices]


class Shelved:
    """A source over dense blocks that are kept on disk, or on Dask's workers."""

    sparse = resident = False
    lone: Block | None = None

    def __init__(self, blocks: "Shelf") -> None:
        self._blocks = blocks
        shapes, dtypes, weighty = zip(*blocks.map(_form), strict=True)
        self.shape, self.dtype = (sum(n for n, _ in shapes), shapes[0][1]), np.result_type(*dtypes)
        if not any(weighty):
            raise InputError("Sample weights must contain at least one non-zero number.")

    def map(self, step: Callable[..., Outcome], *arguments: Any) -> list[Outcome]:
        return list(self._blocks.map(step, *arguments))

    def take(self, indices: Array | slice) -> Array:
        """For a few rows: every block is told of them all."""
        if isinstance(indices, slice):
            return joined(self, _taken, range(self.shape[0])[indices])
        rising, places = np.unique(indices, return_inverse=True)
        return joined(self, _taken, rising)[places]


def _form(block: Block) -> tuple[tuple[int, ...], np.dtype[Any], bool]:
    return (rows := dense(block)).shape, rows.dtype, bool(block.weights.any())


def _taken(block: Block, rising: Any) -> Array:
    own = rising[bisect_left(rising, block.start) : bisect_left(rising, block.start + len(block.weights))]
    return dense(block)[np.asarray(own, np.intp) - block.start]


def dense(block: Block) -> Array:
    assert isinstance(block.rows, np.ndarray)
    return block.rows


def uniforms(seed: int, start: int, count: int) -> Array:
    """A random number for each of some consecutive rows, the same however the rows are divided."""
    return np.random.Generator(np.random.PCG64(seed).advance(start)).random(count)


def dense_rows(source: Source, indices: Array | slice) -> Array:
    """The given rows as a float64 array."""
    rows = source.take(indices)
    return np.asarray(rows.toarray() if source.sparse else rows, np.float64)


def all_weights(source: Source) -> Array:
    return source.lone.weights if source.lone else joined(source, _weights)


def _weights(block: Block) -> Array:
    return block.weights


def summed(source: Source, step: Callable[..., Any], *arguments: Any) -> Any:
    """The sum of a step's outcomes, in block order. Steps must return arrays of their own."""
    total, *others = source.map(step, *arguments)
    for other in others:
        total += other
    return total


def joined(source: Source, step: Callable[..., Array], *arguments: Any) -> Array:
    """A step's outcomes end to end."""
    return np.concatenate(source.map(step, *arguments))
