"""julei cluster"""

from typing import Annotated

from julei.analysis.catalogue import METHODS, taking
from julei.cli import options as o
from julei.cli.options import METHOD, option
from julei.cli.output import checked_folder, finish


def cluster(
    file: o.File,
    method: Annotated[str, option(METHOD, f"auto (default), {', '.join(METHODS)}.", "NAME", "--method", "-m")] = "auto",
    k: Annotated[
        str | None, option(METHOD, "The number of clusters, or a range to choose from, as in 2-15.", "K", "-k", "--k")
    ] = None,
    threshold: o.Threshold = None,
    init: Annotated[
        str | None,
        option(
            METHOD,
            f"auto, k-means++, random, first, a file of centres, or centres as in `'1,2;3,4'` ({taking('init')}).",
            "START",
        ),
    ] = None,
    n_init: Annotated[int | None, option(METHOD, f"Restarts ({taking('n_init')}).", "N")] = None,
    max_iter: Annotated[
        int | None, option(METHOD, f"The most passes over the rows ({taking('max_iter')}).", "N")
    ] = None,
    batch_size: Annotated[int | None, option(METHOD, f"Rows in a batch ({taking('batch_size')}).", "N")] = None,
    gini_threshold: Annotated[
        float | None, option(METHOD, f"0.3 by default ({taking('gini_threshold')}).", "G")
    ] = None,
    steps: Annotated[bool, option(METHOD, f"Show each step ({taking('steps')}).", None, "--steps")] = False,
    seed: Annotated[int, option(METHOD, "One seed gives one answer; 0 by default.", "N")] = 0,
    threads: o.Threads = None,
    columns: o.Columns = None,
    ignore: o.Ignore = None,
    id: o.Id = None,
    describe: o.Describe = None,
    kind: o.Kind = None,
    missing: o.Missing = None,
    weights: o.Weights = None,
    column_weights: o.ColumnWeights = None,
    scale: o.Scale = "auto",
    reduce: o.Reduce = None,
    metric: o.Metric = None,
    p: o.Power = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    header: o.Header = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    distances: o.Distances = None,
    out: o.Out = None,
    format: o.Format = "csv",
    force: o.Force = False,
    as_json: o.Json = False,
) -> None:
    """Find the clusters in a table, explain them, and save a model for new rows."""
    keywords = o.keywords(locals())
    checked_folder(out, format, force, file)
    from julei.api import main

    finish(main.cluster(file, **keywords), file, out, format, force, as_json)
