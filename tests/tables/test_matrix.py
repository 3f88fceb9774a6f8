import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from julei.errors import InputError
from julei.tables.matrix import as_matrix
from julei.tables.read import read

DISTANCES = np.array([[0, 2, 3, 4], [2, 0, 5, 6], [3, 5, 0, 7], [4, 6, 7, 0]])


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (",A,B,C,D\nA,0,2,3,4\nB,2,0,5,6\nC,3,5,0,7\nD,4,6,7,0\n", "ABCD"),
        ("A;0;2;3;4;\nB;2;0;5;6;\nC;3;5;0;7;\nD;4;6;7;0;\n", "ABCD"),
        ("A,B,C,D\n0,2,3,4\n2,0,5,6\n3,5,0,7\n4,6,7,0\n", "ABCD"),
        (",1,2,3,4\n1,0,2,3,4\n2,2,0,5,6\n3,3,5,0,7\n4,4,6,7,0\n", "1234"),
        (",A,B,C,D\nA,-,2,3,4\nB,2,-,5,6\nC,3,5,-,7\nD,4,6,7,-\n", "ABCD"),
        (",A,B,C,D\nA,0,,,\nB,2,0,,\nC,3,5,0,\nD,4,6,7,0\n", "ABCD"),
        (",A,B,C,D\nA,,2,3,4\nB,,,5,6\nC,,,,7\nD,,,,\n", "ABCD"),
        ("A,B,C,D\n0,,,\n2,0,,\n3,5,0,\n4,6,7,0\n", "ABCD"),
        ("A,B,C,D\n,,,\n2,,,\n3,5,,\n4,6,7,\n", "ABCD"),
        ("0\n2,0\n3,5,0\n4,6,7,0\n", "1234"),
        ("0,2,3,4\n0,5,6\n0,7\n0\n", "1234"),
        ("0,,,\n2,0,,\n3,5,0,\n4,6,7,0\n", "1234"),
        ("2\n3 5\n4 6 7\n", "1234"),
        ("2 3 4\n5 6\n7\n", "1234"),
        ("A\nB,2\nC,3,5\nD,4,6,7\n", "ABCD"),
        ("  A B C\nB 2\nC 3 5\nD 4 6 7\n", "ABCD"),
        (",B,C,D\nA,2,3,4\nB,,5,6\nC,,,7\n", "ABCD"),
        ("0,0,0,0\n2,0,0,0\n3,5,0,0\n4,6,7,0\n", "1234"),
    ],
)
def test_layouts(saved, text, labels):
    table = read(saved(text, "matrix.txt"))
    for _ in range(2):
        matrix = as_matrix(table)
        assert_array_equal(matrix.values, DISTANCES)
        assert (matrix.kind, matrix.labels) == ("distance", list(labels))
        assert table.n_rows == table.cells().height == 4


def test_in_memory():
    assert_array_equal(as_matrix(read(DISTANCES * 1e-9)).values, DISTANCES * 1e-9)
    frame = pd.DataFrame({"a": [1, 2, 4], "b": [3, 1, 0], "c": [1, 5, 2]})
    matrix = as_matrix(read(frame.corr()))
    assert (matrix.kind, matrix.labels) == ("correlation", ["a", "b", "c"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,2\n1,0,3\n2,4,0\n", "line 2, column 'column 3' holds '3', which differs"),
        ("0,1,2\n1,5,3\n2,3,0\n", "line 2, column 'column 2' holds '5', but the distance"),
        ("0,1,2\n1,0,x\n2,3,0\n", "holds 'x', which is not a number"),
        ("0,1,2\n1,0,\n2,3,0\n", "line 2, column 'column 3' is empty"),
        ("1,2\n" * 9, "9 rows and 2 columns"),
        ("a,b\nx,y\nz,w\n", "not a number"),
    ],
)
def test_other_tables_are_refused_only_when_forced(saved, text, message):
    assert as_matrix(read(saved(text))) is None
    with pytest.raises(InputError, match=message):
        as_matrix(read(saved(text)), force=True)


def test_negative_distance():
    with pytest.raises(InputError, match="cannot be negative"):
        as_matrix(read([[0, -1, 2], [-1, 0, 3], [2, 3, 0]]))
