"""What an analyst would write: `python usual_script.py FILE FOLDER`."""

import sys

import pandas as pd
from matplotlib.figure import Figure
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler

table = pd.read_csv(sys.argv[1])
rows = StandardScaler().fit_transform(table)
fits = [KMeans(k, n_init=10, random_state=0).fit_predict(rows) for k in range(2, 11)]
scores = [silhouette_score(rows, labels, sample_size=10_000, random_state=0) for labels in fits]
table.assign(cluster=fits[scores.index(max(scores))]).to_csv(f"{sys.argv[2]}/clusters.csv", index=False)
figure = Figure()
figure.add_subplot().plot(range(2, 11), scores)
figure.savefig(f"{sys.argv[2]}/silhouette.png")
