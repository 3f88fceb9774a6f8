"""Figures under the user's fonts and Matplotlib settings. Each job has a process and a cache of fonts of its own."""

import os
from pathlib import Path

import matplotlib
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from processes import running

import julei

COMMAND = "import julei.cli; julei.cli.main()"
NOTEBOOK_BACKEND = "module://matplotlib_inline.backend_inline"
NO_FONTS = {"MPL_IGNORE_SYSTEM_FONTS": "1"}


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path / "settings"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("MPL_IGNORE_SYSTEM_FONTS", raising=False)
    rows = [f"{age},{age * 7 % 23}" for age in range(20, 50)]
    Path("people.csv").write_text("\n".join(["年龄,收入", *rows, "230,9"]), "utf-8")


def messages_of(code, *arguments, **environment):
    """Run to a good end, and return the lines of standard error other than progress."""
    with running(code, *arguments, **environment) as process:
        _, err = process.communicate(timeout=240)
    assert process.returncode == 0, err
    return [line for line in err.splitlines() if not line.endswith(("only once.", " s)"))]


def write_font(path, characters):
    """Make a font that draws each of the characters as a triangle."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((500, 800))
    pen.lineTo((1000, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "triangle"], pen.glyph())
    font = FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(dict.fromkeys(map(ord, characters), "triangle"))
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": path.stem, "styleName": "Regular", "psName": path.stem})
    font.setupOS2()
    font.setupPost()
    path.parent.mkdir(parents=True, exist_ok=True)
    font.save(path)


@pytest.mark.parametrize("format", ["png", "pdf"])
def test_without_a_font_all_figures_together_give_one_message(format):
    job = "cluster", "people.csv", "-m", "ward", "-k", 2, "--lang", "zh", "--figures", format
    (message,) = messages_of(COMMAND, *job, **NO_FONTS)
    assert message.startswith("julei: ")
    assert "Noto Sans CJK" in message


def test_without_a_font_figures_that_the_user_saves_give_one_message():
    code = """
import julei
result = julei.cluster("people.csv", "ward", 2)
for plot in (result.plot.map, julei.outliers("people.csv").plot, julei.cluster_variables("people.csv").plot):
    plot().figure.savefig("figure.png")"""
    (message,) = messages_of(code, MPLBACKEND="agg", **NO_FONTS)
    assert message.startswith("julei: No installed font has characters such as 入年收龄,")


def test_the_report_and_svg_need_no_font():
    job = "cluster", "people.csv", "-m", "ward", "-k", 2, "--lang", "zh", "--figures", "svg"
    assert messages_of(COMMAND, *job, **NO_FONTS) == []
    assert "年龄" in Path("people.clusters/figure-map.svg").read_text("utf-8")


@pytest.mark.skipif(os.name == "nt", reason="Windows lists its fonts in the registry")
def test_fonts_that_are_newer_than_matplotlibs_cache_are_found(tmp_path):
    job = "outliers", "people.csv", "--plot"
    assert len(messages_of(COMMAND, *job, "before.pdf", **NO_FONTS)) == 1
    assert b"LastResort" in Path("before.pdf").read_bytes()
    write_font(tmp_path / "data/fonts/Ages.ttf", "年龄")
    write_font(tmp_path / "data/fonts/Incomes.ttf", "收入")
    (tmp_path / "data/fonts/Damaged.ttf").write_bytes(b"no font")
    assert messages_of(COMMAND, *job, "after.pdf") == []
    assert b"LastResort" not in Path("after.pdf").read_bytes()


def test_the_command_ignores_a_notebooks_backend(examples):
    assert messages_of(COMMAND, "outliers", examples / "ages.csv", MPLBACKEND=NOTEBOOK_BACKEND) == []
    assert Path("ages.outliers.png").exists()


@pytest.mark.parametrize("backend", [NOTEBOOK_BACKEND, "pdf"])
def test_a_script_writes_its_report_under_any_backend_and_keeps_one_that_exists(backend):
    code = """
import os, julei
julei.cluster("people.csv", "kmeans", 2).write("out")
import matplotlib
assert matplotlib.get_backend() == "pdf" or os.environ["MPLBACKEND"] != "pdf\""""
    assert messages_of(code, MPLBACKEND=backend) == []
    assert Path("out/report.html").exists()


def test_files_do_not_depend_on_the_users_settings(examples):
    result = julei.cluster(examples / "ages.csv", "kmeans", 2)
    settings = {"text.usetex": True, "font.size": 30, "text.color": "white", "savefig.bbox": "tight"}
    usual = result.write("usual", figures="png")
    with matplotlib.rc_context(settings):
        changed = result.write("changed", figures="png")
        assert matplotlib.rcParams["text.usetex"]
    for name in ("report.html", "figure-map.png"):
        assert (changed / name).read_bytes() == (usual / name).read_bytes()
