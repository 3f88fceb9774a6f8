"""The mathematics: arrays in, named results out."""
