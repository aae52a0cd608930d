#!/usr/bin/env bats
# shellcheck disable=SC2154
# This file sorts last, as it takes the package away.
load helpers

@test "removing the package ends a running plugin and leaves no unit, rule or cgroup" {
    running external
    run -0 dpkg --remove mcp-launcher
    no_sandbox
    lacks "$(iptables-save; ip6tables-save)" MCP
    same "$(systemctl list-units --no-legend 'mcp-launcher*')" ''
    same "$(find /etc/systemd /sys/fs/cgroup /run -name 'mcp-launcher*' ! -name '*.lock')" ''
}
