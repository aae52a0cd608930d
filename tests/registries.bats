#!/usr/bin/env bats
# How mcp-admin add reads the settings of npm, pip and uv.
load helpers

@test "registry settings are read as their own tools read them" {
    PYTHONPATH=/usr/local/share/mcp-launcher /usr/bin/python3 -B "$SOURCE/tests/unit/test_registries.py"
}
