"""julei balance"""

from pathlib import Path
from typing import Annotated

from julei.cli import options as o
from julei.cli.files import check_outputs, figure_path, print_result, write_outputs
from julei.cli.options import COLUMNS, METHOD, OUTPUT, option
from julei.errors import InputError


def balance(
    file: o.File,
    target: Annotated[str, option(COLUMNS, "The column of classes.", "NAME", "--target")],
    rare: Annotated[
        str | None, option(COLUMNS, "The class to tell from the rest; the smallest by default.", "CLASS")
    ] = None,
    folds: Annotated[int, option(METHOD, "Of the cross-validation; 5 by default.", "N")] = 5,
    out: Annotated[
        Path | None,
        o.output_path("Write the rebalanced table to a .csv, .xlsx or .parquet file.", "FILE", "--out", "-o"),
    ] = None,
    method: Annotated[
        str | None,
        option(OUTPUT, "For --out: under, clusters, over or smote; the best by default.", "NAME", "--method", "-m"),
    ] = None,
    plot: Annotated[
        Path | None,
        o.output_path("A .png, .svg or .pdf file for the ROC curves, or none; `STEM.roc.png` by default.", "FILE"),
    ] = None,
    force: o.Force = False,
    lang: o.Lang = None,
    as_json: o.Json = False,
    columns: o.Columns = None,
    ignore: o.Ignore = None,
    id: o.Id = None,
    kind: o.Kind = None,
    missing: o.Missing = None,
    scale: o.Scale = "auto",
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    header: o.Header = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    seed: o.Seed = 0,
    threads: o.Threads = None,
) -> None:
    """Compare ways to rebalance a rare class, across six classifiers."""
    keywords = o.keywords(locals(), "plot")
    plot = figure_path(plot, file, "roc")
    check_outputs(file, out, plot, force)
    if method is not None and out is None:
        raise InputError("--method says how the table for --out is rebalanced, so give --out too.")
    from julei.api import balance as api
    from julei.report.balance import written

    result = api.balance(file, **keywords)
    write_outputs(out, result.frame, plot, result.plot, 5.5, result.write_options())
    print_result(result, as_json, plot, *[written(result.method, out)] * bool(out))
