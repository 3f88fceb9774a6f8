"""Progress on standard error. Quick work shows nothing."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

_QUIET_SECONDS = 1.0
_LOG_SECONDS = 10.0


class _Display:
    """A spinner on a terminal; elsewhere, such as in a log or a notebook, a line now and then."""

    def __init__(self) -> None:
        self.stage = "Working"
        self.thread = threading.get_ident()
        self.status: Any = None
        self.terminal = sys.stderr is not None and sys.stderr.isatty()
        self.began = time.monotonic()
        self.due = self.began + (_QUIET_SECONDS if self.terminal else _LOG_SECONDS)

    def refresh(self) -> None:
        now = time.monotonic()
        if now < self.due:
            return
        self.due = now + (0.1 if self.terminal else _LOG_SECONDS)
        text = f"{self.stage} ({now - self.began:.0f} s)"
        if not self.terminal:
            print(f"julei: {text}", file=sys.stderr, flush=True)
        elif self.status:
            self.status.update(text)
        else:
            from rich.console import Console

            self.status = Console(stderr=True).status(text)
            self.status.start()


_display: ContextVar[_Display | None] = ContextVar("progress", default=None)


@contextlib.contextmanager
def shown() -> Iterator[None]:
    """Show the progress of the work inside the block."""
    if _display.get():
        yield
        return
    display = _Display()
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
        if display.status:
            display.status.stop()


def _current() -> _Display | None:
    """Return the display, except to the helper threads that inherit it."""
    display = _display.get()
    return display if display and display.thread == threading.get_ident() else None


def stage(text: str) -> None:
    """Say what is being done now."""
    if display := _current():
        display.stage = text
        display.refresh()


def pulse() -> None:
    """Say that work goes on."""
    if display := _current():
        display.refresh()
