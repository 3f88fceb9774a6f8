"""Cluster analysis: from a table as you saved it to clusters you can explain, trust and reuse.

Names load on first use, so importing the package costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from julei.errors import InputError

if TYPE_CHECKING:
    from julei import metrics
    from julei.api.balance import Balance, balance
    from julei.api.distances import binary_counts, cdist, pdist, scale
    from julei.api.main import cluster, load
    from julei.api.models import Assignment, Model
    from julei.api.outliers import Outliers, outliers
    from julei.api.partitions import refine
    from julei.api.results import Result
    from julei.api.score import Scores, score
    from julei.api.tree import Tree
    from julei.api.trees import cut, dendrogram, hierarchy, linkage
    from julei.api.variables import cluster_variables
    from julei.estimators.clique import Clique
    from julei.estimators.density import DBSCAN, HDBSCAN
    from julei.estimators.gaussian import GaussianMixture
    from julei.estimators.hierarchy import AgglomerativeClustering, Diana, Genie
    from julei.estimators.kmeans import KMeans, MiniBatchKMeans
    from julei.estimators.latent import LatentClassMixture
    from julei.estimators.leader import Leader
    from julei.estimators.medoids import KMedoids
    from julei.estimators.outliers import LocalOutlierFactor
    from julei.estimators.prototypes import KModes, KPrototypes
    from julei.estimators.spectral import SpectralClustering
    from julei.tables.read import read_table

__version__ = "0.1.0"

_HOMES = {
    "api.distances": ("binary_counts", "cdist", "pdist", "scale"),
    "api.main": ("cluster", "load"),
    "api.models": ("Assignment", "Model"),
    "api.results": ("Result",),
    "api.tree": ("Tree",),
    "api.trees": ("cut", "dendrogram", "hierarchy", "linkage"),
    "api.variables": ("cluster_variables",),
    "estimators.hierarchy": ("AgglomerativeClustering", "Diana", "Genie"),
    "estimators.kmeans": ("KMeans", "MiniBatchKMeans"),
    "api.partitions": ("refine",),
    "estimators.leader": ("Leader",),
    "estimators.medoids": ("KMedoids",),
    "estimators.prototypes": ("KModes", "KPrototypes"),
    "estimators.density": ("DBSCAN", "HDBSCAN"),
    "estimators.spectral": ("SpectralClustering",),
    "api.score": ("Scores", "score"),
    "estimators.clique": ("Clique",),
    "estimators.gaussian": ("GaussianMixture",),
    "estimators.latent": ("LatentClassMixture",),
    "estimators.outliers": ("LocalOutlierFactor",),
    "api.outliers": ("Outliers", "outliers"),
    "api.balance": ("Balance", "balance"),
    "tables.read": ("read_table",),
}

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "AgglomerativeClustering",
    "Assignment",
    "Balance",
    "Clique",
    "Diana",
    "GaussianMixture",
    "Genie",
    "InputError",
    "KMeans",
    "KMedoids",
    "KModes",
    "KPrototypes",
    "LatentClassMixture",
    "Leader",
    "LocalOutlierFactor",
    "MiniBatchKMeans",
    "Model",
    "Outliers",
    "Result",
    "Scores",
    "SpectralClustering",
    "Tree",
    "balance",
    "binary_counts",
    "cdist",
    "cluster",
    "cluster_variables",
    "cut",
    "dendrogram",
    "hierarchy",
    "linkage",
    "load",
    "metrics",
    "outliers",
    "pdist",
    "read_table",
    "refine",
    "scale",
    "score",
]


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return importlib.import_module("julei.metrics")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"julei.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'julei' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
