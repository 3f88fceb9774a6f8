"""julei variables"""

from pathlib import Path
from typing import Annotated

from julei.cli import options as o
from julei.cli.files import check_outputs, write_outputs
from julei.cli.options import METHOD, option


def variables(
    file: o.File,
    k: Annotated[
        int | None,
        option(METHOD, "The number of groups. By default, the fewest that keep |r| ≥ 0.8.", "K", "-k", "--k"),
    ] = None,
    threshold: o.Threshold = None,
    method: Annotated[str, option(METHOD, "The linkage; average by default.", "NAME", "--method", "-m")] = "average",
    metric: o.Metric = None,
    scale: o.Scale = "auto",
    out: Annotated[
        Path | None, o.output_path("Write the table to a .csv, .xlsx or .parquet file.", "FILE", "--out", "-o")
    ] = None,
    plot: Annotated[Path | None, o.output_path("Draw the dendrogram to a .png, .svg or .pdf file.", "FILE")] = None,
    force: o.Force = False,
    as_json: o.Json = False,
    lang: o.Lang = None,
    columns: o.Columns = None,
    ignore: o.Ignore = None,
    id: o.Id = None,
    kind: o.Kind = None,
    missing: o.Missing = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    header: o.Header = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    distances: o.Distances = None,
    threads: o.Threads = None,
    memory: Annotated[
        str | None, option(o.LARGE, "Such as `1GiB`; a matrix that needs more is refused.", "SIZE")
    ] = None,
) -> None:
    """Group the columns by 1 − r², and pick one to stand for each group."""
    keywords = o.keywords(locals(), "plot")
    check_outputs(file, out, plot, force)
    from julei.api.variables import cluster_variables

    result = cluster_variables(file, **keywords)
    write_outputs(out, lambda: result.frame, plot, result.plot, 4.5)
    if as_json:
        o.print_json(result.summary)
    else:
        print(result)
