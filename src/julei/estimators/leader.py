"""Leader."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array
from julei.engine.checks import check_choice, check_number, checked_weights, generator
from julei.errors import NOT_FINITE, InputError
from julei.estimators.checks import checked_rows
from julei.methods.leader import Leaders, learn, suggested_threshold, under_shuffling
from julei.search.closest import closest
from julei.spaces.measure import Measure


class Leader(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Incremental clustering in one pass, in memory that grows only with the clusters.

    Each row joins the nearest centroid within `threshold`, which then moves, or else starts a cluster.

    Parameters
    ----------
    threshold : float or "auto"
        "auto" takes the one with the best silhouette on the first batch.
    metric : "euclidean" or "manhattan"
    random_state : int, RandomState, Generator or None
        For the samples of "auto" and of `order_agreement`. With a given threshold, nothing is random.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters_, n_features), in the order in which they began
    cluster_weights_ : array of shape (n_clusters_,)
    labels_ : array, for the last batch: the cluster that each row joined as it came
    n_clusters_ : int
    threshold_ : float

    Examples
    --------
    >>> model = Leader(3).partial_fit([[0, 2], [0, 0], [1.5, 0]]).partial_fit([[5, 0], [5, 2]])
    >>> model.cluster_centers_.round(3).tolist()
    [[0.5, 0.667], [5.0, 1.0]]
    """

    def __init__(self, threshold: float | str = "auto", *, metric: str = "euclidean", random_state: Any = 0) -> None:
        self.threshold, self.metric, self.random_state = threshold, metric, random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Start afresh on X, of shape (n_samples, n_features)."""
        return self._learn(X, sample_weight, reset=True)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Go on with more rows. The clusters so far keep their numbers."""
        return self._learn(X, sample_weight, reset=not hasattr(self, "cluster_centers_"))

    def predict(self, X: Any) -> Array:
        """The nearest centroid of each row, however far. Nothing moves."""
        check_is_fitted(self, "cluster_centers_")
        return closest(*Measure(self.metric).spaces(self._rows(X, reset=False), self.cluster_centers_))[0]

    def order_agreement(self, X: Any, sample_weight: Any = None) -> float:
        """The mean adjusted Rand between the clusters of X in its order and in shuffled ones."""
        check_is_fitted(self, "cluster_centers_")
        rows, manhattan = self._rows(X, reset=False), self.metric == "manhattan"
        weights = checked_weights(sample_weight, len(rows))
        return under_shuffling(rows, weights, self.threshold_, manhattan, generator(self.random_state))[0]

    def _rows(self, X: Any, reset: bool) -> Array:
        rows = checked_rows(self, X, reset=reset)
        if not max(float(rows.max()), -float(rows.min())) < 1e150:
            raise InputError(NOT_FINITE)
        return rows

    def _learn(self, X: Any, sample_weight: Any, reset: bool) -> Self:
        check_number("threshold", self.threshold, 0, also=("auto",))
        check_choice("metric", self.metric, ("euclidean", "manhattan"))
        rows, manhattan = self._rows(X, reset), self.metric == "manhattan"
        weights = checked_weights(sample_weight, len(rows))
        if self.threshold != "auto":
            self.threshold_ = float(self.threshold)
        elif reset:
            self.threshold_ = suggested_threshold(rows, weights, manhattan, generator(self.random_state))
        before = Leaders.none(rows.shape[1]) if reset else Leaders(self.cluster_centers_, self.cluster_weights_)
        after, decisions = learn(before, rows, weights, self.threshold_, manhattan)
        self.cluster_centers_: Array = after.centres.copy()
        self.cluster_weights_: Array = after.weights
        self.labels_, self.n_clusters_ = decisions.labels, len(after.weights)
        return self
