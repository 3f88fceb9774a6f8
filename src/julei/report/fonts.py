"""Installed fonts for the characters that Matplotlib's own lacks, such as Chinese ones."""

import contextlib
import functools
import sys
import threading
from collections.abc import Iterable

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from julei.report.language import language_asked, voice
from julei.tables.wording import say

_BUNDLED = "DejaVu Sans"
_PLACEHOLDERS = "Last Resort High-Efficiency"  # Matplotlib's boxes, which it draws without a warning once named
_CHINESE = (  # the best first
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "SimHei",
    "WenQuanYi Micro Hei",
)
_CHARACTERS_NAMED = 4  # in the message, enough to tell the script
_UNREADABLE = (OSError, RuntimeError)  # a font that has gone, is damaged or holds only bitmaps
_reported = threading.Event()


class LiveTextFigure(Figure):
    """A figure whose text the viewer draws, so that it needs no font here."""


@functools.cache
def default_families() -> list[str]:
    """Return Matplotlib's own font and the usual Chinese ones that it knows of, which takes no search."""
    known = set(font_manager.get_font_names())
    return [_BUNDLED, *(name for name in _CHINESE if name in known), "sans-serif"]


def with_fonts(ax: Axes, lang: str | None = None) -> Axes:
    """Give each text on the axes fonts that have its characters. Where none has, say so once."""
    if isinstance(ax.figure, LiveTextFigure):
        return ax
    texts = [text for text in ax.findobj(Text) if _lacking(text.get_text(), _bundled_file())]
    if not texts:
        return ax
    families, missing = _covering(_lacking("".join(text.get_text() for text in texts), _bundled_file()))
    if missing:
        families.append(_PLACEHOLDERS)
        _report(missing, lang)
    for text in texts:
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
    return ax


def _covering(characters: set[str]) -> tuple[list[str], set[str]]:
    """Return families that have these characters between them, and the characters that none has."""
    families = []
    for font in _installed():
        if characters and (rest := _lacking(characters, font.fname)) != characters:
            families.append(font.name)
            characters = rest
    return families, characters


@functools.cache
def _installed() -> list[font_manager.FontEntry]:
    """List the fonts, the best first, with those that were installed after Matplotlib cached its own list."""
    manager = font_manager.fontManager
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with contextlib.suppress(*_UNREADABLE):
            manager.addfont(path)
    ranks = {name: rank for rank, name in enumerate(_CHINESE)}
    upright = [font for font in manager.ttflist if font.style == "normal" and not _is_placeholder(font)]
    return sorted(upright, key=lambda font: (ranks.get(font.name, len(ranks)), font.weight != 400, font.name))


def _is_placeholder(font: font_manager.FontEntry) -> bool:
    """Say whether the font has a box for every character, as Matplotlib's and macOS's last resorts do."""
    return "lastresort" in font.name.replace(" ", "").casefold()


def _lacking(characters: Iterable[str], font_file: str) -> set[str]:
    unusual = {character for character in characters if character.isprintable() and not character.isascii()}
    if not unusual:
        return unusual
    try:
        font = FT2Font(font_file)
    except _UNREADABLE:
        return unusual
    return {character for character in unusual if not font.get_char_index(ord(character))}


@functools.cache
def _bundled_file() -> str:
    return str(font_manager.findfont(_BUNDLED))


def _report(missing: set[str], lang: str | None) -> None:
    if _reported.is_set():
        return
    _reported.set()
    letters_first = sorted(missing, key=lambda character: (not character.isalpha(), character))
    message = say(
        "No installed font has characters such as {}, so figures show boxes for them. "
        "Install one (for Chinese, Noto Sans CJK), or save figures as SVG.",
        "".join(letters_first[:_CHARACTERS_NAMED]),
    )
    print(f"julei: {voice(language_asked(lang))(message)}", file=sys.stderr)
