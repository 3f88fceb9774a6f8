"""Users' text and numbers, made fit to show."""

import math
import unicodedata


def visible(text: object) -> str:
    """With control characters spelled out, so that a cell cannot steer a terminal or break a figure."""
    hidden = ("Cc", "Cs", "Zl", "Zp")
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in hidden or "\u202a" <= letter <= "\u202e" or "\u2066" <= letter <= "\u2069"
        else letter
        for letter in str(text)
    )


def short(text: object, length: int) -> str:
    text = visible(str(text)[: length + 1])
    return text if len(text) <= length else text[: length - 1] + "…"


def number(value: float, step: float = math.inf) -> str:
    """With four significant digits, or as many more as it takes to show a difference of `step`."""
    size = abs(value)
    if size and not 1e-4 <= size < 1e15:
        return f"{value:.4g}"
    decimals = max(
        0,
        3 - math.floor(math.log10(size)) if size else 0,
        1 - math.floor(math.log10(step)) if 0 < step < math.inf else 0,
    )
    text = f"{value:,.{min(decimals, 10)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
