"""julei distance"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from julei.cli import options as o
from julei.cli.files import save_table
from julei.cli.options import DISTANCE, OUTPUT, option
from julei.cli.output import check_table_file
from julei.errors import InputError

if TYPE_CHECKING:
    from julei.api.matrix import LabelledMatrix

_MOST_PRINTED = 500


def distance(
    file: o.File,
    of: Annotated[str, option(DISTANCE, "Compare rows (default) or columns.", "WHAT")] = "rows",
    metric: o.Metric = None,
    p: o.Power = None,
    scale: o.Scale = "auto",
    reduce: o.Reduce = None,
    similarity: Annotated[bool, option(DISTANCE, "Give similarities instead.", None, "--similarity")] = False,
    counts: Annotated[
        bool, option(OUTPUT, "List each pair with its binary counts q, r, s and t.", None, "--counts")
    ] = False,
    full: Annotated[
        bool, option(OUTPUT, "Print the whole square instead of the lower triangle.", None, "--full")
    ] = False,
    digits: Annotated[int | None, option(OUTPUT, "Decimals to print. Files keep every digit.", "N")] = None,
    out: Annotated[
        Path | None, o.output_path("Write the square to a .csv, .xlsx or .parquet file.", "FILE", "--out", "-o")
    ] = None,
    force: o.Force = False,
    as_json: o.Json = False,
    lang: o.Lang = None,
    columns: o.Columns = None,
    ignore: o.Ignore = None,
    id: o.Id = None,
    kind: o.Kind = None,
    missing: o.Missing = None,
    column_weights: o.ColumnWeights = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    header: o.Header = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    distances: o.Distances = None,
    threads: o.Threads = None,
) -> None:
    """Show the distances or similarities between rows, or between columns."""
    keywords = o.keywords(locals(), "counts", "full", "digits", "lang")
    if digits is not None and not 0 <= digits <= 17:
        raise InputError(f"--digits must be from 0 to 17, not {digits}.")
    if out is not None:
        check_table_file(out, force, file)
    from julei.api.matrix import distance_matrix
    from julei.report import matrices
    from julei.report.language import language_asked, voice
    from julei.report.text import visible
    from julei.tables.wording import say

    t = voice(language_asked(lang))
    matrix = distance_matrix(file, **keywords)
    save_table(out, matrix.counts if counts else matrix.frame)
    if as_json:
        _print_json(matrix, counts, similarity)
        return
    if out is not None:
        text = t(say("Wrote {}", visible(out)))
    elif len(matrix.labels) > _MOST_PRINTED:
        raise InputError(f"{len(matrix.labels):,} objects are too many to print; write them with --out FILE.")
    else:
        text = (
            matrices.listing(matrix.counts(), digits)
            if counts
            else matrices.grid(matrix.values, matrix.labels, full, digits)
        )
    for note in matrix.notes:
        print(visible(t(note)), file=sys.stderr)
    print(text)


def _print_json(matrix: "LabelledMatrix", counts: bool, similarity: bool) -> None:
    if len(matrix.labels) > 4 * _MOST_PRINTED:
        raise InputError(f"{len(matrix.labels):,} objects are too many for --json; write them with --out FILE.")
    content = {"counts": matrix.counts().to_dicts()} if counts else {"matrix": matrix.values.tolist()}
    o.print_json(
        {"metric": matrix.metric, "similarity": similarity, "labels": matrix.labels, **content, "notes": matrix.notes}
    )
