"""An accounting, from its command to its record."""
