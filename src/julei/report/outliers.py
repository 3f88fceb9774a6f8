"""Unusual rows as text. Each finished phrase passes through `t` before it is laid out."""

from rich.cells import cell_len

from julei.analysis.blame import Cause
from julei.analysis.unusual import Unusual
from julei.report.language import Voice
from julei.report.screen import Screen
from julei.report.text import number, short, short_title, visible
from julei.report.wording import row_heading
from julei.tables.wording import count, joined, say


def score_name(found: Unusual) -> str:
    if found.method == "knn":
        return say("distance to the k-th neighbour, with k = {:,}", found.size)
    if found.method == "lof":
        return say("local outlier factor, with k = {:,}", found.size)
    return say("distance from the row's cluster, in multiples of that cluster's fence")


def because(causes: list[Cause]) -> str:
    return joined(
        (say("{} = {} (usual {})", short_title(c.column, 30), *_pair(c.value, c.usual)) for c in causes), "; "
    )


def _pair(value: object, usual: object) -> list[str]:
    """With digits enough to tell them apart."""
    if not (isinstance(value, float) and isinstance(usual, float)):
        return [short(value, 24), short(usual, 24)]
    return [number(own, abs(value - usual)) for own in (value, usual)]


def text(t: Voice, found: Unusual, top: int, is_given: bool) -> str:
    """`is_given` says that the user set the threshold."""
    screen, flagged, n = Screen(t), int(found.flagged.sum()), len(found.ranking)
    name, rest = found.problem.plan.table.name, flagged - top
    screen.add(
        say("{} among {} of {} ({:.1%})", count(flagged, "outlier"), count(n, "row"), name, flagged / n),
        say("The score is the {}.", score_name(found)),
        say("Rows above {} are flagged (*).", number(found.threshold)) if is_given else _rule(found),
    )
    screen.add(table=_listing(screen, found, top))
    more = [say("And {}; --top shows more, and --out writes all.", count(rest, "more outlier"))] * (rest > 0)
    screen.add(*more, *_peers(found), *found.notes)
    return str(screen)


def written(path: object) -> str:
    return say("Wrote every row with its score to {}", visible(path))


def _rule(found: Unusual) -> str:
    rule = say("past the 90th percentile by twice its lead over the median")
    if found.method != "cluster":
        rule = say("{}, with an allowance for the scores' skew and ties", rule)
    return say("Rows above {} are flagged (*): {}.", number(found.threshold), rule)


def _peers(found: Unusual) -> list[str]:
    if found.method != "cluster":
        return [say("Usual values are those of the most similar rows.")] * bool(found.problem.prepared)
    if found.size == 1:
        return [say("The rows are taken as one cluster; -k asks for more.")]
    return [say("Each row is compared with its own cluster, of which there are {:,}.", found.size)]


def _listing(screen: Screen, found: Unusual, top: int) -> list[str]:
    """With as many of a row's causes as fit."""
    rows = found.ranking[:top]
    pattern = ",.2f" if 0.1 <= found.scores[rows[0]] < 1e9 else ".3g"
    cells: list[list[str]] = [[row_heading(found.problem.plan), say("score"), ""]]
    for name, score in zip(found.problem.plan.row_names(rows), found.scores[rows].tolist(), strict=True):
        cells.append([short(name, 24), format(score, pattern), "*" * (score > found.threshold)])
    if found.problem.prepared:
        room = screen.width - max(map(cell_len, screen.lines(cells))) - 4
        cells[0].append(say("columns responsible"))
        for line, causes in zip(cells[1:], found.causes, strict=False):
            reasons = [because(causes[:size]) for size in range(len(causes), 0, -1)] or [say("no single column")]
            line.append(next((own for own in reasons if cell_len(screen.t(own)) <= room), reasons[-1]))
    return screen.lines(cells, left=(0, 3))
