"""Figures behind the choice of k and of eps."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from julei.report.account import Account
from julei.report.style import INK, LEVELS, labelled, legend
from julei.report.wording import score_name
from julei.tables.wording import say

_DRAWN = ("silhouette", "r_squared", "bic", "icl", "eigengap")


def draw_curve(account: Account, ax: Axes) -> Axes:
    choice, t = account.story.choice, account.t
    deciding = choice.criterion.casefold().replace("valleys", "silhouette").removeprefix("compared ")
    for key in _DRAWN:
        if points := [(point["k"], point[key]) for point in choice.curve if key in point]:
            line, shade = ("o-", LEVELS[0]) if key == deciding else (".--", LEVELS[4])
            ax.plot(*zip(*points, strict=True), line, label=t(score_name(key)), color=shade)
    tried = [point["k"] for point in choice.curve]
    if not tried or choice.k <= 1.5 * max(tried):
        ax.axvline(choice.k, color=LEVELS[3], linewidth=10, zorder=0, label=t(say("chosen")))
    if deciding != "bic":
        ax.set_ylim(min(0, ax.get_ylim()[0]), 1.02 if deciding == "silhouette" else None)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.ticklabel_format(axis="y", style="plain", useOffset=False)
    legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return labelled(ax, t(say("Number of clusters, k")))


def draw_k_distance(account: Account, ax: Axes) -> Axes:
    distances, settings, t = account.analysis.k_distances, account.analysis.settings, account.t
    assert distances is not None
    ax.plot(np.linspace(0, 100, len(distances)), distances, color=LEVELS[0])
    ax.axhline(settings["eps"], color=INK, linestyle="--", linewidth=1, label=f"eps = {settings['eps']:g}")
    ax.set_ylim(0, min(ax.get_ylim()[1], 5 * settings["eps"]))
    legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1))
    return labelled(
        ax, t(say("Rows, in order of that distance (%)")), t(say("Distance to {} rows", settings["min_samples"]))
    )
