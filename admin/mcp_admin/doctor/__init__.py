"""The checks of `mcp-admin doctor`."""
