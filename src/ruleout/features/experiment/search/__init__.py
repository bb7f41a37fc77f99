"""Finding the switch when nobody has a hypothesis, and then proving it by experiment.

A `SearchSpace` is one kind of search: among commits, values, lines or edits. `runner` runs any of
them and records the runs. `closing` states what was found as a hypothesis, and tries it afresh.
"""
