"""A module for each family of methods: `fitter` binds it to a problem, and `assign` labels new rows."""
