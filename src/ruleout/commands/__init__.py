"""One folder a feature, and in it one module a command: its function, and `render` for its text."""
