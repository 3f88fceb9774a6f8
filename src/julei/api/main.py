"""cluster() and load()."""

import os
from dataclasses import fields
from inspect import signature
from typing import Any, Unpack

from julei.analysis.archive import read_model
from julei.analysis.catalogue import method_named
from julei.analysis.model import family
from julei.analysis.options import MethodOptions, counts_asked
from julei.analysis.request import Request
from julei.analysis.run import analyse
from julei.analysis.story import Story
from julei.api.command import command_of
from julei.api.models import Model
from julei.api.results import Result
from julei.api.room import room_for
from julei.engine import progress
from julei.engine.checks import check_choice
from julei.engine.memory import bytes_asked
from julei.engine.paths import expand_home
from julei.engine.resources import Resources
from julei.methods.limits import Limits
from julei.report.account import Account
from julei.report.language import language_asked
from julei.tables.plan import Choosing, open_large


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
    memory: int | str | None = None,
    scheduler: Any = None,
    init: Any = None,
    n_init: int | None = None,
    max_iter: int | None = None,
    batch_size: int | None = None,
    gini_threshold: float | None = None,
    gamma: float | None = None,
    eps: float | None = None,
    min_samples: int | None = None,
    min_cluster_size: int | None = None,
    selection: str | None = None,
    intervals: int | None = None,
    density: float | None = None,
    covariance: str | None = None,
    neighbours: int | None = None,
    must_link: Any = None,
    cannot_link: Any = None,
    min_size: int | None = None,
    max_size: int | None = None,
    split_loose: float | None = None,
    merge_close: float | None = None,
    drop_small: float | None = None,
    outliers: str = "flag",
    steps: bool = False,
    lang: str | None = None,
    **options: Unpack[Choosing],
) -> Result:
    """Read, prepare and cluster a table, choosing what is not given.

    `data` is a file, a folder or a pattern; a pandas, Polars, Arrow or NumPy table; or a Dask array or frame.
    Files that do not fit in `memory` are read in parts, and `scheduler` is the address of a Dask cluster, a
    client or "local". `k` is a number, a range or a list.

    The keywords are the options of `julei cluster`, among them `columns`, `ignore`, `id`, `describe`,
    `kind`, `missing`, `weights`, `column_weights` and `sheet`. Bad input raises `InputError`.

    >>> result = cluster({"age": [1, 3, 5, 8, 43, 45, 49]}, k=2)
    >>> result.labels.tolist()
    [0, 0, 0, 0, 1, 1, 1]
    """
    given: dict[str, Any] = dict(locals())
    del given["data"], given["options"], given["scheduler"]
    defaults = {name: own.default for name, own in signature(cluster).parameters.items()}
    command, lang = command_of(data, given | options, defaults), language_asked(lang)
    given["steps"] = steps or None
    check_choice("--outliers", outliers, ("flag", "aside"))
    request = Request.checked(scale, reduce, metric, p, distances, seed)._replace(
        method=method,
        limits=Limits(split_loose, merge_close, drop_small).check(),
        counts=counts_asked(k),
        options=MethodOptions(**{option.name: given[option.name] for option in fields(MethodOptions)}),
        sets_aside=outliers == "aside",
    )
    if not request.is_auto:
        family(method_named(method))  # importing it may load SciPy's own BLAS, which must be there to be limited
    resources = Resources(threads, bytes_asked(memory))
    with resources.applied(), room_for(resources.memory, scheduler, request.is_ordered, request.whole_for) as room:
        progress.stage("Reading the table")
        analysis = analyse(open_large(data, options, room), options, request)
        return Result(Account(analysis, Story(analysis), lang, command), resources)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model, or the one in a folder of results. Loading never runs code from the file."""
    location = expand_home(path)
    return Model(read_model(location / "model.julei" if location.is_dir() else location))
