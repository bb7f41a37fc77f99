"""Opening a case, keeping its notes, and ending it."""
