"""Options that keep one name and one meaning across commands."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from julei.engine.paths import expand_home
from julei.spaces.metrics import METRICS

READING, COLUMNS, DISTANCE, METHOD, OUTPUT = "Reading", "Columns", "Scaling and distance", "Method", "Output"
LARGE = "Large inputs"
OWN_PROCESS = object()  # marks a command that has the process to itself, and so may change its environment


def option(panel: str, help: str, metavar: str | None = None, *flags: str, callback: Any = None) -> Any:
    return Option(*flags, help=help, metavar=metavar, rich_help_panel=panel, show_default=False, callback=callback)


def output_path(help: str, metavar: str, *flags: str) -> Any:
    """Declare an option that names what to write. No shell expands the tilde in `--out=~/results`."""
    return option(OUTPUT, help, metavar, *flags, callback=_expanded)


def _expanded(path: Path | None) -> Path | None:
    return path and expand_home(path)


def _share_thread_limit(context: Context, count: int | None) -> int | None:
    """Pass --threads on to the libraries that size their pools as they are imported, which is yet to come."""
    if context.obj is OWN_PROCESS and count is not None and count > 0:
        os.environ["POLARS_MAX_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(count)
    return count


File = Annotated[
    str,
    Argument(metavar="FILE", help="CSV or other text, Excel, ODS, Parquet, JSON Lines or SPSS; `-` is standard input."),
]
Sheet = Annotated[str | None, option(READING, "The sheet, by name or position from 1.", "SHEET", "--sheet")]
Encoding = Annotated[str | None, option(READING, "Such as gbk; found if not given.", "NAME")]
Header = Annotated[
    bool | None,
    option(READING, "Whether the first row names the columns; found if not given.", None, "--header/--no-header"),
]
Separator = Annotated[str | None, option(READING, "Found if not given.", "CHAR")]
Decimal = Annotated[str | None, option(READING, "The decimal mark, `.` or `,`; found if not given.", "CHAR")]
Distances = Annotated[
    bool | None,
    option(
        READING, "Whether the file is a matrix of distances; found if not given.", None, "--distances/--no-distances"
    ),
]

Columns = Annotated[list[str] | None, option(COLUMNS, "Use only these, by name or position.", "A,B")]
Ignore = Annotated[list[str] | None, option(COLUMNS, "Leave these out.", "A,B")]
Id = Annotated[str | None, option(COLUMNS, "The column that names the rows.", "NAME")]
Describe = Annotated[list[str] | None, option(COLUMNS, "Profile these without clustering on them.", "A,B")]
Kind = Annotated[
    list[str] | None,
    option(
        COLUMNS,
        "numeric, ratio, ordinal, nominal, binary, presence, multi, date, cyclic:PERIOD or text, "
        "as in `'grade=ordinal:low<mid<high'`.",
        "NAME=KIND",
    ),
]
Missing = Annotated[
    list[str] | None, option(COLUMNS, "A code that stands for missing, as in `-99` or `age=0`; or `none`.", "CODE")
]
Weights = Annotated[str | None, option(COLUMNS, "A column of row weights.", "NAME")]
ColumnWeights = Annotated[list[str] | None, option(COLUMNS, "How much a column counts; 1 by default.", "NAME=W")]

Scale = Annotated[str, option(DISTANCE, "auto (default), none, center, zscore, minmax, range, robust or rank.", "NAME")]
Reduce = Annotated[str | None, option(DISTANCE, "`pca` (90% of the variance), `pca:0.8` or `pca:5`.", "HOW")]
Metric = Annotated[str | None, option(DISTANCE, ", ".join(METRICS) + ".", "NAME")]
Power = Annotated[float | None, option(DISTANCE, "Minkowski's power.", "P", "-p", "--p")]

Out = Annotated[Path | None, output_path("The folder to write; `STEM.clusters` by default.", "DIR", "--out", "-o")]
Format = Annotated[str, option(OUTPUT, "Of the labelled table: csv (default), xlsx or parquet.", "NAME")]
Force = Annotated[bool, option(OUTPUT, "Replace earlier results in --out.", None, "--force")]
Memory = Annotated[
    str | None,
    option(LARGE, "Such as `1GiB`; an input that needs more is read in parts. By default half of the total.", "SIZE"),
]
Scheduler = Annotated[
    str | None, option(LARGE, "The address of a Dask scheduler, or `local` to start a cluster here.", "ADDRESS")
]
Input = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="CSV or other text, Excel, ODS, Parquet, JSON Lines or SPSS; a folder of parts, or a pattern in quotes; "
        "`-` is standard input.",
    ),
]
Json = Annotated[bool, option(OUTPUT, "Print JSON and nothing else.", None, "--json")]
Lang = Annotated[str | None, option(OUTPUT, "en or zh (中文); by default that of the locale.", "LANG")]
Threshold = Annotated[float | None, option(METHOD, "Cut a tree at this height, instead of giving -k.", "HEIGHT")]
Seed = Annotated[int, option(METHOD, "One seed gives one answer; 0 by default.", "N")]
Threads = Annotated[
    int | None, option(METHOD, "All cores by default. Results do not depend on it.", "N", callback=_share_thread_limit)
]

_OF_OUTPUT = ("file", "model", "out", "format", "force", "as_json")


def keywords(given: dict[str, Any], *own: str) -> dict[str, Any]:
    """A command's parameters as the keywords of the Python call, which have the same names."""
    return {name: value for name, value in given.items() if name not in (*_OF_OUTPUT, *own)}


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))
