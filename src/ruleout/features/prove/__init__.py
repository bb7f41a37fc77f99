"""Proving a change with no case: which tests catch the bug, and what the change costs."""
