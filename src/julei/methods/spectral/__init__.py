"""Spectral clustering on the normalised Laplacian (von Luxburg, "A tutorial on spectral clustering", 2007)."""
