"""Portable SIMD for kernels.

A tile is a small grid of vector registers, `height` by `width`. Arithmetic and comparisons act on
every lane, and broadcast as NumPy's do: a column of splatted values minus a row of loaded vectors
gives all their differences, held in registers. Nothing here names an instruction set.
"""

from julei.engine.simd.arithmetic import as_floats, as_integers, fma, maximum, minimum, sqrt, where
from julei.engine.simd.functions import exp2, log2, polynomial
from julei.engine.simd.memory import gather, load, load_rows, prefetch, spread, spread_rows, store, zeros
from julei.engine.simd.shuffles import anywhere, least, lowest_bit, pack, total, transposed, two_least
from julei.engine.simd.tile import REGISTERS, VECTOR_BYTES, Tile, lanes

__all__ = [
    "REGISTERS",
    "VECTOR_BYTES",
    "Tile",
    "anywhere",
    "as_floats",
    "as_integers",
    "exp2",
    "fma",
    "gather",
    "lanes",
    "least",
    "load",
    "load_rows",
    "log2",
    "lowest_bit",
    "maximum",
    "minimum",
    "pack",
    "polynomial",
    "prefetch",
    "spread",
    "spread_rows",
    "sqrt",
    "store",
    "total",
    "transposed",
    "two_least",
    "where",
    "zeros",
]
