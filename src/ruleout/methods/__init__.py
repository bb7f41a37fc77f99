"""Statistics and searches. They see only the outcomes of runs, and do no I/O."""
