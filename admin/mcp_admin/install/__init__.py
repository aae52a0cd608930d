"""The parts of `mcp-admin add` and `upgrade`. Begin with installer.py."""
