"""The parts of `mcp-admin add`. Begin with install.py."""
