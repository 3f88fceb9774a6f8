"""English and Chinese. Phrases are made in English, and reworded as they are shown."""

import functools
import locale
import os
import re
import string
import tomllib
from collections.abc import Callable
from importlib import resources
from typing import TypeAlias

from julei.errors import InputError
from julei.tables.wording import Phrase, Series

Voice: TypeAlias = Callable[[str], str]  # rewords a phrase, and leaves any other text as it is

_HAN = re.compile("[\u3400-\u9fff]")
_CHINESE, _ENGLISH = re.compile(r"(zh|cn|chinese)(\b|_)|中文", re.I), re.compile(r"(en|english)(\b|_)", re.I)


def language_asked(lang: str | None) -> str:
    """The language named, or that of the locale: Chinese, or else English."""
    if lang is None:
        settings = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
        return "zh" if _CHINESE.match(next(filter(None, settings), locale.setlocale(locale.LC_CTYPE))) else "en"
    if not (_CHINESE.match(str(lang)) or _ENGLISH.match(str(lang))):
        raise InputError(f"--lang takes en or zh, not {lang!r}.")
    return "zh" if _CHINESE.match(lang) else "en"


@functools.cache
def patterns(lang: str) -> dict[str, str]:
    return (
        {} if lang == "en" else tomllib.loads(resources.files(__package__).joinpath(f"{lang}.toml").read_text("utf-8"))
    )


def voice(lang: str) -> Voice:
    return lambda text: _reworded(text, patterns(lang)) if isinstance(text, Phrase) and lang != "en" else text


def _reworded(phrase: Phrase, known: dict[str, str]) -> str:
    """Values that are not phrases themselves, such as users' text, stay as they are."""
    values = [_reworded(value, known) if isinstance(value, Phrase) else value for value in phrase.values]
    pattern, pieces = known.get(phrase.pattern, phrase.pattern), []
    if isinstance(phrase, Series):
        pieces = [piece for value in values for piece in (pattern, value)][1:]
    else:
        for position, (literal, field, spec, _) in enumerate(string.Formatter().parse(pattern)):
            pieces += [literal] if field is None else [literal, format(values[int(field or position)], spec or "")]
    return functools.reduce(_spaced, pieces, "")


def _spaced(left: str, right: str) -> str:
    """Chinese has no space between its own characters, and one beside Latin letters and digits."""
    ends = left.rstrip(" ")[-1:], right.lstrip(" ")[:1]
    chinese = [bool(_HAN.match(end)) for end in ends]
    if any(chinese) and all(ends):
        return left.rstrip(" ") + " " * any(end.isascii() for end in ends) + right.lstrip(" ")
    return left + right
