"""The model file: its format, its expressions, and how an output is read as an outcome."""
