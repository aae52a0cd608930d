#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The probe of the firewall, and what still holds while a caller has the supervisor stopped.
load helpers

setup() { undo "$HELPERS/firewall" load; }

flush() { for table in filter mangle; do "$1" -t $table -F; done; }
answers() { tell "echo $1" && heard "^$1$"; }
plugin_is_gone() { ! pgrep -u "mcp-$1" -x 'sh|loader' >/dev/null; }
stop_supervisor() { as_member sh -c "kill -STOP $launcher"; }

@test "with every UDP port taken a sandbox lives on and is still watched; a launch says why it fails" {
    undo sysctl -qw "net.ipv4.ip_local_port_range=$(sysctl -n net.ipv4.ip_local_port_range)"
    sysctl -qw net.ipv4.ip_local_port_range='40000 40099'
    start external sh && answers before
    as_user lab-stranger /usr/bin/python3 -uc 'import socket, time
held = []
try:
    while True: held.append(socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)); held[-1].bind(("::", 0))
except OSError: print("all"); time.sleep(120)' >"$BATS_TEST_TMPDIR/hog" 3>&- &
    eventually grep -q all "$BATS_TEST_TMPDIR/hog"
    undo eventually sh -c '! pgrep -r R,S,D -u lab-stranger python3'
    undo kill "$(pgrep -u lab-stranger python3)"
    sleep 1.2 && answers after
    refused 125 'every UDP port is taken' launch external pong
    flush iptables
    ended 137
}

@test "with the last UDP ports gone to the supervisor, no plugin starts that pid 1 or the relay could not watch" {
    undo sysctl -qw "net.ipv4.ip_local_port_range=$(sysctl -n net.ipv4.ip_local_port_range)"
    for line in '' 'host = www.lab.test'; do
        manifest sh "$line"
        sysctl -qw net.ipv4.ip_local_port_range='40000 40009'
        same "$(jailed external 'echo started')" started
        sysctl -qw net.ipv4.ip_local_port_range='40010 40011'
        refused 125 'cannot get a UDP port' jailed external 'echo started'
    done
}

@test "a shortage of buffers is no verdict on the rules" {
    run -0 traced external sh -e inject=sendto:error=ENOBUFS:when=10+ <<<'sleep 1.6; echo alive'
    same "$output" alive
    grep -q 'sendto(.*htons(9).*INJECTED' "$BATS_TEST_TMPDIR/trace"
    refused 125 'cannot check the IPv4 firewall rules: No buffer' traced external pong -e inject=sendto:error=ENOBUFS:when=1
}

@test "another firewall's DROP is not taken for our rules, at a launch or later" {
    for pair in iptables:IPv4:local ip6tables:IPv6:external; do
        IFS=: read -r tool family profile <<<"$pair"
        undo "$tool" -F OUTPUT
        "$tool" -A OUTPUT -o lo -p udp -j DROP
        start "$profile" sh && answers beside
        "$tool" -D OUTPUT -j MCP-LAUNCHER && "$tool" -t mangle -F
        refused 125 "$family firewall rules are not in force" launch "$profile" pong
        eventually plugin_is_gone "$profile"
        ended 137
        has "$(tail -1 "$err")" 'the firewall rules vanished'
        "$tool" -F OUTPUT && "$HELPERS/firewall" load
    done
}

@test "only the probe's own 3 bytes get through to the discard port" {
    send='import socket
for family, host in (socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"):
    for port, size in (9, 0), (9, 3), (9, 4), (10, 3):
        try: socket.socket(family, socket.SOCK_DGRAM).sendto(bytes(size), (host, port)); print(port, size)
        except PermissionError: pass'
    same "$(python_as member "$send" | wc -l)" 8
    same "$(python_as external "$send" | xargs)" '9 3 9 3'
    same "$(python_as local "$send" | xargs)" '9 3 10 3 9 3 10 3'
}

# in_own_network ADDRESS SCRIPT: with IPv6 off on loopback, and on for an interface with that address.
in_own_network() {
    unshare --net bash -ec "ip link set lo up; sysctl -qw net.ipv6.conf.lo.disable_ipv6=1 net.ipv6.conf.default.accept_dad=0
        ip link add near type veth peer name far; ip link set near addrgenmode none up
        ip link set far addrgenmode none up; $ADD_ADDRESS $1/64 near; $HELPERS/firewall load; $2"
}

@test "with IPv6 off on loopback alone, plugins run, and its rules are still required" {
    launch='mcp-launcher --plugin=sh --profile'
    for address in 2001:db8:9::2 fd77::9 fe80::9; do
        run -0 in_own_network $address "$launch=local <<<'echo local'; $launch=external <<<'sleep 0.6; echo external'"
        same "${lines[*]}" 'local external'
        refused 125 'IPv6 firewall rules are not in force' \
            in_own_network $address "ip6tables -F; ip6tables -t mangle -F; $launch=local </dev/null"
    done
    # With a default route, ::1 is looked for out there.
    run -0 in_own_network 2001:db8:9::2 "ip -6 route add default dev near; $launch=external <<<'echo routed'"
}

@test "the IPv6 probe is dropped wherever it is sent, in case its address leaves the host" {
    send='import socket
try: socket.socket(socket.AF_INET6, socket.SOCK_DGRAM).sendto(b"", ("ADDRESS", 9)); print("left")
except PermissionError: print("dropped")'
    same "$(python_as member "${send/ADDRESS/fd77::1}")" left
    same "$(python_as local "${send/ADDRESS/fd77::1}")" dropped
    same "$(python_as external "${send/ADDRESS/2001:db8:2::10}")" dropped
}

@test "the launch is logged before the plugin runs" {
    listen_to_syslog
    run -0 traced local inspect -f -e trace=sendto,openat -s 60
    run -0 grep -oE 'operation.":."launch|openat.AT_FDCWD, "/app/plugin.so' "$BATS_TEST_TMPDIR/trace"
    has "${lines[0]}" launch
    # However long that takes.
    run -0 traced local inspect -f -e trace=sendto,openat -s 60 -e inject=sendto:delay_enter=100ms
    run -0 grep -oE 'operation.":."launch|"g", 1|openat.AT_FDCWD, "/app/plugin.so' "$BATS_TEST_TMPDIR/trace"
    has "${lines[*]}" 'launch "g", 1 openat'
}

@test "a stopped supervisor ends nothing by itself, and the time limit holds without it" {
    start local sh && answers before
    stop_supervisor && sleep 2.2 && kill -CONT "$launcher"
    answers after
    tell exit && ended 0

    manifest sh 'timeout-seconds = 3'
    start disconnected sh && answers before
    stop_supervisor
    eventually plugin_is_gone disconnected
    kill -CONT "$launcher" && ended 124
    has "$(tail -1 "$err")" 'raise timeout-seconds'
}

@test "a flood of signals to pid 1 does not hide the time limit from it" {
    tgkill=$(printf '#include <sys/syscall.h>\nSYS_tgkill' | cc -E - | tail -1)
    manifest sh 'timeout-seconds = 4'
    start disconnected sh && answers before
    stop_supervisor
    tell "exec python3 -c 'import ctypes; call = ctypes.CDLL(None).syscall; print(call($tgkill, 1, 1, 40), \"sent\", flush=True)
while True: call($tgkill, 1, 1, 40)'"
    heard '^0 sent'
    eventually sh -c '! pgrep -u mcp-disconnected -x python3'
    kill -CONT "$launcher" && ended 124
}

@test "if the rules vanish while the supervisor is stopped, the plugin is still killed within 2 s" {
    for pair in iptables: ip6tables: 'iptables:host = www.lab.test'; do
        manifest sh "${pair#*:}"
        start external sh && answers before
        plugin=$(pgrep -u mcp-external -x sh)
        stop_supervisor
        flush "${pair%%:*}"
        timeout 2 tail -s 0.05 --pid="$plugin" -f /dev/null
        "$HELPERS/firewall" load
        kill -CONT "$launcher" && ended 137
        has "$(tail -1 "$err")" 'the firewall rules vanished'
    done
}

@test "a caller's timer slack does not slow the watch" {
    MEMBER=(sh -c 'echo 60000000000 >/proc/$$/timerslack_ns && exec "$@"' - "${MEMBER[@]}")
    same "$(as_member cat /proc/self/timerslack_ns)" 60000000000
    start local sh
    tell 'cat /proc/self/timerslack_ns' && heard '^50000$'
    plugin=$(pgrep -u mcp-local -x sh)
    flush iptables
    timeout 2 tail -s 0.05 --pid="$plugin" -f /dev/null
    ended 137
}

@test "a caller that stops the supervisor and dies takes the sandbox along" {
    as_member setsid sh -c 'setsid mcp-launcher --profile=local --plugin=stubborn >"$1" & until grep -q 00 "$1"; do :; done
        kill -STOP $!; sleep 0.2' - "$(as_member mktemp)" 3>&-
    eventually no_sandbox
}

@test "a plugin on a terminal cannot have it signal the supervisor" {
    arm='import fcntl, os
for command, value in (fcntl.F_SETSIG, 19), (fcntl.F_SETOWN, os.getpid()), (fcntl.F_SETFL, os.O_ASYNC), (fcntl.F_SETFL, os.O_NONBLOCK):
    try: fcntl.fcntl(os.dup(1), command, value); print("set")
    except OSError: print("denied")'
    manifest tty 'command = python3' 'arg = -c' 'arg := import os; exec(os.environ["CODE"])' 'env = CODE'
    export CODE=$arm
    same "$(script -qec '/usr/bin/python3 -c "$CODE"' /dev/null </dev/null | tr -d '\r' | xargs)" 'set set set set'
    same "$(script -qec 'mcp-launcher --profile=local --plugin=tty' /dev/null </dev/null | tr -d '\r' | xargs)" 'denied denied denied set'
}
