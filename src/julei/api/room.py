"""Where a call may run, from `memory` and `scheduler`."""

import contextlib
from collections.abc import Iterator
from typing import Any

from julei.tables.opening import Room


@contextlib.contextmanager
def room_for(memory: int | None, scheduler: Any, in_order: bool, whole_for: str = "") -> Iterator[Room]:
    """A connection outlives the block, for the sake of the result, unless the block fails."""
    room = Room(memory, None, in_order, whole_for)
    if scheduler is None:
        yield room
        return
    room.check_shared()
    from julei.engine.joining import connect

    workers = connect(scheduler, room.memory)
    try:
        yield room._replace(workers=workers)
    except BaseException:
        workers.close()
        raise
