"""Arrays in the one form that kernels are compiled for."""

import ctypes
import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]


class SparseRows(NamedTuple):
    """Compressed sparse rows, with sorted columns and no repeats."""

    values: Array
    columns: Array  # uint32
    starts: Array  # int64: row i is values[starts[i]:starts[i + 1]]


def frozen(array: Array, dtype: DTypeLike | None = None) -> Array:
    """A read-only, C-ordered view, or a copy if it must be. Each other form would compile again."""
    view = np.ascontiguousarray(array, dtype).view()
    if not view.flags.aligned:
        view = view.copy()
    view.setflags(write=False)
    return view


def aligned(shape: tuple[int, ...], dtype: DTypeLike, make: Any = np.zeros) -> Array:
    """Zeros, or with `np.empty` anything, that start on a cache line: a vector load that straddles two costs double."""
    size = np.dtype(dtype).itemsize * math.prod(shape)
    if size < 4096:  # not worth the microsecond that finding the address takes
        return make(shape, dtype)
    raw = make(size + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, -ctypes.addressof(ctypes.c_char.from_buffer(raw)) % 64)


def is_collection(data: Any) -> bool:
    """Whether this is a Dask array or data frame."""
    return hasattr(type(data), "__dask_graph__") and hasattr(data, "ndim")


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
