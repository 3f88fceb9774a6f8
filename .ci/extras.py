"""Use each extra and an estimator once on the table of customers, to show that the installed versions suffice."""

import sys

import dask.dataframe
import polars as pl
import pyreadstat

import julei


def main(path: str) -> None:
    table = pl.read_csv(path)
    expected = julei.cluster(path, "kmeans", 3).sizes

    pyreadstat.write_sav(table, "customers.sav")
    assert julei.cluster("customers.sav", "kmeans", 3).sizes == expected

    assert julei.cluster(table.to_pandas(), "kmeans", 3).table["cluster"].nunique() == 3
    frame = dask.dataframe.from_pandas(table.to_pandas(), npartitions=2)
    assert julei.cluster(frame, "kmeans", 3, scheduler="local", threads=1).sizes == expected

    assert len(julei.balance(path, "left", folds=2).rebalanced("smote")) > table.height

    assert set(julei.KMeans(2).fit_predict([[0.0], [1.0], [9.0]])) == {0, 1}
    print("The extras work.")


if __name__ == "__main__":
    main(sys.argv[1])
