"""Finding what is near: the nearest centre of every row."""
