"""Shell commands: reading them as text, running them, and telling how they ended."""
