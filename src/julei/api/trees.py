"""Hierarchies as plain functions in SciPy's shapes."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from julei.api.inputs import objects_for
from julei.api.tree import Tree
from julei.engine.arrays import Array
from julei.engine.checks import check_number, checked_graph, checked_sizes
from julei.errors import InputError
from julei.methods.hierarchy.linkage import build_tree, tree_method

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def linkage(
    y: Any, method: str = "single", metric: Any = "euclidean", optimal_ordering: bool = False, **options: Any
) -> Array:
    """The tree of the rows of `y`, as SciPy's linkage matrix.

    `y` is what `pdist` takes, with its keywords; or condensed distances; or a square matrix, with
    `metric="precomputed"`. `method` is single, complete, average, weighted, centroid, median, ward,
    ward.D, centroid.D, genie or diana. `members` are starting cluster sizes, and `connectivity` is an
    adjacency matrix along whose edges alone clusters merge.

    >>> linkage([[0], [1], [5]], "complete").tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 5.0, 3.0]]
    """
    if optimal_ordering:
        raise InputError("optimal_ordering is not supported; pass the result to SciPy's optimal_leaf_ordering.")
    return hierarchy(y, method, metric, **options).matrix


def hierarchy(
    y: Any,
    method: str = "single",
    metric: Any = "euclidean",
    *,
    members: Any = None,
    connectivity: Any = None,
    gini_threshold: float = 0.3,
    **options: Any,
) -> Tree:
    """As `linkage`, but a `Tree`, which keeps the rows for its statistics and their names for its leaves."""
    method = tree_method(method)
    check_number("gini_threshold", gini_threshold, 0)
    if metric == "euclidean" and not options and _is_square_matrix(y):
        warnings.warn(
            'Took a symmetric array with zeros on its diagonal as distances; say so with metric="precomputed".',
            stacklevel=3,
        )
        metric = "precomputed"
    objects, names = objects_for(y, metric, options)
    sizes = checked_sizes("members", members, objects.n)
    graph = None if connectivity is None else checked_graph(connectivity, objects.n)
    return Tree._of(build_tree(objects, method, sizes, gini_threshold, graph), names, objects, sizes)


def _is_square_matrix(data: Any) -> bool:
    shape: Any = getattr(data, "shape", ())
    if len(shape) != 2 or not 2 < shape[0] == shape[1] or (y := np.asarray(data)).dtype.kind not in "iuf":
        return False
    return bool(not y.diagonal().any() and np.array_equal(y[:16], y[:, :16].T) and y.min() >= 0 < y.max())


def cut(tree: Any, k: int | None = None, height: float | None = None) -> Array:
    """Labels from 0, for a `Tree` or a linkage matrix: `k` clusters, or those joined at `height` or below.

    >>> cut(linkage([[0], [1], [3], [7]]), height=2).tolist()
    [0, 0, 0, 1]
    """
    return (tree if isinstance(tree, Tree) else Tree(tree)).cut(k, height)


def dendrogram(
    tree: Any, k: int | None = None, height: float | None = None, *, labels: Sequence[Any] | None = None, **style: Any
) -> "Axes":
    """Draw a `Tree` or a linkage matrix; see `Tree.plot`."""
    if labels is not None or not isinstance(tree, Tree):
        tree = Tree(getattr(tree, "matrix", tree), labels)
    return tree.plot(k, height, **style)
