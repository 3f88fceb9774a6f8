import threading
import time

import numpy as np
import pytest

from julei.engine import progress
from julei.engine.blocks import Memory
from julei.engine.threads import parallel_map, threads


def test_outcomes_keep_their_order_and_nested_calls_finish():
    with threads(4):
        assert parallel_map(lambda i: sum(parallel_map(abs, range(i))), range(30)) == [
            i * (i - 1) // 2 for i in range(30)
        ]


def test_one_thread_means_the_callers_own():
    with threads(1):
        assert set(parallel_map(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}


def test_an_error_in_any_thread_reaches_the_caller():
    with threads(3), pytest.raises(ZeroDivisionError):
        parallel_map(lambda i: 1 / (i - 40), range(50))


def test_blocks_cover_the_rows_and_cannot_change_them():
    rows = np.asfortranarray(np.arange(900_003.0).reshape(-1, 3))
    blocks = Memory(rows).map(lambda block: block)
    assert len(blocks) > 1
    assert np.array_equal(np.concatenate([block.rows for block in blocks]), rows)
    assert all(block.rows[0, 0] == 3 * block.start and not block.rows.flags.writeable for block in blocks)


def test_only_long_work_shows_progress(capsys, monkeypatch):
    with progress.shown():
        progress.stage("Quick")
        later = time.monotonic() + 60
        monkeypatch.setattr(time, "monotonic", lambda: later)
        progress.stage("Slow")
    assert capsys.readouterr() == ("", "julei: Slow (60 s)\n")
