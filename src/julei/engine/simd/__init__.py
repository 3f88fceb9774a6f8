"""Portable SIMD for kernels.

A tile is a small grid of vector registers, `height` by `width`. Arithmetic and comparisons act on
every lane, and broadcast as NumPy's do: a column of splatted values minus a row of loaded vectors
gives all their differences, held in registers. Nothing here names an instruction set.
"""

from julei.engine.simd.arithmetic import as_floats, as_integers, fma, maximum, minimum, sqrt, where
from julei.engine.simd.functions import exp2, log2, polynomial
from julei.engine.simd.memory import gather, load, spread, store, zeros
from julei.engine.simd.shuffles import add_rows, evens, lowest_bit, odds, pack, push, total
from julei.engine.simd.tile import REGISTERS, VECTOR_BYTES, Tile, lanes

__all__ = [
    "REGISTERS",
    "VECTOR_BYTES",
    "Tile",
    "add_rows",
    "as_floats",
    "as_integers",
    "evens",
    "exp2",
    "fma",
    "gather",
    "lanes",
    "load",
    "log2",
    "lowest_bit",
    "maximum",
    "minimum",
    "odds",
    "pack",
    "polynomial",
    "push",
    "spread",
    "sqrt",
    "store",
    "total",
    "where",
    "zeros",
]
