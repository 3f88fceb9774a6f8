"""Clustering under users' rules: rows that must or must not meet, and limits on the sizes."""
