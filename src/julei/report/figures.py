"""`result.plot`. A cluster has the same colour and marker in all figures."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from julei.engine.paths import expand_home
from julei.errors import InputError
from julei.report import PICTURES, charts, curves, maps
from julei.report.account import Account
from julei.report.dendrogram import draw_dendrogram
from julei.report.fonts import with_fonts
from julei.report.style import plain_axes, rendered
from julei.tables.wording import quote, say

_PANELS = 6


class Plots:
    """Each method draws on `ax`, or on a new figure, and returns the axes. `names` lists those that this result has."""

    def __init__(self, account: Account, save: Callable[[Path, bytes], object] = Path.write_bytes) -> None:
        self._account, self._save, analysis = account, save, account.analysis
        k, has_columns = account.story.k, bool(analysis.traits and analysis.sizes)
        panels = -(-min(len(analysis.traits), _PANELS) // 2) * (1.2 + 0.13 * min(k, charts.MOST_CLUSTERS))
        lines = 1.2 + 0.26 * min(len(analysis.traits), charts.MOST_COLUMNS)
        keyed = 4.8 + 0.22 * k * (k <= charts.MOST_CLUSTERS)
        self._figures = {  # whether there is one, its height in inches, and otherwise what it needs
            "map": (True, keyed, ""),
            "places": (bool(maps.places_of(account)), keyed, "columns of latitude and longitude"),
            "sizes": (k > 0, 3.5, "a cluster"),
            "profile": (has_columns, lines, "clusters and columns"),
            "importance": (has_columns, lines, "clusters and columns"),
            "distributions": (has_columns, panels, "clusters and columns"),
            "silhouette": ("silhouette" in analysis.scores, 4.0, "two clusters"),
            "distances": (k > 1, 1.2 + 0.4 * min(k, charts.MOST_CLUSTERS), "two clusters"),
            "curve": (len(analysis.choice.curve) > 1, 3.5, ""),
            "k_distance": (analysis.k_distances is not None, 3.5, "dbscan, when it chooses eps"),
            "dendrogram": (analysis.tree is not None, 4.6, "a method that makes a tree, such as ward"),
            "rounds": (len(maps.rounds_of(account)) > 0, 4.6, "k-means with --steps, on two columns of numbers"),
        }
        self.names = [name for name, (exists, *_) in self._figures.items() if exists]

    def _axes(self, name: str, ax: Axes | None) -> Axes:
        exists, height, needs = self._figures[name]
        if needs and not exists:
            raise InputError(f"The figure {name!r} needs {needs}.")
        return plain_axes(ax, height)

    def _with_fonts(self, ax: Axes) -> Axes:
        return with_fonts(ax, self._account.lang)

    def map(self, ax: Axes | None = None, *, legend: bool = True) -> Axes:
        """The rows, or a sample of them, on the plane that shows the most of their spread."""
        return self._with_fonts(maps.draw_map(self._account, self._axes("map", ax), maps.plane(self._account), legend))

    def places(self, ax: Axes | None = None, *, legend: bool = True) -> Axes:
        """The rows by longitude and latitude."""
        ax = self._axes("places", ax)
        return self._with_fonts(
            maps.draw_map(self._account, ax, maps.plane(self._account, maps.places_of(self._account)), legend)
        )

    def sizes(self, ax: Axes | None = None) -> Axes:
        return self._with_fonts(charts.draw_sizes(self._account, self._axes("sizes", ax)))

    def profile(self, ax: Axes | None = None) -> Axes:
        """A heat map of the means: orange above the whole table's, and blue below."""
        return self._with_fonts(charts.draw_profile(self._account, self._axes("profile", ax)))

    def importance(self, ax: Axes | None = None) -> Axes:
        return self._with_fonts(charts.draw_importance(self._account, self._axes("importance", ax)))

    def distributions(self, ax: Axes | None = None, columns: str | list[str] | None = None) -> Axes:
        """Box plots, or the shares of categories, for the columns named or the six that differ most."""
        traits = {trait.column.name: trait for trait in self._account.story.traits}
        asked = [columns] if isinstance(columns, str) else columns or list(traits)[:_PANELS]
        if absent := [name for name in asked if name not in traits]:
            raise InputError(f"Column {quote(absent[0])} is not in the profile.")
        return self._with_fonts(
            charts.draw_distributions(self._account, self._axes("distributions", ax), [traits[n] for n in asked])
        )

    def silhouette(self, ax: Axes | None = None) -> Axes:
        return self._with_fonts(charts.draw_silhouette(self._account, self._axes("silhouette", ax)))

    def distances(self, ax: Axes | None = None) -> Axes:
        """Between the clusters' middles."""
        return self._with_fonts(charts.draw_distances(self._account, self._axes("distances", ax)))

    def curve(self, ax: Axes | None = None) -> Axes:
        """The scores at each k that was tried."""
        return self._with_fonts(curves.draw_curve(self._account, self._axes("curve", ax)))

    def k_distance(self, ax: Axes | None = None) -> Axes:
        """The curve from which DBSCAN's eps was chosen."""
        return self._with_fonts(curves.draw_k_distance(self._account, self._axes("k_distance", ax)))

    def dendrogram(self, ax: Axes | None = None, **style: Any) -> Axes:
        """The tree of a hierarchical method, with the options of `Tree.plot`."""
        ax, analysis, tree = self._axes("dendrogram", ax), self._account.analysis, self._account.analysis.tree
        assert tree is not None
        clusters = analysis.labelled.labels[tree.places] if analysis.model.is_as_fitted else None
        style.setdefault("label", self._account.t(say("Height")))
        draw_dendrogram(tree.matrix, lambda rows: analysis.plan.row_names(tree.places[rows]), clusters, ax, **style)
        return self._with_fonts(ax)

    def rounds(self, ax: Axes | None = None, step: int | None = None) -> Axes:
        """The whole way of k-means' centres, from a ring to a cross; or one round of it, counting from 1."""
        ax, last = self._axes("rounds", ax), len(maps.rounds_of(self._account))
        if step is not None and step not in range(1, last + 1):
            raise InputError(f"step must be from 1 to {last}, not {step!r}.")
        return self._with_fonts(maps.draw_rounds(self._account, ax, step or 1, step or last))

    def save(self, name: str, path: str | os.PathLike[str], **options: Any) -> None:
        """Write one figure as PNG, SVG or PDF, by the path's ending."""
        self._save(expand_home(path), self.picture(name, Path(path).suffix[1:].lower(), **options))

    def picture(self, name: str, format: str, **options: Any) -> bytes:
        if name not in self._figures:
            raise InputError(f"There is no figure {name!r}. This result has {', '.join(self.names)}.")
        if format not in PICTURES:
            raise InputError(f"A figure is saved as png, svg or pdf, not {format!r}.")
        return rendered(partial(getattr(self, name), **options), self._figures[name][1], format)

    def __repr__(self) -> str:
        return f"<julei figures: {', '.join(self.names)}>"
