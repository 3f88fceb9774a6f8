"""Phrases that notes and messages share."""

from collections.abc import Iterable, Sequence
from typing import Any


class Phrase(str):
    """English text that remembers its pattern, so that it can be said in another language later."""

    pattern: str
    values: tuple[Any, ...]

    def __new__(cls, pattern: str, *values: Any) -> "Phrase":
        phrase = super().__new__(cls, pattern.format(*values))
        phrase.pattern, phrase.values = pattern, values
        return phrase

    def __getnewargs__(self) -> Any:
        return self.pattern, *self.values


class Series(Phrase):
    """Its pattern is what stands between the values."""

    def __new__(cls, pattern: str, *values: Any) -> "Series":
        phrase = str.__new__(cls, pattern.join(values))
        phrase.pattern, phrase.values = pattern, values
        return phrase


def say(pattern: str, *values: Any) -> str:
    """`pattern.format(*values)`. Each pattern has its Chinese in `report/zh.toml`."""
    return Phrase(pattern, *values)


def joined(texts: Iterable[str], between: str = ", ") -> str:
    return Series(between, *texts)


def quote(text: object) -> str:
    """A cell or a name, kept short and with control characters spelled out. A question gives way to its item."""
    text = str(text)
    question, dash, item = text.rpartition(" - ")
    if len(text) > 50 and len(question) > 20:
        text = f"{question[:17]}...{dash}{item}"
    return repr(text if len(text) <= 50 else text[:47] + "...")


def some(texts: Sequence[object], at_most: int = 4) -> str:
    shown, rest = joined(map(quote, texts[:at_most])), len(texts) - at_most
    return say("{} and {:,} more", shown, rest) if rest > 0 else shown


def count(n: int, noun: str) -> str:
    return Phrase("{:,} " + noun + "{}", n, "" if n == 1 else "s")
