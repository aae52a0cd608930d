#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034,SC2154
# Failures that a program can read: their codes, and that a plugin cannot imitate them.
load helpers

# coded STATUS CODE COMMAND...: the last line has that code.
coded() {
    run "-$1" --separate-stderr "${@:3}"
    same "${stderr_lines[-1]%% *} ${stderr_lines[-1]##* }" "mcp-launcher: [$2]"
}

@test "the manual's table has each code of the source, and no other" {
    calls='(refuse|tell|publish|limit_ended_it)\(|struct reason\)\{'
    in_source=$(cat "$SOURCE"/*.c "$SOURCE"/lib/*.[ch] "$SOURCE"/helpers/*/*.c | tr -d '\n' |
        grep -oP "($calls) *\"\K[a-z-]+(?=\",)| \[\K[a-z-]+(?=\](\\\\n)?\")" | sort -u)
    same "$(sed -n '/^.Sh CODES/,$s/^.It Li //p' "$SOURCE/man/mcp-launcher.1" | sort)" "$in_source"
}

@test "a refusal has one code on its line, in its event and in its JSON, whichever program makes it" {
    listen_to_syslog
    manifest pong "callers = $(id -u lab-colleague)"
    manifest inspect 'profiles = local'
    manifest stubborn 'no such = key'
    manifest nomain 'bind = /srv/absent'
    manifest sh 'cpu-percent = 5'
    for case in '125 usage ../x' '127 no-plugin absent' '125 not-a-caller pong' '125 wrong-profile inspect' \
        '125 bad-manifest stubborn' '125 bad-folder nomain' '125 no-cgroup sh'; do
        read -r expected code plugin <<<"$case"
        coded "$expected" "$code" launch disconnected "$plugin"
        same "$output" ''
        audited ".operation == \"refused\" and .code == \"$code\" and (.cause | endswith(\"]\") | not)"
        coded "$expected" "$code" launch disconnected "$plugin" --dry-run --json
        same "$(jq -r '"mcp-launcher: \(.cause) [\(.code)]"' <<<"$output")" "$stderr"
    done
    coded 125 not-setuid as_member setpriv --no-new-privs mcp-launcher --profile=local --plugin=sh --homes --json
    same "$(jq -r .code <<<"$output")" not-setuid
}

@test "a name that ends like a code does not become one" {
    coded 125 usage launch local $'x" [no-plugin]\n' --dry-run --json
    same "$(jq -r .code <<<"$output")" usage
    manifest sh 'bind = /srv/x [no-plugin]'
    coded 125 bad-folder launch local sh
}

@test "a forced end has its code in its event, counts are numbers, and an ordinary exit has no code" {
    listen_to_syslog
    manifest sh 'timeout-seconds = 1' 'log-lines-per-second = 1'
    coded 124 time-limit jailed local 'seq 1000 >/tmp/lines; cat /tmp/lines >&2; exec sleep 60'
    audited '.operation == "exit" and .code == "time-limit"'
    audited '.code == "log-limit" and .dropped_lines == 800 and .dropped_bytes == 2401'
    coded 126 cannot-run launch local nomain
    audited '.operation == "exit" and .status == 126 and .code == "cannot-run"'
    manifest stubborn 'command = /app/absent'
    coded 126 cannot-run launch local stubborn
    same "${#stderr_lines[@]}" 1
    run -3 jailed local 'exit 3'
    audited '.status == 3 and (has("code") | not)'
}

@test "no line of a plugin's starts as ours do, and its other lines are as it wrote them" {
    listen_to_syslog
    run -126 --separate-stderr jailed local 'printf "%s\n" "mcp-launcher: cannot run x; see y [cannot-run]" \
        "see mcp-launcher: this [no-plugin]" "mcp-launcher is fine" " mcp-launcher: indented" >&2
        printf mcp-laun >&2; printf "cher: in two writes\nx\rmcp-launcher: after a return\nmcp-launcher: last" >&2; exit 126'
    same "$stderr" '(the plugin): cannot run x; see y [cannot-run]
see mcp-launcher: this [no-plugin]
mcp-launcher is fine
 mcp-launcher: indented
(the plugin): in two writes
x?mcp-launcher: after a return
(the plugin): last'
    audited '.status == 126 and (has("code") | not)'
    manifest sh 'log-line-bytes = 16'
    run -0 --separate-stderr jailed local 'echo "0123456789abcdefmcp-launcher: x" >&2'
    same "${stderr_lines[1]}" '(the plugin): x'
}

@test "a denial arrives whole and unaltered, although the plugin floods stderr and leaves a line open" {
    manifest sh 'host = www.lab.test' 'log-lines-per-second = 1' 'log-line-bytes = 16' 'env = NODE_OPTIONS'
    run -0 --separate-stderr jailed external "seq 5000 >&2; printf open >&2; $REACH tcp,other.lab.test,7000"
    grep -x 'mcp-launcher: NODE_OPTIONS is never passed on; .* \[env-blocked\]' <<<"$stderr"
    grep -x 'mcp-launcher: denied other.lab.test, .* \[host-denied\]' <<<"$stderr"
}

@test "a line that is longer than one write neither hides our last line, nor has a piece that starts as ours do" {
    manifest sh 'log-line-bytes = 60000'
    run -0 as_member /usr/bin/python3 -c 'import os, socket, subprocess
ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
subprocess.run(["mcp-launcher", "--profile=local", "--plugin=sh"], stderr=theirs, input=b"printf %04096dmcp-launcher:x 0 >&2")
print(len(ours.recv(9999)), ours.recv(9999))'
    same "$output" "4095 b'0mcp-launcher:x\n'"

    # The client reads again only once the logger has given up.
    listen_to_syslog
    cd "$BATS_TEST_TMPDIR" && mkfifo in slow && out=$PWD/out
    "${MEMBER[@]}" mcp-launcher --profile=local --plugin=sh <in 2>slow >"$out" 3>&- &
    launcher=$! && started+=("$launcher")
    exec {input}>in {slow}<slow
    tell 'printf "%050000d\n" 1 2 3 >&2; echo written' && heard written
    logger=$(pgrep -P "$launcher" logger)
    in_state() { grep -q "^$1" "/proc/$logger/status"; }
    kill -STOP "$logger" && eventually in_state 'State:.T'
    tell 'kill -XFSZ $$' && eventually in_state 'ShdPnd:.*200$'
    kill -STOP "$launcher" && kill -CONT "$logger" && eventually in_state 'State:.Z'
    head -c 16384 <&"$slow" >/dev/null && kill -CONT "$launcher"
    tail -1 <&"$slow" | grep -x 'mcp-launcher: the file size limit .* \[file-size-limit\]'
    audited '.code == "log-limit" and .dropped_lines == 2 and .dropped_bytes > 50000'
}

@test "the logger still serves a supervisor that has no pipe for our own lines" {
    run -0 --separate-stderr "$HELPERS/logger" '"pid":1' 20 1024 <<<hello
    same "$stderr" hello
}
