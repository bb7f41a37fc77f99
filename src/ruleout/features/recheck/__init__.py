"""Repeating a committed case: its files verified, and its fix tested in today's tree."""
