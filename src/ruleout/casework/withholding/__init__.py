"""What of a case stays on this machine, and what is committed in its place."""
