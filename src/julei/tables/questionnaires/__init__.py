"""What is particular to survey data: exports, worded scales, codes for no answer, tick boxes and lists of choices."""

import functools
import tomllib
from importlib import resources
from typing import Any


@functools.cache
def load_toml(name: str) -> dict[str, Any]:
    """Read one of the tables of wordings and layouts that lie in this folder."""
    return tomllib.loads(resources.files(__package__).joinpath(name).read_text("utf-8"))
