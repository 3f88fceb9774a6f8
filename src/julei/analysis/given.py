"""A matrix of distances or correlations as the input of the main job."""

import numpy as np

from julei.analysis.problem import Problem
from julei.errors import InputError
from julei.spaces.given import Objects
from julei.spaces.measure import Measure
from julei.tables.column import Column
from julei.tables.contacts import has_contact
from julei.tables.features import Coding
from julei.tables.matrix import Matrix
from julei.tables.plan import Choosing, Plan, Reading
from julei.tables.prepare import GIVEN, Preparation
from julei.tables.table import Table, default_name, unique_names
from julei.tables.wording import say


def matrix_problem(table: Table, matrix: Matrix, metric: str | None, choosing: Choosing, seed: int) -> Problem:
    """The model's inputs are the objects: a new one comes as a row of its distances to them."""
    if unusable := [
        name for name, value in choosing.items() if value is not None and name not in {*Reading.__annotations__, "id"}
    ]:
        raise InputError(
            f"{table.name} is a {matrix.kind} matrix, so --{unusable[0]} does not apply; or say --no-distances."
        )
    name, n = matrix.metric(metric, usual="1-r2"), len(matrix.labels)
    distances = matrix.distances(name)
    names = unique_names(matrix.labels, []) if table.has_header or len(table.names) < n else table.names[-n:]
    is_private = any(map(has_contact, names))  # then the model and the summary know the objects by number
    kind = GIVEN if name == "given" else f"{GIVEN} {name}"
    codings = [Coding(Column(name, "numeric")) for name in (map(default_name, range(n)) if is_private else names)]
    preparation = Preparation(codings, "none", kind, Measure("euclidean"))
    labelled = not table.values[:, 0].dtype.is_numeric() and table.names[0] not in names
    columns = [Column(table.names[0], "text", "id", say("the objects' names"))] * labelled
    shown = map(default_name, range(labelled, len(table.names))) if is_private else table.names[labelled:]
    columns += [Column(column, "numeric") for column in shown]
    # Keys that no order of summing can change, so that shuffling the objects leaves ties alone.
    order = np.lexsort([np.array(matrix.labels), np.median(distances, axis=1), distances.max(axis=1)])
    objects = Objects(distances.take(order, axis=0).take(order, axis=1), None)
    plan = Plan(table, columns, [*table.notes, matrix.note], matrix.labels)
    return Problem(objects, None, order, preparation, plan, seed)
