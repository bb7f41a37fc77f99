"""Observe git, files and commands."""
