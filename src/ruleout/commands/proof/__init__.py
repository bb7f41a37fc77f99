"""Proving a cause by measuring it."""
