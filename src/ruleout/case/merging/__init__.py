"""Two copies of one case: how they compare, and what a merge leaves in doubt."""
