"""julei variables"""

from pathlib import Path
from typing import Annotated

from julei.api.saving import check_file, save_file
from julei.cli import options as o
from julei.cli.options import METHOD, OUTPUT, option
from julei.cli.output import check_table_file
from julei.errors import InputError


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
        Path | None, option(OUTPUT, "Write the table to a .csv, .xlsx or .parquet file.", "FILE", "--out", "-o")
    ] = None,
    plot: Annotated[Path | None, option(OUTPUT, "Draw the dendrogram to a .png, .svg or .pdf file.", "FILE")] = None,
    force: o.Force = False,
    as_json: o.Json = False,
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
) -> None:
    """Group the columns by 1 − r², and pick one to stand for each group."""
    keywords = o.keywords(locals(), "plot")
    if out is not None:
        check_table_file(out, force, file)
    if plot is not None:
        if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"--plot must end in .png, .svg or .pdf, not {plot.name!r}.")
        check_file(plot, force, (file,))
    from julei.api.variables import cluster_variables
    from julei.tables.write import write_table

    result = cluster_variables(file, **keywords)
    if plot is not None:
        from julei.report.style import rendered

        picture = rendered(result.plot, 4.5, plot.suffix[1:].lower())
        save_file(plot, lambda draft: draft.write_bytes(picture))
    if out is not None:
        save_file(out, lambda draft: write_table(result.frame, draft, out.suffix[1:].lower()))
    if as_json:
        o.print_json(result.summary)
    else:
        print(result)
