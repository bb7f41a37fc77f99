"""Recording what is seen."""
