"""The examples in docstrings give what they say."""

import doctest
import importlib

import pytest


@pytest.mark.parametrize(
    "module",
    [
        "api.main",
        "api.distances",
        "api.trees",
        "api.variables",
        "estimators.hierarchy",
        "estimators.kmeans",
        "metrics.rows",
        "api.partitions",
        "api.score",
        "estimators.leader",
        "estimators.density",
        "estimators.gaussian",
        "estimators.latent",
        "estimators.clique",
        "estimators.spectral",
        "estimators.medoids",
        "estimators.prototypes",
    ],
)
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(importlib.import_module(f"julei.{module}"))
    assert (failed, attempted > 0) == (0, True)
