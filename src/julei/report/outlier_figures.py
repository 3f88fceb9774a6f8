"""Unusual rows, drawn. Each finished phrase passes through `t`."""

from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from rich.cells import cell_len

from julei.analysis.blame import shown
from julei.analysis.unusual import Unusual
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.report.language import Voice
from julei.report.outliers import score_name
from julei.report.style import INK, NOISE, colour, labelled, legend, plain_axes, users_text
from julei.report.text import number, short, title_of
from julei.tables.column import Column
from julei.tables.wording import say

_POINTS, _NAMED, _STRIPS = 3000, 30, 8
_FLAGGED = {"color": colour(5), "marker": "o", "markersize": 5, "linestyle": "", "markeredgewidth": 0}
_OTHERS = {"color": NOISE, "marker": "o", "markersize": 3, "linestyle": "", "markeredgewidth": 0, "alpha": 0.7}


def draw(t: Voice, found: Unusual, kind: str = "auto", ax: Axes | None = None) -> Axes:
    codings = found.problem.preparation.codings if found.problem.prepared else []
    is_plane = len(codings) == 2 and all(coding.column.kind in ("numeric", "ratio") for coding in codings)
    possible = {"map": is_plane, "columns": bool(_blamed(found)), "scores": True}
    kinds = [name for name, is_possible in possible.items() if is_possible]
    if kind not in ("auto", *kinds):
        raise InputError(f"These outliers can be drawn as {' or '.join(kinds)}, not as {kind!r}.")
    ax = plain_axes(ax)
    {"map": _map, "columns": _columns, "scores": _scores}[kinds[0] if kind == "auto" else kind](t, found, ax)
    legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return ax


def _scores(t: Voice, found: Unusual, ax: Axes) -> None:
    n = len(found.ranking)
    ranks = np.unique(np.append(np.arange(1, min(n, 100)), np.geomspace(1, n, 1000).round().astype(np.intp)))
    rows = found.ranking[ranks - 1]
    _dots(t, ax, np.column_stack([ranks, found.scores[rows]]), found.flagged[rows])
    ax.axhline(
        found.threshold, color=INK, linestyle="--", linewidth=1, label=t(say("Threshold, {}", number(found.threshold)))
    )
    ax.set(xscale="log", ylim=(0, None))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params(which="minor", labelbottom=False)
    labelled(ax, t(say("Rank by {}", score_name(found))), t(say("Score")))
    named = rows[: min(_NAMED, max(3, int(found.flagged.sum())))]
    _name(ax, np.column_stack([ranks[: len(named)], found.scores[named]]), found.problem.plan.row_names(named))


def _map(t: Voice, found: Unusual, ax: Axes) -> None:
    problem, outliers = found.problem, found.ranking[: min(int(found.flagged.sum()), _POINTS)]
    assert problem.prepared is not None
    rows, turn = np.append(outliers, _others(found)), -1 if problem.preparation.metric == "haversine" else 1
    points = np.column_stack([values[rows] for values in problem.prepared.values[::turn]])
    _dots(t, ax, points, found.flagged[rows])
    x, y = (title_of(coding.column, 40) for coding in problem.preparation.codings[::turn])
    labelled(ax, x, y)
    ax.margins(0.08)
    _name(ax, points[: len(outliers[:_NAMED])], problem.plan.row_names(outliers[:_NAMED]))


def _columns(t: Voice, found: Unusual, ax: Axes) -> None:
    """A strip for each column that is often to blame, from its lowest value to its highest."""
    problem, blamed, others = found.problem, _blamed(found), _others(found)
    assert problem.prepared is not None
    inputs = {
        c.column.name: (c.column, v) for c, v in zip(problem.preparation.codings, problem.prepared.values, strict=True)
    }
    jitter, points, marks, named = np.random.default_rng(0).uniform(-0.16, 0.16, len(others)), [], [], []
    for level, (name, rows) in enumerate(blamed.items()):
        column, values = inputs[name]
        low, high = np.nanmin(values), np.nanmax(values)
        points.append(np.column_stack([(values[others] - low) / (high - low), level + jitter]))
        marks.append(np.column_stack([(values[rows] - low) / (high - low), np.full(len(rows), level)]))
        named += problem.plan.row_names(rows)
        for x, end, side in ((0, low, "left"), (1, high, "right")):
            ax.text(x, level + 0.22, _value(column, end), ha=side, va="top", fontsize=7, color=INK, **users_text())
    dots = np.vstack([*marks, *points])
    _dots(t, ax, dots, np.arange(len(dots)) < len(named))
    ax.set(xticks=[], xlim=(-0.03, 1.1), ylim=(len(blamed) - 0.4, -0.6))
    ax.set_yticks(range(len(blamed)), [short(name, 24) for name in blamed], **users_text())
    labelled(ax, t(say("Each outlier within the range of the column most responsible")))
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.tick_params(left=False)
    _name(ax, dots[: len(named)], named)


def _blamed(found: Unusual) -> dict[str, Array]:
    """The flagged rows by their first cause, for the columns of the most unusual ones and the commonest."""
    pairs = [
        (causes[0].column, row)
        for row, causes in zip(found.ranking[: found.flagged.sum()], found.causes, strict=False)
        if causes
    ]
    counts = Counter(name for name, _ in pairs)
    names = [*dict.fromkeys([*list(counts)[: _STRIPS // 2], *(name for name, _ in counts.most_common())])][:_STRIPS]
    return {name: np.array([row for own, row in pairs if own == name]) for name in names}


def _others(found: Unusual) -> Array:
    problem = found.problem
    rows = problem.places[problem.draws * len(problem.places) < _POINTS]
    return rows[~found.flagged[rows]]


def _value(column: Column, encoded: float) -> str:
    value = shown(column, encoded)
    return number(value).replace(",", "," * (abs(value) >= 10_000)) if isinstance(value, float) else short(value, 20)


def _dots(t: Voice, ax: Axes, points: Array, flagged: Array) -> None:
    ax.plot(*points[~flagged].T, label=t(say("Other rows")), rasterized=len(points) > _POINTS, **_OTHERS)  # type: ignore[arg-type]
    if flagged.any():
        ax.plot(*points[flagged].T, label=t(say("Outliers")), **_FLAGGED)  # type: ignore[arg-type]


def _name(ax: Axes, points: Array, names: list[str]) -> None:
    """In the order given, leaving out a name that would cover another."""
    ax.autoscale_view()
    spots, taken = (ax.transData - ax.transAxes).transform(points), list[tuple[float, float, float]]()
    for point, (x, y), name in zip(points, spots, (short(name, 14) for name in names), strict=True):
        end = x + 0.012 * (cell_len(name) + 1)
        if np.isfinite(x + y) and not any(
            x < right and left < end and abs(y - level) < 0.035 for left, right, level in taken
        ):
            taken.append((x, end, y))
            ax.annotate(name, point, (2, 4), textcoords="offset points", fontsize=7, color=INK, **users_text())
