"""The one-screen summary, as plain text. Wide characters line up."""

import shutil
import textwrap
from typing import Any

from rich.cells import cell_len

from julei.analysis.explain import Trait
from julei.analysis.run import Analysis
from julei.analysis.score import Scored
from julei.report import wording
from julei.report.text import number, short, visible
from julei.tables.plan import Plan
from julei.tables.wording import count, some

_MOST_CLUSTERS, _MOST_TRAITS = 15, 8


def aligned(rows: list[list[str]]) -> list[str]:
    """Lines of cells in columns: the first to the left, the others to the right."""
    widths = [max(cell_len(row[i]) for row in rows if i < len(row)) for i in range(max(map(len, rows)))]
    lines = []
    for first, *rest in rows:
        padded = (" " * (width - cell_len(cell)) + cell for cell, width in zip(rest, widths[1:], strict=False))
        lines.append("  ".join([first + " " * (widths[0] - cell_len(first)), *padded]).rstrip())
    return lines


def result(analysis: Analysis) -> str:
    width = _width()
    verdict = f"Verdict: {analysis.verdict}. {wording.verdict(analysis.verdict, len(analysis.sizes))}"
    head = [
        wording.headline(analysis),
        verdict,
        f"{wording.how(analysis)} {wording.scores(analysis)}",
        *wording.why(analysis),
    ]
    members = [f"{cluster}: {', '.join(names)}" for cluster, names in enumerate(wording.members(analysis))]
    members += [
        f"{cluster} lies in {where}." for cluster, where in enumerate(wording.regions(analysis)[:_MOST_CLUSTERS])
    ]
    parts = [
        _wrapped(head, width),
        _profile(analysis.sizes, analysis.whole.n_rows, analysis.traits, width, {"medoid": wording.medoids(analysis)})
        if analysis.sizes
        else [],
        _wrapped(members, width),
        _steps(analysis),
        _wrapped([*_unused(analysis.plan), *analysis.whole.notes], width),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)


def assignment(summary: dict[str, Any]) -> str:
    rows = count(summary["rows"], "row")
    head = f"Assigned {rows} of {visible(summary['source'])} to {count(summary['k'], 'cluster')}."
    parts = [
        [head],
        aligned(_size_rows(summary["sizes"], summary["rows"])),
        _more(summary["sizes"]),
        _wrapped(summary["notes"], 100),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)


def scored(found: Scored) -> str:
    plan, names = found.plan, [short(name, 24) for name in found.names]
    head = f"{count(len(names), 'cluster')} in {count(len(found.labels), 'row')} of {plan.table.name}"
    indices = [[wording.score_name(key), number(value), wording.READINGS[key]] for key, value in found.scores.items()]
    lines = zip(aligned([row[:2] for row in indices]), indices, strict=True)
    leading = {"cluster": names, "silhouette": [f"{width:.2f}" for width in found.silhouettes]}
    parts = [
        _wrapped([head, f"Verdict: {found.verdict}. {wording.VERDICTS[found.verdict]}"], _width()),
        [f"{line}  {row[2]}" for line, row in lines],
        _profile(found.sizes, len(found.labels), found.traits, _width(), leading),
        _crossed(found.crossed),
        _wrapped([*_unused(plan), *found.notes], _width()),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _crossed(counts: dict[str, dict[str, int]]) -> list[str]:
    if not counts:
        return []
    columns = list(next(iter(counts.values())))[:_MOST_CLUSTERS]
    rows = [
        [short(name, 24), *(f"{own[column]:,}" for column in columns)]
        for name, own in list(counts.items())[:_MOST_CLUSTERS]
    ]
    return aligned([["known \\ cluster", *(short(column, 12) for column in columns)], *rows])


def _width() -> int:
    return max(60, min(shutil.get_terminal_size((100, 24)).columns, 120))


def _wrapped(lines: list[str], width: int) -> list[str]:
    return [textwrap.fill(visible(line), width, subsequent_indent="   ", break_on_hyphens=False) for line in lines]


def _size_rows(sizes: list[int], n: int) -> list[list[str]]:
    shown = enumerate(sizes[:_MOST_CLUSTERS])
    return [["cluster", "rows", "share"], *([str(cluster), f"{size:,}", f"{size / n:.1%}"] for cluster, size in shown)]


def _more(sizes: list[int]) -> list[str]:
    return [f"And {count(len(sizes) - _MOST_CLUSTERS, 'more cluster')}."] if len(sizes) > _MOST_CLUSTERS else []


def _profile(sizes: list[int], n: int, traits: list[Trait], width: int, leading: dict[str, list[str]]) -> list[str]:
    """The sizes, some `leading` columns, and the means of as many of the most telling columns as fit."""
    rows, shown = [*_size_rows(sizes, n), ["all", f"{sum(sizes):,}", ""]], 0
    for name, cells in leading.items():
        column = [name, *cells[:_MOST_CLUSTERS], ""]
        if name == "cluster":
            rows = [[cell or row[0], *row[1:]] for row, cell in zip(rows, column, strict=True)]
        elif cells:
            rows = [[*row, cell] for row, cell in zip(rows, column, strict=True)]
    for trait in wording.by_importance(traits)[:_MOST_TRAITS]:
        *values, overall = wording.cells(trait)
        column = [short(trait.column.name, 24), *values[:_MOST_CLUSTERS], overall]
        wider = [[*row, cell] for row, cell in zip(rows, column, strict=True)]
        if cell_len(aligned(wider)[0]) > width:
            break
        rows, shown = wider, shown + 1
    rest = len(traits) - shown
    caption = [f"These columns differ most; the profile has {rest:,} more."] if rest else []
    return [*aligned(rows), *_more(sizes), *caption]


def _steps(analysis: Analysis) -> list[str]:
    def point(values: list[float]) -> str:
        text = ", ".join(map(number, values))
        return f"({text})" if len(values) > 1 else text

    if not analysis.steps:
        return []
    if analysis.tree:
        return aligned(wording.merge_rows(analysis.steps))
    head = ["step", *(f"centre {cluster}" for cluster in range(analysis.choice.k))]
    return aligned([head, *([str(step["step"]), *map(point, step["centres"])] for step in analysis.steps)])


def _unused(plan: Plan) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for column in plan.columns:
        if column.role != "input":
            groups.setdefault((column.role, column.reason), []).append(column.name)
    lines = [f"{some(names)} ({reason})" for (_, reason), names in groups.items()]
    categories = [column.name for column in plan.inputs if column.levels]
    return [f"Not clustered on: {'; '.join(lines)}."] * bool(lines) + [
        f"Clustered as categories: {some(categories, 6)}."
    ] * bool(categories)
