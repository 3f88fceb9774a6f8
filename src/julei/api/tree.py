"""The one type of tree."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from julei.api.inputs import objects_for
from julei.engine.arrays import Array
from julei.engine.checks import check_number
from julei.errors import InputError
from julei.methods.hierarchy import statistics
from julei.methods.hierarchy.tree import checked_matrix, cut_at, cut_into, node_starts
from julei.report.backend import load_matplotlib
from julei.spaces.given import Objects

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


class Tree:
    """A dendrogram. `matrix` is SciPy's linkage matrix, and `labels` name the leaves."""

    def __init__(self, matrix: Any, labels: Sequence[Any] | None = None) -> None:
        self.matrix = checked_matrix(matrix)
        self.n = len(self.matrix) + 1
        if labels is not None and len(labels) != self.n:
            raise InputError(f"The tree has {self.n} leaves, but there are {len(labels)} labels.")
        self.labels = None if labels is None else [str(label) for label in labels]
        self._objects: Objects | None = None
        self._weights: Array | None = None

    @classmethod
    def _of(cls, matrix: Array, labels: list[str] | None, objects: Objects, weights: Array | None) -> "Tree":
        tree = cls.__new__(cls)
        tree.matrix, tree.n, tree.labels = matrix, len(matrix) + 1, labels
        tree._objects, tree._weights = objects, weights
        return tree

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<julei.Tree: {self.n:,} leaves, {self.matrix[-1, 2]:.4g} high>"

    def cut(self, k: int | None = None, height: float | None = None) -> Array:
        """Labels in the order of first rows. `k` undoes the last k − 1 merges, so ties and inversions are safe."""
        if (k is None) == (height is None):
            raise InputError("Give either k or height.")
        if height is not None:
            check_number("height", height, 0)
            return cut_at(self.matrix, height)
        check_number("k", k, 1, whole=True)
        if k is None or k > self.n:
            raise InputError(f"Cannot cut {self.n} rows into {k} clusters.")
        return cut_into(self.matrix, k)

    @property
    def order(self) -> Array:
        """The rows as they stand in the drawing."""
        return np.argsort(node_starts(self.matrix)[: self.n])

    @property
    def coefficient(self) -> float:
        """The agglomerative coefficient, or for DIANA the divisive one."""
        return statistics.coefficient(self.matrix, self._weights)

    def cophenetic_correlation(self, y: Any = None, metric: Any = "euclidean", **options: Any) -> float:
        """Over all pairs. A tree made from a bare matrix needs its data again, as `linkage` took it."""
        return statistics.cophenetic_correlation(self.matrix, self._data(y, metric, options))

    def merges(self, y: Any = None, metric: Any = "euclidean", **options: Any) -> "pl.DataFrame":
        """A row for each merge: what was joined, size, height, R², semipartial R², pseudo-F and pseudo-t²."""
        from julei.analysis.merges import merge_table

        return merge_table(self.matrix, self._data(y, metric, options), self._weights, self._names)

    def newick(self) -> str:
        """The tree in Newick's format, with branch lengths that are differences of heights."""
        n, rows, pieces = self.n, self.matrix.tolist(), []
        names, waiting = self._names(np.arange(n)), list[Any]([";", 2 * n - 2])
        while waiting:
            node = waiting.pop()
            if isinstance(node, str):
                pieces.append(node)
            elif node < n:
                pieces.append(_newick_name(names[node]))
            else:
                left, right = (int(child) for child in rows[node - n][:2])
                a, b = (rows[node - n][2] - (rows[child - n][2] if child >= n else 0) for child in (left, right))
                waiting += [f":{b:.12g})", right, f":{a:.12g},", left, "("]
        return "".join(pieces)

    def plot(
        self,
        k: int | None = None,
        height: float | None = None,
        *,
        ax: "Axes | None" = None,
        orientation: str = "top",
        hang: float | None = None,
        max_leaves: int = 60,
    ) -> "Axes":
        """Draw the dendrogram, with coloured and boxed clusters if `k` or `height` is given.

        `orientation` is the side of the root: top, left, right or bottom. `hang` lets leaves hang that share
        of the height below their merge, as R does with 0.1; by default they are level. Beyond `max_leaves`,
        only the top of the tree is drawn, and a leaf shows how many rows it stands for.
        """
        load_matplotlib()
        from julei.report.dendrogram import draw_dendrogram
        from julei.report.fonts import with_fonts

        clusters = None if k is None and height is None else self.cut(k, height)
        return with_fonts(draw_dendrogram(self.matrix, self._names, clusters, ax, orientation, hang, max_leaves))

    def _names(self, rows: Array) -> list[str]:
        return [self.labels[row] if self.labels else str(row) for row in rows.tolist()]

    def _data(self, y: Any, metric: Any, options: dict[str, Any]) -> Objects:
        objects = self._objects if y is None else objects_for(y, metric, options)[0]
        if objects is None or objects.n != self.n:
            raise InputError(f"Pass the {self.n} rows, or their distances, that the tree was made from.")
        return objects


def _newick_name(name: str) -> str:
    return name if re.fullmatch(r"[^\s()\[\]':;,_]+", name) else "'{}'".format(name.replace("'", "''"))
