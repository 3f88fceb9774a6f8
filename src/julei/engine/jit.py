"""The one way that code is compiled.

Compiled code is serial, releases the GIL and never allocates: drivers hand it its arrays, and small
work areas come from `scratch`. That leaves out reference counting, which costs both run time and
compile time.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array

from julei.engine.cache import DiskCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, for calls from Python and from other kernels, and keep the result on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = DiskCache(f"{function.__module__}.{function.__name__}")
    # Otherwise each constant that another kernel passes would compile this one again.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda given, named: template(tuple(map(types.unliteral, given)), named)
    return cast(Function, dispatcher)


def part(
    *, of: Callable[..., Any] | None = None, on: type | None = None, reorder: bool = False, inline: bool = True
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Mark a function that only kernels call; it is compiled into them.

    `of=f, on=T` makes it the version of the part `f` for a first argument of the named tuple `T`.
    `reorder` lets sums be reassociated, so that a plain loop vectorises. A part that is not `inline`
    and calls `keep_apart` gets the registers to itself.
    """

    def register(function: Function) -> Function:
        versions = (of or function).__dict__.setdefault("versions", {})
        versions[on] = function
        options = {**_OPTIONS, "forceinline": inline, "fastmath": {"contract", "reassoc"} if reorder else False}

        def choose(*arguments: Any) -> Function | None:
            chosen = versions.get(getattr(arguments[0], "instance_class", None), versions[None])
            return function if chosen is function else None

        overload(of or function, jit_options=options, strict=False)(choose)
        return function

    return register


def driver(function: Function) -> Function:
    """A loop over steps that is compiled whole when its first argument is a named tuple of arrays.

    On a source of blocks it stays plain Python, with threads and Ctrl-C between steps. On one small
    block, where Python's overhead would be most of the time, the same code runs as one kernel.
    """
    compiled = kernel(function)

    @functools.wraps(function)
    def run(rows: Any, *arguments: Any) -> Any:
        return (compiled if isinstance(rows, tuple) else function)(rows, *arguments)

    return same_as(compiled)(cast(Function, run))


def same_as(compiled: Any) -> Callable[[Function], Function]:
    """Let compiled code that calls the decorated Python function call the kernel `compiled` instead."""

    def register(function: Function) -> Function:
        function.__dict__["_numba_type_"] = numba.typeof(compiled)
        return function

    return register


def primitive(define: Callable[..., Any]) -> Any:
    """An operation written in LLVM: `define` takes its arguments' types, and returns a signature and
    a code generator. Constants arrive as literal types."""
    return intrinsic(prefer_literal=True)(define)


@primitive
def scratch(_: Any, shape: Any, dtype: Any) -> Any:
    """An uninitialised array of a constant shape on the stack. It lasts until the function returns."""
    lengths = [length.literal_value for length in (shape if isinstance(shape, types.BaseTuple) else [shape])]
    model, result = np.empty(lengths, dtype.dtype.name), types.Array(dtype.dtype, len(lengths), "C")

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(result.dtype), size=model.size)
        data.align = 64
        array = context.make_array(result)(context, builder)
        sizes, steps = ([context.get_constant(types.intp, n) for n in part] for part in (model.shape, model.strides))
        populate_array(array, data=data, shape=sizes, strides=steps, itemsize=steps[-1], meminfo=None)
        return array._getvalue()

    return result(shape, dtype), generate


@primitive
def keep_apart(_: Any) -> Any:
    """Never inline the part that calls this."""
    return types.none(), lambda _context, builder, *_: builder.function.attributes.add("noinline")


@primitive
def replace_if(_: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    """Atomically set `array[index]` to `value` if it holds `expected`, and say whether it did."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        old, new = (context.cast(builder, values[i], signature.args[i], array.dtype) for i in (2, 3))
        return builder.extract_value(builder.cmpxchg(builder.gep(data, [values[1]]), old, new, "seq_cst"), 1)

    return types.boolean(array, types.intp, expected, value), generate
