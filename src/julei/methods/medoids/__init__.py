"""k-medoids in any space."""
