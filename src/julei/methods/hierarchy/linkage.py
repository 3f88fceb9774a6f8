"""From objects and the name of a method to a tree, by the algorithm that suits them."""

from typing import Any

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError
from julei.methods.hierarchy.centres import merge_centres
from julei.methods.hierarchy.diana import diana
from julei.methods.hierarchy.formulas import LINKAGES, WARD
from julei.methods.hierarchy.genie import genie
from julei.methods.hierarchy.graph import merge_along
from julei.methods.hierarchy.stored import is_few, merge_rows
from julei.methods.hierarchy.tree import to_matrix
from julei.search.duplicates import distinct_objects, has_many_copies
from julei.search.index import Index, safe_points
from julei.search.kdtree import spatial_order
from julei.search.spanning import spanning_tree
from julei.search.sweeps import Edges
from julei.spaces.given import Objects

TREES = (*LINKAGES, "genie", "diana")
_MATRIX_ROWS = 6000
_ALIASES = {"ward.d2": "ward", "mcquitty": "weighted"} | {name.casefold(): name for name in TREES}


def tree_method(name: Any) -> str:
    if not isinstance(name, str) or name.casefold() not in _ALIASES:
        raise InputError(f"There is no linkage {name!r}. The linkages are {', '.join(TREES)}.")
    return _ALIASES[name.casefold()]


def build_tree(
    objects: Objects,
    method: str,
    sizes: Array | None = None,
    gini: float = 0.3,
    connectivity: tuple[Array, Array] | None = None,
) -> Array:
    """SciPy's matrix. A size counts as that many identical rows; in a matrix, it only weights the updates."""
    n = objects.n
    if n < 2:
        raise InputError(f"A tree needs at least 2 rows, not n_samples={n}.")
    sizes = np.ones(n) if sizes is None else sizes
    if connectivity is not None:
        return to_matrix(_constrained(objects, method, sizes, connectivity))
    if method == "genie" or (method == "single" and not has_many_copies(objects)):
        edges = spanning_tree(Index(objects))
        return to_matrix(genie(edges, sizes, gini) if method == "genie" else edges)
    firsts, kinds = distinct_objects(objects) if objects.measure else (np.arange(n), np.arange(n))
    if len(firsts) == n:
        return to_matrix(_merges(objects, method, sizes))
    copies = np.flatnonzero(firsts[kinds] != np.arange(n))
    parts = [Edges(firsts[kinds[copies]], copies, np.zeros(len(copies)))]
    if len(firsts) > 1:
        parts.append(_merges(objects.picked(firsts), method, np.bincount(kinds, sizes)).renamed(firsts))
    return to_matrix(Edges(*map(np.concatenate, zip(*parts, strict=True))))


def _merges(objects: Objects, method: str, sizes: Array) -> Edges:
    if method == "single":
        return spanning_tree(Index(objects))
    if method == "diana":
        return diana(objects.space(), sizes)
    linkage = LINKAGES[method]
    if not (linkage.squared and objects.is_euclidean) or _suits_a_matrix(objects.n, objects.rows.shape[1]):
        if objects.measure is None or is_few(objects.n, objects.rows.shape[1] + 8):
            return merge_rows(objects.space(), sizes, linkage, repeats=objects.measure is not None)
        order = spatial_order(np.nan_to_num(objects.rows))  # so that merges touch neighbouring cells
        return merge_rows(objects.picked(order).space(), sizes[order], linkage, repeats=True).renamed(order)
    points, unit = safe_points(objects.rows, centred=True)
    return merge_centres(points, sizes, linkage.rule).rooted(unit)


def _suits_a_matrix(n: int, d: int) -> bool:
    """Wide rows defeat the k-d tree, so measuring each pair once is quicker while the pairs are few."""
    return n <= min(200 + 150 * d, max(1500, 40 * d), _MATRIX_ROWS)


def _constrained(objects: Objects, method: str, sizes: Array, connectivity: tuple[Array, Array]) -> Edges:
    linkage = LINKAGES.get(method)
    if linkage is None or (linkage.rule >= WARD and not (linkage.squared and objects.is_euclidean)):
        raise InputError(
            "A connectivity graph goes with single, complete, average and weighted linkage, "
            "and on Euclidean rows with ward, centroid and median."
        )
    if linkage.rule < WARD:
        return merge_along(objects.space(), *connectivity, sizes, linkage.rule, None)
    points, unit = safe_points(objects.rows, centred=True)
    return merge_along(objects.space(), *connectivity, sizes, linkage.rule, points).rooted(unit)
