"""The order of answers that are given in words: rating scales, and brackets such as 18-29."""

import functools
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from julei.tables.questionnaires import load_toml
from julei.tables.spelling import CURRENCY, level_key

MIN_POINTS = 3  # two categories have the same distance in either order
MAX_POINTS = 12  # 0 to 10, and one to spare

_NUMBERING = re.compile(r"^(?:\(?(?P<before>-?\d\d?)\)?|[a-l](?=[.、)]))\s*[-–.=:、)]?\s*|\s*\(?(?P<after>-?\d\d?)\)?$")
_AMOUNT = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?) ?([k千万]?)(?![a-z])")
_MULTIPLIERS = {"": 1, "k": 1e3, "千": 1e3, "万": 1e4}
_BELOW = re.compile(
    r"[<≤]=?|less than|fewer than|under|below|up to|or (less|fewer|younger)|以下|以内|不到|不足|少于|低于|小于"
)
_ABOVE = re.compile(r"[>≥+]=?|more than|over|above|or (more|older)|and up|以上|超过|多于|高于|大于")
_BRACKET_FILLER = re.compile(rf"(?i:{CURRENCY})|\b(to|or|and|old)\b|s\b|[-–—~至到及含()\s]")


class Scale(NamedTuple):
    name: str
    """The quality that is graded, or the ladder. Items with one name may share their levels."""
    levels: tuple[str, ...]
    """From the least to the most."""


class _Answer(NamedTuple):
    strength: float
    """Negative where the answer denies the quality, and 0 at the midpoint."""
    quality: str
    is_graded: bool


def find_scale(levels: Sequence[str]) -> Scale | None:
    """Put categories in order, if their words give one. A level that is left out stands for no answer."""
    if not MIN_POINTS <= len(levels) <= 2 * MAX_POINTS:
        return None
    if len(levels) <= MAX_POINTS and (scale := _by_words(levels) or _by_numbering(levels)):
        return scale
    return _by_brackets(levels)


def _words(level: str) -> str:
    """Without numbering, asides in brackets and punctuation: "4 - Agree (mostly)" is "agree"."""
    text = _NUMBERING.sub("", level_key(level).casefold())
    return " ".join(re.sub(r"\(.*\)|[-–,.]", " ", text).split()) or text.strip("() ")


def _by_words(levels: Sequence[str]) -> Scale | None:
    words = {level: _words(level) for level in levels}
    if "" in words.values() or len(set(words.values())) < len(words):
        return None
    if scale := _by_ladder(words):
        return scale
    graded = _strengths(words)
    if graded is None:
        return None
    quality, strengths = graded
    return Scale(quality, tuple(sorted(strengths, key=strengths.__getitem__)))


def _by_ladder(words: dict[str, str]) -> Scale | None:
    """Order the steps of a known ladder, which may all end in one more word, as in "Never true" and "Often true"."""
    with_numbers = {level: " ".join(level_key(level).replace("-", " ").split()) for level in words}
    endings = {text.rpartition(" ")[2] for text in words.values()}
    without_ending = {level: text.rpartition(" ")[0] for level, text in words.items()} if len(endings) == 1 else words
    for name, ladder in load_toml("scales.toml")["ladders"].items():
        for steps in (words, with_numbers, without_ending):
            if set(steps.values()) <= set(ladder):
                ranks = {level: ladder.index(step) for level, step in steps.items()}
                return Scale(name, tuple(sorted(ranks, key=ranks.__getitem__)))
    return None


def _strengths(words: dict[str, str]) -> tuple[str, dict[str, float]] | None:
    """Return the one quality that all answers grade, and how strongly each affirms it.

    "Uncertain" is first tried as a point of a scale of certainty, then as a midpoint, and last as no answer.
    """
    answers = {level: _parse_answer(text) for level, text in words.items()}
    doubts = [level for level, text in words.items() if text in load_toml("scales.toml")["doubts"]]
    sure = {level: answer for level, answer in answers.items() if level not in doubts}
    with_midpoint = sure | dict.fromkeys(doubts[:1], _Answer(0, "", is_graded=True))
    graded = _on_one_quality(answers) or (_on_one_quality(with_midpoint) or _on_one_quality(sure) if doubts else None)
    return graded and (graded[0], _with_midpoint_centred(graded[1], words))


def _on_one_quality(answers: dict[str, _Answer]) -> tuple[str, dict[str, float]] | None:
    qualities = {answer.quality for answer in answers.values()} - {""}
    quality = min(qualities, key=len, default="")
    denials = {prefix + quality for prefix in load_toml("scales.toml")["negative_prefixes"]}
    strengths = {level: a.strength * (-1 if a.quality in denials else 1) for level, a in answers.items()}
    is_scale = (
        qualities <= {quality, *denials}
        and any(answer.is_graded for answer in answers.values())
        and len(set(strengths.values())) == len(strengths)
    )
    return (quality, strengths) if is_scale else None


def _with_midpoint_centred(strengths: dict[str, float], words: dict[str, str]) -> dict[str, float]:
    """In "Not important, Slightly important, Neutral, Important, Very important", the midpoint is the third."""
    order = sorted(strengths, key=strengths.__getitem__)
    if len(order) == 5 and strengths[order[1]] == 0 and words[order[0]].startswith("not "):
        return strengths | {order[1]: strengths[order[2]] + 0.5}
    return strengths


def _parse_answer(text: str) -> _Answer:
    wording = load_toml("scales.toml")
    degrees = wording["degrees"]
    if _split_off(text, "midpoints")[0]:
        return _Answer(0, "", is_graded=True)
    text = re.sub(r"^not (.+) at all$", r"not at all \1", re.sub(r"(?<= me )(.+) well$", r"\1", text))
    for key, strength in (("strong_negations", -len(degrees) - 1), ("weak_negations", -0.5)):
        negation, quality = _split_off(text, key)
        if negation:
            return _affirming(strength, quality, is_graded=True)
    degree, rest = _split_off(text, "degrees")
    negation, quality = _split_off(rest, "negations")
    if not degree:
        degree = max((own for own in degrees if own and quality.endswith(f" {own}")), key=len, default="")
        quality = quality.removesuffix(degree).strip()
    strength = degrees.index(degree) + 1
    return _affirming(-strength if negation else strength, quality, is_graded=bool(degree))


def _affirming(strength: float, quality: str, is_graded: bool) -> _Answer:
    """In terms of the positive one of two opposites: "very difficult" strongly denies "easy"."""
    wording = load_toml("scales.toml")
    if quality in wording["opposites"]:
        strength = -strength
        quality = wording["opposites"][quality]
    return _Answer(strength, wording["synonyms"].get(quality, quality), is_graded)


def _split_off(text: str, key: str) -> tuple[str, str]:
    """Split into the longest phrase of a list in `scales.toml` with which the text starts, and the rest."""
    found = _starts_with(key).match(text)
    return (found[0], text[found.end() :].strip()) if found else ("", text)


@functools.cache
def _starts_with(key: str) -> re.Pattern[str]:
    phrases = sorted(filter(None, load_toml("scales.toml")[key]), key=len, reverse=True)
    return re.compile("|".join(phrase + r"\b" * phrase.isascii() for phrase in phrases))


def _by_numbering(levels: Sequence[str]) -> Scale | None:
    """Order points that are mostly bare numbers, with words at the ends: "Not at all", 2, 3, 4, "5 - Very"."""
    numbers = {level: _number_of(level) for level in levels}
    bare = [number for level, number in numbers.items() if number is not None and not _words(level)]
    if len(bare) < 2 or len(bare) == len(levels) or len(levels) - len(bare) > 3:
        return None
    if unnumbered := {level: _words(level) for level, number in numbers.items() if number is None}:
        if len(unnumbered) < 2 or (graded := _strengths(unnumbered)) is None:
            return None
        for level, strength in graded[1].items():
            numbers[level] = min(bare) - 1 if strength < 0 else max(bare) + 1 if strength else sum(bare) / len(bare)
    elif not all(re.search(r"[^\W\d]{2}", _words(level)) for level in levels if _words(level)):
        return None
    points = sorted((number, level) for level, number in numbers.items() if number is not None)
    is_run = all(0 < high - low <= 2 for (low, _), (high, _) in pairwise(points))
    return Scale("numbered", tuple(level for _, level in points)) if is_run else None


def _number_of(level: str) -> float | None:
    numbers = [found["before"] or found["after"] for found in _NUMBERING.finditer(level_key(level))]
    return next((float(number) for number in numbers if number), None)


def _by_brackets(levels: Sequence[str]) -> Scale | None:
    """Order ranges of one unit that do not overlap: "Under 18", "18-29", "30 to 44", "45+"."""
    brackets = {level: _parse_bracket(level_key(level).casefold()) for level in levels}
    ranges = sorted((*bracket, level) for level, bracket in brackets.items() if bracket)
    if len(ranges) < len(levels) or len({unit for _, _, unit, _ in ranges} - {""}) > 1:
        return None
    widths = [high - low for low, high, _, _ in ranges if low < high]
    is_capped_count = len(ranges) > 3 and all(upper[0] - lower[1] in (0, 1) for lower, upper in pairwise(ranges))
    # Readings with "<5" and ">90" among them are neither.
    are_brackets = bool(widths) and (is_capped_count or (len(widths) >= 2 and min(widths) < float("inf")))
    is_ordered = all(lower[1] <= upper[0] for lower, upper in pairwise(ranges))
    return Scale("", tuple(level for *_, level in ranges)) if is_ordered and are_brackets else None


def _parse_bracket(text: str) -> tuple[float, float, str] | None:
    """Return a range's ends and its unit."""
    text = "0" if text in ("none", "never", "无", "没有") else text
    amounts = [(float(digits.replace(",", "")), suffix) for digits, suffix in _AMOUNT.findall(text)]
    unit = _BRACKET_FILLER.sub("", _AMOUNT.sub(" ", _ABOVE.sub(" ", _BELOW.sub(" ", text))))
    if not 1 <= len(amounts) <= 2:
        return None
    (first, first_suffix), (last, last_suffix) = amounts[0], amounts[-1]
    low = first * _MULTIPLIERS[first_suffix or (last_suffix if first < last else "")]  # as in 75-125k
    high = last * _MULTIPLIERS[last_suffix]
    if len(amounts) == 2:
        return (low, high, unit) if low < high else None
    return -float("inf") if _BELOW.search(text) else low, float("inf") if _ABOVE.search(text) else high, unit
