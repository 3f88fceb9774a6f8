"""Commands that may write one table and one figure."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from julei.api.saving import check_file, free_name, save_files
from julei.cli.options import print_json
from julei.cli.output import check_table_file
from julei.errors import InputError
from julei.report import PICTURES
from julei.tables.wording import say

if TYPE_CHECKING:
    from julei.tables.write_options import WriteOptions


def figure_path(plot: Path | None, file: str, kind: str) -> Path | None:
    """By default STEM.KIND.png in the current folder, or the next name that is free."""
    if plot is not None:
        return None if str(plot).casefold() == "none" else plot
    return free_name(file, kind, ".png")


def check_outputs(file: str, out: Path | None, plot: Path | None, force: bool) -> None:
    """Refuse before the work whatever would be refused after it."""
    if out is not None:
        check_table_file(out, force, file)
    if plot is not None:
        if plot.suffix[1:].lower() not in PICTURES:
            raise InputError(f"--plot must end in .png, .svg or .pdf, not {plot.name!r}.")
        check_file(plot, force, (file,))


def save_table(out: Path | None, frame: Callable[[], Any]) -> None:
    save_files(_table_output(out, frame))


def _table_output(
    out: Path | None, frame: Callable[[], Any], options: "WriteOptions | None" = None
) -> dict[Path, Callable[[Path], object]]:
    from julei.tables.write import write_table

    return {out: lambda draft: write_table(frame(), draft, out.suffix[1:].lower(), options)} if out else {}


def write_outputs(
    out: Path | None,
    frame: Callable[[], Any],
    plot: Path | None,
    draw: Callable[..., Any],
    height: float,
    options: "WriteOptions | None" = None,
) -> None:
    """Write both the table and the figure, or neither."""
    outputs = _table_output(out, frame, options)
    if plot is not None:
        from julei.report.style import rendered

        picture = rendered(draw, height, plot.suffix[1:].lower())
        outputs[plot] = lambda draft: draft.write_bytes(picture)
    save_files(outputs)


def print_result(result: Any, as_json: bool, plot: Path | None, *written: str) -> None:
    from julei.report.language import voice
    from julei.report.text import visible

    if as_json:
        return print_json(result.summary)
    lines = map(voice(result.lang), [*written, *[say("Drew {}", visible(plot))] * bool(plot)])
    return print("\n\n".join(filter(None, [str(result), "\n".join(lines)])))
