"""Principal components, for `--reduce pca` and for maps."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.errors import InputError

_USUAL_SHARE = 0.9


class Components(NamedTuple):
    origin: Array
    axes: Array  # (features, components), of unit length
    variances: Array  # along each axis, as shares of the total

    def project(self, rows: Array) -> Array:
        # Not BLAS, whose rounding differs with a row's place in the batch and with the threads.
        return np.einsum("ij,kj->ik", np.subtract(rows, self.origin, order="C"), np.ascontiguousarray(self.axes.T))


def amount_asked(reduce: str | None) -> float | None:
    """A number of components, or a share of the variance if it is under 1."""
    name, _, amount = str(reduce).casefold().partition(":")
    if name == "none":
        return None
    try:
        value = float(amount) if amount else _USUAL_SHARE
    except ValueError:
        value = 0.0
    if name != "pca" or not (0 < value < 1 or (value >= 1 and value.is_integer())):
        raise InputError(f"--reduce takes pca, pca:5 (components) or pca:0.8 (share of variance), not {reduce!r}.")
    return value


def principal_components(rows: Array, weights: Array | None, amount: float) -> Components:
    origin = np.average(rows, axis=0, weights=weights)
    centred = rows - origin if weights is None else (rows - origin) * np.sqrt(weights)[:, None]
    centred /= max(centred.max(), -centred.min()) or 1.0
    tall = len(rows) >= rows.shape[1]  # decompose the smaller of the two products
    values, vectors = np.linalg.eigh(centred.T @ centred if tall else centred @ centred.T)
    shares = np.maximum(values[::-1], 0) / (values.sum() or 1.0)
    wanted = int(amount) if amount >= 1 else int(np.searchsorted(np.cumsum(shares), amount - 1e-12)) + 1
    kept = max(1, min(wanted, int(np.count_nonzero(shares > 1e-14))))
    axes = vectors[:, ::-1][:, :kept] if tall else centred.T @ vectors[:, ::-1][:, :kept]
    lead = axes[np.abs(axes).round(9).argmax(axis=0), np.arange(kept)]
    lengths = np.linalg.norm(axes, axis=0) * np.where(lead < 0, -1, 1)
    return Components(origin, axes / np.where(lengths == 0, 1, lengths), shares[:kept])


def coordinates(distances: Array, count: int) -> tuple[Array, Array]:
    """Classical scaling: points whose distances are close to the given ones, and each axis's share."""
    squares = (distances / (distances.max() or 1.0)) ** 2
    squares -= squares.mean(axis=0)
    values, vectors = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    values = np.maximum(values[::-1], 0)
    return vectors[:, ::-1][:, :count] * np.sqrt(values[:count]), values[:count] / (values.sum() or 1.0)
