"""Clusters as dense regions, with the rest as noise."""
