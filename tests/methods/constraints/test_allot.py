import itertools

import numpy as np
import oracles
import pytest
from scipy import optimize
from scipy.optimize import linprog
from scipy.sparse import eye_array, kron, vstack

from julei import InputError
from julei.methods.constraints.allot import Allotter
from julei.methods.constraints.programme import Undecided, solve
from julei.methods.constraints.rules import Rules, grouped
from julei.methods.constraints.transport import transport


@pytest.mark.parametrize("seed", range(40))
def test_transport_equals_the_linear_programme_from_any_prices(seed):
    random = np.random.default_rng(seed)
    n, k = random.integers(10, 60) * (20 if seed % 8 == 0 else 1), random.integers(1, 8)
    least, most = random.integers(0, n // k + 1), random.integers(-(-n // k), n + 1)
    least, most = (n // k, -(-n // k)) if seed % 4 == 0 else (least, most)
    prices, sums = np.zeros(k), kron(np.ones((1, n)), eye_array(k))
    for _ in range(3):
        costs = (random.integers(0, 4, (n, k)) if seed % 2 else random.random((n, k))) + random.integers(0, 3, k) * 1.0
        labels = transport(costs, int(least), int(most), prices)
        limits = vstack([sums, -sums]), [most] * k + [-least] * k
        best = linprog(costs.ravel(), *limits, kron(eye_array(n), np.ones((1, k))), np.ones(n)).fun
        assert oracles.lawful(labels, k, least=least, most=most)
        assert costs[np.arange(n), labels].sum() == pytest.approx(best)


@pytest.mark.parametrize("seed", range(60))
def test_rules_are_met_at_the_least_cost_or_are_truly_in_conflict(seed):
    random, n, k = np.random.default_rng(seed), 7, 2 + seed % 2
    must, cannot = (
        np.array([random.choice(n, 2, False) for _ in range(count)]).reshape(-1, 2).astype(int)
        for count in random.integers(0, 5, 2)
    )
    least, most = [(1, n), (2, n), (1, -(-n // k)), (n // k, n // k + 1)][seed // 2 % 4]
    costs, rules = random.random((n, k)), Rules(must, cannot, least, most)
    every = [np.array(labels) for labels in itertools.product(range(k), repeat=n)]
    lawful = [
        costs[np.arange(n), labels].sum() for labels in every if oracles.lawful(labels, k, must, cannot, least, most)
    ]
    if not lawful:
        with pytest.raises(InputError, match="conflict"):
            Allotter(rules, grouped(rules, n), k)(costs)
        return
    labels = Allotter(rules, grouped(rules, n), k)(costs)
    assert oracles.lawful(labels, k, must, cannot, least, most)
    assert costs[np.arange(n), labels].sum() == pytest.approx(min(lawful), rel=2e-3)


@pytest.mark.parametrize(
    ("rules", "k", "message"),
    [
        (
            {"must": [(0, 4), (4, 7)], "cannot": [(0, 7)]},
            2,
            r"0 cannot link with 7, but must-links join them \(0, 4, 7\)",
        ),
        ({"cannot": [(3, 3)]}, 2, "the same row"),
        (
            {"cannot": [(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (4, 5), (5, 6), (6, 7), (7, 4)]},
            2,
            "among 0, 1, 2, 3, 4 need more than 2",
        ),
        ({"must": [(0, 1), (1, 2), (2, 3)], "max_size": 3}, 4, "join 4 rows .* maximum size is 3"),
        ({"min_size": 5}, 3, "need 15 rows, and there are 12"),
        ({"max_size": 3}, 3, "hold 9 rows"),
        ({"min_size": 5, "max_size": 4}, 3, "above the maximum"),
        ({"must": [(i, i + 1) for i in range(11) if i != 5]}, 3, "too few groups"),
        (
            {"must": [(i, i + 1) for i in range(11) if i % 4 != 3], "max_size": 6},
            2,
            "sizes from 1 to 6 keep the links of 0, 4, 8",
        ),
    ],
)
def test_a_conflict_is_named(rules, k, message):
    rules = Rules(**{name: np.array(rule) if isinstance(rule, list) else rule for name, rule in rules.items()})
    with pytest.raises(InputError, match=message):
        Allotter(rules, grouped(rules, 12), k)(np.random.default_rng(0).random((12, k)))


def test_labels_found_as_time_ran_out_are_refused(monkeypatch):
    late = optimize.OptimizeResult(status=1, x=np.eye(2).ravel())
    monkeypatch.setattr(optimize, "milp", lambda *_, **__: late)
    with pytest.raises(InputError, match="too entangled") as refusal:
        solve(np.zeros((2, 2)), np.array([[0, 1]]))
    assert not isinstance(refusal.value, Undecided)
