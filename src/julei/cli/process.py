"""What the command sets up for its whole process: libraries, standard streams and signals."""

import gc
import io
import logging
import os
import signal
import sys
from typing import Any

from julei.errors import InputError

# Each BLAS reads one of these as it is loaded, and then starts no threads. `serial_blas` has the reasons.
_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_STOPPING_SIGNALS = [own for own in signal.Signals if own.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
_SIGPIPE = 13  # Windows has no name for it


class Stopped(BaseException):
    """Like Ctrl-C, it unwinds the run, which removes its drafts."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def configure_libraries() -> None:
    """Set what libraries read as they are imported."""
    os.environ.update(dict.fromkeys(_BLAS_THREADS, "1"))
    if (cores := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(cores):
        os.environ.setdefault("POLARS_MAX_THREADS", cores)
    os.environ["MPLBACKEND"] = "agg"  # a notebook passes on its own, which may not be installed here
    os.environ.setdefault("JULEI_COMPILE_AHEAD", "1")
    gc.set_threshold(100_000)  # imports and compiling make millions of objects that all stay
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it would warn of a home that it cannot write in


def stop_on_signals() -> None:
    """Raise `Stopped` on a plain kill or a hang-up, unless the caller has that ignored, as nohup does."""
    for own in _STOPPING_SIGNALS:
        if signal.getsignal(own) != signal.SIG_IGN:
            signal.signal(own, _stop)


def _stop(signal_number: int, _frame: object) -> None:
    for own in _STOPPING_SIGNALS:  # a closing terminal sends two, and the second must not cut the clean-up short
        signal.signal(own, lambda *_: None)
    raise Stopped(signal_number)


def guard_streams() -> None:
    """Make a failure to print results end the run with one message, and a failure to print messages harmless."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout = _Results(sys.stdout)
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr = _Messages(sys.stderr)


class _Messages(io.TextIOWrapper):
    """A standard stream that writes at once, and goes quiet after a failure."""

    def __init__(self, stream: Any) -> None:
        # A console that lacks a character must not end the run.
        super().__init__(stream.buffer, stream.encoding, errors="backslashreplace")

    def write(self, text: str) -> int:
        try:
            super().write(text)
            self.flush()
        except OSError as error:
            # Python flushes again at exit, so what is left in the buffer needs somewhere to go.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            self._failed(error)
        return len(text)

    def _failed(self, error: OSError) -> None:
        """Carry on, since the job is worth more than the word of its progress."""


class _Results(_Messages):
    def _failed(self, error: OSError) -> None:
        if isinstance(error, BrokenPipeError):  # the reader, such as head, has all that it wants
            raise Stopped(_SIGPIPE)
        raise InputError(f"Cannot write to standard output: {error.strerror}.")
