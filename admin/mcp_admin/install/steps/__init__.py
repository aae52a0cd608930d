"""The steps of `mcp-admin add`. They run in the jail, with the tree at /app. Begin with main.py."""
