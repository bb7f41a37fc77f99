"""Use cases. Each operation is one function, shared by the CLI, MCP and the Python API."""
