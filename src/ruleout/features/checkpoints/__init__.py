"""The `checkpoint` commands."""
