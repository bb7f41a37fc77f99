"""A small shop with a real bug, and its investigation."""
