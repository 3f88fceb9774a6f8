"""AgglomerativeClustering, Diana and Genie."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from julei.engine.arrays import Array
from julei.engine.checks import check_number, checked_graph
from julei.errors import InputError
from julei.estimators.checks import checked_rows
from julei.methods.hierarchy.linkage import build_tree, tree_method
from julei.methods.hierarchy.statistics import coefficient
from julei.methods.hierarchy.tree import cut_into
from julei.search.forest import components
from julei.spaces.given import objects_of


class _TreeCut(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    n_clusters: int | None
    metric: Any

    def _fit(self, rows: Array, method: str, threshold: float | None = None, **options: Any) -> Self:
        check_number("n_clusters", self.n_clusters, 1, whole=True, also=(None,))
        check_number("distance_threshold", threshold, 0, also=(None,))
        if (self.n_clusters is None) == (threshold is None):
            raise InputError(
                "Exactly one of n_clusters and distance_threshold has to be set, and the other needs to be None."
            )
        if len(rows) < (self.n_clusters or 0):
            raise InputError(
                f"Cannot extract more clusters than samples: n_clusters={self.n_clusters}, n_samples={len(rows)}."
            )
        matrix = self.linkage_matrix_ = build_tree(objects_of(rows, self.metric), method, **options)
        self.children_, self.distances_, self.n_leaves_ = matrix[:, :2].astype(np.intp), matrix[:, 2], len(rows)
        k = self.n_clusters_ = self.n_clusters or int(np.count_nonzero(self.distances_ >= threshold)) + 1
        if (
            self.n_clusters
            and "connectivity" not in options
            and k > (distinct := np.count_nonzero(self.distances_) + 1)
        ):
            warnings.warn(
                f"There are only {distinct} distinct rows, so only as many clusters were made.",
                ConvergenceWarning,
                stacklevel=3,
            )
            self.n_clusters_ = int(distinct)
        self.labels_ = cut_into(matrix, self.n_clusters_).astype(np.intp)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags


class AgglomerativeClustering(_TreeCut):
    """Bottom-up clustering, with scikit-learn's parameters and attributes.

    Parameters
    ----------
    n_clusters : int or None
    metric : any that `pdist` takes, "precomputed" or a callable
    connectivity : adjacency matrix, or a callable that makes one from X
    linkage : "ward", "single", "complete", "average", "weighted", "centroid", "median", "ward.D" or "centroid.D"
    distance_threshold : float or None
        Clusters at this distance or more stay apart. It needs `n_clusters=None`.
    memory, compute_full_tree, compute_distances
        Accepted, and without effect: the whole tree is always built, with its distances.

    Attributes
    ----------
    labels_, n_clusters_, n_leaves_, n_connected_components_, children_, distances_
    linkage_matrix_ : SciPy's matrix, for `julei.Tree` and `julei.dendrogram`

    Examples
    --------
    >>> AgglomerativeClustering(2).fit([[0], [1], [10], [11]]).labels_.tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: Any = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
    ) -> None:
        self.n_clusters, self.metric, self.memory, self.connectivity = n_clusters, metric, memory, connectivity
        self.compute_full_tree, self.linkage = compute_full_tree, linkage
        self.distance_threshold, self.compute_distances = distance_threshold, compute_distances

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster X, of shape (n_samples, n_features), or (n_samples, n_samples) if precomputed."""
        rows, options = checked_rows(self, X, reset=True), {}
        self.n_connected_components_ = 1
        if self.connectivity is not None:
            adjacency = self.connectivity(rows) if callable(self.connectivity) else self.connectivity
            graph = options["connectivity"] = checked_graph(adjacency, len(rows))
            self.n_connected_components_ = components(len(rows), *graph)[1]
        return self._fit(rows, tree_method(self.linkage), self.distance_threshold, **options)


class Diana(_TreeCut):
    """Top-down clustering (Kaufman and Rousseeuw, 1990). It holds all n² distances.

    Parameters and attributes are as in `AgglomerativeClustering`, with `divisive_coefficient_` besides.

    Examples
    --------
    >>> round(Diana(2).fit([[0], [1], [10], [11]]).divisive_coefficient_, 3)
    0.909
    """

    def __init__(
        self, n_clusters: int | None = 2, *, metric: Any = "euclidean", distance_threshold: float | None = None
    ) -> None:
        self.n_clusters, self.metric, self.distance_threshold = n_clusters, metric, distance_threshold

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(checked_rows(self, X, reset=True), "diana", self.distance_threshold)
        self.divisive_coefficient_ = coefficient(self.linkage_matrix_)
        return self


class Genie(_TreeCut):
    """Single linkage that keeps cluster sizes from growing too unequal (Gagolewski et al., 2016).

    While the Gini index of the sizes is above `gini_threshold`, a smallest cluster merges next; 1 is
    single linkage. Other parameters and the attributes are as in `AgglomerativeClustering`.

    Examples
    --------
    >>> Genie(2, gini_threshold=0.2).fit([[0], [1], [2], [3], [10], [11], [12], [13], [50]]).labels_.tolist()
    [0, 0, 0, 0, 1, 1, 1, 1, 1]
    """

    def __init__(self, n_clusters: int = 2, *, gini_threshold: float = 0.3, metric: Any = "euclidean") -> None:
        self.n_clusters, self.gini_threshold, self.metric = n_clusters, gini_threshold, metric

    def fit(self, X: Any, y: Any = None) -> Self:
        check_number("gini_threshold", self.gini_threshold, 0)
        return self._fit(checked_rows(self, X, reset=True), "genie", gini=float(self.gini_threshold))
