"""Reading cases. Nothing here appends a record."""
