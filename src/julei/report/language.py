"""English and Chinese. Phrases are made in English, and reworded as they are shown."""

import functools
import locale
import os
import re
import tomllib
from collections.abc import Callable
from importlib import resources
from typing import TypeAlias

from julei.errors import InputError
from julei.tables.wording import Phrase

Voice: TypeAlias = Callable[[str], str]  # rewords a phrase, and leaves any other text as it is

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
    return lambda text: text.reworded(patterns(lang)) if isinstance(text, Phrase) else text
