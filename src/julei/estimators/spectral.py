"""SpectralClustering."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from julei.engine.arrays import Array
from julei.engine.checks import check_choice, check_number, generator
from julei.engine.memory import require
from julei.engine.threads import parallel_map
from julei.errors import InputError
from julei.estimators.checks import check_enough_rows, checked_rows, densified, warn_if_short
from julei.methods.spectral import fit
from julei.methods.spectral.graph import connectivity
from julei.search.index import Index
from julei.search.knn import nearest_neighbours
from julei.spaces.given import objects_of
from julei.spaces.pairwise import rectangle


class SpectralClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters of a graph, with scikit-learn's parameters and attributes.

    `affinity="auto"` is a sparse graph of `n_neighbors` with a width of its own at each row, or "rbf" if
    `gamma` is given. `gamma="auto"` is 1 for a kernel. `eigen_solver`, `n_init`, `n_jobs` and `verbose`
    have no effect. `eigenvalues_` holds the Laplacian's lowest.

    Examples
    --------
    >>> rows = [[0], [100], [200], [1000], [1100], [1200]]
    >>> len(set(SpectralClustering(2, random_state=0).fit(rows).labels_[:3]))
    1
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        eigen_solver: str | None = None,
        n_components: int | None = None,
        random_state: Any = None,
        n_init: int = 10,
        gamma: float | str = "auto",
        affinity: Any = "auto",
        n_neighbors: int = 10,
        eigen_tol: float | str = "auto",
        assign_labels: str = "kmeans",
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters, self.eigen_solver, self.n_components = n_clusters, eigen_solver, n_components
        self.random_state, self.n_init, self.gamma, self.affinity = random_state, n_init, gamma, affinity
        self.n_neighbors, self.eigen_tol, self.assign_labels = n_neighbors, eigen_tol, assign_labels
        self.degree, self.coef0, self.kernel_params = degree, coef0, kernel_params
        self.n_jobs, self.verbose = n_jobs, verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster X, of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed."""
        check_number("n_components", self.n_components, 1, whole=True, also=(None,))
        check_number("n_neighbors", self.n_neighbors, 1, whole=True)
        check_number("gamma", self.gamma, 0, also=("auto",))
        check_number("eigen_tol", self.eigen_tol, 0, also=("auto",))
        check_choice("eigen_solver", self.eigen_solver or "arpack", ("arpack", "lobpcg", "amg"))
        check_choice("assign_labels", self.assign_labels, ("kmeans", "discretize", "cluster_qr"))
        rows, k, random = checked_rows(self, X, reset=True, sparse=True), self.n_clusters, generator(self.random_state)
        check_enough_rows(rows.shape[0], k)
        width = self.n_components or k
        tol = fit.USUAL_TOL if self.eigen_tol == "auto" else max(float(self.eigen_tol), 1e-9)
        rows = rows if str(self.affinity).startswith("precomputed") else densified(rows)
        if self.affinity == "auto" and self.gamma == "auto":
            spectral, graph, kinds, masses = fit.of_objects(
                objects_of(rows), None, self.n_neighbors, max(width, k), tol, random
            )
            self.affinity_matrix_ = graph if len(masses) == len(kinds) else _spread_over(graph, kinds)
        else:
            self.affinity_matrix_, index = self._affinities(rows)
            kinds, masses = np.arange(rows.shape[0]), None
            spectral = fit.Spectral(self.affinity_matrix_, max(width, k), tol, random, index)
        k = min(k, len(spectral.groups))
        others = {"discretize": fit.by_rotation, "cluster_qr": fit.by_pivots}
        assign = others.get(self.assign_labels, partial(fit.by_kmeans, k=k, weights=masses, random=random))
        self.labels_, self.eigenvalues_ = spectral.labels(k, assign, width)[kinds], spectral.spectrum.values
        warn_if_short(k, self.n_clusters)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise, tags.input_tags.sparse = str(self.affinity).startswith("precomputed"), True
        return tags

    def _affinities(self, rows: Any) -> tuple[Any, Index | None]:
        n, gamma = rows.shape[0], 1.0 if self.gamma == "auto" else float(self.gamma)
        if self.affinity == "nearest_neighbors":
            if self.n_neighbors > n:
                raise InputError(f"n_neighbors={self.n_neighbors} should be <= n_samples={n}.")
            index = Index(objects_of(rows))
            return connectivity(nearest_neighbours(index, self.n_neighbors)[1]), index
        if self.affinity == "precomputed_nearest_neighbors":
            from sklearn.neighbors import NearestNeighbors

            given = NearestNeighbors(n_neighbors=self.n_neighbors, metric="precomputed").fit(rows)
            return connectivity(given.kneighbors(rows, return_distance=False)), None
        if self.affinity != "precomputed":
            require(32 * n * n, f"The affinities between {n:,} rows", 'Use affinity="auto", which is sparse.')
        if self.affinity in ("auto", "rbf"):
            space = objects_of(rows, "sqeuclidean").space()
            matrix = rectangle(space, space)
            parallel_map(lambda band: np.exp(band * -gamma, out=band), np.array_split(matrix, n // 32 + 1))
            return matrix, None
        from sklearn.metrics.pairwise import pairwise_kernels

        own = {} if callable(self.affinity) else {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        matrix = pairwise_kernels(rows, metric=self.affinity, filter_params=True, **(self.kernel_params or {}) | own)
        if not 0 <= matrix.min() <= matrix.max() < np.inf:
            raise InputError("Affinities must be numbers from 0 up.")
        return (matrix + matrix.T).astype(np.float64) / 2, None


def _spread_over(graph: Any, kinds: Array) -> Any:
    """With each distinct row's links at its first copy."""
    firsts, links = np.unique(kinds, return_index=True)[1], graph.tocoo()
    return type(graph)((links.data, (firsts[links.row], firsts[links.col])), (len(kinds),) * 2)
