"""The one-screen summary, as plain text. Wide characters line up."""

from typing import Any

import numpy as np
from rich.cells import cell_len

from julei.analysis.explain import Trait
from julei.analysis.labelled import shares_of
from julei.analysis.score import Scored
from julei.analysis.steps.trace import Trace
from julei.analysis.story import by_importance
from julei.report import wording
from julei.report.account import Account
from julei.report.language import Voice
from julei.report.outliers import because
from julei.report.screen import Screen
from julei.report.text import number, short, title_of
from julei.report.workings import rows_of
from julei.tables.features import is_rating
from julei.tables.plan import Plan
from julei.tables.wording import count, joined, say, some

_MOST_CLUSTERS, _MOST_TRAITS = 15, 8


def result(account: Account) -> str:
    analysis, screen = account.analysis, Screen(account.t)
    sizes, n = analysis.sizes, analysis.whole.n_rows
    screen.add(
        wording.headline(len(sizes), n, analysis.plan.table.name),
        wording.sentences(wording.verdict_name(analysis.verdict), wording.verdict(analysis.verdict, len(sizes))),
        say("Caveat: {}", account.caveat),
        wording.sentences(wording.how(analysis), wording.scores(analysis)),
        *wording.why(analysis),
    )
    stability = [f"{own:.2f}".replace("nan", "–") for own in account.story.stability]
    leading = {say("stability"): stability, say("medoid"): wording.medoids(analysis)}
    leading = _share_column(wording.share_heading(analysis.plan), analysis.shares) | leading
    _clusters(screen, _numbered(screen, account.names), sizes, n, leading, analysis.traits)
    if analysis.trace:
        _steps(screen, analysis.trace)
    notes = [note for note in analysis.whole.notes if note != account.caveat]
    screen.add(
        *(say("{}: {}", cluster, joined(names)) for cluster, names in enumerate(wording.members(analysis))),
        *(say("{} lies in {}.", *pair) for pair in enumerate(wording.regions(analysis)[:_MOST_CLUSTERS])),
        *_unused(analysis.plan),
        *notes,
        *(wording.sentences(line, *_furthest(account)) for line in _flagged(analysis.whole.outliers)),
    )
    return str(screen)


def assignment(summary: dict[str, Any], t: Voice) -> str:
    screen, rows = Screen(t), count(summary["rows"], "row")
    screen.add(say("Assigned {} of {} to {}.", rows, summary["source"], count(summary["k"], "cluster")))
    shares = _share_column(say("share"), [size / summary["rows"] for size in summary["sizes"]])
    _clusters(screen, _numbered(screen, summary["names"]), summary["sizes"], summary["rows"], shares, [])
    screen.add(*summary["notes"], *_flagged(summary.get("outliers", 0)))
    return str(screen)


def scored(found: Scored, t: Voice) -> str:
    screen, names, n = Screen(t), [short(name, 24) for name in found.names], len(found.labels)
    screen.add(
        wording.headline(len(names), n, found.plan.table.name),
        wording.sentences(wording.verdict_name(found.verdict), wording.VERDICTS[found.verdict]),
    )
    indices = [[wording.score_name(key), number(value), wording.READINGS[key]] for key, value in found.scores.items()]
    screen.add(table=screen.lines(indices, (0, 2)))
    widths = [f"{width:.2f}" for width in found.silhouettes]
    shares = shares_of(np.bincount(found.labels + 1, found.plan.weights()), len(names)).tolist()
    leading = _share_column(wording.share_heading(found.plan), shares) | {say("silhouette"): widths}
    _clusters(screen, names, found.sizes, n, leading, found.traits)
    screen.add(table=screen.lines(_crossed(found.crossed)))
    screen.add(*_unused(found.plan), *found.notes)
    return str(screen)


def _crossed(counts: dict[str, dict[str, int]]) -> list[list[str]]:
    if not counts:
        return []
    columns = list(next(iter(counts.values())))[:_MOST_CLUSTERS]
    rows = [
        [short(name, 24), *(f"{own[column]:,}" for column in columns)]
        for name, own in list(counts.items())[:_MOST_CLUSTERS]
    ]
    return [[say("known \\ cluster"), *(short(column, 12) for column in columns)], *rows]


def _numbered(screen: Screen, names: list[str]) -> list[str]:
    return [f"{cluster}  {screen.t(name)}" for cluster, name in enumerate(names[:_MOST_CLUSTERS])]


def _share_column(heading: str, shares: list[float]) -> dict[str, list[str]]:
    return {heading: [f"{share:.1%}" for share in shares[:_MOST_CLUSTERS]]}


def _clusters(
    screen: Screen, names: list[str], sizes: list[int], n: int, leading: dict[str, list[str]], traits: list[Trait]
) -> None:
    """The sizes, some `leading` columns, and the means of as many of the most telling columns as fit."""
    k, shown = min(len(sizes), _MOST_CLUSTERS), 0
    columns = [
        [say("cluster"), *(names + list(map(str, range(len(names), k))))[:k], say("all")],
        [say("rows"), *(f"{size:,}" for size in [*sizes[:k], n])],
        *([head, *cells[:k], ""] for head, cells in leading.items() if cells),
    ]
    lines = screen.lines(list(map(list, zip(*columns, strict=True))))
    for trait in by_importance(traits)[:_MOST_TRAITS]:
        *values, overall = wording.cells(trait)
        columns.append([title_of(trait.column, 24), *values[:k], overall])
        wider = screen.lines(list(map(list, zip(*columns, strict=True))))
        if cell_len(wider[0]) > screen.width:
            break
        lines, shown = wider, shown + 1
    below = [say("And {}.", count(len(sizes) - k, "more cluster"))] * (len(sizes) > k)
    below += [say("The profile has {}.", count(len(traits) - shown, "more column"))] * (len(traits) > shown)
    screen.add(table=lines if k else [], below=[wording.sentences(*below)] if k and below else [])


def _steps(screen: Screen, trace: Trace) -> None:
    for step in trace.steps:
        for title, table in step["tables"].items():
            screen.add(title, table=screen.lines(rows_of(table)))
    screen.add(table=screen.lines(rows_of(trace.overview)), below=trace.notes)


def _flagged(outliers: int) -> list[str]:
    return [say("Flagged {} as unlike the rest, in the column 'outlier'.", count(outliers, "row"))] * bool(outliers)


def _furthest(account: Account) -> list[str]:
    """Name the flagged row that lies furthest out, with the column most responsible."""
    analysis = account.analysis
    strays = [stray for stray in account.story.strays[:1] if stray.causes]
    names = analysis.plan.row_names(np.array([stray.row for stray in strays], np.intp))
    return [
        say("The furthest is {}, with {}.", wording.row_label(analysis, name), because(stray.causes[:1]))
        for name, stray in zip(names, strays, strict=True)
    ]


def _unused(plan: Plan) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for column in plan.columns:
        if column.role != "input":
            groups.setdefault((column.role, column.reason), []).append(column.name)
    reasons = [say("{} ({})", some(names), reason) for (_, reason), names in groups.items()]
    categories = list(dict.fromkeys(c.source for c in plan.inputs if c.levels and not is_rating(c)))
    lines = [say("Not clustered on: {}.", joined(reasons, "; "))] * bool(reasons)
    return lines + [say("Clustered as categories: {}.", some(categories, 6))] * bool(categories)
