"""Find the root cause of a hard bug by ruling out the other explanations."""

__version__ = "0.1.0"
