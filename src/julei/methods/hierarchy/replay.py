"""The whole matrix of distances before each merge of a tree, for checking small cases by hand."""

from collections.abc import Iterator

import numpy as np

from julei.engine.arrays import Array
from julei.engine.jit import kernel
from julei.methods.hierarchy.formulas import WARD, Linkage, share_of, updated
from julei.spaces.given import Objects
from julei.spaces.pairwise import rectangle


def matrices(
    objects: Objects, weights: Array | None, linkage: Linkage, tree: Array, order: Array
) -> Iterator[tuple[list[int], Array]]:
    """The nodes that are left, with leaves in `order`, and the distances between them."""
    space, n, power = objects.space(), objects.n, 1 + linkage.squared
    cells, sizes, nodes = np.zeros((2 * n - 1, 2 * n - 1)), np.ones(2 * n - 1), order.tolist()
    cells[:n, :n], sizes[:n] = rectangle(space, space) ** power, 1.0 if weights is None else weights
    if linkage.rule == WARD and objects.measure:  # a weight is that many identical rows, merged already
        cells *= 2 / np.add.outer(1 / sizes, 1 / sizes)
    for node, (a, b) in enumerate(tree[:, :2].astype(int).tolist(), n):
        yield nodes, np.maximum(cells[np.ix_(nodes, nodes)], 0) ** (1 / power)
        _join(linkage.rule, cells, sizes, a, b, node)
        nodes = [own for own in nodes if own not in (a, b)] + [node]


@kernel
def _join(rule: int, cells: Array, sizes: Array, a: int, b: int, node: int) -> None:
    merge, sizes[node] = (sizes[a], sizes[b], cells[a, b], share_of(rule, sizes[a], sizes[b])), sizes[a] + sizes[b]
    for x in range(node):
        cells[node, x] = cells[x, node] = updated(rule, cells[a, x], cells[b, x], sizes[x], merge)
