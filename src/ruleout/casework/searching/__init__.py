"""Finding the switch when nobody has a hypothesis, and then proving it by experiment.

A `Quest` is one kind of search: among commits, values, lines or edits. `sitting` runs any of them
and records the runs. `closing` states what was found as a hypothesis, and tries it afresh.
"""
