#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The audit log, and the watch on the firewall.
load helpers

setup() { listen_to_syslog; }

@test "a launch and its exit are logged to authpriv, with who and what" {
    run -3 jailed local 'exit 3' --instance=team
    who=".caller_uid == $(id -u lab-member) and .profile == \"local\" and .plugin == \"sh\" and .instance == \"team\""
    audited ".operation == \"launch\" and $who"
    audited ".operation == \"exit\" and .status == 3 and $who"
    same "$(cut -d' ' -f1 "$syslog" | uniq -c | xargs)" '2 <86>mcp-launcher:'
}

@test "each refusal is one event of valid JSON, whatever the command line held" {
    names=('a","operation":"launch' $'a\n<86>mcp-launcher: {}' "a\\" $'\xff\xc3\t\e' '%s%n' "$(printf '"%.0s' {1..5000})"
        "a$(printf '天%.0s' {1..40})" absent)
    for name in "${names[@]}"; do run ! launch local "$name"; done
    audited '.plugin == "absent" and (.cause | startswith("no plugin"))'
    run -0 /usr/bin/python3 -c 'import json, sys
for line in open(sys.argv[1], "rb"): print(json.loads(line.split(b" ", 1)[1].decode())["operation"])' "$syslog"
    same "$(uniq -c <<<"$output" | xargs)" "${#names[@]} refused"
    audited '.cause | contains("a\",\"operation\":\"launch")'
}

@test "blocked variables, dropped stderr and a fatal limit are logged, and no secret is" {
    manifest sh env\ =\ {TOKEN,NODE_OPTIONS,FIXED=hunter2} 'timeout-seconds = 1'
    TOKEN=hunter2 NODE_OPTIONS=hunter2 run -124 jailed local 'yes $TOKEN | head -1000 >&2; exec sleep 9'
    has "$output" hunter2
    audited '.operation == "env_vars_blocked" and .cause == "NODE_OPTIONS"'
    audited '.operation == "log_rate_limit_exceeded" and .plugin == "sh"'
    audited '.status == 124 and (.cause | contains("timeout-seconds"))'
    manifest sh 'env = A="hunter2"'
    run -125 launch local sh
    audited '.operation == "refused"'
    run ! grep hunter2 "$syslog"
}

@test "a syslog that is stuck or missing does not stop a launch" {
    kill -STOP "${started[0]}"
    /usr/bin/python3 -c 'import socket
while socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK).sendto(b"x", "/dev/log"): pass' 2>/dev/null || true
    run -3 jailed local 'exit 3'
    rm /dev/log
    run -3 jailed local 'exit 3'
}

@test "if either family's rules vanish, a running plugin is killed within 2 s" {
    undo "$HELPERS/firewall" load
    start disconnected stubborn
    unaffected=$launcher
    for pair in local:iptables external:ip6tables; do
        start "${pair%:*}" stubborn
        heard 00
        "$HELPERS/firewall" load && sleep 1.1
        kill -0 "$launcher"
        sandbox=$(pgrep -P "$launcher" bwrap)
        "${pair#*:}" -F && "${pair#*:}" -t mangle -F
        timeout 2 tail -s 0.05 --pid="$sandbox" -f /dev/null
        ended 137
        has "$(tail -1 "$err")" "the firewall rules vanished"
        audited ".operation == \"firewall_lost\" and .profile == \"${pair%:*}\""
        "$HELPERS/firewall" load
    done
    kill -0 "$unaffected"
}

@test "an exit that the launcher forced says why" {
    start local stubborn
    heard 00
    kill "$launcher" && ended 137
    audited '.status == 137 and (.cause | contains("grace"))'
    abandon
    audited '.cause == "the caller died"'
}
