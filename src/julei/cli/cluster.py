"""julei cluster"""

from typing import Annotated

from julei.analysis.catalogue import METHODS, taking
from julei.api.saving import check_figures
from julei.cli import options as o
from julei.cli.options import METHOD, option
from julei.cli.output import checked_folder, finish

SHAPES = "Density, grid, mixtures and spectral"
RULES, AFTER = f"Constraints ({taking('min_size')})", "After the fit"


def cluster(
    file: o.Input,
    method: Annotated[str, option(METHOD, f"auto (default), {', '.join(METHODS)}.", "NAME", "--method", "-m")] = "auto",
    k: Annotated[
        str | None, option(METHOD, "The number of clusters, or a range to choose from, as in 2-15.", "K", "-k", "--k")
    ] = None,
    threshold: Annotated[
        float | None, option(METHOD, "Instead of -k: the height at which to cut a tree, or a leader's reach.", "D")
    ] = None,
    init: Annotated[
        str | None,
        option(
            METHOD,
            f"auto, random, first, k-means++ or build; a file of centres; centres as in `'1,2;3,4'`; or medoids' IDs "
            f"({taking('init')}).",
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
    gamma: Annotated[
        float | None,
        option(METHOD, f"What a mismatch of categories costs; half a variance by default ({taking('gamma')}).", "G"),
    ] = None,
    eps: Annotated[
        float | None,
        option(SHAPES, "The radius of a neighbourhood (dbscan), or within which clusters merge (hdbscan).", "D"),
    ] = None,
    min_samples: Annotated[int | None, option(SHAPES, "Rows, itself included, that make a row a core.", "N")] = None,
    min_cluster_size: Annotated[int | None, option(SHAPES, "The fewest rows in a cluster (hdbscan).", "N")] = None,
    selection: Annotated[str | None, option(SHAPES, "eom (default) or leaf (hdbscan).", "NAME")] = None,
    intervals: Annotated[int | None, option(SHAPES, "In each column; 10 by default (clique).", "N")] = None,
    density: Annotated[float | None, option(SHAPES, "The share of rows in a dense cell (clique).", "SHARE")] = None,
    covariance: Annotated[
        str | None, option(SHAPES, "full, tied, diag or spherical; by default the best by BIC (mixture).", "NAME")
    ] = None,
    neighbours: Annotated[
        int | None,
        option(SHAPES, "Of each row in the graph; 10 by default (spectral).", "N", "--neighbours", "--neighbors"),
    ] = None,
    must_link: Annotated[
        list[str] | None, option(RULES, "Rows, by ID, that must share a cluster; or a file of such pairs.", "A,B")
    ] = None,
    cannot_link: Annotated[
        list[str] | None, option(RULES, "Rows that must not; or a file of such pairs.", "A,B")
    ] = None,
    min_size: Annotated[int | None, option(RULES, "The fewest rows in a cluster.", "N")] = None,
    max_size: Annotated[int | None, option(RULES, "The most rows in a cluster.", "N")] = None,
    split_loose: Annotated[
        float | None, option(AFTER, "Split clusters whose rows lie further than this from the centre, on average.", "D")
    ] = None,
    merge_close: Annotated[
        float | None, option(AFTER, "Merge clusters whose centres are nearer than this.", "D")
    ] = None,
    drop_small: Annotated[
        float | None, option(AFTER, "Drop clusters with fewer rows than this, or than a share such as 0.02.", "N")
    ] = None,
    outliers: Annotated[
        str, option(METHOD, "flag (default), or aside: leave them out of the fit, as cluster -1.", "WHAT")
    ] = "flag",
    steps: Annotated[bool, option(METHOD, f"Show each step ({taking('steps')}).", None, "--steps")] = False,
    seed: o.Seed = 0,
    threads: o.Threads = None,
    memory: o.Memory = None,
    scheduler: o.Scheduler = None,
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
    figures: Annotated[str | None, option(o.OUTPUT, "Also write each figure, as png, svg or pdf.", "NAME")] = None,
    force: o.Force = False,
    lang: o.Lang = None,
    as_json: o.Json = False,
) -> None:
    """Find the clusters in a table, explain them, and save a model for new rows."""
    keywords = o.keywords(locals(), "figures")
    check_figures(figures)
    checked_folder(out, format, force, file)
    from julei.api import main

    finish(main.cluster(file, **keywords), file, out, format, force, as_json, figures=figures)
