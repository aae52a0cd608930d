# shellcheck shell=bash disable=SC2034,SC2154
# What the guest's tests need beyond the lab's helpers.
load "$(dirname "${BASH_SOURCE[0]}")/../helpers"

CGROUPS=/run/mcp-launcher/cgroup
PROBE=/usr/local/lib/lab/probe.py

# running PROFILE: starts the sh plugin and waits for it. $cgroup is its cgroup.
running() {
    start "$1" sh
    finish true
    cgroup=$CGROUPS/$launcher
}

# finish COMMAND: has that plugin run it, and waits; the plugin stays, and with it its counters.
finish() {
    local mark=done-$((++marks))
    tell "$1; echo $mark"
    heard "$mark\$"
}

# quit: lets that plugin end in the ordinary way.
quit() { tell 'exit 0' && ended 0; }

# counter FILE NAME: a number from a file of "name number" lines.
counter() { awk -v name="$2" '$1 == name { print $2 }' "$1"; }

# holds EXPRESSION: arithmetic that shows its figures when it is false.
holds() { (($1)) || { echo "false: $1" >&2 && return 1; }; }

cgroups() { find "$CGROUPS/" -mindepth 1 -type d -printf '%f\n'; }

rules_are_in() {
    local table
    for table in {iptables,ip6tables}\ -t\ {filter,mangle}; do
        [[ $($table -w -S) == *'-j MCP-LAUNCHER'* ]] || return
    done
}
