"""The command that repeats a call of `cluster`."""

import os
import shlex
from numbers import Real
from pathlib import Path
from typing import Any

from julei.tables.contacts import has_contact

_NAMING_ROWS = ("init", "must_link", "cannot_link")
_UNSAID = ("threads",)  # which changes no result
_NEGATED = ("header", "distances")


def command_of(data: Any, options: dict[str, Any], defaults: dict[str, Any]) -> str:
    """For the shell where that can say it all, and otherwise in Python. Files lose their folders, which are private."""
    given = {
        name: Path(value).name if _is_file(value) else "..." if _names_people(name, value) else value
        for name, value in options.items()
        if value is not None and name not in _UNSAID and not (_is_simple(value) and value == defaults.get(name))
    }
    source = Path(data).name if isinstance(data, str | os.PathLike) else None
    words = [_words(name, value) for name, value in given.items()]
    if source is not None and all(own is not None for own in words):
        return shlex.join(["julei", "cluster", source, *(word for own in words for word in own or ())])
    keywords = (
        f"{name}={repr(value) if _words(name, value) is not None or _is_brief(value) else '...'}"
        for name, value in given.items()
    )
    return f"julei.cluster({', '.join([repr(source) if source else 'data', *keywords])})"


def _names_people(name: str, value: Any) -> bool:
    """Whether an option names rows by their contact details, which the report must not repeat."""
    return name in _NAMING_ROWS and isinstance(value, str | list | tuple) and has_contact(str(value).replace(",", " "))


def _is_file(value: Any) -> bool:
    return isinstance(value, os.PathLike) or (isinstance(value, str) and os.sep in value and os.path.isfile(value))  # noqa: PTH113


def _is_simple(value: Any) -> bool:
    return isinstance(value, str | Real)


def _is_brief(value: Any) -> bool:
    return isinstance(value, list | tuple | dict) and len(repr(value)) < 200


def _words(name: str, value: Any) -> list[str] | None:
    """None for what only Python can say."""
    flag = "-k" if name == "k" else "--" + name.replace("_", "-")
    if isinstance(value, bool):
        return [flag] if value else [f"--no-{name}"] * (name in _NEGATED)
    if isinstance(value, dict) and all(map(_is_simple, value.values())):
        value = [f"{key}={own}" for key, own in value.items()]
    items: list[Any] = list(value) if isinstance(value, list | tuple | range) else [value]
    if not all(map(_is_simple, items)):
        return None
    texts = [Path(item).name if _is_file(item) else str(item) for item in items]
    if name in ("k", "init") or (name.endswith("_link") and not any("," in text for text in texts)):
        texts = [",".join(texts)]
    return [word for text in texts for word in ([f"{flag}={text}"] if text.startswith("-") else [flag, text])]
