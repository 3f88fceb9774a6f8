"""The examples in docstrings give what they say."""

import doctest
import importlib
from pathlib import Path

import pytest

import julei

PACKAGE = Path(julei.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
    for path in sorted(PACKAGE.rglob("*.py"))
    if any(">>> " in line and "+SKIP" not in line for line in path.read_text("utf-8").splitlines())
]


@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(importlib.import_module(f"julei.{module}"))
    assert (failed, attempted > 0) == (0, True)
