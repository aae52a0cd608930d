#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The first boot after the package was installed. This file sorts first, so nothing has run setup.
load helpers

moment() { systemctl show --value -p "$1TimestampMonotonic" "$2"; }

@test "after a reboot weather answers, in a cgroup, with no manual step" {
    start external weather
    tell '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bats","version":"1"}}}'
    tell '{"jsonrpc":"2.0","id":2,"method":"tools/list"}'
    heard latitude
    same "$(<"$CGROUPS/$launcher/memory.max")" $((512 << 20))
}

@test "at boot the rules load after the host's firewall and before the network" {
    holds "0 < $(moment ActiveEnter nftables)"
    holds "$(moment ActiveEnter nftables) <= $(moment ExecMainStart mcp-launcher-firewall)"
    holds "$(moment ActiveEnter mcp-launcher-firewall) <= $(moment ActiveEnter network-pre.target)"
    lacks "$(journalctl --boot --output=cat _PID=1)" 'ordering cycle'
}

@test "the rules come back when a firewall is reloaded, restarted or started" {
    undo systemctl reload mcp-launcher-firewall
    for action in reload restart stop start reload; do
        # The witness shows that the firewall did flush.
        iptables -w -N WITNESS
        systemctl "$action" nftables
        lacks "$(iptables -S)" WITNESS
        if [[ $action == stop ]]; then
            refused 125 'rules are not in force' launch external pong
        else
            eventually rules_are_in
        fi
    done
    run -0 launch external pong <<<ping
}

@test "after a reboot a share is mounted, for its owner alone, and its .git is still protected" {
    run -1 launch disconnected sharer <<<'cat /project/closed && touch /project/new && touch /project/.git/hook'
    same "${lines[0]} $(stat -c %U /home/lab-member/project/new)" 'guest lab-member'
    has "${lines[1]}" 'Read-only file system'
    refused 125 'is not among its callers' setpriv --reuid=4321 --regid=mcp-launch --clear-groups \
        mcp-launcher --profile=disconnected --plugin=sharer
}
