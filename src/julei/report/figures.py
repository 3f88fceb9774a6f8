"""The figures. A cluster has the same colour and marker in all of them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from julei.analysis.run import Analysis
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.report.dendrogram import draw_dendrogram
from julei.report.style import COLOURS, INK, colour, plain_axes, users_text
from julei.report.text import short

_CURVES = {
    "silhouette": "Silhouette",
    "r_squared": "R² (variance explained)",
    "bic": "BIC",
    "icl": "ICL",
    "eigengap": "Eigengap",
}
_MARKERS = "os^Dv"
_NAMED_POINTS, _LEGEND_ENTRIES = 40, 12


def _name_points(ax: Axes, points: Array, names: list[str]) -> None:
    """From the outside in, leaving out a name that would cover another."""
    spots = (points - points.mean(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300)
    taken: list[tuple[float, float, float]] = []
    for i in np.argsort(-np.square(spots).sum(axis=1), kind="stable"):
        name, (x, y) = short(names[i], 14), spots[i]
        end = x + 0.012 * (cell_len(name) + 1)
        if not any(x < right and left < end and abs(y - level) < 0.04 for left, right, level in taken):
            taken.append((x, end, y))
            ax.annotate(name, points[i], (4, 3), textcoords="offset points", fontsize=8, color=INK, **users_text())


class Plots:
    """Each method draws on `ax`, or on a new figure, and returns the axes."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    def map(self, ax: Axes | None = None) -> Axes:
        """The rows, or a sample of them, on the plane that shows the most of their spread."""
        ax, analysis = plain_axes(ax), self._analysis
        points, places, shares = analysis.view
        labels, flat = analysis.labelled.labels[places], points.shape[1] < 2
        if flat:  # one axis holds everything, so each cluster gets a line of its own
            points = np.column_stack([points[:, 0], labels])
        size, alpha = np.clip(90 / np.sqrt(len(points)), 2.5, 6.5), 0.9 if len(points) < 300 else 0.6
        for cluster in np.unique(labels).tolist():
            marker = _MARKERS[cluster // len(COLOURS) % len(_MARKERS)]
            style = {"color": colour(cluster), "markersize": size, "alpha": alpha, "markeredgewidth": 0}
            ax.plot(*points[labels == cluster].T, marker, label=str(cluster) if cluster >= 0 else "noise", **style)
        if len(analysis.labelled.labels) <= _NAMED_POINTS:
            _name_points(ax, points, analysis.plan.row_names(places))
        ax.set(xlabel=f"First axis ({shares[0]:.0%} of the variance)", xticks=[], yticks=[])
        ax.set_ylabel("" if flat else f"Second axis ({shares[1]:.0%})")
        ax.margins(0.08)
        if len(analysis.sizes) <= _LEGEND_ENTRIES:
            ax.legend(
                title="Cluster",
                frameon=False,
                loc="upper left",
                bbox_to_anchor=(1, 1),
                markerscale=7 / size,
                handletextpad=0.1,
            )
        return ax

    def sizes(self, ax: Axes | None = None) -> Axes:
        ax, sizes = plain_axes(ax), self._analysis.sizes
        ax.bar(range(len(sizes)), sizes, color=[colour(cluster) for cluster in range(len(sizes))])
        ax.set(xlabel="Cluster", ylabel="Rows")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        return ax

    def curve(self, ax: Axes | None = None) -> Axes:
        """The scores at each k that was tried."""
        ax, analysis = plain_axes(ax), self._analysis
        for key, label in _CURVES.items():
            if points := [(point["k"], point[key]) for point in analysis.choice.curve if key in point]:
                decides = key == analysis.choice.criterion.casefold().replace("valleys", "silhouette")
                ax.plot(
                    *zip(*points, strict=True),
                    "o-" if decides else ".--",
                    label=label,
                    color=colour(0) if decides else INK,
                )
        ax.axvline(analysis.choice.k, color=colour(1), linewidth=8, alpha=0.3, zorder=0, label="Chosen")
        ax.set_xlabel("Number of clusters, k")
        if analysis.choice.criterion != "BIC":
            ax.set_ylim(min(0, ax.get_ylim()[0]), 1.02)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
        return ax

    def k_distance(self, ax: Axes | None = None) -> Axes:
        """The curve from which DBSCAN's eps was chosen."""
        distances, settings = self._analysis.k_distances, self._analysis.settings
        if distances is None:
            raise InputError("The k-distance curve is drawn for dbscan when it chooses eps.")
        ax = plain_axes(ax)
        ax.plot(np.linspace(0, 100, len(distances)), distances, color=colour(0))
        ax.axhline(settings["eps"], color=colour(1), label=f"eps = {settings['eps']:g}")
        ax.set(xlabel="Rows, in order of that distance (%)", ylabel=f"Distance to {settings['min_samples']} rows")
        ax.set_ylim(0, min(ax.get_ylim()[1], 5 * settings["eps"]))
        ax.legend(frameon=False, loc="upper left")
        return ax

    def dendrogram(self, ax: Axes | None = None, **style: Any) -> Axes:
        """The tree of a hierarchical method, with the options of `Tree.plot`."""
        analysis, tree = self._analysis, self._analysis.tree
        if tree is None:
            raise InputError(f"{analysis.model.method.title} makes no tree; use a method such as ward.")
        is_cut = not analysis.model.pieces and sorted(analysis.model.numbers) == list(range(analysis.choice.k))
        clusters = analysis.labelled.labels[tree.places] if is_cut else None
        return draw_dendrogram(
            tree.matrix, lambda rows: analysis.plan.row_names(tree.places[rows]), clusters, ax, **style
        )
