"""Public incidents, replayed in the order in which their investigators saw things.

The retellings, their models and their labels are model-labelled. Small files stand in for the
systems that were observed. Each test names its source.
"""
