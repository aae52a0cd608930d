"""The clients' formats, and the parts of `mcp-admin import`. A config is its user's, and hostile to root."""
