"""Choosing the family of method and the number of clusters."""
