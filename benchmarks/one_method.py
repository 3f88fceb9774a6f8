"""What an analyst writes for one given method: standardise, fit, score, and write the labels and a plot."""

import sys


def job(method, rows):
    from sklearn import cluster, metrics, mixture, neighbors, preprocessing

    model = {
        "kmeans": cluster.KMeans(5, n_init=10, random_state=0),
        "ward": cluster.AgglomerativeClustering(5),
        "mixture": mixture.GaussianMixture(5, n_init=4, random_state=0),
        "spectral": cluster.SpectralClustering(5, affinity="nearest_neighbors", eigen_solver="lobpcg", random_state=0),
        "dbscan": cluster.DBSCAN(0.5, min_samples=10),
        "hdbscan": cluster.HDBSCAN(15, copy=True),
        "lof": neighbors.LocalOutlierFactor(n_jobs=-1),
    }[method]
    rows = preprocessing.scale(rows)
    labels = model.fit_predict(rows)
    if method != "lof" and len(set(labels[:10_000].tolist())) > 1:
        metrics.silhouette_score(rows[:10_000], labels[:10_000])
    return labels


if __name__ == "__main__":
    import matplotlib.pyplot as plt
    import pandas as pd

    frame = pd.read_csv(sys.argv[2])
    frame["cluster"] = job(sys.argv[1], frame.to_numpy())
    frame.to_csv("labels.csv", index=False)
    shown = frame[:5000]
    plt.scatter(shown.iloc[:, 0], shown.iloc[:, 1], c=shown["cluster"], s=4)
    plt.savefig("clusters.png")
