"""Hierarchies: the linkages, DIANA and Genie, and the tree that they all return."""
