"""Which way of rebalancing a rare class helps: the two classes, the rows that take part, and the trials."""

import importlib.util
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from julei.analysis.distances import left_out
from julei.analysis.trials import Labels, Trials, cross_validate
from julei.engine.arrays import Array
from julei.errors import InputError
from julei.search.duplicates import distinct_rows
from julei.tables.categories import find_levels, recode, texts
from julei.tables.column import Column
from julei.tables.features import MOST_LEVELS
from julei.tables.inputs import input_values
from julei.tables.plan import Choosing, Plan, plan
from julei.tables.prepare import canonical_order
from julei.tables.requests import EVERY, codes_asked, resolve, resolve_single
from julei.tables.spelling import level_key
from julei.tables.table import Table
from julei.tables.wording import count, quote, say, some
from julei.validity.samples import coincidence

_MOST_CLASSES, _MOST_FEATURES = 50, 300
_MOST_ROWS, _FEWEST_ROWS, _CELLS = 3000, 500, 100_000
ORIGINS = ("real", "copy", "synthetic")
_FEWEST_RARE = 4  # so that SMOTE has two to work with in every fold
_RARE_SHARE = 0.1  # of a sample, at least, if there are that many


class Classes(NamedTuple):
    plan: Plan
    target: str
    rare: str
    rows: Array  # those with a class and an input, in an order that does not depend on the table's
    is_rare: Array  # for each of them
    notes: list[str]


class Comparison(NamedTuple):
    classes: Classes
    trials: Trials
    sampled: int | None
    notes: list[str]


def in_name_order(chosen: Plan) -> list[Column]:
    """The inputs, so that moving columns changes neither the folds nor how a tree breaks its ties."""
    return sorted(chosen.inputs, key=lambda column: column.name)


def check_extra() -> None:
    if importlib.util.find_spec("imblearn") is None:
        raise InputError(
            "Rebalancing needs imbalanced-learn; install the extra 'balance', or: pip install imbalanced-learn"
        )


def compare(classes: Classes, scale: str, folds: int, seed: int) -> Comparison:
    table, notes = classes.plan.table, list(classes.notes)
    inputs, found = in_name_order(classes.plan), int(classes.is_rare.sum())
    if found < (needed := max(folds, _FEWEST_RARE)):
        cure = f"try --folds {found}" if found >= _FEWEST_RARE else "name another with --rare"
        raise InputError(f"Class {quote(classes.rare)} has {count(found, 'row')}, and it takes {needed}; {cure}.")
    width = sum(min(len(column.levels), MOST_LEVELS) if column.kind == "nominal" else 1 for column in inputs)
    if width > _MOST_FEATURES:
        raise InputError(
            f"The inputs make {width:,} features, and the limit is {_MOST_FEATURES:,}; choose fewer with --columns."
        )
    picked, weights = _sample(classes.is_rare, min(_MOST_ROWS, max(_FEWEST_ROWS, _CELLS // width)), seed)
    is_rare, sampled = classes.is_rare[picked], None if len(picked) == len(classes.rows) else len(picked)
    if sampled:
        notes.append(say("Compared on a sample of {}, {:,} of them rare.", count(sampled, "row"), int(is_rare.sum())))
    if weights is not None:
        notes.append(
            say("Weights restore the table's ratio of classes, in the scores and where nothing is rebalanced.")
        )
    sample = table.picked(classes.rows[picked])
    records = _records(np.column_stack(input_values(sample, inputs)), is_rare)
    if copies := len(records) - len(np.unique(records)):
        if len(np.unique(records[is_rare])) < needed:
            raise InputError(f"Class {quote(classes.rare)} is copies of too few different rows; it takes {needed}.")
        notes.append(say("Kept copies in the folds of their originals: {}.", count(copies, "repeated row")))
    trials = cross_validate(sample, inputs, Labels(is_rare, weights, records), scale, folds, seed)
    return Comparison(classes, trials, sampled, notes)


def _records(values: Array, is_rare: Array) -> Array:
    """A number for each row, which copies share. Rows that could well be equal by chance are no copies."""
    firsts, kinds = distinct_rows(np.column_stack([values + 0.0, is_rare]))
    if len(values) * coincidence(values) <= 0.1 or _repeat_unduly(np.bincount(kinds)[is_rare[firsts]], values[is_rare]):
        return kinds
    return np.arange(len(values))


def _repeat_unduly(counts: Array, rows: Array) -> bool:
    """Whether a class has few rows that stand alone, though its own columns leave room for most to."""
    return bool(len(counts) * coincidence(rows) < 0.25 and np.mean(counts > 1) > 0.5)


def read_classes(table: Table, target: str | int, rare: object, choosing: Choosing) -> Classes:
    name = resolve_single(table, target, "--target")
    if name is None:
        raise InputError(f"Name the column of classes with --target; {table.name} has {some(table.names, 8)}.")
    if name in resolve(table, choosing.get("columns"), "--columns") + resolve(table, choosing.get("id"), "--id"):
        raise InputError(f"{quote(name)} is the --target, so leave it out of --columns and --id.")
    if table.find("origin") and {"real"} < set(texts(table, table.find("origin") or "").unique()) <= set(ORIGINS):
        raise InputError(f"{table.name} is rebalanced already, so its scores would mislead; use the original table.")
    names, codes = _codes(table, name, choosing)
    chosen = plan(table, choosing | {"ignore": [*resolve(table, choosing.get("ignore"), "--ignore"), name]})
    chosen = replace(chosen, columns=[column for column in chosen.columns if column.name != name])
    values = np.column_stack(input_values(table, in_name_order(chosen)))
    rows = np.flatnonzero(~np.isnan(codes) & ~np.isnan(values).all(axis=1))
    rows = rows[canonical_order(values[rows], codes[rows])]
    code = _rare_code(names, np.bincount(codes[rows].astype(np.intp), minlength=len(names)), name, rare)
    notes = [*left_out(chosen), *chosen.notes]
    if len(names) > 2:
        notes.append(say("Took the other {:,} classes as one; --rare chooses the rare one.", len(names) - 1))
    if len(rows) < table.n_rows:
        notes.append(
            say("Left out {} with no class, or with no value in any input.", count(table.n_rows - len(rows), "row"))
        )
    if gaps := int(np.isnan(values)[rows].sum()):
        notes.append(say("Filled {} from the training rows of each fold.", count(gaps, "missing cell")))
    return Classes(chosen, name, names[code], rows, codes[rows] == code, notes)


def _codes(table: Table, name: str, choosing: Choosing) -> tuple[tuple[str, ...], Array]:
    if (different := table.values[name].n_unique()) > _MOST_CLASSES:
        raise InputError(
            f"{quote(name)} has {different:,} different values, and --target takes {_MOST_CLASSES} classes at most."
        )
    missing = codes_asked(table, choosing.get("missing"))
    names = find_levels(table, name, missing.get(name, missing.get(EVERY, ()))).names
    return names, recode(table, name, {level_key(own): code for code, own in enumerate(names)}.get)


def _rare_code(names: tuple[str, ...], sizes: Array, target: str, rare: object) -> int:
    if np.count_nonzero(sizes) < 2:
        raise InputError(f"{quote(target)} needs two classes at least, and has {np.count_nonzero(sizes)}.")
    if rare is None:
        return int(np.flatnonzero(sizes == sizes[sizes > 0].min())[-1])
    keys = [level_key(name) for name in names]
    if level_key(str(rare)) not in keys:
        raise InputError(f"--rare names {quote(rare)}, but {quote(target)} holds {some(names, 8)}.")
    code = keys.index(level_key(str(rare)))
    if 2 * sizes[code] > sizes.sum():
        raise InputError(
            f"--rare names {quote(rare)}, which is the class of {sizes[code] / sizes.sum():.0%} of the rows."
        )
    return code


def _sample(is_rare: Array, size: int, seed: int) -> tuple[Array, Array | None]:
    """At most `size` rows. Where an even sample would hold few rare ones, more of those, and weights to undo that."""
    if len(is_rare) <= size:
        return np.arange(len(is_rare)), None
    random, share = np.random.default_rng(seed), float(is_rare.mean())
    rare = min(int(is_rare.sum()), round(size * max(share, _RARE_SHARE)))
    parts = [
        random.choice(np.flatnonzero(own), n, replace=False) for own, n in ((is_rare, rare), (~is_rare, size - rare))
    ]
    weights = np.repeat([share * size / rare, (1 - share) * size / (size - rare)], [rare, size - rare])
    return np.concatenate(parts), weights if share < _RARE_SHARE else None
