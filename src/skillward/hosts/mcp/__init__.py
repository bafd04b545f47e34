"""The MCP server: any client's way to find, read, verify and write skills."""
