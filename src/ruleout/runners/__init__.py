"""Test runners: each test's result, how to run only some, and whether two failures are the same.

`watching` gets a run's `results`, `selecting` rewrites a command, and `comparing` sets a run beside
the one that first failed. A runner is a subclass of `protocol.Runner`, with a row in `catalog`.
"""
