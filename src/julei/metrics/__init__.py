"""Indices that judge a clustering, under scikit-learn's names.

Noise (label −1) takes no part in an index of the rows, so compare partitions by the index times the
share of rows that are not noise; DBCV does that itself. Against known labels, noise is one more cluster.
"""

from julei.metrics.known import adjusted_rand_score, cross_table, normalized_mutual_info_score
from julei.metrics.resampled import Gap, gap_statistic, hopkins, stability
from julei.metrics.rows import (
    calinski_harabasz_score,
    davies_bouldin_score,
    dbcv_score,
    dunn_score,
    r_squared_score,
    silhouette_by_cluster,
    silhouette_samples,
    silhouette_score,
    sse_score,
)

__all__ = [
    "Gap",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "cross_table",
    "davies_bouldin_score",
    "dbcv_score",
    "dunn_score",
    "gap_statistic",
    "hopkins",
    "normalized_mutual_info_score",
    "r_squared_score",
    "silhouette_by_cluster",
    "silhouette_samples",
    "silhouette_score",
    "sse_score",
    "stability",
]
