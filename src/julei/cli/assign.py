"""julei assign"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from julei.cli import options as o
from julei.cli.output import checked_folder, finish
from julei.engine.paths import expand_home


def assign(
    model: Annotated[Path, Argument(metavar="MODEL", help="A `model.julei`, or the folder that holds one.")],
    file: o.Input,
    update: Annotated[
        bool,
        o.option(o.METHOD, "Let a leader model learn from the rows, and write the new model too.", None, "--update"),
    ] = False,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    header: o.Header = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    threads: o.Threads = None,
    memory: o.Memory = None,
    scheduler: o.Scheduler = None,
    out: o.Out = None,
    format: o.Format = "csv",
    force: o.Force = False,
    lang: o.Lang = None,
    as_json: o.Json = False,
) -> None:
    """Label new rows with a saved model."""
    keywords = o.keywords(locals())
    model = expand_home(model)
    model = model / "model.julei" if model.is_dir() else model
    checked_folder(out, format, force, file, model)
    from julei.api import main

    finish(main.load(model).assign(file, **keywords), file, out, format, force, as_json)
