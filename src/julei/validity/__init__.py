"""Indices that judge a partition."""
