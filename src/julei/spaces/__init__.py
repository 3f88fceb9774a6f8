"""Distances. A space holds rows in the form that its one primitive, `fill`, needs."""
