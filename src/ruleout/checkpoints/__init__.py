"""The checkpoint tree, divergence and confidence. Nothing here reads a file or a clock."""

# The index key of a case's checkpoints. It is here so that a case with none imports nothing more.
CASE_KEY = "checkpoint-case:"
