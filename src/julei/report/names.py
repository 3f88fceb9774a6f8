"""A short name for each cluster, from the inputs that set it apart. No two are alike."""

import math
import re
from collections import Counter, defaultdict

import numpy as np

from julei.analysis.explain import Trait
from julei.analysis.run import Analysis
from julei.analysis.story import Story
from julei.report.text import brief_titles, is_question, level_of, short
from julei.report.wording import affirmative, has_direction, place, values_of
from julei.tables.inputs import are_degrees, places_among
from julei.tables.numbers import extremes
from julei.tables.spelling import ABSENT, PRESENT, form
from julei.tables.wording import joined, say

NOTABLE, SLIGHT = 0.5, 0.15  # the effect sizes from which a column is worth a word, and any mention
INNER, OUTER = 0.75, 1.15  # of `Story.radii`
_MOST_TRAITS, _TRIED, _MOST_TERMS, _MOSTLY, _LENGTH = 100, 5, 3, 0.6, 24
_NEARLY_ALL = 0.9
_MOST_DECIMALS = 5  # of a degree: about a metre
_GRADES = {"low", "mid", "medium", "high", "small", "large", "good", "bad", "other", "unknown", "其他"}


def cluster_names(analysis: Analysis, story: Story) -> list[str]:
    if analysis.problem.prepared is None:
        middles = [analysis.plan.row_names(np.array(rows[:1], np.intp)) for rows in story.typical]
        names = [say("Around {}", short(own[0], _LENGTH)) if own else str(c) for c, own in enumerate(middles)]
    elif analysis.sizes == [analysis.whole.n_rows]:
        names = [say("All rows")]
    else:
        names = _Namer([trait for trait in story.traits if trait.column.role == "input"], story.k).names()
        names = [name or _plain_name(analysis, story, cluster) for cluster, name in enumerate(names)]
    uses = Counter(name.casefold() for name in names)
    return [name if uses[name.casefold()] == 1 else say("{} ({})", name, c) for c, name in enumerate(names)]


def _plain_name(analysis: Analysis, story: Story, cluster: int) -> str:
    """For a cluster whose means are like the table's, as are those of rings."""
    if analysis.sizes[cluster] > 0.75 * analysis.whole.n_rows:
        return say("Most rows")
    radius = story.radii[cluster]
    return say("Inner rows") if radius < INNER else say("Outer rows") if radius > OUTER else say("Average rows")


class _Namer:
    def __init__(self, traits: list[Trait], k: int) -> None:
        self._k, columns = k, places_among([trait.column for trait in traits])
        self._places = [trait for column in columns for trait in traits if trait.column == column]
        is_idle = not any(trait.importance > 0.3 for trait in self._places) and k > 1
        if self._places and (is_idle or not _hold_degrees(*self._places)):
            self._places = []
        self._decimals = _place_decimals(self._places)
        self._traits = [trait for trait in traits if not any(trait is own for own in self._places)][:_MOST_TRAITS]
        self._labels = brief_titles([trait.column for trait in self._traits])
        self._levels = Counter(level for trait in self._traits for level in trait.column.levels)

    def names(self) -> list[str]:
        terms = [self._first_terms(cluster) for cluster in range(self._k)]
        for turn in range(_MOST_TERMS):
            alike = defaultdict(list)
            for cluster, own in enumerate(terms):
                alike[frozenset(own.values())].append(cluster)
            for twins in alike.values():
                if len(twins) > 1 and self._traits:
                    self._tell_apart(twins, terms, turn == _MOST_TERMS - 1)
        return [joined(own.values()) for own in terms]

    def _first_terms(self, cluster: int) -> dict[int, str]:
        """By the trait's position: the strongest, and a second if it is nearly as strong."""
        strengths = [_strength(trait, cluster) for trait in self._traits]
        ranked = sorted(range(len(strengths)), key=lambda j: -round(strengths[j], 9))
        chosen = [j for j in ranked[:2] if strengths[j] >= max(NOTABLE, 0.5 * strengths[ranked[0]])]
        where = [trait.values[cluster] for trait in self._places]
        if where and all(isinstance(own, float) for own in where):
            latitude, longitude = np.array(where, np.float64).tolist()
            near = say("Near {}", place(latitude, longitude, self._decimals))
            return {-1: near} | {j: self._term(j, cluster) for j in chosen[:1] if strengths[j] >= 1}
        if defining := [j for j in ranked if strengths[j] and _defines(self._traits[j], cluster)]:
            return {defining[0]: self._term(defining[0], cluster)}
        middling = [j for j, trait in enumerate(self._traits) if _is_middling(trait, cluster)]
        return {j: self._term(j, cluster) for j in sorted(chosen) or middling[:2]}

    def _tell_apart(self, twins: list[int], terms: list[dict[int, str]], is_last: bool) -> None:
        """By the column that parts them most among those where words do, or in the end by its values."""
        gaps = np.round([_gap(trait, twins) for trait in self._traits], 9)
        ranked = [j for j in np.argsort(-gaps, kind="stable")[:_TRIED].tolist() if gaps[j] >= min(NOTABLE, gaps.max())]
        offers = {j: [self._term(j, cluster) for cluster in twins] for j in ranked}
        j = max(offers, key=lambda own: len(set(offers[own])))
        if len(set(offers[j])) < (len(twins) if is_last else 2) and not self._traits[ranked[0]].shares:
            offers[j := ranked[0]] = self._finer_terms(ranked[0], twins, offers[ranked[0]])
        for cluster, word in zip(twins, offers[j], strict=True):
            shares = self._traits[j].shares
            is_true = not shares or bool(self._traits[j].medians) or shares[cluster] >= _MOSTLY
            if gaps[j] >= SLIGHT and is_true and (j in terms[cluster] or len(terms[cluster]) < _MOST_TERMS):
                terms[cluster][j] = word

    def _finer_terms(self, j: int, twins: list[int], terms: list[str]) -> list[str]:
        """Of two that are both high or both low, one is very much so. Any others go by their values."""
        trait, label, contrasts = self._traits[j], self._labels[j], self._traits[j].contrasts[twins]
        if trait.concentrations:
            return terms
        if len(twins) > 2 or trait.column.kind == "date" or np.abs(contrasts).min() < NOTABLE:
            return [say("{} ≈ {}", label, values_of(trait, 3)[cluster]) for cluster in twins]
        very = say("Very high {}", label) if contrasts[0] > 0 else say("Very low {}", label)
        return [very, terms[1]] if abs(trait.effects[twins[0]]) > abs(trait.effects[twins[1]]) else [terms[0], very]

    def _term(self, j: int, cluster: int) -> str:
        trait, label, contrast = self._traits[j], self._labels[j], self._traits[j].contrasts[cluster]
        if trait.medians and not all(form(level) == "number" for level in trait.column.levels):
            return _rank_term(trait, label, cluster)
        if trait.column.levels and not trait.medians:
            return self._level(trait, label, str(trait.values[cluster] or "–"))
        if trait.concentrations and has_direction(trait, cluster):
            return say("{} around {}", label, values_of(trait, 3)[cluster])
        if trait.concentrations:
            return say("Any {}", label)
        if abs(contrast) < NOTABLE:
            return say("Mid {}", label)
        if trait.column.kind == "date":
            return say("Late {}", label) if contrast > 0 else say("Early {}", label)
        return say("High {}", label) if contrast > 0 else say("Low {}", label)

    def _level(self, trait: Trait, label: str, level: str) -> str:
        """A category stands alone if it says what it is, as "Female" does, and "A12", "high" and "yes" do not."""
        key = level.casefold()
        if is_question(label) and trait.column.kind != "presence":
            return f"{label} {level_of(trait.column, level)}"
        if (yes := affirmative(trait.column)) is not None:
            return say("With {}", label) if level == yes else say("No {}", label)
        is_word = len(level.encode()) > 3 and not re.search(r"\d", level) and key not in _GRADES | ABSENT | PRESENT
        brief = level_of(trait.column, level)
        if is_word and trait.column.kind != "ordinal" and self._levels[level] == 1:
            return brief
        return say("{} = {}", label, brief)


def _rank_term(trait: Trait, label: str, cluster: int) -> str:
    """Name the end of the scale in which most of a cluster lies, or else its median answer."""
    mark = trait.marks[cluster]
    is_one_answer = bool(trait.shares and trait.shares[cluster] > _NEARLY_ALL)
    if is_one_answer or abs(trait.contrasts[cluster]) < NOTABLE or mark.share < _MOSTLY:
        return say("{} = {}", label, level_of(trait.column, trait.medians[cluster]))
    return f"{label} {mark.side or '='} {level_of(trait.column, mark.level)}"


def _hold_degrees(latitudes: Trait, longitudes: Trait) -> bool:
    return are_degrees(*(extremes(np.array(trait.values, np.float64)) for trait in (latitudes, longitudes)))


def _place_decimals(places: list[Trait]) -> int:
    """Return enough decimals of a degree to tell the clusters' places apart, which within a city takes more."""
    means = np.array([trait.values[:-1] for trait in places], np.float64)
    extent = float(np.ptp(means, axis=1).max()) if means.size else 0.0
    return min(max(1 - math.floor(math.log10(extent)), 1), _MOST_DECIMALS) if extent > 0 else 1


def _strength(trait: Trait, cluster: int) -> float:
    """A category names a cluster only if most of its rows have it."""
    if trait.marks and not trait.medians:
        mark = trait.marks[cluster]
        if mark.share < _MOSTLY or mark.level != trait.values[cluster]:
            return 0.0
    return float(abs(trait.contrasts[cluster])) * bool(abs(trait.effects[cluster]) >= SLIGHT)


def _is_middling(trait: Trait, cluster: int) -> bool:
    """Between clusters that are higher and lower in a column that matters."""
    is_between = trait.effects.min() + SLIGHT < trait.effects[cluster] < trait.effects.max() - SLIGHT
    is_ordered = not trait.shares or bool(trait.medians)
    return is_ordered and trait.values[cluster] is not None and trait.importance > 0.3 and bool(is_between)


def _defines(trait: Trait, cluster: int) -> bool:
    """Whether the clusters follow this column's categories, and this one holds a single category."""
    return (
        bool(trait.marks)
        and trait.importance > 0.9
        and trait.marks[cluster].share > 0.95
        and not trait.marks[cluster].side
        and len(trait.column.levels) > 2
    )


def _gap(trait: Trait, twins: list[int]) -> float:
    """How plainly a column parts some clusters, roughly in deviations."""
    if any(trait.values[cluster] is None for cluster in twins):
        return 0.0
    if trait.concentrations and trait.column.period:
        angles = np.array([trait.values[cluster] for cluster in twins]) * (2 * np.pi / trait.column.period)
        points = np.array(trait.concentrations)[twins] * np.exp(1j * angles)
        deviation = math.sqrt(max(1 - trait.concentrations[-1] ** 2, 1e-24))
        return float(np.abs(points[:, None] - points).max() / deviation)
    if trait.shares is None or trait.medians:
        return float(np.ptp(trait.effects[twins]))
    is_varied = len({trait.values[cluster] for cluster in twins}) > 1
    return max(5 * min(trait.shares[cluster] for cluster in twins) - 3, 0.1) * is_varied
