"""What coding agents need: their settings, the skills, and answers to their hooks."""
