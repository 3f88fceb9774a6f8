"""From what the user asked for to the method, the columns and the prepared problem."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from julei.analysis.aside import without_outliers, without_unreliable_rows
from julei.analysis.catalogue import METHODS, Method, method_named
from julei.analysis.given import matrix_problem
from julei.analysis.options import MethodOptions, check_count
from julei.analysis.problem import Problem
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.methods.limits import Limits
from julei.spaces.metrics import metric_named
from julei.tables.encoding import encode
from julei.tables.inputs import has_column_scales, places_in, share_a_unit
from julei.tables.matrix import Matrix, as_matrix
from julei.tables.plan import Choosing, Plan, plan
from julei.tables.prepare import Preparation, Prepared, prepare
from julei.tables.reduce import amount_asked
from julei.tables.requests import kinds_asked
from julei.tables.scale import check_scale
from julei.tables.table import Table
from julei.tables.wording import quote, say

if TYPE_CHECKING:
    from julei.tables.whole import Whole

_MOST_CODES = 12  # different numbers that k-modes takes for categories


class Request(NamedTuple):
    scale: str
    reduce: float | None
    metric: str | None
    p: float | None
    distances: bool | None
    seed: int
    method: str = "auto"
    counts: list[int] | None = None
    options: MethodOptions = MethodOptions()
    limits: Limits = Limits()
    sets_aside: bool = False  # outliers, before the fit
    keeps_wild_rows: bool = False  # for a job that is looking for them

    @classmethod
    def checked(
        cls, scale: str, reduce: str | None, metric: str | None, p: float | None, distances: bool | None, seed: int
    ) -> "Request":
        """From the options that every job on prepared rows has. The method and k are left open."""
        check_count("--seed", seed, 0)
        return cls(check_scale(scale), amount_asked(reduce), metric, p, distances, int(seed))

    @property
    def is_auto(self) -> bool:
        return str(self.method).casefold() == "auto"

    @property
    def chooses(self) -> bool:
        """Whether the family is left open. An option of k-means or of a tree settles it."""
        return self.is_auto and all(value is None for value in vars(self.options).values())

    @property
    def is_ordered(self) -> bool:
        return not self.is_auto and method_named(self.method).ordered

    @property
    def whole_for(self) -> str:
        """The first option that needs all rows in memory, if any does."""
        needs = {
            "A constraint": self.options.has_rules,
            "Splitting, merging or dropping clusters": self.limits.given,
            "--steps": self.options.steps,
            "--outliers aside": self.sets_aside,
            "--distances": self.distances,
            "--init with medoids": self._names_medoids(),
        }
        return next((name for name, given in needs.items() if given), "")

    @property
    def gives_centres(self) -> bool:
        """Whether --init holds values, of which there is then one for every input, copies included."""
        init = self.options.init
        return init is not None and not (isinstance(init, str) and re.fullmatch(r"[a-zA-Z+-]+", init))

    def _names_medoids(self) -> bool:
        if self.is_auto or method_named(self.method).family != "medoids" or self.options.init is None:
            return False
        from julei.methods.medoids.fit import STARTS

        return str(self.options.init).casefold() not in STARTS


Prepare: TypeAlias = Callable[[Table, Array | None, "Whole | None"], tuple[Preparation, Prepared]]


def pose(table: Table, choosing: Choosing, request: Request) -> tuple[Method, Problem]:
    if matrix := None if request.distances is False else as_matrix(table, bool(request.distances)):
        return _method(request, table, matrix), _given(table, matrix, choosing, request)
    method, chosen, prepared = planned(table, choosing, request)
    problem = Problem.of(chosen, *prepared(table, chosen.weights(), None), request.seed, method.ordered)
    if request.sets_aside:
        problem = without_outliers(problem, lambda rows, weights: prepared(rows, weights, None)[0])
    if not request.keeps_wild_rows:
        problem = without_unreliable_rows(problem, request.scale, request.options.has_rules, method.ordered)
    return method, problem


def _given(table: Table, matrix: Matrix, choosing: Choosing, request: Request) -> Problem:
    if request.scale not in ("auto", "none") or request.reduce:
        raise InputError(
            f"{table.name} is a {matrix.kind} matrix, which is not scaled or reduced; or say --no-distances."
        )
    if request.sets_aside:
        raise InputError(f"{table.name} is a {matrix.kind} matrix, and --outliers aside needs the rows' own values.")
    return matrix_problem(table, matrix, request.metric, choosing, request.seed)


def planned(table: Table, choosing: Choosing, request: Request) -> tuple[Method, Plan, Prepare]:
    """The method, the columns, and what fits their preparation to some rows and their weights."""
    method = _method(request, table, None)
    metric = metric_named("euclidean" if method.cells else request.metric or "euclidean")
    chosen = _as_categories(table, choosing) if method.name == "kmodes" else plan(table, choosing, metric.name)
    if has_column_scales(metric) and not request.gives_centres:
        chosen = chosen.without_copies(choosing)
    if method.name == "clique":
        chosen = _numbers_only(chosen)
    is_default = not request.metric and request.scale == "auto"
    if method.family == "density" and is_default and len(chosen.inputs) == len(places_in(table, chosen.inputs)):
        metric = metric_named("haversine")
        chosen.notes.append(
            say("Took the columns for latitude and longitude, so distances are in kilometres (see --metric).")
        )
    scale = request.scale
    if request.chooses and scale == "auto" and not request.metric and share_a_unit(table, chosen.inputs):
        scale = "center"
        chosen.notes.append(
            say("The columns share one scale, so they keep their own spreads (--scale zscore evens them).")
        )

    def prepared(rows: Table, weights: Array | None, whole: "Whole | None") -> tuple[Preparation, Prepared]:
        preparation, applied = prepare(rows, chosen.inputs, weights, scale, metric, request.p, request.reduce, whole)
        return replace(preparation, direct=method.cells and not request.reduce), applied

    return method, chosen, prepared


def _method(request: Request, table: Table, matrix: Matrix | None) -> Method:
    options, metric = request.options, metric_named(request.metric or "euclidean").name
    if request.is_auto:
        by_centres = not matrix and options.threshold is None and metric in (METHODS["kmeans"].metrics or ())
        method = METHODS["kmeans" if by_centres else "kmedoids" if options.has_rules else "ward"]
    else:
        method = method_named(request.method)
    if request.is_auto and options.init is not None and method.name == "ward" and options.threshold is None:
        raise InputError("--init starts k-means, which needs Euclidean or cosine rows; here, use --method pam.")
    options.check(method._replace(name="auto") if request.is_auto else method)
    if request.counts and not method.takes_k:
        raise InputError(f"{method.name} finds its own number of clusters, so leave out -k.")
    if request.counts and options.threshold is not None:
        raise InputError("Give either -k or --threshold.")
    if options.has_rules and (request.limits.given or options.steps):
        raise InputError("Constraints do not go with --steps, --split-loose, --merge-close or --drop-small.")
    if options.steps and (options.n_init or 1) > 1:
        raise InputError("--steps follows one run, so leave out --n-init.")
    if method.cells and request.reduce and method.name != "mixture":
        raise InputError(f"--reduce does not go with {method.title}, which compares the cells themselves.")
    if method.metrics is not None and matrix:
        raise InputError(
            f"{table.name} is a {matrix.kind} matrix, and {method.title} needs the rows' own values; try --method ward."
        )
    if method.metrics is not None and request.metric and metric not in method.metrics:
        raise InputError(f"{method.title} works with {', '.join(method.metrics)}; not with {metric}.")
    return method


def _as_categories(table: Table, choosing: Choosing) -> Plan:
    """Every input as a category. Numbers are that if they are few, and otherwise only describe."""
    first, asked = plan(table, choosing), kinds_asked(table, choosing.get("kind"))
    numbers = {c.name: np.unique(encode(table, c)) for c in first.inputs if not c.levels}
    measures = [name for name, values in numbers.items() if np.count_nonzero(values == values) > _MOST_CODES]
    if named := [
        name for name in measures if choosing.get("columns") or name in asked or len(measures) == len(first.inputs)
    ]:
        raise InputError(
            f"k-modes compares categories, and {quote(named[0])} holds {len(numbers[named[0]]):,} different numbers. "
            f"Use --method kprototypes, or cut it into grades with --kind '{named[0]}=ordinal:4'."
        )
    chosen = plan(table, choosing | {"kind": asked | {name: "nominal" for name in numbers if name not in measures}})
    chosen = chosen.with_role(measures, "describe", say("numbers, which k-modes cannot compare; kprototypes can"))
    columns = [replace(c, kind="nominal") if (c.role, c.kind) == ("input", "ordinal") else c for c in chosen.columns]
    return replace(chosen, columns=columns)


def _numbers_only(chosen: Plan) -> Plan:
    categories = [column.name for column in chosen.inputs if column.levels]
    if len(categories) == len(chosen.inputs):
        raise InputError("CLIQUE needs columns of numbers; for categories, use --method mixture or kmodes.")
    return chosen.with_role(categories, "describe", say("categories, which have no intervals"))
