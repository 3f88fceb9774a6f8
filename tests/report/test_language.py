import ast
import re
import string
from pathlib import Path

import pytest
from rich.cells import cell_len

import julei
from julei.report.language import language_asked, patterns
from julei.report.text import wrapped

SOURCE = Path(julei.__file__).parent


def patterns_in_use():
    found = {", ", "; ", " ", " or ", " and ", ", then "}
    for path in SOURCE.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("say", "count") and call.args:
                text = call.args[0 if call.func.id == "say" else -1]
                assert call.func.id == "count" or isinstance(text, ast.Constant), f"{path}:{call.lineno}"
                if isinstance(text, ast.Constant):
                    found.add(text.value if call.func.id == "say" else f"{{:,}} {text.value}{{}}")
    for path in SOURCE.rglob("*.html"):
        found |= set(re.findall(r'say\("([^"]*)"', path.read_text("utf-8")))
    return found


def fields(pattern):
    parsed = [(name, spec) for _, name, spec, _ in string.Formatter().parse(pattern) if name is not None]
    return {(int(name or position), spec) for position, (name, spec) in enumerate(parsed)}


def test_every_phrase_has_its_chinese_and_no_chinese_is_left_over():
    assert sorted(patterns_in_use() ^ patterns("zh").keys()) == []


def test_the_chinese_keeps_every_value():
    for english, chinese in patterns("zh").items():
        plural = {(1, "")} if re.fullmatch(r"\{:,\} [\w -]+\w\{\}", english) else set()
        assert fields(chinese) == fields(english) - plural, english


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_TW.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "de_DE.UTF-8", "LC_MESSAGES": "zh_CN"}, "zh"),
        ({"LANG": "Chinese (Simplified)_China.936"}, "zh"),
    ],
)
def test_the_locale_gives_the_default(monkeypatch, settings, expected):
    monkeypatch.delenv("LC_ALL")
    monkeypatch.delenv("LC_MESSAGES", raising=False)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert (language_asked(None), language_asked("EN"), language_asked("zh-CN")) == (expected, "en", "zh")


def test_the_chinese_summary_lines_up(run, examples):
    status, out, _ = run("cluster", examples / "provinces.csv", "-m", "complete", "-k", 5, "--lang", "zh")
    assert (status, re.findall(r"[A-Za-z]{2,} [a-z]{2,} ", out)) == (0, [])
    profile = out.split("\n\n")[1].splitlines()[:7]
    assert len({cell_len(line) for line in profile}) == 1
    assert max(map(cell_len, out.splitlines())) <= 100


def test_users_text_is_never_translated():
    result = julei.cluster({"rows": [1, 2, 3, 11, 12, 13.5], "{0}": [5, 5.5, 5, 5.5, 5, 5.5]}, "kmeans", 2, lang="zh")
    assert all("rows" in name or "{0}" in name for name in result.names)


def test_chinese_lines_break_between_characters_but_not_before_punctuation():
    assert wrapped("一二三四，五六", 9).splitlines() == ["一二三", "   四，五", "   六"]
    assert wrapped("0：北京、黑龙江、上海", 13).splitlines() == ["0：北京、", "   黑龙江、", "   上海"]
