"""The user's own exports, read through DuckDB. Only what reads one imports this package."""
