"""The start and the end of commands that write a folder of results."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from julei.api.saving import RESULTS, check_file, check_folder, free_name
from julei.cli.options import print_json
from julei.errors import InputError
from julei.tables.wording import count, joined, say

if TYPE_CHECKING:
    from julei.api.models import Assignment


def checked_folder(out: Path | None, format: str, force: bool, *inputs: str | Path) -> None:
    """Refuse before the work whatever would be refused after it."""
    if f"clusters.{format}" not in RESULTS:
        raise InputError(f"--format takes csv, xlsx or parquet, not {format!r}.")
    if out is not None and f"clusters{out.suffix.lower()}" in RESULTS and not out.is_dir():
        raise InputError(f"--out takes a folder, in which clusters.{format} is written; {out} names a file.")
    if out is not None:
        check_folder(out, force, inputs)


def check_table_file(out: Path, force: bool, file: str) -> None:
    if out.suffix.lower() not in (".csv", ".xlsx", ".parquet"):
        raise InputError(f"--out must end in .csv, .xlsx or .parquet, not {out.name!r}.")
    check_file(out, force, (file,))


def _in_free_folder(write: Callable[[Path], Path], file: str) -> Path:
    """If another run takes the name while this one writes, the next name."""
    while True:
        folder = free_name(file, "clusters")
        try:
            return write(folder)
        except InputError:
            if not folder.exists():
                raise


def finish(
    result: "Assignment", file: str, out: Path | None, format: str, force: bool, as_json: bool, **more: Any
) -> None:
    from julei.report.language import voice
    from julei.report.text import visible

    def write(folder: Path) -> Path:
        return result.write(folder, format=format, force=force and out is not None, **more)

    with contextlib.closing(result):
        folder = write(out) if out else _in_free_folder(write, file)
    if as_json:
        print_json(result.summary)
    else:
        names = [name for name in RESULTS if (folder / name).exists()]
        figures = sum(name.startswith("figure-") for name in names)
        written = joined([*names[: len(names) - figures], *[count(figures, "figure")] * bool(figures)])
        print(f"{result}\n\n{voice(result.lang)(say('Wrote {} in {}', written, visible(folder)))}")
