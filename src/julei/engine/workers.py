"""A shelf on Dask's workers. Each group is a future, which Dask makes again if its worker is lost."""

import contextlib
import importlib
import pickle
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from julei.engine import progress
from julei.engine.resources import serial_blas
from julei.engine.threads import Outcome, threads
from julei.errors import InputError

try:
    import cloudpickle
    import dask
    import distributed
    from distributed.client import ClosedClientError
except ImportError:
    raise InputError("Dask is not installed; install julei with its extra 'dask'.") from None

__all__ = ["Workers", "dask", "distributed"]

IDLE_SECONDS = 60.0  # of waiting on a scheduler that is silent, or has no worker that can run a task
_POLL_SECONDS = 0.5


@dataclass
class Workers:
    client: Any
    address: str
    groups: Sequence[Any] = ()
    seconds: Sequence[Any] | None = None  # groups whose items are paired with theirs
    owner: Any = None  # of a connection that was made for this job, and ends with its last shelf

    def map(self, step: Callable[..., Outcome], *arguments: Any) -> list[Outcome]:
        with self._faults():
            return [outcome for group in self.client.gather(self._run(step, arguments)) for outcome in group]

    def kept(self, step: Callable[..., Any], *arguments: Any) -> Self:
        with self._faults():
            return replace(self, groups=self._run(step, arguments), seconds=None)

    def beside(self, other: Self) -> Self:
        return replace(self, seconds=other.groups)

    def holding(self, groups: Sequence[Any]) -> Self:
        """Groups may be delayed. They are never scattered, since Dask could not make those again."""
        with self._faults():
            tasks = [g if dask.is_dask_collection(g) else dask.delayed(pickle.loads)(pickle.dumps(g)) for g in groups]
            return replace(self, groups=self.client.compute(tasks), seconds=None)

    def close(self) -> None:
        if self.owner:
            self.owner.close()

    def checked(self) -> Self:
        """Steps travel by name, so every machine must mean the same by them."""

        def version() -> str:  # a local function travels whole, so it runs where julei is absent
            return str(importlib.import_module("julei").__version__)

        with self._faults():
            try:
                versions = {self.client.run_on_scheduler(version), *self.client.run(version).values()}
            except ImportError:
                versions = {"none"}
        if others := versions - {version()}:
            raise InputError(f"The Dask scheduler and workers need julei {version()}, and one has {min(others)}.")
        return self

    def _run(self, step: Callable[..., Any], arguments: tuple[Any, ...]) -> list[Any]:
        # Pickled here, so that the scheduler passes the work on unopened.
        work, name = cloudpickle.dumps((step, arguments)), f"julei{step.__name__}"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a model that holds rows of the summary
            futures = self.client.map(
                partial(_each, work), *filter(None, [self.groups, self.seconds]), key=name, pure=False
            )
        self._wait(futures)
        if failed := next((future for future in futures if future.status in ("error", "cancelled")), None):
            failed.result()
        return list(futures)

    def _wait(self, futures: list[Any]) -> None:
        """Dask itself would wait for ever on a scheduler that is silent, or whose workers are gone or paused."""
        last_active = time.monotonic()
        for future in futures:
            while not future.done():
                try:
                    future.exception(_POLL_SECONDS)
                except TimeoutError:
                    if not (obstacle := self._obstacle()):
                        last_active = time.monotonic()
                    elif time.monotonic() - last_active > IDLE_SECONDS:
                        raise InputError(f"The Dask scheduler at {self.address} {obstacle}.") from None
                progress.pulse()

    def _obstacle(self) -> str | None:
        """Say why no task can run now, if that is so. A paused worker finishes its tasks, but starts no more."""
        cluster = self.client.sync(self.client.scheduler.identity, n_workers=-1, callback_timeout=IDLE_SECONDS)
        workers = list(cluster["workers"].values())
        if not workers:
            return "has no workers"
        if any(_task_count(worker, "executing", "long-running") for worker in workers):
            return None
        paused = [worker for worker in workers if worker["status"] == "paused"]
        if len(paused) == len(workers) or any(_task_count(worker, "ready", "waiting") for worker in paused):
            return "waits on workers that have paused for lack of memory; give each worker more"
        return None

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker:
            raise InputError(
                "The same part killed one Dask worker after another, most likely for lack of memory; "
                "give the workers more, or split the input into smaller files."
            ) from None
        except (CancelledError, ClosedClientError, OSError, RuntimeError, AttributeError) as error:
            if self.client.status == "running" and not isinstance(
                error, TimeoutError | distributed.core.CommClosedError
            ):
                raise
            raise InputError(f"The Dask scheduler at {self.address} has stopped, or cannot be reached.") from None


def _task_count(worker: dict[str, Any], *states: str) -> int:
    counts = worker["metrics"].get("task_counts", {})
    return sum(counts.get(state, 0) for state in states)


def _each(work: bytes, *groups: Iterable[Any]) -> list[Any]:
    step, arguments = pickle.loads(work)
    with threads(1), serial_blas():  # the worker has threads of its own
        return [step(item, *arguments) for item in (zip(*groups, strict=True) if groups[1:] else groups[0])]
