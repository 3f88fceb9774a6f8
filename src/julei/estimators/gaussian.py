"""GaussianMixture."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from julei.engine.arrays import Array, is_collection
from julei.engine.blocks import Block, Source, all_weights, uniforms
from julei.engine.checks import check_choice, check_number, checked_weights, generator
from julei.errors import InputError
from julei.estimators.checks import check_enough_rows, checked_rows
from julei.estimators.chunked import chunks_of, source_over
from julei.estimators.components import MixtureEstimator
from julei.methods.kmeans.fit import Settings, kmeans, starts
from julei.methods.mixture.em import Labels, Run, em, from_labels
from julei.methods.mixture.fit import LOOSE, partitions, source_of
from julei.methods.mixture.model import Form, Mixture
from julei.search.centres import Centres, arrange
from julei.search.nearest import nearest, nearest_in_block
from julei.search.screen import Screened, screen


class GaussianMixture(MixtureEstimator):
    """A mixture of normal distributions, with scikit-learn's parameters and attributes.

    `reg_covar="auto"` adds a millionth of each column's variance within the starting clusters, so that
    units do not matter. It also has `labels_`, `icl` and row weights. `verbose` prints the last bound.

    Examples
    --------
    >>> GaussianMixture(2, random_state=0).fit([[0], [1], [10], [11]]).covariances_.ravel().round(4).tolist()
    [0.25, 0.25]
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float | str = "auto",
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: Any = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
    ) -> None:
        self.n_components, self.covariance_type = n_components, covariance_type
        self.tol, self.reg_covar = tol, reg_covar
        self.max_iter, self.n_init, self.init_params, self.random_state = max_iter, n_init, init_params, random_state
        self.weights_init, self.means_init, self.precisions_init = weights_init, means_init, precisions_init
        self.warm_start, self.verbose, self.verbose_interval = warm_start, verbose, verbose_interval

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit X, of shape (n_samples, n_features), which may be a Dask array or frame."""
        self._check()
        check_choice("init_params", self.init_params, ("kmeans", "k-means++", "random", "random_from_data"))
        is_warm = self.warm_start and hasattr(self, "weights_")
        rows, source = self._source(X, sample_weight, not is_warm)
        if is_warm:
            form, run = self._form, em(source, self._form, self._mixture(), self.max_iter, self.tol, self.lower_bound_)
        else:
            form, run = self._best_run(rows, source)
        self._publish(source, form, run)
        if not source.resident:
            self.labels_ = self.predict(X)
        if self.verbose:
            print(f"Lower bound {self.lower_bound_:.5f} after {self.n_iter_} iterations.")
        return self

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Random rows, and the component of each."""
        check_is_fitted(self, "weights_")
        check_number("n_samples", n_samples, 1, whole=True)
        random, (weights, means, covariances, _) = generator(self.random_state), self._mixture()
        counts, full = random.multinomial(n_samples, weights), covariances.ndim == 3
        drawn = zip(means, covariances if full else map(np.diag, covariances), counts, strict=True)
        return np.vstack([random.multivariate_normal(*own) for own in drawn]), np.arange(len(counts)).repeat(counts)

    def _source(self, X: Any, sample_weight: Any, reset: bool) -> tuple[Array | None, Source]:
        """The rows as they came, if they are in memory, and their source."""
        if is_collection(X):
            source = source_over(chunks_of(self, X, sample_weight, reset), self)
            check_enough_rows(source.shape[0], self.n_components, "n_components")
            return None, source
        rows = self._new_rows(X, reset)
        check_enough_rows(len(rows), self.n_components, "n_components")
        return rows, source_of(rows, checked_weights(sample_weight, len(rows)), self.n_components)

    def _best_run(self, rows: Array | None, source: Source) -> tuple[Form, Run]:
        """Of `n_init` starts, which share the floors of the first."""
        k, d = self.n_components, source.shape[1]
        form, given = Form(self.covariance_type, np.empty(0, np.int64), np.zeros(d)), self._given(k, d)
        is_settled, runs = len(given) == 3, list[Run]()
        for labels in itertools.islice(self._partitions(rows, source, form, given), 1 if is_settled else self.n_init):
            form = form if runs else self._floored(source, form, labels, k)
            if is_settled:
                start = Mixture(**given, probabilities=np.empty((k, 0)))
            else:
                start = from_labels(source, form, labels, k)._replace(**given)
            runs.append(em(source, form, start, self.max_iter, self.tol))
        return form, max(runs, key=lambda run: run.bounds[-1:])

    def _fit_rows(self, X: Any) -> Array:
        return np.asarray(self._new_rows(X), np.float64)

    def _new_rows(self, X: Any, reset: bool = False) -> Array:
        rows = checked_rows(self, X, reset=reset)
        if not max(float(rows.max()), -float(rows.min())) < 1e150:
            raise InputError(
                "The rows contain NaN, infinity or values too large to square; LatentClassMixture takes NaN."
            )
        return rows

    def _partitions(self, rows: Array | None, source: Source, form: Form, given: dict[str, Array]) -> Iterator[Labels]:
        random, k, n = generator(self.random_state), self.n_components, source.shape[0]
        while len(given) == 3:  # only the floors are left to find
            yield _by_nearest(screen(source), given["means"]) if self.reg_covar == "auto" else np.empty(0)
        if self.init_params == "kmeans" and rows is not None:
            yield from partitions(rows, all_weights(source), form, k, random)
        while self.init_params == "random":
            yield random.permutation(n) % k if source.resident else partial(_at_random, k, int(random.integers(2**63)))
        data, settings = screen(source), Settings()
        while self.init_params == "kmeans":
            yield _by_nearest(data, kmeans(data, k, settings, random).centres)
            settings = LOOSE
        for seeds in starts(data, k, self.init_params.removesuffix("_from_data"), self.n_init, random):
            yield _by_nearest(data, seeds)

    def _given(self, k: int, d: int) -> dict[str, Any]:
        given = {}
        if self.weights_init is not None:
            weights = given["weights"] = np.asarray(self.weights_init, np.float64)
            if weights.shape != (k,) or not (weights.min() >= 0 and abs(weights.sum() - 1) < 1e-6):
                raise InputError(f"weights_init must be {k} numbers from 0 up that sum to 1.")
        if self.means_init is not None:
            means = given["means"] = np.asarray(self.means_init, np.float64)
            if means.shape != (k, d) or not np.isfinite(means).all():
                raise InputError(f"means_init must hold finite numbers in the shape {(k, d)}.")
        if self.precisions_init is not None:
            precisions = self._spread_out(self.precisions_init, k, d)
            if not (precisions if precisions.ndim == 2 else np.linalg.eigvalsh(precisions)).min() > 0:
                raise InputError("precisions_init must be positive definite.")
            given["covariances"] = 1 / precisions if precisions.ndim == 2 else np.linalg.inv(precisions)
        return given


def _by_nearest(data: Screened, centres: Array) -> Labels:
    return nearest(data, centres).labels if data.source.resident else partial(_nearest, arrange(centres, data.frame))


def _nearest(centres: Centres, block: Block) -> Array:
    return nearest_in_block(block, centres).labels


def _at_random(k: int, seed: int, block: Block) -> Array:
    return (uniforms(seed, block.start, len(block.weights)) * k).astype(np.int32)
