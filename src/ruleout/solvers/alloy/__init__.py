"""Alloy, which solves models that name an `.als` file, and runs the commands in such files."""
