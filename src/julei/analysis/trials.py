"""Cross-validation of each classifier after each way of rebalancing. Test rows are never touched before scoring."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from julei.analysis.rebalancing import WAYS, Coder, resample
from julei.engine import progress
from julei.engine.arrays import Array
from julei.engine.threads import parallel_map
from julei.tables.column import Column
from julei.tables.table import Table

CLASSIFIERS = ("tree", "bayes", "network", "svm", "bagging", "boosting")
MEASURES = ("accuracy", "precision", "recall", "auc")
FALSE_ALARMS = np.linspace(0, 1, 201)  # the rates at which ROC curves are averaged


class Labels(NamedTuple):
    is_rare: Array
    weights: Array | None
    records: Array  # rows with one number stay in one fold


class Rows(NamedTuple):
    features: Array
    is_rare: Array
    weights: Array | None  # that undo a sample's bias towards the rare class


class Trials(NamedTuple):
    measures: Array  # (ways, classifiers, measures, folds)
    curves: Array  # (ways, classifiers, false alarms): the mean recall


def classifier(name: str, seed: int) -> Any:
    """At fixed, modest settings: the comparison is between ways to rebalance, not between tuned models."""
    from sklearn import ensemble, naive_bayes, neural_network, svm, tree

    return {
        "tree": tree.DecisionTreeClassifier(min_samples_leaf=5, random_state=seed),
        "bayes": naive_bayes.GaussianNB(var_smoothing=1e-2),  # an indicator can be constant within a class
        "network": neural_network.MLPClassifier((8,), solver="lbfgs", alpha=3.0, max_iter=100, random_state=seed),
        "svm": svm.SVC(),
        "bagging": ensemble.BaggingClassifier(n_estimators=20, random_state=seed),
        "boosting": ensemble.AdaBoostClassifier(n_estimators=40, random_state=seed),
    }[name]


def _splits(labels: Labels, folds: int, seed: int) -> Iterator[tuple[Array, Array]]:
    from sklearn.model_selection import StratifiedKFold

    is_rare = np.bincount(labels.records, labels.is_rare) > 0
    for _, held in StratifiedKFold(folds, shuffle=True, random_state=seed).split(is_rare, is_rare):
        is_held = np.isin(labels.records, held)
        yield np.flatnonzero(~is_held), np.flatnonzero(is_held)


def cross_validate(table: Table, inputs: list[Column], labels: Labels, scale: str, folds: int, seed: int) -> Trials:
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    (is_rare, weights, _), outcomes = labels, list[list[Array]]()
    with warnings.catch_warnings(), threadpool_limits(1):  # one BLAS thread, so that sums round one way
        warnings.simplefilter("ignore", ConvergenceWarning)
        for train, test in _splits(labels, folds, seed):
            progress.stage(f"Training on fold {len(outcomes) + 1} of {folds}")
            training = table.picked(train)
            coder = Coder(training, inputs, scale)
            cells, own = coder.cells(training), None if weights is None else weights[train]
            held = Rows(
                coder.features(coder.cells(table.picked(test))),
                is_rare[test],
                None if weights is None else weights[test],
            )
            sets = [_rebalanced(way, coder, cells, is_rare[train], own, seed) for way in WAYS]
            outcomes.append(
                parallel_map(partial(_trial, held, seed), [(rows, name) for rows in sets for name in CLASSIFIERS])
            )
    found: Array = np.array(outcomes).reshape(folds, len(WAYS), len(CLASSIFIERS), -1)
    return Trials(np.moveaxis(found[..., : len(MEASURES)], 0, -1), found[..., len(MEASURES) :].mean(axis=0))


def _rebalanced(way: str, coder: Coder, cells: Array, is_rare: Array, weights: Array | None, seed: int) -> Rows:
    rows, synthetic = resample(way, coder, cells, is_rare, seed)
    features = coder.features(np.vstack([cells[rows], synthetic]))
    labels = np.append(is_rare[rows], np.ones(len(synthetic), bool))
    return Rows(features, labels, weights if way == "none" else None)


def _trial(test: Rows, seed: int, task: tuple[Rows, str]) -> Array:
    """The measures, and then the ROC curve."""
    from sklearn import metrics

    scores, truth, weighted = _leanings(*task, test.features, seed), test.is_rare, {"sample_weight": test.weights}
    alarms, recalls, _ = metrics.roc_curve(truth, scores)
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        truth, scores > 0, average="binary", zero_division=0, **weighted
    )
    measures = [metrics.accuracy_score(truth, scores > 0, **weighted), precision, recall, metrics.auc(alarms, recalls)]
    return np.append(measures, np.interp(FALSE_ALARMS, alarms, recalls))


def _leanings(train: Rows, name: str, features: Array, seed: int) -> Array:
    """Above 0 for the rows that are called rare. Where the inputs tell nothing, a classifier may have no opinion."""
    model = classifier(name, seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        try:
            model.fit(train.features, train.is_rare, sample_weight=train.weights)
        except ValueError as error:
            if "worse than random" not in str(error):  # boosting, when no split helps
                raise
            return np.zeros(len(features))
        leanings = model.decision_function(features) if name == "svm" else model.predict_proba(features)[:, 1] - 0.5
    return np.nan_to_num(leanings)
