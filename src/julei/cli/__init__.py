"""The command line. Commands import what they run only when they run, so that --help is instant."""

import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import julei
from julei.cli.assign import assign
from julei.cli.balance import balance
from julei.cli.cluster import cluster
from julei.cli.distance import distance
from julei.cli.outliers import outliers
from julei.cli.score import score
from julei.cli.variables import variables
from julei.errors import InputError

app = typer.Typer(
    add_completion=False, rich_markup_mode="markdown", context_settings={"help_option_names": ["-h", "--help"]}
)
for command in (cluster, assign, score, distance, variables, outliers, balance):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Cluster analysis: from a table as you saved it to clusters you can explain, trust and reuse."""
    if version:
        print(f"julei {julei.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its status: 2 for bad input, with one message on standard error."""
    try:
        return typer.main.get_command(app).main(list(arguments), "julei", standalone_mode=False) or 0
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
    except MemoryError:
        message = "There is not enough memory for this job; try fewer rows or columns."
    printable = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)
    print(f"julei: {printable}", file=sys.stderr)
    return 2


class _Terminated(BaseException):
    """Like Ctrl-C, it unwinds the run, which removes its drafts."""


def _terminate(*_: object) -> None:
    raise _Terminated


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that lacks a character must not end the run
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("JULEI_COMPILE_AHEAD", "1")
    gc.set_threshold(100_000)  # imports and compiling make millions of objects that all stay
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it would warn of a home that it cannot write in
    signal.signal(signal.SIGTERM, _terminate)
    try:
        status = run(sys.argv[1:])
    except _Terminated:
        status = 128 + signal.SIGTERM
    if status > 128:  # outputs are cleaned up, so do not wait for threads that are still at work
        os._exit(status)
    gc.freeze()  # or shutting down would visit them all
    sys.exit(status)
