#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# What else only a real boot shows: the journal, the path unit and the distribution's kernel.
load helpers

# events INSTANCE: its audit events, from the authpriv facility.
events() {
    journalctl --identifier=mcp-launcher --facility=authpriv --output=cat |
        jq -r --arg instance "$1" 'select(.instance == $instance) |
            "\(.operation) \(.caller_uid) \(.profile) \(.plugin) \(.status)"'
}

@test "the journal has the launch and the exit" {
    same "$(events audited)" ''
    run -3 jailed local 'exit 3' --instance=audited
    subject="$(id -u lab-member) local sh"
    logged() { [[ $(events audited) == "launch $subject null"$'\n'"exit $subject 3" ]]; }
    eventually logged || { events audited && false; }
}

# The rules fail a send at once, so nothing has to listen.
may_ask() { jailed external "bash -c 'echo >/dev/udp/$1/53'"; }
in_rules() { [[ $(iptables -t mangle -S MCP-RESOLVERS) == *"$1"* ]]; }
has_reloaded() { [[ $(systemctl show --value -p ActiveState mcp-launcher-resolvers.service) == inactive ]]; }

@test "the rules follow resolv.conf, whether it is rewritten or replaced" {
    run -0 may_ask 127.0.0.53
    run -1 may_ask 127.0.0.54
    echo 'nameserver 127.0.0.54' >/etc/resolv.conf
    eventually in_rules 127.0.0.54
    run -0 may_ask 127.0.0.54
    run -1 may_ask 127.0.0.53

    eventually has_reloaded # systemd drops a change that comes while the service runs
    echo 'nameserver 127.0.0.53' >/etc/resolv.new
    mv /etc/resolv.new /etc/resolv.conf
    eventually in_rules 127.0.0.53
    run -0 may_ask 127.0.0.53
    run -1 may_ask 127.0.0.54
}

@test "external gets no Unix socket but a connected pair, unless Landlock has scopes" {
    every=$(printf '%s\n' {socket,socketpair}\ {STREAM,DGRAM,SEQPACKET})
    same "$(jailed local "$PROBE sockets")" "$every"
    expected=$'socketpair STREAM\nsocketpair SEQPACKET'
    if linux_at_least 6.12; then expected=$every; fi
    same "$(jailed external "$PROBE sockets")" "$expected"
    manifest sh 'host = www.lab.test'
    same "$(jailed external "$PROBE sockets")" "$every"
}
