"""The command line. Commands import what they run only when they run, so that --help is instant."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import julei
from julei.cli import process
from julei.cli.assign import assign
from julei.cli.balance import balance
from julei.cli.cluster import cluster
from julei.cli.distance import distance
from julei.cli.options import OWN_PROCESS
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


def run(arguments: Sequence[str], own_process: bool = False) -> int:
    """Run one command and return its status: 2 for bad input, with one message on standard error."""
    owner = OWN_PROCESS if own_process else None
    try:
        return typer.main.get_command(app).main(list(arguments), "julei", standalone_mode=False, obj=owner) or 0
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
    except MemoryError:
        message = "There is not enough memory for this job; try fewer rows or columns."
    printable = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)
    print(f"julei: {printable}", file=sys.stderr)
    return 2


def main() -> None:
    """Run the command line as a process of its own."""
    process.configure_libraries()
    process.guard_streams()
    try:
        process.stop_on_signals()
        status = run(sys.argv[1:], own_process=True)
    except process.Stopped as stop:
        status = 128 + stop.signal_number
    if status > 128:  # outputs are cleaned up, so do not wait for threads that are still at work
        os._exit(status)
    gc.freeze()  # or shutting down would visit every object
    sys.exit(status)
