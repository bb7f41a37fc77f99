"""The checkpoint tree, divergence and confidence. Nothing here reads a file or a clock."""
