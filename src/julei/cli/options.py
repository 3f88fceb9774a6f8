"""Options that keep one name and one meaning across commands."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from julei.spaces.metrics import METRICS

READING, COLUMNS, DISTANCE, METHOD, OUTPUT = "Reading", "Columns", "Scaling and distance", "Method", "Output"
LARGE = "Large inputs"


def option(panel: str, help: str, metavar: str | None = None, *flags: str) -> Any:
    return Option(*flags, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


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
        "numeric, ratio, ordinal, nominal, binary, presence, date or text, as in `'grade=ordinal:low<mid<high'`.",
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

Out = Annotated[Path | None, option(OUTPUT, "The folder to write; `STEM.clusters` by default.", "DIR", "--out", "-o")]
Format = Annotated[str, option(OUTPUT, "Of the labelled table: csv (default), xlsx or parquet.", "NAME")]
Force = Annotated[bool, option(OUTPUT, "Replace earlier results in --out.", None, "--force")]
Memory = Annotated[
    str | None,
    option(LARGE, "Such as `1GiB`; an input that needs more is read in parts. By default 3/4 of what is free.", "SIZE"),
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
Threads = Annotated[int | None, option(METHOD, "All cores by default. Results do not depend on it.", "N")]

_OF_OUTPUT = ("file", "model", "out", "format", "force", "as_json")


def keywords(given: dict[str, Any], *own: str) -> dict[str, Any]:
    """A command's parameters as the keywords of the Python call, which have the same names."""
    return {name: value for name, value in given.items() if name not in (*_OF_OUTPUT, *own)}


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))
