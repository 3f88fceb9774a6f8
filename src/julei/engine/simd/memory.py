"""Moving tiles to and from C-ordered arrays. Nothing is bounds-checked: callers pad their arrays."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from julei.engine.jit import primitive
from julei.engine.simd.tile import TileType


def _index(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
    if not isinstance(kind, types.BaseTuple):
        return [context.cast(builder, value, kind, types.intp)]
    parts = zip(cgutils.unpack_tuple(builder, value), kind, strict=True)
    return [context.cast(builder, *part, types.intp) for part in parts]


def _address(context: Any, builder: Any, kind: Any, array: Any, index: list[Any]) -> Any:
    structure = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, structure, index, boundscheck=False)


def _run(context: Any, builder: Any, signature: Any, values: Any, count: int, step: int = 1) -> list[Any]:
    """Addresses `step` elements apart, from the array and index that are a call's first arguments."""
    index = _index(context, builder, signature.args[1], values[1])
    first = _address(context, builder, signature.args[0], values[0], index)
    return [cgutils.gep(builder, first, offset * step) for offset in range(count)]


def _picked(context: Any, builder: Any, signature: Any, values: Any, count: int) -> list[Any]:
    """The addresses of `array[rows[at + i], column]`, from a call's arguments rows, at, array, column."""
    rows, _, array, column = signature.args[:4]
    rest = _index(context, builder, column, values[3])
    places = _run(context, builder, signature, values, count)
    picked = (_index(context, builder, rows.dtype, builder.load(place)) for place in places)
    return [_address(context, builder, array, values[2], row + rest) for row in picked]


def _splatted(builder: Any, tile: TileType, addresses: list[Any]) -> Any:
    return cgutils.pack_array(builder, [tile.splat(builder, builder.load(address)) for address in addresses])


def _loaded(builder: Any, tile: TileType, addresses: list[Any]) -> Any:
    pointers = [builder.bitcast(address, tile.vector.as_pointer()) for address in addresses]
    return cgutils.pack_array(builder, [builder.load(pointer, align=1) for pointer in pointers])


def _loader(tile: TileType) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _loaded(builder, tile, _run(context, builder, signature, values, tile.height * tile.width, tile.lanes))

    return generate


@primitive
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """A row of `width` vectors, from the elements that start at `array[index]`."""
    tile = TileType(array.dtype, 1, width.literal_value)
    return tile(array, index, width), _loader(tile)


@primitive
def store(_: Any, array: Any, index: Any, tile: Any) -> Any:
    """Write a tile from `array[index]` on. Each row of the tile goes to the next row of the array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first, *rest = _index(context, builder, index, values[1])
        for position, vector in enumerate(tile.split(builder, values[2])):
            row, column = divmod(position, tile.width)
            start = _address(context, builder, array, values[0], [builder.add(first, first.type(row)), *rest])
            address = cgutils.gep(builder, start, column * tile.lanes)
            builder.store(vector, builder.bitcast(address, tile.vector.as_pointer()), align=1)

    return (types.none(array, index, tile), generate) if tile.dtype == array.dtype else None


@primitive
def spread(_: Any, array: Any, index: Any, height: Any) -> Any:
    """A column of `height` vectors, each filled with one of the elements that start at `array[index]`."""
    tile = TileType(array.dtype, height.literal_value, 1)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _splatted(builder, tile, _run(context, builder, signature, values, tile.height))

    return tile(array, index, height), generate


@primitive
def gather(_: Any, rows: Any, at: Any, array: Any, column: Any) -> Any:
    """A square of as many vectors as lanes: vector i starts at `array[rows[at + i], column]`."""
    tile = TileType(array.dtype, TileType(array.dtype, 1, 1).lanes, 1)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _loaded(builder, tile, _picked(context, builder, signature, values, tile.height))

    return tile(rows, at, array, column), generate


@primitive
def load_rows(_: Any, array: Any, index: Any, height: Any, width: Any) -> Any:
    """A tile from consecutive rows of an array that is just `width` vectors wide."""
    tile = TileType(array.dtype, height.literal_value, width.literal_value)
    return tile(array, index, height, width), _loader(tile)


@primitive
def zeros(_: Any, like: Any, height: Any, width: Any) -> Any:
    """A tile of zeros of an array's type."""
    tile = TileType(like.dtype, height.literal_value, width.literal_value)
    return tile(like, height, width), lambda context, *_: context.get_value_type(tile)(None)


@primitive
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into cache. An index out of range does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_run(context, builder, signature, values, 1)[0], cgutils.voidptr_t)
        read, keep, data = (cgutils.int32_t(value) for value in (0, 3, 1))
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        builder.call(
            cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"), [address, read, keep, data]
        )

    return types.none(array, index), generate


@primitive
def spread_rows(_: Any, rows: Any, at: Any, array: Any, column: Any, height: Any) -> Any:
    """A column of `height` vectors: vector i is filled with `array[rows[at + i], column]`."""
    tile = TileType(array.dtype, height.literal_value, 1)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _splatted(builder, tile, _picked(context, builder, signature, values, tile.height))

    return tile(rows, at, array, column, height), generate
