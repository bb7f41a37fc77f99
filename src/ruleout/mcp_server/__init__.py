"""The operations as MCP tools, over stdio and HTTP."""
