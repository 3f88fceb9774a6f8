"""julei outliers"""

from pathlib import Path
from typing import Annotated

from julei.cli import options as o
from julei.cli.files import check_outputs, figure_path, print_result, write_outputs
from julei.cli.options import METHOD, OUTPUT, option


def outliers(
    file: o.File,
    method: Annotated[
        str,
        option(
            METHOD,
            "knn (default): the distance to the k-th neighbour; lof: the local outlier factor; "
            "cluster: the distance from the row's own cluster.",
            "NAME",
            "--method",
            "-m",
        ),
    ] = "knn",
    neighbours: Annotated[
        int | None, option(METHOD, "For knn and lof; 20 by default, and fewer in a short table.", "N")
    ] = None,
    k: Annotated[
        str | None, option(METHOD, "For cluster: how many clusters; chosen if not given.", "K", "-k", "--k")
    ] = None,
    threshold: Annotated[
        float | None, option(METHOD, "Flag the scores above this; chosen if not given.", "SCORE")
    ] = None,
    top: Annotated[int | None, option(OUTPUT, "How many rows to list, flagged or not.", "N")] = None,
    out: Annotated[
        Path | None,
        o.output_path("Write every row with its score to a .csv, .xlsx or .parquet file.", "FILE", "--out", "-o"),
    ] = None,
    plot: Annotated[
        Path | None,
        o.output_path("A .png, .svg or .pdf file to draw in, or none; `STEM.outliers.png` by default.", "FILE"),
    ] = None,
    force: o.Force = False,
    lang: o.Lang = None,
    as_json: o.Json = False,
    columns: o.Columns = None,
    ignore: o.Ignore = None,
    id: o.Id = None,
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
    seed: o.Seed = 0,
    threads: o.Threads = None,
) -> None:
    """Rank unusual rows, and name the columns responsible."""
    keywords = o.keywords(locals(), "plot")
    plot = figure_path(plot, file, "outliers")
    check_outputs(file, out, plot, force)
    from julei.api import outliers as api
    from julei.report.outliers import written

    result = api.outliers(file, **keywords)
    write_outputs(out, lambda: result.frame, plot, result.plot, 4.5, result.write_options())
    print_result(result, as_json, plot, *[written(out)] * bool(out))
