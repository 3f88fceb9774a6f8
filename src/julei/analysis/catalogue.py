"""The table of methods. Help text and errors come from it, so it imports nothing heavy."""

import difflib
from typing import NamedTuple

from julei.errors import InputError
from julei.tables.wording import say

_CENTRED = ("euclidean", "sqeuclidean", "mahalanobis", "cosine", "correlation", "haversine")
RULES = ("must_link", "cannot_link", "min_size", "max_size")
_STARTED = ("init", "n_init", "max_iter")


class Method(NamedTuple):
    """No method feels the threads, and none the origin or the unit unless its metric does. The other invariances
    are declared here, by `ordered`, `repeats`, `fills` and `cost`."""

    name: str
    title: str
    family: str  # the module under analysis/families that fits it and assigns new rows
    options: tuple[str, ...]  # its own, besides k
    metrics: tuple[str, ...] | None  # those that it takes; None for all, and for a given matrix
    takes_k: bool = True
    cells: bool = False  # it takes categories as codes and leaves missing cells out
    ordered: bool = False  # it takes the rows in the table's order
    repeats: bool = True  # from the same start, a row of weight w is w copies of it; not so where rows are drawn
    fills: bool = True  # it returns as many clusters as were asked for
    cost: str | None = None  # the score that it minimises, which follows from the labels alone

    @property
    def has_noise(self) -> bool:
        """Whether it leaves a row that is near no cluster in none."""
        return self.family in ("density", "grid")


def _tree(name: str, title: str, *options: str) -> Method:
    return Method(name, title, "trees", ("threshold", "steps", *options), None)


_TABLE = (
    Method("kmeans", say("k-means"), "centres", (*_STARTED, "steps", *RULES), _CENTRED, cost="sse"),
    Method(
        "minibatch",
        say("mini-batch k-means"),
        "centres",
        (*_STARTED, "batch_size"),
        _CENTRED,
        repeats=False,
        cost="sse",
    ),
    Method("kmedoids", say("k-medoids"), "medoids", (*_STARTED, "steps", *RULES), None, cost="cost"),
    Method("pam", "PAM", "medoids", (*_STARTED, "steps", *RULES), None, cost="cost"),
    Method("clara", say("sampled k-medoids"), "medoids", (*_STARTED, *RULES), None, repeats=False, cost="cost"),
    Method("kmodes", say("k-modes"), "prototypes", (*_STARTED, *RULES), ("matching",), cells=True, cost="cost"),
    Method(
        "kprototypes",
        say("k-prototypes"),
        "prototypes",
        (*_STARTED, "gamma", *RULES),
        ("euclidean",),
        cells=True,
        cost="cost",
    ),
    Method(
        "leader",
        say("leader clustering"),
        "leaders",
        ("threshold", "steps"),
        ("euclidean", "manhattan", "mahalanobis"),
        takes_k=False,
        ordered=True,
    ),
    _tree("single", say("single linkage")),
    _tree("complete", say("complete linkage")),
    _tree("average", say("average linkage")),
    _tree("weighted", say("weighted linkage")),
    _tree("centroid", say("centroid linkage")),
    _tree("median", say("median linkage")),
    _tree("ward", say("Ward's linkage")),
    _tree("ward.D", say("Ward's linkage on unsquared distances")),
    _tree("centroid.D", say("centroid linkage on unsquared distances")),
    _tree("genie", "Genie", "gini_threshold"),
    _tree("diana", "DIANA"),
    Method("dbscan", "DBSCAN", "density", ("eps", "min_samples", "steps"), None, takes_k=False),
    Method("hdbscan", "HDBSCAN", "density", ("min_cluster_size", "min_samples", "eps", "selection"), None, False),
    Method("clique", "CLIQUE", "grid", ("intervals", "density"), ("euclidean",), takes_k=False, cells=True),
    Method(
        "mixture",
        say("a mixture model"),
        "mixtures",
        ("covariance", "n_init", "max_iter"),
        ("euclidean",),
        cells=True,
        fills=False,
    ),
    Method("spectral", say("spectral clustering"), "graphs", ("neighbours",), None),
    Method("graph", say("a graph of neighbours"), "members", (), None),
)
METHODS = {method.name: method for method in _TABLE}


def method_named(name: str) -> Method:
    by_key = {key.casefold(): method for key, method in METHODS.items()} | {
        "ward.d2": METHODS["ward"],
        "mcquitty": METHODS["weighted"],
        "fasterpam": METHODS["kmedoids"],
        "gmm": METHODS["mixture"],
        "incremental": METHODS["leader"],
    }
    key = str(name).casefold().replace("-", "").replace("_", "")
    if key in by_key:
        return by_key[key]
    close = difflib.get_close_matches(key, METHODS, n=1, cutoff=0.8)
    hint = f"Did you mean {close[0]}?" if close else f"The methods are auto, {', '.join(METHODS)}."
    raise InputError(f"There is no method {name!r}. {hint}")


def taking(option: str) -> str:
    takers = [method for method in _TABLE if option in method.options]
    trees = [method for method in _TABLE if method.family == "trees"]
    grouped = all(method in takers for method in trees)
    return ", ".join(
        [method.name for method in takers if not (grouped and method in trees)] + ["the hierarchical methods"] * grouped
    )
