"""Paths as people type them, and folders as their systems leave them."""

import shutil
from pathlib import Path

import pytest

import julei
from julei.engine import cache

CACHE_ROOT = cache.folder().parent  # which would otherwise move with the home


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home beside an empty current folder."""
    for name in ("home", "current"):
        (tmp_path / name).mkdir()
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.setenv("JULEI_CACHE_DIR", str(CACHE_ROOT))
    monkeypatch.chdir(tmp_path / "current")
    return tmp_path / "home"


def names_in(folder):
    return {path.name for path in folder.iterdir()} - {".cache", ".config", ".matplotlib"}  # Matplotlib makes those


def test_every_function_that_writes_or_loads_expands_the_home(home, examples):
    shutil.copy(examples / "ages.csv", home)
    result = julei.cluster("~/ages.csv", "kmeans", 2)
    assert result.write("~/out") == home / "out"
    result.save("~/model.julei")
    result.report(Path("~/report.html"))
    result.plot.save("sizes", "~/sizes.svg")
    assert julei.load("~/out").k == 2
    julei.load("~/model.julei").assign("~/ages.csv").write("~/assigned")
    assert names_in(home) == {"ages.csv", "out", "model.julei", "report.html", "sizes.svg", "assigned"}
    assert names_in(Path()) == set()


def test_every_option_that_writes_or_loads_expands_the_home(run, home, examples):
    ages = examples / "ages.csv"
    provinces = examples / "provinces.csv"
    commands = [
        ["cluster", ages, "-m", "kmeans", "-k", 2, "--out=~/out"],
        ["assign", "~/out", ages, "--out=~/assigned"],
        ["distance", ages, "--out=~/distances.csv"],
        ["outliers", ages, "--out=~/outliers.csv", "--plot=~/outliers.svg"],
        ["variables", provinces, "--out=~/variables.csv", "--plot=~/variables.svg"],
    ]
    for command in commands:
        assert run(*command)[0] == 0
        assert "exists already" in run(*command)[2]
    assert len(names_in(home)) == 7
    assert names_in(Path()) == set()


@pytest.mark.parametrize("name", ["~tmp.csv", "~root"])
def test_a_name_that_starts_with_a_tilde_is_a_file(name, run, examples):
    shutil.copy(examples / "ages.csv", name)
    assert run("cluster", name, "-m", "kmeans", "-k", 2)[0] == 0
    assert run("distance", name)[0] == 0
    folder = Path(name).stem + ".clusters"
    assert run("assign", folder, name, "--out", "~assigned")[0] == 0
    assert names_in(Path()) == {name, folder, "~assigned"}


@pytest.mark.parametrize("path", ["parts", "parts/**"])
def test_what_other_programs_leave_among_parts_is_not_read(path, run, examples):
    Path("parts/$RECYCLE.BIN").mkdir(parents=True)
    for name in ("a.csv", "~b.csv", "a.csv~", "$RECYCLE.BIN/deleted.csv"):
        shutil.copy(examples / "ages.csv", Path("parts", name))
    for name in ("Thumbs.db", "desktop.ini", "Desktop.ini", "~$a.xlsx", "~WRL0001.tmp", ".DS_Store"):
        Path("parts", name).write_bytes(b"\x00\x01 not a table\n")
    assert julei.cluster(path, "kmeans", 2).summary["rows"] == 2 * 14
