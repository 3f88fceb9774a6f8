"""The tile type, sized to the host, and its form in LLVM."""

from typing import Any, TypeAlias

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, register_model

from julei.engine.jit import primitive

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Where registers are 16 bytes (Arm), LLVM makes each vector a pair of them.
VECTOR_BYTES, REGISTERS = (64, 32) if "+avx512f" in _FEATURES.split(",") else (32, 16)

Tile: TypeAlias = Any  # how kernels annotate a tile


class TileType(types.Type):  # type: ignore[misc]
    """`height` by `width` vectors. A comparison gives a tile of booleans with the same lanes."""

    def __init__(self, dtype: Any, height: int, width: int, lanes: int | None = None) -> None:
        self.dtype, self.height, self.width = dtype, height, width
        self.lanes: int = lanes or VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Tile({dtype}x{self.lanes}, {height}, {width})")

    @property
    def vector(self) -> Any:
        if isinstance(self.dtype, types.Float):
            return ir.VectorType(ir.FloatType() if self.dtype.bitwidth == 32 else ir.DoubleType(), self.lanes)
        return ir.VectorType(ir.IntType(getattr(self.dtype, "bitwidth", 1)), self.lanes)

    def split(self, builder: Any, value: Any) -> list[Any]:
        """The vectors of a tile, row by row."""
        return cgutils.unpack_tuple(builder, value, self.height * self.width)

    def splat(self, builder: Any, scalar: Any) -> Any:
        first = builder.insert_element(ir.Constant(self.vector, ir.Undefined), scalar, ir.IntType(32)(0))
        return shuffle(builder, first, first, [0] * self.lanes)


@register_model(TileType)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, tile: TileType) -> None:
        super().__init__(manager, tile, ir.ArrayType(tile.vector, tile.height * tile.width))


def shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))


def call(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    """Call the LLVM intrinsic `name`, in its version for the vector that is the last argument."""
    vector = arguments[-1].type
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, arguments, fastmath=flags)


@primitive
def lanes(_: Any, array: Any) -> Any:
    """How many of the array's elements fill a vector: a constant."""
    count = TileType(array.dtype, 1, 1).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)
