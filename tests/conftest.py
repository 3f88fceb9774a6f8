import json
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("agg")
ROOT = Path(__file__).parent.parent


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "from_r"} & set(getattr(item, "fixturenames", ())):
            item.add_marker("needs_browser_or_r")


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def expected():
    """R's answers for the examples."""
    return json.loads((ROOT / "tests/data/expected.json").read_text("utf-8"))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder, and return its status, output and messages."""
    from julei import cli

    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return (
            status,
            out,
            "".join(line for line in err.splitlines(True) if not line.endswith(("only once.\n", " s)\n"))),
        )

    return invoke
