"""MCP servers. Only `connection.py` imports the SDK, and only a server that starts imports that."""
