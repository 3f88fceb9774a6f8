"""Logarithms and powers of float64 tiles, to within a few units in the last place."""

import math

from julei.engine.jit import part
from julei.engine.simd.arithmetic import as_floats, as_integers, fma, maximum, minimum
from julei.engine.simd.tile import Tile

_ROUNDER = 1.5 * 2.0**52  # adding it rounds to a whole number, which is then the low bits
_ROOT_HALF = 0x3FE6A09E667F3BCD
_ONE, _MANTISSA, _TWO_TO_52 = 0x3FF << 52, (1 << 52) - 1, 0x433 << 52
_ATANH = tuple(2 / math.log(2) / odd for odd in range(19, 0, -2))
_EXP2 = tuple(math.log(2) ** n / math.factorial(n) for n in range(13, -1, -1))


@part()
def log2(x: Tile) -> Tile:
    """Of positive numbers; 0 gives about −1023."""
    bits = as_integers(x) + (_ONE - _ROOT_HALF)  # so that the mantissa lies in [√½, √2)
    exponent = as_floats(bits >> 52 | _TWO_TO_52) - (2.0**52 + 1023)
    mantissa = as_floats((bits & _MANTISSA) + _ROOT_HALF)
    ratio = (mantissa - 1) / (mantissa + 1)
    return fma(polynomial(ratio * ratio, _ATANH), ratio, exponent)


@part()
def exp2(x: Tile) -> Tile:
    """2 to the power x; 0 from −1023 down."""
    x = minimum(maximum(x, -1023.0), 1023.0)
    rounded = x + _ROUNDER
    return polynomial(x - (rounded - _ROUNDER), _EXP2) * as_floats(as_integers(rounded) + 1023 << 52)


@part()
def polynomial(x: Tile, coefficients: tuple[float, ...]) -> Tile:
    """Highest power first."""
    value = fma(x, coefficients[0], coefficients[1])
    for i in range(2, len(coefficients)):
        value = fma(value, x, coefficients[i])
    return value
