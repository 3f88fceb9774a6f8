"""julei score"""

from typing import Annotated

from julei.cli import options as o
from julei.cli.options import COLUMNS, option


def score(
    file: o.File,
    labels: Annotated[str | None, option(COLUMNS, "The column of labels; `cluster` by default.", "NAME")] = None,
    truth: Annotated[str | None, option(COLUMNS, "A column of known labels to compare with.", "NAME")] = None,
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
    seed: o.Seed = 0,
    threads: o.Threads = None,
    lang: o.Lang = None,
    as_json: o.Json = False,
) -> None:
    """Judge and profile labels that the table already holds."""
    keywords = o.keywords(locals())
    from julei.api import score as api

    scores = api.score(file, **keywords)
    if as_json:
        o.print_json(scores.summary)
    else:
        print(scores)
