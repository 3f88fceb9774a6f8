"""Figures of what sets the clusters apart."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator, PercentFormatter

from julei.analysis.explain import Trait
from julei.analysis.story.spreads import Spread
from julei.engine.arrays import Array
from julei.report import wording
from julei.report.account import Account
from julei.report.style import ABOVE, BELOW, INK, LEVELS, colour, labelled, legend, users_text
from julei.report.text import level_of, number, short, title_of, value_of
from julei.tables.wording import say

MOST_CLUSTERS, MOST_COLUMNS, FULL_TINT = 12, 20, 2.0  # an effect of that many deviations has the deepest tint
_TINTS = LinearSegmentedColormap.from_list(
    "effects", [(0, (BELOW, 0.5)), (0.5, (BELOW, 0)), (0.5, (ABOVE, 0)), (1, (ABOVE, 0.5))]
)


def draw_sizes(account: Account, ax: Axes) -> Axes:
    sizes = account.analysis.sizes[: account.story.k]
    ax.bar(range(len(sizes)), sizes, color=[colour(cluster) for cluster in range(len(sizes))])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return labelled(ax, account.t(say("Cluster")), account.t(say("Rows")))


def draw_profile(account: Account, ax: Axes) -> Axes:
    traits, k = account.story.traits[:MOST_COLUMNS], min(account.story.k, MOST_CLUSTERS)
    texts = [[short(text, max(10, 70 // k)) for text in _texts(trait)] for trait in traits]
    effects = np.array([wording.tints(trait)[:k] for trait in traits])
    _heat(ax, effects / FULL_TINT, texts, [title_of(trait.column, 24) for trait in traits])
    return labelled(ax, account.t(say("Cluster")))


def _texts(trait: Trait) -> list[str]:
    if not trait.shares:
        return wording.values_of(trait, 3)
    is_rate = wording.affirmative(trait.column) is not None
    return wording.cells(trait) if is_rate else [level_of(trait.column, str(own or "–")) for own in trait.values]


def draw_distances(account: Account, ax: Axes) -> Axes:
    distances = account.story.distances[:MOST_CLUSTERS, :MOST_CLUSTERS]
    texts = [[number(own, digits=3) if own == own else "–" for own in line] for line in distances.tolist()]
    names = [f"{short(account.t(name), 48)}  {c}" for c, name in enumerate(account.names[:MOST_CLUSTERS])]
    _heat(ax, -np.nan_to_num(distances) / (np.nanmax(distances) or 1.0), texts, names)
    return labelled(ax, account.t(say("Cluster")))


def _heat(ax: Axes, tints: Array, texts: list[list[str]], names: list[str]) -> None:
    ax.pcolormesh(tints, cmap=_TINTS, vmin=-1, vmax=1, edgecolors="white", linewidth=1)
    size = 9 if tints.shape[1] <= 7 else 6.5
    for i, j in np.ndindex(tints.shape):
        ax.text(j + 0.5, i + 0.5, texts[i][j], ha="center", va="center", fontsize=size, **users_text())
    ax.set_xticks(np.arange(tints.shape[1]) + 0.5, map(str, range(tints.shape[1])))
    ax.set_yticks(np.arange(len(names)) + 0.5, names, fontsize=9, **users_text())
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.invert_yaxis()


def draw_importance(account: Account, ax: Axes) -> Axes:
    traits = [trait for trait in account.story.traits if trait.column.role == "input"][:MOST_COLUMNS]
    ax.barh(range(len(traits)), [trait.importance for trait in traits], color=LEVELS[2])
    ax.set_yticks(range(len(traits)), [title_of(trait.column, 24) for trait in traits], fontsize=9, **users_text())
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.invert_yaxis()
    return labelled(ax, account.t(say("Share of the column's variance that lies between clusters")))


def draw_distributions(account: Account, ax: Axes, traits: list[Trait]) -> Axes:
    """A panel for each column, within the room of `ax`."""
    if len(traits) == 1:
        return _draw_spread(account, ax, account.story.spread(traits[0]))
    ax.set_axis_off()
    down = -(-len(traits) // 2)
    for place, trait in enumerate(traits):
        line, side = divmod(place, 2)
        panel = ax.inset_axes((0.54 * side, (down - line - 0.72) / down, 0.46, 0.6 / down))
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=8)
        _draw_spread(account, panel, account.story.spread(trait))
    return ax


def _draw_spread(account: Account, ax: Axes, spread: Spread) -> Axes:
    values, clusters = spread.values[:MOST_CLUSTERS], np.arange(min(len(spread.values), MOST_CLUSTERS))
    colours = list(map(colour, clusters.tolist()))
    if spread.column.levels:
        for slot, level in enumerate(spread.levels):
            name = (
                account.t(say("others"))
                if level is None
                else short(level_of(spread.column, level), 30 // min(len(spread.levels), 3))
            )
            ax.barh(clusters, values[:, slot], 0.7, values[:, :slot].sum(axis=1), color=LEVELS[slot], label=f" {name}")
        ax.set(xlim=(0, 1), xticks=[])
        legend(
            ax,
            loc="upper left",
            bbox_to_anchor=(0, 0),
            ncols=3,
            handlelength=0.8,
            handletextpad=0,
            columnspacing=0.8,
            borderpad=0,
            labelspacing=0.1,
        )
    else:
        ax.hlines(clusters, values[:, 0], values[:, 4], colors=colours)
        ax.barh(clusters, values[:, 3] - values[:, 1], 0.7, values[:, 1], color=colours)
        ax.vlines(values[:, 2], clusters - 0.35, clusters + 0.35, colors="black")
        ax.xaxis.set_major_locator(MaxNLocator(2 if spread.column.kind == "date" else 4))
        ax.xaxis.set_major_formatter(lambda value, _: value_of(spread.column, round(spread.line.value_at(value), 12)))
    ax.set_yticks(clusters)
    ax.set_ylim(len(clusters) - 0.4, -0.6)
    ax.set_title(title_of(spread.column, 30), loc="left", fontsize=10, **users_text())
    return ax


def draw_silhouette(account: Account, ax: Axes) -> Axes:
    """A band for each cluster, as thick as its share of the rows."""
    bands = [(cluster, *band) for cluster, band in enumerate(account.story.widths) if len(band[0])]
    total, top, ticks = sum(weights.sum() for *_, weights in bands), 0.0, dict[int, float]()
    least = (0.06 + 0.005 * len(bands)) * (len(bands) <= MOST_CLUSTERS)
    for cluster, widths, weights in bands:
        room = max(least - weights.sum() / total, 0) / 2  # so that a thin band has space for its number
        edges = top + room + np.append(0, weights.cumsum()) / total
        kept = np.unique(np.linspace(0, len(widths) - 1, 150).astype(np.intp))
        ax.stairs(widths[kept], edges[[*kept, -1]], orientation="horizontal", fill=True, color=colour(cluster))
        if (middle := (edges[0] + edges[-1]) / 2) > max(ticks.values(), default=-1) + 0.065:
            ticks[cluster] = middle
        top = edges[-1] + room + min(0.015, 0.15 / len(bands))
    mean = account.analysis.scores.get("silhouette", np.nan)
    ax.axvline(mean, color=INK, linestyle="--", linewidth=1)
    ax.set_yticks(list(ticks.values()), map(str, ticks))
    ax.set(xlim=(min(0, *(widths[-1] - 0.02 for _, widths, _ in bands)), 1), ylim=(top, -0.01))
    return labelled(ax, account.t(say("Silhouette (mean {:.2f})", mean)), account.t(say("Cluster")))
