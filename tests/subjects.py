"""Each row of the table of methods, as the suites that run over it call it."""

import numpy as np
import oracles
import pytest

import julei
from julei.analysis.catalogue import METHODS

_ESTIMATORS = {
    "kmeans": lambda k: julei.KMeans(k),
    "minibatch": lambda k: julei.MiniBatchKMeans(k, batch_size=64),
    "kmedoids": lambda k: julei.KMedoids(k),
    "pam": lambda k: julei.KMedoids(k, method="pam"),
    "clara": lambda k: julei.KMedoids(k, method="sampled"),
    "kmodes": lambda k: julei.KModes(k),
    "kprototypes": lambda k: julei.KPrototypes(k),
    "leader": lambda k: julei.Leader(),
    "genie": lambda k: julei.Genie(k),
    "diana": lambda k: julei.Diana(k),
    "dbscan": lambda k: julei.DBSCAN(),
    "hdbscan": lambda k: julei.HDBSCAN(),
    "clique": lambda k: julei.Clique(),
    "mixture": lambda k: julei.GaussianMixture(k),
    "spectral": lambda k: julei.SpectralClustering(k),
}
LINKAGES = [name for name, method in METHODS.items() if method.family == "trees" and name not in _ESTIMATORS]


def every(wanted=lambda method: True):
    """Run a test for each method that is `wanted`, by its name."""
    return pytest.mark.parametrize("name", [name for name, method in METHODS.items() if wanted(method)])


def has_estimator(method):
    return method.name != "graph"


def estimator(name, k=4, **parameters):
    made = julei.AgglomerativeClustering(k, linkage=name) if name in LINKAGES else _ESTIMATORS[name](k)
    return made.set_params(**{"random_state": 0} if "random_state" in made.get_params() else {}, **parameters)


def clustered(data, name, k=4, **options):
    return julei.cluster(data, name, k if name == "auto" or METHODS[name].takes_k else None, **options)


def rows_for(name, n=240, seed=0):
    """Groups that touch, so that a fault moves some row. Values are multiples of 2⁻²⁰, which a timestamp keeps."""
    random = np.random.default_rng(seed)
    centres = np.array([[0, 0, 1], [5, 1, 6], [1, 6, 4], [7, 6, 0]])
    rows = centres[random.choice(4, n, p=[0.4, 0.3, 0.2, 0.1])] + random.normal(size=(n, 3))
    return np.round(rows / 2) if name == "kmodes" else np.round(rows * 2**20) / 2**20


def assert_same_partition(labels, others):
    labels, others = np.asarray(labels), np.asarray(others)
    assert np.array_equal(labels < 0, others < 0)
    assert oracles.same_partition(labels, others)
