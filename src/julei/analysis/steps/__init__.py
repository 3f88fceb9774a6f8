"""`--steps`: a module for each family, which lays out what its driver did as a hand calculation would."""
