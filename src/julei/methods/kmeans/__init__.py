"""k-means: Lloyd's iteration, its starts, the search that escapes local optima, and mini-batches."""
