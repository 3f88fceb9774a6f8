"""Compiled kernels on disk, safe against edits, concurrent first runs, damage and read-only homes.

Numba's own cache misses an edit to a callee in another file, shares one index among signatures,
which two processes can corrupt, and raises where no folder is writable. This one keeps a file per
signature, named after everything that the machine code depends on.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import uuid
import zlib
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from julei.engine.paths import expand_home

_PACKAGE = Path(__file__).parent.parent
_COMPILED_LAYERS = ("engine", "spaces", "search", "validity", "methods")


@functools.cache
def _build() -> str:
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for layer in _COMPILED_LAYERS:
        for path in sorted((_PACKAGE / layer).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def folder() -> Path:
    """Where this build's kernels are kept."""
    root = os.environ.get("JULEI_CACHE_DIR") or platformdirs.user_cache_dir("julei")
    return expand_home(root) / _build()


def is_cold(package: str) -> bool:
    """Whether none of a package's kernels is kept yet, though they could be."""
    with contextlib.suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.access(folder(), os.W_OK) and not any(folder().glob(f"julei.{package}.*"))


@functools.cache
def _announce() -> None:
    print(
        "julei: compiling what this job needs for your processor, which is done only once.", file=sys.stderr, flush=True
    )


class DiskCache(NullCache):  # type: ignore[misc]
    """The cache of one kernel, in the shape that Numba's dispatcher calls."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _path(self, arguments: Any, codegen: Any) -> Path:
        key = hashlib.sha256(f"{tuple(arguments)} {codegen.magic_tuple()}".encode())
        return folder() / f"{self._name}-{key.hexdigest()[:16]}"

    def load_overload(self, arguments: Any, context: Any) -> Any:
        try:  # zlib's checksum keeps a damaged file from being run
            stored = zlib.decompress(self._path(arguments, context.codegen()).read_bytes())
        except (OSError, zlib.error):
            _announce()
            return None
        return CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, arguments: Any, compiled: Any) -> None:
        path = self._path(arguments, compiled.codegen)
        draft = path.with_name(uuid.uuid4().hex)
        with contextlib.suppress(OSError):  # without a cache, the next run merely compiles again
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                draft.write_bytes(zlib.compress(dumps(compiled._reduce()), 1))
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
