"""Writing outputs whole or not at all."""

import contextlib
import fnmatch
import itertools
import re
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from julei.engine.paths import expand_home
from julei.errors import InputError
from julei.report import PICTURES

PARTS = "clusters.parts"  # the folder in which Dask's workers write the table
RESULTS: tuple[str, ...] = (
    PARTS,
    "clusters.csv",
    "clusters.xlsx",
    "clusters.parquet",
    "report.html",
    "model.julei",
    "summary.json",
)
FIGURES = "map places sizes profile importance distributions silhouette distances curve k_distance dendrogram rounds"
RESULTS += tuple(f"figure-{name}.{ending}" for name in FIGURES.split() for ending in PICTURES)
_ABANDONED_SECONDS = 7 * 86_400


def check_figures(format: str | None) -> None:
    if format is not None and format not in PICTURES:
        raise InputError(f"--figures takes png, svg or pdf, not {format!r}.")


def free_name(source: str, kind: str, ending: str = "") -> Path:
    """STEM.KIND and the ending in the current folder, or the next name that is free."""
    path = expand_home(source).absolute()
    path = next(own for own in (path, *path.parents) if own.exists() or not re.search(r"[*?[]", str(own)))
    stem = (
        "input" if source == "-" else Path(path.resolve().name if path.is_dir() else path.name.removesuffix(".gz")).stem
    )
    names = (Path(f"{stem}.{kind}" + (f"-{n}" if n > 1 else "") + ending) for n in itertools.count(1))
    return next(name for name in names if not name.exists())


def check_folder(folder: Path, force: bool, inputs: tuple[str | Path, ...] = ()) -> None:
    """Refuse a folder in which results would replace others unasked, or the very files being read."""
    with _writing(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and --out takes a folder.")
        for name in RESULTS:
            check_file(folder / name, force, inputs)


def check_file(path: Path, force: bool, inputs: tuple[str | Path, ...] = ()) -> None:
    with _writing(path):
        if not path.exists():
            return
        if path.is_dir() != (path.name == PARTS):
            raise InputError(
                f"{path} is a folder, so it cannot be written as a file."
                if path.is_dir()
                else f"{path} is in the way of a folder of that name."
            )
        if any(_is_read(path, expand_home(source)) for source in inputs):
            raise InputError(f"Writing there would replace {path}, which is being read; give another --out.")
        if not force:
            raise InputError(f"{path} exists already; replace it with --force, or give another --out.")


def _is_read(path: Path, source: Path) -> bool:
    """Whether it is the source, holds it, or is among the files of a folder or a pattern."""
    if source.exists() and path.samefile(source):
        return True
    path, source = path.resolve(), source.resolve()
    return path in source.parents or source in path.parents or fnmatch.fnmatch(str(path), str(source))


def save_file(path: Path, write: Callable[[Path], object]) -> None:
    save_files({path: write})


def save_files(outputs: dict[Path, Callable[[Path], object]]) -> None:
    """Write a draft of every file before any takes its place, so that a failure leaves none."""
    drafts = {}
    with contextlib.ExitStack() as stack:
        for path, write in outputs.items():
            with _writing(path):
                path.parent.resolve(strict=True)  # a missing folder would otherwise show only at the end
                drafts[path] = stack.enter_context(_drafts(path.parent)) / "draft"
                write(drafts[path])
        for path, draft in drafts.items():
            with _writing(path):
                draft.replace(path)


def save_folder(folder: Path, outputs: dict[str, Callable[[Path], object]], force: bool) -> None:
    """A new folder appears complete. In one that exists, only results are replaced, once all are ready."""
    check_folder(folder, force)
    with _writing(folder), _drafts(folder) as drafts:
        for name, write in outputs.items():
            write(drafts / name)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            drafts.rename(folder)
            return
        check_folder(folder, force)  # another run may have finished meanwhile
        (earlier := drafts / "earlier").mkdir()
        try:
            _replace_results(folder, drafts, earlier, outputs)
        except OSError:  # such as a table that is open in a spreadsheet
            _restore_results(folder, drafts, earlier, outputs)
            raise
        except BaseException:  # such as Ctrl-C, when it is too late to go back
            _replace_results(folder, drafts, earlier, outputs)
            raise


def _replace_results(folder: Path, drafts: Path, earlier: Path, written: Collection[str]) -> None:
    """All the old go before any new one comes, so not even a kill can mix two runs, and the summary is
    there only when the rest is. Called again, it goes on where it stopped."""
    order = sorted(RESULTS, key="summary.json".__eq__)
    for name in reversed(order):
        if (folder / name).exists() and (name not in written or (drafts / name).exists()):
            (folder / name).rename(earlier / name)
    for name in order:
        if (drafts / name).exists():
            (drafts / name).replace(folder / name)


def _restore_results(folder: Path, drafts: Path, earlier: Path, written: Collection[str]) -> None:
    for name in written:
        if not (drafts / name).exists():
            (folder / name).rename(drafts / name)
    for path in list(earlier.iterdir()):
        path.rename(folder / path.name)


@contextlib.contextmanager
def _drafts(near: Path) -> Iterator[Path]:
    """A folder on the same disk as `near`, from which a rename cannot be seen half done."""
    home = next(folder for folder in (near, *near.absolute().parents) if folder.exists())
    for left in home.glob(".julei-" + "[0-9a-f]" * 12):  # by a run that was killed
        with contextlib.suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(left)
    drafts = home / f".julei-{uuid.uuid4().hex[:12]}"
    try:
        drafts.mkdir()
        yield drafts
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
