"""Files that hold what memory should not, and vanish with their owner or the process."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError


class Spill:
    def __init__(self) -> None:
        self.file: IO[bytes] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self._ends = [0]

    def write(self, blocks: Iterable[bytes]) -> None:
        for block in blocks:
            try:
                while block:
                    block = block[self.file.write(block) :]
            except OSError as error:
                raise InputError(
                    f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}."
                ) from None

    def append(self, records: Array) -> None:
        self._dtype = records.dtype
        self.write([records.tobytes()])
        self._ends.append(self._ends[-1] + records.nbytes)

    def __iter__(self) -> Iterator[Array]:
        """The arrays that were appended."""
        for start, stop in zip(self._ends, self._ends[1:], strict=False):
            self.file.seek(start)
            yield np.frombuffer(self.file.read(stop - start), self._dtype)
