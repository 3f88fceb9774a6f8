"""The manual's examples run, its links lead somewhere, and its references are current.

A page's blocks run in order, in one scratch folder that holds a copy of `examples/`:

- `sh` blocks line by line, and `python` blocks in one namespace;
- `pycon` blocks as doctests in that namespace;
- a `text` block right after another shows some of what that printed, and each of its lines must be there.
"""

import doctest
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import types
from pathlib import Path

import pytest
from matplotlib import pyplot

import julei
from julei.analysis import catalogue

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ARCHITECTURE = ROOT / "docs/architecture.md"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
# Blocks that install, benchmark, or start or name a server.
SKIPPED = re.compile(r"pip install|-m benchmarks|scheduler|Client\(|://")
NOT_RUN = ("diff", "r")  # tests/ecosystem/test_equivalents.py runs R


def runnable(page):
    return [(kind, code) for kind, code in BLOCK.findall(page.read_text("utf-8")) if not SKIPPED.search(code)]


def shell(line, run):
    """A plain call of julei runs in this process, which spares its start-up; any other line, in bash."""
    words = shlex.split(line, comments=True)
    if words[:1] == ["julei"] and not re.search(r"[|>&$*]| <", re.sub(r"'[^']*'| #.*", "", line)):
        status, out, err = run(*words[1:])
    else:
        script = f'set -eo pipefail; julei() {{ {shlex.quote(sys.executable)} -m julei "$@"; }}; {line}'
        done = subprocess.run(["bash", "-c", script], capture_output=True, encoding="utf-8")
        status, out, err = done.returncode, done.stdout, done.stderr
    assert status == 0, f"{line}\n{err}"
    return out


def spaced(text):
    return " ".join(text.split())


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_examples_run(page, run, examples, tmp_path, capsys):
    shutil.copytree(examples, tmp_path / "examples")
    names, printed = {"__name__": "__main__"}, ""
    for kind, code in runnable(page):
        if kind == "sh":
            printed = "".join(shell(line, run) for line in code.replace("\\\n", "").splitlines())
        elif kind == "python":
            exec(compile(code, page.name, "exec"), names)
            printed = capsys.readouterr().out
        elif kind == "pycon":
            session = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
            assert doctest.DocTestRunner().run(session, clear_globs=False).failed == 0
            names = session.globs
        elif kind == "text":
            assert [line for line in code.splitlines() if spaced(line) not in spaced(printed)] == [], printed
        else:
            assert kind in NOT_RUN
    pyplot.close("all")


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    found = [
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    ]
    return {f"{name}-{n}" if (n := found[:i].count(name)) else name for i, name in enumerate(found)}


def links(page):
    """The file and the anchor of each link within the project."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [((page.parent / path).resolve() if path else page.resolve(), anchor) for path, anchor in targets]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert [(path, at) for path, at in links(page) if not path.exists() or (at and at not in anchors(path))] == []


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in PAGES[1:]} - {path for path, _ in links(PAGES[0])} == set()


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`([\w.]+/[\w./]*)`", prose(ARCHITECTURE))
    assert named
    assert [name for name in named if not ((ROOT / name).exists() or (ROOT / "src/julei" / name).exists())] == []


def test_the_architectures_edits_fit_the_source():
    blocks = [code for kind, code in BLOCK.findall(ARCHITECTURE.read_text("utf-8")) if kind == "diff"]
    kept = [line[1:] for code in blocks for line in code.splitlines(True) if line[0] == " "]
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    assert kept
    assert [line for line in kept if source.count(line) != 1] == []


def test_the_architectures_method_works(monkeypatch, examples, tmp_path):
    module = types.ModuleType("farthest")
    exec(next(code for kind, code in runnable(ARCHITECTURE) if kind == "python"), vars(module))
    row = eval(re.search(r"^\+ +(Method\(.*\)),$", ARCHITECTURE.read_text("utf-8"), re.M)[1], dict(vars(catalogue)))
    monkeypatch.setitem(sys.modules, "julei.analysis.families.farthest", module)
    monkeypatch.setitem(catalogue.METHODS, "farthest", row)
    result = julei.cluster(examples / "ages.csv", "farthest", k=2)
    assert result.sizes == [8, 6]
    assert julei.load(result.write(tmp_path / "out")).assign({"age": [2, 60]}).labels.tolist() == [0, 1]


@pytest.mark.parametrize("name", ["cli.md", "api.md"])
def test_references_are_current(name):
    written = runpy.run_path(str(ROOT / "tools/reference.py"))["PAGES"][name]()
    assert (ROOT / "docs" / name).read_text("utf-8") == written, "Run: python tools/reference.py"
