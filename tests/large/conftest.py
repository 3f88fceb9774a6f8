import contextlib
import logging
import os
import signal

import pytest
from distributed import Client, LocalCluster

from julei.engine.workers import Workers
from julei.tables import parts, survey


@contextlib.contextmanager
def _started(workers):
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(
        host="127.0.0.1", n_workers=workers, threads_per_worker=1, silence_logs=logging.CRITICAL, **quiet
    ) as cluster:
        yield cluster


@pytest.fixture(scope="package")
def cluster():
    """A real scheduler and two worker processes, on loopback."""
    with _started(2) as cluster:
        yield cluster


@pytest.fixture
def idle_cluster():
    with _started(0) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture
def during_step(monkeypatch):
    """Do something once the tasks of the n-th step of that name have been sent, and return whether it was done."""

    def arrange(name, n, action):
        wait, seen = Workers._wait, []

        def interrupted(self, futures):
            seen.extend([None] * (name in futures[0].key))
            if len(seen) == n and name in futures[0].key:
                action()
            wait(self, futures)

        monkeypatch.setattr(Workers, "_wait", interrupted)
        return lambda: len(seen) >= n

    return arrange


@pytest.fixture
def kill_a_worker(cluster, client):
    """The one that holds the most."""

    def kill():
        held = client.has_what()
        nanny = max(cluster.workers.values(), key=lambda nanny: len(held.get(nanny.worker_address, ())))
        os.kill(nanny.pid, signal.SIGKILL)

    return kill


@pytest.fixture
def small_parts(monkeypatch):
    """So that a few thousand rows make many parts, and are more than a sample."""
    monkeypatch.setattr(parts, "PART_BYTES", 110_000)
    monkeypatch.setattr(survey, "MOST_ROWS", 3000)
