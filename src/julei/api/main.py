"""cluster() and load()."""

import os
from pathlib import Path
from typing import Any, Unpack

from julei.analysis.model import read_model
from julei.analysis.options import MethodOptions, check_count, counts_asked
from julei.analysis.run import Request, analyse
from julei.api.results import Model, Result
from julei.engine import progress
from julei.engine.threads import threads as using_threads
from julei.tables.plan import Choosing, open_table
from julei.tables.reduce import amount_asked
from julei.tables.scale import check_scale


def cluster(
    data: Any,
    method: str = "auto",
    k: Any = None,
    scale: str = "auto",
    seed: int = 0,
    *,
    threshold: float | None = None,
    metric: str | None = None,
    p: float | None = None,
    reduce: str | None = None,
    distances: bool | None = None,
    threads: int | None = None,
    init: Any = None,
    n_init: int | None = None,
    max_iter: int | None = None,
    batch_size: int | None = None,
    gini_threshold: float | None = None,
    steps: bool = False,
    **options: Unpack[Choosing],
) -> Result:
    """Read, prepare and cluster a table, choosing what is not given.

    `data` is a path, or a pandas, Polars, Arrow or NumPy table. `k` is a number, a range or a list.
    The keywords are the options of `julei cluster`, among them `columns`, `ignore`, `id`, `describe`,
    `kind`, `missing`, `weights`, `column_weights` and `sheet`. Bad input raises `InputError`.

    >>> result = cluster({"age": [1, 3, 5, 8, 43, 45, 49]}, k=2)
    >>> result.labels.tolist()
    [0, 0, 0, 0, 1, 1, 1]
    """
    check_count("--seed", seed, 0)
    own = MethodOptions(init, n_init, max_iter, batch_size, threshold, gini_threshold, steps or None)
    request = Request(
        method, counts_asked(k), check_scale(scale), amount_asked(reduce), metric, p, distances, int(seed), own
    )
    with using_threads(threads), progress.shown():
        progress.stage("Reading the table")
        return Result(analyse(open_table(data, options), options, request))


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. Loading never runs code from the file."""
    return Model(read_model(Path(path)))
