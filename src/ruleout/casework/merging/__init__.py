"""Joining two copies of a case that have diverged."""
