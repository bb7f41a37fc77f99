"""`try`, `bisect` and `shrink`: from a change or a search to the record of its runs."""
