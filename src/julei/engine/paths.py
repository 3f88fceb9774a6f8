"""Paths as users type them."""

import os
from pathlib import Path


def expand_home(path: str | os.PathLike[str]) -> Path:
    """Expand a leading `~` or `~user/`. A name that merely starts with a tilde, such as `~tmp.csv`, stays."""
    given = Path(path)
    if len(given.parts) == 1 and given.name != "~":
        return given
    return Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib's raises where there is no such user)
