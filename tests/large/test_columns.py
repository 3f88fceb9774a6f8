import numpy as np
import polars as pl
import pytest
from planted import AGREEMENT, OPTIONS

from julei.tables.header import Options
from julei.tables.opening import Room, open_path
from julei.tables.plan import plan
from julei.tables.read import read
from julei.tables.survey import survey

N = 20_000
pytestmark = pytest.mark.usefixtures("small_parts")


@pytest.mark.parametrize("seed", range(3))
def test_parts_give_the_columns_of_the_whole(tmp_path, seed):
    random = np.random.default_rng(seed)

    def with_blanks(cells, n_blank):
        return pl.Series(cells).scatter(random.choice(N, n_blank, replace=False), None)

    codes = random.integers(1, 6, (3, N))
    codes[random.random(codes.shape) < 0.03] = 9
    pl.DataFrame(
        {
            "Customer Key": random.choice(10**7, N),
            "just in": with_blanks(random.normal(size=N), 15_999),
            "just out": with_blanks(random.normal(size=N), 16_000),
            "words in": with_blanks(random.choice(OPTIONS, N), 15_999),
            "words out": with_blanks(random.choice(OPTIONS, N), 16_001),
            "agrees": random.choice(AGREEMENT, N),
            "uses": [";".join(OPTIONS[row]) for row in random.random((N, 9)) < 0.3],
            "ticked": with_blanks(["x"] * N, 19_000),
            **{f"q{j}": line for j, line in enumerate(codes)},
        }
    ).write_csv(tmp_path / "t.csv")
    whole = plan(read(tmp_path / "t.csv"), {})
    sampled = plan(survey(open_path(str(tmp_path / "t.csv"), Options(), Room(memory=1)), seed), {})
    assert sampled.table.n_rows < N / 2
    assert [column.role for column in whole.columns[:5]] == ["dropped", "input", "dropped", "input", "dropped"]
    assert [(own.kind, own.role == "input") for own in sampled.columns] == [
        (own.kind, own.role == "input") for own in whole.columns
    ]
    assert sampled.inputs == whole.inputs
