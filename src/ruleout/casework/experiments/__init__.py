"""What other features need of a case's experiments: their changes and their files."""
