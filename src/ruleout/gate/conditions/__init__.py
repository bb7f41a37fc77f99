"""The conditions, one function each."""
