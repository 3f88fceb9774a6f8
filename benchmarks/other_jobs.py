"""What an analyst writes in place of the commands `assign`, `score`, `distance` and `variables`."""

import pickle
import sys
from pathlib import Path

import pandas as pd


def fit(frame):
    from sklearn import cluster, pipeline, preprocessing

    model = pipeline.make_pipeline(preprocessing.StandardScaler(), cluster.KMeans(5, random_state=0))
    Path("model.pickle").write_bytes(pickle.dumps(model.fit(frame)))


def assign(frame):
    model = pickle.loads(Path("model.pickle").read_bytes())
    frame.assign(cluster=model.predict(frame)).to_csv("labels.csv", index=False)


def score(frame):
    from sklearn import metrics, preprocessing

    labels, rows = frame.pop("cluster"), preprocessing.scale(frame)
    print(metrics.silhouette_score(rows, labels, sample_size=10_000), frame.groupby(labels).mean())
    print(metrics.davies_bouldin_score(rows, labels), metrics.calinski_harabasz_score(rows, labels))


def distance(frame):
    from scipy.spatial.distance import pdist, squareform

    pd.DataFrame(squareform(pdist((frame - frame.mean()) / frame.std()))).to_csv("distances.csv")


def variables(frame):
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    print(fcluster(linkage(squareform(1 - frame.corr() ** 2, checks=False), "average"), 0.36, "distance"))


if __name__ == "__main__":
    globals()[sys.argv[1]](pd.read_csv(sys.argv[2]))
