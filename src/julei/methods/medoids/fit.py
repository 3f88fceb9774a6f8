"""k-medoids from start to finish."""

from typing import NamedTuple

import numpy as np

from julei.engine.arrays import Array
from julei.engine.threads import parallel_map
from julei.methods.constraints.fit import constrain
from julei.methods.constraints.rules import NO_RULES, Rules
from julei.methods.medoids.middle import members_of, middle
from julei.methods.medoids.search import FEW, Observer, Search
from julei.methods.medoids.swaps import TRIALS
from julei.methods.partition.draws import by_weight, coreset, without_repeats
from julei.search.closest import closest
from julei.spaces.pairwise import pair_cost, rectangle, written_out
from julei.spaces.space import Precomputed, Space, take

ALGORITHMS = ("auto", "fasterpam", "pam", "sampled")
STARTS = ("auto", "build", "random", "first")
MOST_EXACT = 20_000  # rows up to which "auto" tries every swap

_SAMPLE, _SCOUTED, _RESTARTS = 6000, 512, 4
_MANY_MEDOIDS = 32  # from which the search makes many passes
_FAR = 20  # times the mean distance to a medoid
_POLISH_ROUNDS, _POLISH_GAIN = 5, 1e-3


class Task(NamedTuple):
    space: Space
    weights: Array
    eligible: Array  # a mask of the rows that may be medoids

    def picked(self, rows: Array, weights: Array) -> "Task":
        return _held(Task(take(self.space, rows), weights, self.eligible[rows]))

    def search(self, k: int) -> Search:
        return Search(self.space, self.weights, k, np.flatnonzero(self.eligible | ~self.eligible.any()))


class Settings(NamedTuple):
    algorithm: str = "auto"
    init: str | Array = "auto"
    restarts: int | None = None
    max_iter: int = 300
    on_swap: Observer | None = None


class Medoids(NamedTuple):
    rows: Array
    labels: Array
    distances: Array
    cost: float
    swaps: int
    sampled: bool


def kmedoids(task: Task, k: int, settings: Settings, random: np.random.Generator, rules: Rules = NO_RULES) -> Medoids:
    n, given = task.space.n, not isinstance(settings.init, str)
    sampled = settings.algorithm == "sampled" or (settings.algorithm == "auto" and n > max(MOST_EXACT, 100 * k))
    if sampled:
        rows, swaps = _polished(task, _from_sample(task, k, settings, random)), 0
    else:
        search = _search(task := _held(task, k), k, settings, random)
        rows, swaps = search.medoids, int(search.seating.swaps[0]) - k
    if rules.given:
        restarts = settings.restarts or (1 if given else None)
        found = constrain(MedoidFamily(task), rules, rows, restarts, settings.max_iter, random)
        return Medoids(found.centres, found.labels, found.distances, found.cost, swaps, sampled)
    labels, distances = closest(task.space, take(task.space, rows))
    if not np.bincount(labels, minlength=k).all() and (task.weights[~task.eligible] > 0).any():
        return kmedoids(task._replace(eligible=task.weights > 0), k, settings, random)  # too few of them differed
    return Medoids(rows, labels, distances, float(np.einsum("i,i", distances, task.weights)), swaps, sampled)


def _held(task: Task, k: int = 0) -> Task:
    """With its distances written out, where they are few and each will be read many times."""
    space = task.space
    ready = isinstance(space, Precomputed) and space.square and space.whole
    cheap = not isinstance(space, Precomputed) and pair_cost(space) < 24 and space.n > _SCOUTED
    most = _SAMPLE if k >= _MANY_MEDOIDS else 2 * FEW
    return task if ready or cheap or space.n > most else task._replace(space=written_out(space))


def _search(task: Task, k: int, settings: Settings, random: np.random.Generator) -> Search:
    """The best of the restarts. Few rows have the most to gain from them, at the least cost."""
    init, n, classic = settings.init, task.space.n, settings.algorithm == "pam"
    named = "given" if not isinstance(init, str) else "build" if classic and init == "auto" else init
    seeded = named == "auto" and (n <= FEW or n < 16 * k)
    count = (settings.restarts or (_RESTARTS if seeded and n <= FEW else 1)) if named in ("auto", "random") else 1

    def run(start: Array) -> Search:
        search = task.search(k)
        (search.build if named == "build" else lambda: (search.seed if seeded else search.place)(start))()
        if settings.on_swap:
            settings.on_swap(search.medoids.copy(), search.cost)
        search.swap_best(settings.max_iter, settings.on_swap) if classic else search.swap_eagerly(settings.max_iter)
        return search

    starts = [random.random((k, TRIALS)) if seeded else _start(task, k, init, random) for _ in range(count)]
    return min(parallel_map(run, starts) if 300 < n <= FEW else map(run, starts), key=lambda search: search.cost)


def _start(task: Task, k: int, init: str | Array, random: np.random.Generator) -> Array:
    if not isinstance(init, str):
        return init
    if init == "random":
        return without_repeats(task.weights * task.eligible, k, random)
    return _polished(task, _mindful(task, scouted(task, k, random), random), 1) if init == "auto" else np.arange(k)


def _mindful(task: Task, medoids: Array, random: np.random.Generator) -> Array:
    """A plain sample misses a small distant group, and no single swap may then reach it. So look again."""
    labels, distances = closest(task.space, take(task.space, medoids))
    cost, k = np.einsum("i,i", distances, task.weights), len(medoids)
    if distances.max() * task.weights.sum() <= _FAR * cost:
        return medoids
    rows, weights = coreset(labels, distances, task.weights, max(_SCOUTED, 8 * k), random)
    others = rows[_search(task.picked(rows, weights), k, Settings(), random).medoids]
    return (
        others if np.einsum("i,i", closest(task.space, take(task.space, others))[1], task.weights) < cost else medoids
    )


def scouted(task: Task, k: int, random: np.random.Generator, size: int = _SCOUTED) -> Array:
    """Rough medoids, from a plain sample."""
    rows, counts = np.unique(by_weight(task.weights, max(size, 8 * k), random), return_counts=True)
    return rows[_search(task.picked(rows, counts.astype(float)), k, Settings(restarts=1), random).medoids]


def _from_sample(task: Task, k: int, settings: Settings, random: np.random.Generator) -> Array:
    size, rows, weights = max(_SAMPLE, 40 * k), np.arange(task.space.n), task.weights
    if len(rows) > 1.5 * size:
        scouts = take(task.space, scouted(task, min(k, 16), random))
        rows, weights = coreset(*closest(task.space, scouts), weights, size, random)
    if not isinstance(settings.init, str):  # given medoids join the sample, with no weight of their own
        added = np.setdiff1d(settings.init, rows)
        rows, weights = np.append(rows, added), np.append(weights, np.zeros(len(added)))
        order = rows.argsort()
        settings = settings._replace(init=order[rows.searchsorted(settings.init, sorter=order)])
    return rows[_search(task.picked(rows, weights), k, settings, random).medoids]


def _polished(task: Task, medoids: Array, rounds: int = _POLISH_ROUNDS) -> Array:
    """Give each row its nearest medoid and each cluster a better medoid, in turns."""
    last = np.inf
    for _ in range(rounds):
        labels, distances = closest(task.space, take(task.space, medoids))
        if not (cost := np.einsum("i,i", distances, task.weights)) < last * (1 - _POLISH_GAIN):
            break
        medoids, last = _middles(task, labels, medoids, exact=32), cost
    return medoids


def _middles(task: Task, labels: Array, medoids: Array, exact: int) -> Array:
    """A medoid for each cluster from among its members. One without members keeps what it has."""

    def of(slot: int) -> int:
        members, present = clusters[slot], int(medoids[slot])
        if not len(members):
            return present
        candidates = members[task.eligible[members] | ~task.eligible[members].any()]
        return middle(task.space, members, task.weights, candidates, present if labels[present] == slot else -1, exact)

    clusters = members_of(labels, len(medoids))
    slots = range(len(medoids))
    return np.array(parallel_map(of, slots) if len(labels) > 2000 * len(slots) else list(map(of, slots)))


class MedoidFamily:
    """For the constrained loop."""

    def __init__(self, task: Task) -> None:
        self.task, self.weights = task, task.weights

    def distances(self, centres: Array) -> Array:
        return rectangle(self.task.space, take(self.task.space, centres))

    def moved(self, centres: Array, labels: Array) -> Array:
        return _middles(self.task, labels, centres, exact=1000)

    def drawn(self, k: int, random: np.random.Generator, spread: bool) -> Array:
        return scouted(self.task, k, random, 128) if spread else _start(self.task, k, "random", random)
