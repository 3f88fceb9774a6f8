"""Joining a Dask cluster, or starting one on this machine."""

import contextlib
import logging
import re
import shutil
import tempfile
import weakref
from dataclasses import replace
from typing import Any

from julei.engine.memory import PROGRAM_BYTES, total
from julei.engine.threads import thread_count
from julei.engine.workers import Workers, dask, distributed
from julei.errors import InputError

ANSWER_SECONDS = 10.0
WORKER_BYTES = 700 << 20  # the least in which a worker holds the program, Dask and one part
_LOOPBACK = "127.0.0.1"
_LOCAL_SETTINGS: dict[str, Any] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A worker with one thread frees nothing by pausing, so it would never resume. It still spills to disk.
    "distributed.worker.memory.pause": False,
    # Dask would set it to 1 in this process too, and so leave every later job with one thread.
    "distributed.nanny.pre-spawn-environ.OMP_NUM_THREADS": None,
}


class _Owner:
    """Closes a connection when it is collected, or else at exit."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.close = weakref.finalize(self, stack.pop_all().close)


def current() -> Workers | None:
    """The workers of the client that Dask's own collections would use."""
    try:
        client = distributed.get_client()
    except ValueError:
        return None
    return connect(client)


def connect(scheduler: Any, memory: int | None = None) -> Workers:
    """`scheduler` is a client, an address, or "local" for a cluster that shares `memory` on this machine."""
    if isinstance(scheduler, distributed.Client):
        if scheduler.status != "running":
            raise InputError("The Dask client is closed, or its scheduler has stopped.")
        return Workers(scheduler, scheduler.scheduler.address).checked()
    if not isinstance(scheduler, str):
        raise InputError(f"--scheduler takes an address, a Dask client or 'local', not {scheduler!r}.")
    with contextlib.ExitStack() as stack:
        target = _local_cluster(stack, memory) if scheduler == "local" else _checked(scheduler)
        try:
            client = distributed.Client(target, timeout=ANSWER_SECONDS, set_as_default=False)
        except OSError as error:
            reason = re.sub(r"^in <.*?>: ", "", str(error.__cause__ or error))
            raise InputError(f"Cannot reach a Dask scheduler at {scheduler} ({reason}).") from None
        stack.callback(_leave, client)
        return replace(Workers(client, client.scheduler.address).checked(), owner=_Owner(stack))


def _checked(address: str) -> str:
    """A client that fails for any reason but the network's is left half open."""
    try:
        distributed.comm.get_address_host_port(address)
    except ValueError:
        raise InputError(f"--scheduler takes an address such as tls://host:8786, or local; not {address!r}.") from None
    try:
        context = distributed.Security().get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use the TLS files that Dask's settings name: {error}.") from None
    if address.startswith("tls") and context is None:
        raise InputError(
            f"{address} needs Dask's TLS settings: distributed.comm.tls.ca-file, client.cert and client.key."
        )
    return address


def _leave(client: Any) -> None:
    """A client that was trying to reconnect logs a traceback as it is closed."""
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL):
        client.close()


def _local_cluster(stack: contextlib.ExitStack, memory: int | None) -> Any:
    """Start a worker for each thread, or as many as the memory holds beside this process.

    Whoever reaches a scheduler can run code, so it has throwaway TLS keys, and its web servers serve nothing.
    """
    shared = min(memory or total(), total()) - PROGRAM_BYTES
    count = max(1, min(thread_count(), shared // WORKER_BYTES))
    folder = tempfile.mkdtemp(prefix="julei-")
    stack.callback(shutil.rmtree, folder, ignore_errors=True)
    with dask.config.set(_LOCAL_SETTINGS | {"temporary-directory": folder}):
        cluster = distributed.LocalCluster(
            host=_LOOPBACK,
            security=True,
            n_workers=count,
            threads_per_worker=1,
            memory_limit=max(shared // count, WORKER_BYTES),
            env={"POLARS_MAX_THREADS": "1"},
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
            preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],  # Ctrl-C is ours to act on
        )
    return stack.enter_context(cluster)
