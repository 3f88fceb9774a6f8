"""Phrases that notes and messages share."""

from collections.abc import Sequence


def quote(text: object) -> str:
    """A cell or a name, kept short and with control characters spelled out."""
    text = str(text)
    return repr(text if len(text) <= 50 else text[:47] + "...")


def some(texts: Sequence[object], at_most: int = 4) -> str:
    rest = len(texts) - at_most
    return ", ".join(map(quote, texts[:at_most])) + (f" and {rest:,} more" if rest > 0 else "")


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
