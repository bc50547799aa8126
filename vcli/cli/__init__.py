"""Flags, the terminal and the MCP server."""
