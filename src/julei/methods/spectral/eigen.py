"""The lowest eigenvectors of a normalised Laplacian.

Those for the graph's components are known. The rest come from subspace iteration with a Chebyshev
filter (Zhou and Saad, 2007), or where the graph is so thin that this would be slow, from SciPy's
shift-and-invert, whose factors are then sparse. A dense graph takes block Lanczos.
"""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from julei.engine.arrays import Array, aligned, round_up
from julei.engine.jit import kernel
from julei.engine.simd import VECTOR_BYTES, fma, lanes, load, store, zeros
from julei.engine.threads import parallel_map

_DIRECT_ROWS, _SPARE = 400, 4
_ROUNDS, _MOST_DEGREE, _THIN = 30, 400, 4e-4
_TASK_CELLS = 1 << 17
_FAINT, _MENDINGS = 1e-3, 4  # of the median degree; and the longest chain of such rows
_SHIFT, _ROUNDING = 1e-9, 1e-13
_WIDTH = 128 // VECTOR_BYTES  # vectors in 16 columns


class Spectrum(NamedTuple):
    values: Array  # rising
    vectors: Array  # (n, count), each divided by the root of the degrees


def lowest(graph: Any, groups: Array, count: int, tol: float, random: np.random.Generator) -> Spectrum:
    """`graph` is symmetric with no diagonal, CSR or else dense and overwritten; `groups` labels its components."""
    n, parts, degrees = len(groups), int(groups.max()) + 1, np.asarray(graph.sum(axis=1)).ravel()
    roots = np.sqrt(np.where(degrees > 0, degrees, degrees.max() or 1.0))
    known = np.zeros((n, parts))
    known[np.arange(n), groups] = roots / np.sqrt(np.bincount(groups, roots**2))[groups]
    values, vectors, wanted = np.empty(0), np.empty((n, 0)), min(count, n) - parts
    if wanted > 0:
        if sparse.issparse(graph):
            scaled = graph.data / np.repeat(roots, np.diff(graph.indptr)) / roots[graph.indices]
            walk = sparse.csr_array((scaled, graph.indices, graph.indptr), (n, n))
        else:
            walk = np.multiply(np.multiply(graph, 1 / roots[:, None], out=graph), 1 / roots, out=graph)
        iterate = _filtered if sparse.issparse(walk) else _krylov
        found = iterate(walk, known, wanted, tol, random) if n > max(_DIRECT_ROWS, 4 * count) else None
        values, vectors = found or _factored(walk, known, wanted, random)
        _mend(walk, values, vectors, np.flatnonzero(degrees < _FAINT * np.median(degrees)))
    return Spectrum(np.append(np.zeros(parts), np.maximum(values, 0)), np.hstack([known, vectors]) / roots[:, None])


def _mend(walk: Any, values: Array, vectors: Array, faint: Array) -> None:
    """Take the entries of rows of tiny degree from their neighbours': dividing by its root would magnify any error."""
    steps, usable = walk[faint], np.abs(1 - values) > 1e-3
    for _ in range(_MENDINGS if len(faint) else 0):
        vectors[np.ix_(faint, usable)] = (steps @ vectors)[:, usable] / (1 - values[usable])


def _factored(walk: Any, known: Array, wanted: int, random: np.random.Generator) -> tuple[Array, Array]:
    n = len(known)
    if n <= max(_DIRECT_ROWS, 4 * wanted) or not sparse.issparse(walk):
        laplacian = np.eye(n) - (walk.toarray() if sparse.issparse(walk) else walk) + 3 * known @ known.T
        return tuple(linalg.eigh(laplacian, subset_by_index=(0, wanted - 1), overwrite_a=True, check_finite=False))
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    shifted = (sparse.eye_array(n) * (1 + _SHIFT) - walk).tocsc()
    solve = splu(shifted, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True}).solve
    inverse = LinearOperator((n, n), lambda vector: _apart(solve(_apart(vector, known)), known), dtype=np.float64)
    values, vectors = eigsh(inverse, wanted, v0=random.standard_normal(n), tol=1e-8)
    return 1 / values[::-1] - _SHIFT, vectors[:, ::-1]


def _apart(vectors: Array, known: Array) -> Array:
    return vectors - known @ (known.T @ vectors)


def _orthonormal(basis: Array) -> Array:
    for _ in range(2):  # twice makes them so to rounding
        sizes, turn = np.linalg.eigh(basis.T @ basis)
        basis = basis @ (turn / np.sqrt(np.maximum(sizes, 1e-15 * sizes[-1]) + 1e-300))
    return basis


def _is_settled(images: Array, vectors: Array, values: Array, edge: float, tol: float) -> bool:
    """Whether residuals are within `tol` of the block's highest value, and well within their gaps to it.

    Without the gaps, any vector would pass in a graph that mixes fast, where nearly all values are alike.
    """
    residuals = np.linalg.norm(images - vectors * values, axis=0)
    return bool((residuals <= tol * np.minimum(edge, 10 * (edge - values)) + _ROUNDING).all())


def _krylov(
    walk: Array, known: Array, wanted: int, tol: float, random: np.random.Generator
) -> tuple[Array, Array] | None:
    """Block Lanczos, which makes the most of each dear product. None if it is not converging."""
    n, width = len(known), round_up(wanted + _SPARE, 16)
    basis, images, fresh = np.empty((n, 0)), np.empty((n, 0)), random.standard_normal((n, width))
    for step in range(min(_ROUNDS, n // (2 * width))):
        for _ in range(2):
            fresh = _orthonormal(_apart(_apart(fresh, basis), known))
        basis, fresh = np.hstack([basis, fresh]), fresh - walk @ fresh
        images = np.hstack([images, fresh])
        values, turn = np.linalg.eigh(basis.T @ images)
        vectors = basis @ turn[:, :wanted]
        if step > 1 and _is_settled(images @ turn[:, :wanted], vectors, values[:wanted], values[width - 1], tol):
            return values[:wanted], vectors
    return None


def _filtered(
    walk: Any, known: Array, wanted: int, tol: float, random: np.random.Generator
) -> tuple[Array, Array] | None:
    """None if it is not converging."""
    basis = random.standard_normal((len(known), round_up(wanted + _SPARE, 16)))
    edge, degree = 0.3, 12
    for _ in range(_ROUNDS):
        basis = _orthonormal(_apart(_chebyshev(walk, basis, edge, degree), known))
        image = basis - walk @ basis
        values, turn = np.linalg.eigh(basis.T @ image)
        basis, edge = basis @ turn, min(float(values[-1]), 1.5)
        if _is_settled(image @ turn[:, :wanted], basis[:, :wanted], values[:wanted], edge, tol):
            return values[:wanted], basis[:, :wanted]
        if edge < _THIN:
            break
        degree = min(_MOST_DEGREE, int(7 / np.arccosh(1 + 2 * edge / (2 - edge))) + 1)  # a gain of about 500
    return None


def _chebyshev(walk: Any, basis: Array, edge: float, degree: int) -> Array:
    """Damp the Laplacian's values from `edge` to 2, and raise those below."""
    scale, shift = 2 / (2 - edge), edge / (2 - edge)
    before, now = aligned(basis.shape, np.float64), aligned(basis.shape, np.float64)
    now[:] = basis
    parts = walk.indptr.astype(np.int64), walk.indices.astype(np.uint32), walk.data
    spans = list(pairwise(np.linspace(0, len(basis), min(8, 1 + walk.nnz // _TASK_CELLS) + 1).astype(int).tolist()))
    for step in range(degree):
        factors = (2 * scale, 2 * shift) if step else (scale, shift)
        parallel_map(partial(_recur, parts, factors, now, before), spans)
        before, now = now, before
    return now


@kernel
def _recur(
    graph: tuple[Array, Array, Array], factors: tuple[float, float], now: Array, before: Array, span: tuple[int, int]
) -> None:
    """before = factors[0] · graph · now + factors[1] · now − before."""
    starts, columns, values = graph
    for i in range(span[0], span[1]):
        for at in range(0, now.shape[1], _WIDTH * lanes(now)):
            sums = zeros(now, 1, _WIDTH)
            for cell in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                sums = fma(load(now, (columns[cell], at), _WIDTH), values[cell], sums)
            rest = fma(load(now, (i, at), _WIDTH), factors[1], 0.0 - load(before, (i, at), _WIDTH))
            store(before, (i, at), fma(sums, factors[0], rest))
