"""Z3, which solves models that have variables and rules."""
