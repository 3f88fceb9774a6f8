"""Thin scikit-learn classes over the methods. They never scale their input."""
