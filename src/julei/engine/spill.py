"""Files that hold what memory should not, and vanish with their owner or the process."""

import mmap
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import IO, Any

from julei.engine.arrays import round_up
from julei.errors import InputError

_ALIGNMENT = 64


class Spill:
    """Either plain bytes, or a series of objects. The file has no name, so no other process can open it."""

    def __init__(self) -> None:
        try:
            self.file: IO[bytes] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"Cannot make a temporary file: {error.strerror}. Set TMPDIR to a folder.") from None
        weakref.finalize(self, self.file.close)
        self._size = 0

    def write(self, blocks: Iterable[bytes | memoryview]) -> None:
        for block in blocks:
            self._size += len(block)
            try:
                while block:
                    block = memoryview(block)[self.file.write(block) :]
            except OSError as error:
                raise InputError(
                    f"Cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}. "
                    "Free some space, or set TMPDIR to another folder."
                ) from None

    def append(self, item: Any) -> "Spot":
        arrays: list[pickle.PickleBuffer] = []
        rest, spans = pickle.dumps(item, 5, buffer_callback=arrays.append), list[tuple[int, int]]()
        for block in (memoryview(rest), *(array.raw() for array in arrays)):
            start = round_up(self._size, _ALIGNMENT if spans else mmap.ALLOCATIONGRANULARITY)
            self.write([bytes(start - self._size), block])
            spans.append((start, self._size))
        return Spot(self, spans)


class Spot:
    """Where an object's pickle and its arrays lie. Iterating gives the object."""

    def __init__(self, spill: Spill, spans: list[tuple[int, int]]) -> None:
        self._spill, self._spans = spill, spans

    def __iter__(self) -> Iterator[Any]:
        """Its arrays are read-only views of the file, which take memory only while they are in use."""
        first, last = self._spans[0][0], self._spans[-1][1]
        pages = memoryview(mmap.mmap(self._spill.file.fileno(), last - first, access=mmap.ACCESS_READ, offset=first))
        rest, *arrays = (pages[start - first : stop - first] for start, stop in self._spans)
        yield pickle.loads(rest, buffers=arrays)
