"""Unusual rows as text. Each finished phrase passes through `t` before it is laid out."""

from collections.abc import Callable

from rich.cells import cell_len

from julei.analysis.blame import Cause
from julei.analysis.unusual import Unusual
from julei.report.terminal import _width, _wrapped, aligned
from julei.report.text import number, short, visible
from julei.tables.wording import Phrase, count, joined, say


def score_name(found: Unusual) -> Phrase:
    if found.method == "knn":
        return say("distance to the k-th neighbour, with k = {:,}", found.size)
    if found.method == "lof":
        return say("local outlier factor, with k = {:,}", found.size)
    return say("distance from the cluster's centre, over the median there")


def because(causes: list[Cause]) -> Phrase:
    pattern = "{} {} (usual {})"
    return joined((say(pattern, short(c.column, 30), *_pair(c.value, c.usual)) for c in causes), "; ")


def _pair(value: object, usual: object) -> list[str]:
    """With digits enough to tell them apart. Years are not grouped in thousands."""
    if not (isinstance(value, float) and isinstance(usual, float)):
        return [short(value, 24), short(usual, 24)]
    texts = [number(own, abs(value - usual)) for own in (value, usual)]
    return [text.replace(",", "") for text in texts] if max(abs(value), abs(usual)) < 10_000 else texts


def text(t: Callable[[str], str], found: Unusual, top: int, is_given: bool) -> str:
    """`is_given` says that the user set the threshold."""
    flagged, n, width = int(found.flagged.sum()), len(found.ranking), _width()
    name, rest = found.problem.plan.table.name, flagged - top
    head = [
        say("{} among {} of {} ({:.1%})", count(flagged, "outlier"), count(n, "row"), name, flagged / n),
        say("The score is the {}.", score_name(found)),
        say("Rows above {} are flagged (*).", number(found.threshold)) if is_given else _rule(found),
    ]
    more = [say("And {}; --top shows more, and --out writes all.", count(rest, "more outlier"))] * (rest > 0)
    tail = [*more, *_peers(found), *found.notes]
    parts = [_wrapped([*map(t, head)], width), _listing(t, found, top, width), _wrapped([*map(t, tail)], width)]
    return "\n\n".join("\n".join(part) for part in parts if part)


def written(t: Callable[[str], str], path: object) -> str:
    return t(say("Wrote every row with its score to {}", visible(path)))


def _rule(found: Unusual) -> Phrase:
    rule = say("past the 90th percentile by twice its lead over the median")
    if found.method != "cluster":
        rule = say("{}, with an allowance for the scores' skew and ties", rule)
    return say("Rows above {} are flagged (*): {}.", number(found.threshold), rule)


def _peers(found: Unusual) -> list[Phrase]:
    if found.method != "cluster":
        return [say("Usual values are those of the most similar rows.")] * bool(found.problem.prepared)
    if found.size == 1:
        return [say("The rows are taken as one cluster; -k asks for more.")]
    return [say("Each row is compared with its own cluster, of which there are {:,}.", found.size)]


def _listing(t: Callable[[str], str], found: Unusual, top: int, width: int) -> list[str]:
    rows = found.ranking[:top]
    names, scores = found.problem.plan.row_names(rows), found.scores[rows].tolist()
    pattern = ",.2f" if 0.1 <= scores[0] < 1e9 else ".3g"
    cells = [
        [short(name, 24), format(score, pattern) + " *"[score > found.threshold]]
        for name, score in zip(names, scores, strict=True)
    ]
    head, *lines = (
        line + " " * (not line.endswith("*")) for line in aligned([[t(say("row")), t(say("score")) + " "], *cells])
    )
    if not found.problem.prepared:
        return [line.rstrip() for line in (head, *lines)]
    room, listing = width - cell_len(head) - 2, [f"{head}  {t(say('columns responsible'))}"]
    for line, causes in zip(lines, found.causes, strict=False):
        reasons = [t(because(causes[:size])) for size in range(len(causes), 0, -1)] or [t(say("no single column"))]
        listing.append(f"{line}  {next((own for own in reasons if cell_len(own) <= room), reasons[-1])}".rstrip())
    return listing
