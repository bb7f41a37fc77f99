"""Tokens, and what is installed."""
