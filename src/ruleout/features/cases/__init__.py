"""Opening a case, revising it, and ending it."""
