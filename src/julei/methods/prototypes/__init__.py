"""k-modes and k-prototypes (Huang, 1998): centres that hold means of numbers and modes of categories."""
