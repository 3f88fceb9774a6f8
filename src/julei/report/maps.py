"""Rows as points: the map, places on the globe, and the rounds of k-means."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from julei.analysis.steps.trace import has_own_units, readable
from julei.engine.arrays import Array
from julei.report.account import Account
from julei.report.style import INK, colour, labelled, legend, marker, users_text
from julei.report.text import number, short, title_of
from julei.search.closest import closest
from julei.tables.circle import Line, line_for
from julei.tables.column import Column
from julei.tables.encoding import encode
from julei.tables.inputs import places_among
from julei.tables.wording import say

_NAMED_POINTS, _LEGEND_ENTRIES, _NUMBERED, _FONT = 40, 12, 40, 8


class Plane(NamedTuple):
    points: Array
    axes: list[str]
    shown: float | None  # the share of the variance; None where the axes are the table's own columns
    line: Line = Line()  # on which the first axis lies, so that a group at the date line stays whole


def places_of(account: Account) -> list[Column]:
    """The longitude and the latitude, if the table has them."""
    return places_among([trait.column for trait in account.analysis.traits])[::-1]


def plane(account: Account, columns: list[Column] | None = None) -> Plane:
    """Two numbers are drawn as they are, unless their scale was bent; anything more is flattened."""
    analysis, codings = account.analysis, account.analysis.model.preparation.codings
    if columns is None and len(codings) <= 2 and analysis.problem.prepared:
        is_plain = all(c.column.kind == "numeric" and not c.scaling.bend for c in codings)
        columns = places_among(analysis.plan.inputs)[::-1] or [c.column for c in codings if is_plain]
    if columns:
        points = np.column_stack([encode(analysis.plan.table, column)[analysis.view.places] for column in columns])
        period = account.story.periods.get(columns[0].name)
        line = line_for(points[:, 0], period) if period else Line()
        points[:, 0] = line.place(points[:, 0])
        return Plane(points, [title_of(column, 40) for column in columns], None, line)
    points, _, shares = analysis.view
    axes = [say("First axis ({:.0%} of the variance)", shares[0]), say("Second axis ({:.0%})", shares[-1])]
    return Plane(points, [account.t(axis) for axis in axes[: len(shares)]], float(shares.sum()))


def draw_map(account: Account, ax: Axes, view: Plane, with_legend: bool) -> Axes:
    analysis, (points, axes, shown, line), t = account.analysis, view, account.t
    known = np.isfinite(points).all(axis=1)
    points, places = points[known], analysis.view.places[known]
    labels, flat = analysis.labelled.labels[places], points.shape[1] < 2
    if flat:  # one axis holds everything, so each cluster gets a line of its own
        points = np.column_stack([points[:, 0], labels])
        ax.invert_yaxis()
    size = _scatter(ax, points, labels, [short(t(name), 70) for name in account.names], t(say("noise")))
    labelled(ax, axes[0], "" if flat else axes[1]).margins(0.08)
    ax.set(**({} if shown is None else {"xticks": []}), **({"yticks": []} if flat or shown is not None else {}))
    if line.period:
        ax.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 3, 6, 10]))  # which divide 180
        ax.xaxis.set_major_formatter(lambda position, _: number(round(line.value_at(position), 9), digits=7))
    if analysis.whole.n_rows <= _NAMED_POINTS:
        _name_points(ax, points, analysis.plan.row_names(places))
    else:
        _number_clusters(ax, points, labels)
    if with_legend and len(analysis.sizes) <= _LEGEND_ENTRIES:
        legend(ax, loc="upper left", bbox_to_anchor=(0, -0.14), markerscale=7 / size, handletextpad=0.1)
    return ax


def _scatter(ax: Axes, points: Array, labels: Array, names: list[str], noise: str) -> float:
    """Clusters without a name are drawn together, colour by colour. Returns the size of a point."""
    size, alpha = float(np.clip(90 / np.sqrt(len(points) + 1), 2.5, 6.5)), 0.9 if len(points) < 300 else 0.6
    labels = np.where(labels < 100, labels, 100 + labels % 50)
    for cluster in np.unique(labels).tolist():
        name = noise if cluster < 0 else f"{cluster}  {names[cluster]}" if cluster < len(names) else None
        ax.plot(
            *points[labels == cluster].T, marker(cluster), label=name, c=colour(cluster), ms=size, alpha=alpha, mew=0
        )
    return size


def _in_points(ax: Axes, points: Array) -> tuple[Array, float]:
    """Where they will stand, in typographic points, if the axes keep the least room that they may; and the width."""
    room = np.array([ax.bbox.width, ax.bbox.height]) * 72 / ax.figure.dpi / 1.16
    return (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300) * room, float(room[0])


def _name_points(ax: Axes, points: Array, names: list[str]) -> None:
    """From the outside in, on whichever side is free. A name that would cover another, or a point, is left out."""
    spots, width = _in_points(ax, points)
    taken = np.hstack([spots - 2, spots + 2])  # left, bottom, right and top
    for i in np.argsort(-np.square(spots - spots.mean(axis=0)).sum(axis=1), kind="stable"):
        name, (x, y) = short(names[i], 14), spots[i]
        for side in (1, -1):
            start, end = sorted([x + 4 * side, x + side * (0.7 * _FONT * cell_len(name) + 6)])
            box = np.array([start, y - 0.7 * _FONT, end, y + 0.7 * _FONT])
            is_free = not ((box[:2] < taken[:, 2:]) & (taken[:, :2] < box[2:])).all(axis=1).any()
            if is_free and start > -0.07 * width and end < 1.07 * width:
                taken = np.vstack([taken, box])
                style = {"fontsize": _FONT, "color": INK, "ha": "left" if side > 0 else "right", **users_text()}
                ax.annotate(name, points[i], (5 * side, 0), textcoords="offset points", va="center", **style)
                break


def _number_clusters(ax: Axes, points: Array, labels: Array) -> None:
    """On the row nearest to each cluster's middle that leaves the other numbers clear."""
    spots, free = _in_points(ax, points)[0], np.ones(len(points), np.bool_)
    for cluster in range(min(labels.max() + 1, _NUMBERED)):
        if len(own := np.flatnonzero((labels == cluster) & free)):
            i = own[np.square(spots[own] - np.median(spots[labels == cluster], axis=0)).sum(axis=1).argmin()]
            free &= np.abs(spots - spots[i]).max(axis=1) > 2.2 * _FONT
            box = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": colour(cluster), "alpha": 0.9}
            ax.text(*points[i], str(cluster), fontsize=_FONT, ha="center", va="center", bbox=box)  # type: ignore[call-arg]


def rounds_of(account: Account) -> Array:
    """k-means' centres from the start on, where they can be drawn; or nothing."""
    trace, problem = account.analysis.trace, account.analysis.problem
    is_drawn = trace and trace.rounds is not None and problem.rows.shape[1] == 2 and has_own_units(problem)
    return trace.rounds if is_drawn else np.empty(0)  # type: ignore[union-attr, return-value]


def draw_rounds(account: Account, ax: Axes, first: int, last: int) -> Axes:
    """The rows as round `last` assigned them, and the way of the centres from round `first` to the end of that."""
    problem, rounds = account.analysis.problem, rounds_of(account)
    rows = problem.rows[account.story.sample[0]]
    labels = closest(*problem.preparation.measure.spaces(rows, rounds[min(last, len(rounds)) - 1]))[0]
    _scatter(ax, np.array(readable(rows, problem)), labels, [], "")
    paths = np.array([readable(centres, problem) for centres in rounds[first - 1 : last + 1]]).transpose(1, 0, 2)
    for cluster, path in enumerate(paths[:100]):
        ax.plot(*path.T, "-o", color=INK, linewidth=1, markersize=11, markerfacecolor="none", markevery=[0])
        ax.plot(*path[-1], "X", color=colour(cluster), markersize=11, markeredgecolor="black")
    ax.margins(0.08)
    return labelled(ax, *(title_of(coding.column, 30) for coding in problem.preparation.codings))
