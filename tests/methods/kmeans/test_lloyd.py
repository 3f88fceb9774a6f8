import numpy as np
import oracles
import pytest
from scipy import sparse

from julei.engine.blocks import Memory
from julei.engine.threads import threads
from julei.methods.kmeans.fit import Settings, effort, kmeans
from julei.methods.kmeans.lloyd import lloyd
from julei.search.screen import screen


def run(rows, start, steps=300, weights=None, **options):
    return lloyd(screen(Memory(rows, weights, effort(len(start)))), np.asarray(start, float), steps, **options)


def column(*values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize("form", [np.float64, np.float32, sparse.csr_array])
@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize(
    ("n", "d", "k"), [(90, 2, 4), (900, 5, 20), (12000, 3, 70), (2500, 40, 100), (2100, 70, 80), (40000, 4, 6)]
)
def test_equals_plain_lloyd(form, ties, n, d, k):
    random = np.random.default_rng(k)
    rows = random.integers(0, 12, (n, d)) * 1.0 if ties else oracles.blobs(n, d, k // 2, spread=d / 4)[0]
    rows = rows.astype(np.float32) if form is np.float32 else rows
    weights = random.integers(1, 4, n) * 1.0
    start = random.permutation(np.unique(rows, axis=0))[:k]
    centres, labels = oracles.lloyd(rows, start, 7, weights)
    found = run(form(rows), start, 7, weights)
    assert np.array_equal(found.labels, labels)
    np.testing.assert_allclose(found.centres, centres, rtol=1e-6 if form is np.float32 else 1e-11, atol=1e-13)
    assert found.sse == pytest.approx(weights @ oracles.squared_distances(rows, centres).min(axis=1))


@pytest.mark.parametrize("init", ["auto", "k-means++", "random"])
def test_threads_change_no_bit(init):
    rows = oracles.blobs(60000, 6, 30, spread=3)[0]
    fits = []
    for count in (1, 2, 5):
        with threads(count):
            data = screen(Memory(rows, effort=effort(40)))
            assert data.source.lone is None
            fits.append(kmeans(data, 40, Settings(init, max_iter=20), np.random.default_rng(1)))
    for other in fits[1:]:
        assert other.centres.tobytes() == fits[0].centres.tobytes()
        assert other.sse == fits[0].sse
        assert np.array_equal(other.labels, fits[0].labels)


@pytest.mark.parametrize(
    ("rows", "start", "trace", "sse"),
    [
        (
            column(1, 3, 5, 8, 9, 11, 12, 13, 37, 43, 45, 49, 51, 65),
            column(1, 20, 40),
            [(5.2, 12, 48.33), (4.25, 11.25, 48.33), (3, 10.6, 48.33)],
            478.53,
        ),
        (column(2, 4, 10, 12, 3, 20, 30, 11, 25), column(2, 4), [(2.5, 16), (3, 18), (4.75, 19.6), (7, 25)], 150),
    ],
)
def test_textbook_traces(rows, start, trace, sse):
    seen = []
    found = run(rows, start, on_step=lambda _, centres, __: seen.append(centres.ravel()))
    np.testing.assert_allclose(seen, [*trace, trace[-1]], atol=0.005)
    assert found.sse == pytest.approx(sse, abs=0.005)
    assert found.steps == run(rows, start).steps == len(seen)


def test_an_empty_cluster_is_repaired():
    rows = column(1, 0, 3, 3, 1)
    found = run(rows, column(2, 5, 1))
    assert sorted(found.centres.ravel()) == [0, 1, 3]
    assert found.sse == 0
    assert np.array_equal(found.centres[found.labels], rows)


@pytest.mark.parametrize("steps", [1, 2, 300])
@pytest.mark.parametrize("seed", range(8))
def test_no_cluster_stays_empty_however_bad_the_start(steps, seed):
    rows = np.random.default_rng(seed).integers(0, 4, (60, 2)) * 0.1
    found = run(rows, np.full((9, 2), 100.0 * seed), steps)
    assert len(set(found.labels)) == 9
    np.testing.assert_allclose(
        ((rows - found.centres[found.labels]) ** 2).sum(1), oracles.squared_distances(rows, found.centres).min(1)
    )


def test_identical_rows_are_never_split():
    found = run(column(*[0.1] * 3, *[0.7] * 7), column(0.1, 0.1, 0.7))
    assert oracles.same_partition(found.labels, [0] * 3 + [1] * 7)
    assert np.count_nonzero(found.weights) == 2
    assert found.steps < 10


def test_an_outlier_that_leaves_takes_its_rounding_along():
    rows = np.append(np.linspace(0.1, 0.2, 50), 1e15)[:, None]
    found = run(rows, column(0.0, -5.0))
    assert found.centres.min() == pytest.approx(0.15, rel=1e-12)
