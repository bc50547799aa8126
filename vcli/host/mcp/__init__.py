"""The MCP servers that the operator has named: their settings, the two ways to reach one, and the client."""
