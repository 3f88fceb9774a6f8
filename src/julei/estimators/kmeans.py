"""KMeans and MiniBatchKMeans."""

from typing import Any, Self

import numpy as np

from julei.engine.arrays import is_collection
from julei.engine.checks import check_choice, check_number, generator
from julei.errors import InputError
from julei.estimators.centroids import Centroids
from julei.estimators.checks import check_enough_rows, warn_if_short
from julei.estimators.chunked import chunks_of, source_over
from julei.estimators.rules import checked_rules
from julei.methods.kmeans import fit, minibatch
from julei.search.screen import Screened, screen


class KMeans(Centroids):
    """Exact k-means, with scikit-learn's parameters and attributes.

    Parameters
    ----------
    n_clusters : int
    init : "auto", "k-means++", "random", "first", array of shape (n_clusters, n_features) or callable
        "auto" seeds by k-means++ and then searches past local optima (after Fritzke, "Breathing
        k-means", 2020); on one column it finds the exact optimum. The others start plain Lloyd.
    n_init : int or "auto"
        Restarts, of which the best is kept. "auto" is 10 for "random" or a callable, and otherwise 1.
    max_iter : int
    tol : float or "auto"
        Stop when the centres' squared moves sum to this share of a column's mean variance.
        "auto" is 1e-6 with `init="auto"`, and otherwise 1e-4.
    verbose : int
        Print the centres' move at each step.
    random_state : int, RandomState, Generator or None
    copy_x, algorithm
        Accepted, and without effect: X is never changed, and "lloyd" and "elkan" give one answer.
    metric : "euclidean" or "cosine"
        "cosine" is spherical k-means: centres have unit length and `inertia_` sums 1 − cos.
    min_size, max_size : int or None
        Limits on the rows in a cluster. Like the links of `fit`, they bind `labels_` and not `predict`.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
    inertia_ : float
    n_iter_ : int

    Examples
    --------
    >>> KMeans(2, random_state=0).fit([[0], [1], [10], [11]]).cluster_centers_.ravel().tolist()
    [0.5, 10.5]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "auto",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float | str = "auto",
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        metric: str = "euclidean",
        min_size: int | None = None,
        max_size: int | None = None,
    ) -> None:
        self.n_clusters, self.init, self.n_init, self.max_iter, self.tol = n_clusters, init, n_init, max_iter, tol
        self.verbose, self.random_state, self.copy_x = verbose, random_state, copy_x
        self.algorithm, self.metric, self.min_size, self.max_size = algorithm, metric, min_size, max_size

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, must_link: Any = None, cannot_link: Any = None
    ) -> Self:
        """Cluster X, of shape (n_samples, n_features): dense, sparse or on Dask. Links are pairs of row positions."""
        check_number("tol", self.tol, 0, also=("auto",))
        check_choice("algorithm", self.algorithm, ("lloyd", "elkan"))
        (rows, data), random = self._screened(X, sample_weight), generator(self.random_state)
        settings = fit.Settings(
            *self._starts(rows, random, by_chance=10),
            max_iter=int(self.max_iter),
            tol=None if self.tol == "auto" else float(self.tol),
            spherical=self.metric == "cosine",
            on_step=_print_step if self.verbose else None,
        )
        rules = checked_rules(self, data.source.shape[0], must_link, cannot_link, data.source.resident)
        if rules.given and data.source.sparse:
            raise InputError("Constraints need dense rows; pass X.toarray().")
        best = fit.kmeans(data, int(self.n_clusters), settings, random, rules)
        self.cluster_centers_, self.inertia_, self.n_iter_ = best.centres, self._objective(best.sse), best.steps
        self.labels_ = best.labels if data.source.resident else self.predict(X)
        warn_if_short(int(np.count_nonzero(best.weights)), self.n_clusters)
        return self

    def _screened(self, X: Any, sample_weight: Any) -> tuple[Any, Screened]:
        """Something with the rows' shape and type, and the rows ready for the search."""
        if not is_collection(X):
            return (rows := self._first_rows(X)), self._data(rows, sample_weight)
        self._check()
        if callable(self.init):
            raise InputError("A callable init needs the rows in memory; with Dask, give the centres themselves.")
        source = source_over(chunks_of(self, X, sample_weight), self)
        check_enough_rows(source.shape[0], self.n_clusters)
        return source, screen(source)


def _print_step(step: int, _centres: Any, shift: float) -> None:
    print(f"Iteration {step}, center shift {shift:.6g}.")


class MiniBatchKMeans(Centroids):
    """k-means from random batches (Sculley, 2010), with scikit-learn's parameters and attributes.

    `init`, `n_init`, `metric` and `random_state` are as in `KMeans`, except that `n_init="auto"` is 3
    for blind starts. `reassignment_ratio="auto"` is 0 with `init="auto"`, whose start keeps small distant
    groups that reassignment would lose, and otherwise 0.01.

    Examples
    --------
    >>> model = MiniBatchKMeans(2, init=[[0], [10]]).partial_fit([[0], [10]]).partial_fit([[1], [11]])
    >>> model.cluster_centers_.ravel().tolist()
    [0.5, 10.5]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "auto",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float | str = "auto",
        metric: str = "euclidean",
    ) -> None:
        self.n_clusters, self.init, self.max_iter, self.batch_size = n_clusters, init, max_iter, batch_size
        self.verbose, self.compute_labels, self.random_state, self.tol = verbose, compute_labels, random_state, tol
        self.max_no_improvement, self.init_size, self.n_init = max_no_improvement, init_size, n_init
        self.reassignment_ratio, self.metric = reassignment_ratio, metric

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster X, a dense or sparse array of shape (n_samples, n_features)."""
        data, settings = self._begin(X, sample_weight)
        self._stream = minibatch.minibatch(data, int(self.n_clusters), settings, self._random)
        self.n_iter_ = -(-self._stream.steps * min(self.batch_size, data.source.shape[0]) // data.source.shape[0])
        sse = self._stream.error * data.weight
        if self.compute_labels:
            found = minibatch.label(data, self._stream, settings.spherical)
            self._stream.centres, self.labels_, sse = found.centres, found.labels, found.sse
            warn_if_short(int(np.count_nonzero(found.weights)), self.n_clusters)
        self.inertia_ = self._objective(sse)
        return self._publish(data)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch. The first must hold at least `n_clusters` rows."""
        if hasattr(self, "cluster_centers_"):
            data = self._data(self._new_rows(X), sample_weight)
            self._stream.centres = np.array(self.cluster_centers_, np.float64)
        else:
            data, settings = self._begin(X, sample_weight)
            self._stream = minibatch.open_stream(data, int(self.n_clusters), settings, self._random)
        minibatch.learn(self._stream, data, self._settings(), self._random)
        self._publish(data)
        if self.compute_labels:
            self.labels_, self.inertia_ = self._label(data)
        return self

    def _begin(self, X: Any, sample_weight: Any) -> tuple[Screened, minibatch.Settings]:
        check_number("batch_size", self.batch_size, 1, whole=True)
        check_number("tol", self.tol, 0)
        check_number("max_no_improvement", self.max_no_improvement, 0, whole=True, also=(None,))
        check_number("init_size", self.init_size, 1, whole=True, also=(None,))
        check_number("reassignment_ratio", self.reassignment_ratio, 0, also=("auto",))
        rows, self._random = self._first_rows(X), generator(self.random_state)
        init, restarts = self._starts(rows, self._random, by_chance=3)
        return self._data(rows, sample_weight), self._settings()._replace(init=init, restarts=restarts)

    def _settings(self) -> minibatch.Settings:
        usual = 0.0 if isinstance(self.init, str) and self.init == "auto" else 0.01
        return minibatch.Settings(
            max_iter=self.max_iter,
            tol=self.tol,
            spherical=self.metric == "cosine",
            batch_size=self.batch_size,
            patience=self.max_no_improvement,
            init_size=self.init_size,
            starving=usual if self.reassignment_ratio == "auto" else float(self.reassignment_ratio),
        )

    def _publish(self, data: Screened) -> Self:
        self.cluster_centers_, self.n_steps_ = self._stream.centres.astype(data.source.dtype), self._stream.steps
        if self.verbose:
            print(f"Minibatch step {self.n_steps_} done.")
        return self
