"""The read-only live view."""
