"""An observation, from its command to its record."""
