#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The listen key: a program on this host reaches one port of a plugin, as a browser does for OAuth.
load helpers

# serves ADDRESS PORT: in the running plugin, an echo.
serves() {
    tell "python3 -c 'import socket
server = socket.create_server((\"$1\", $2), family=socket.getaddrinfo(\"$1\", 1)[0][0]); print(\"on $2\", flush=True)
while True: link = server.accept()[0]; link.send(link.recv(9)); link.close()' &"
    heard "on $2"
}

visit() { as_member "$REACH" "$@" | cut -d' ' -f2 | xargs; }

@test "the listed ports are reached at 127.0.0.1 alone, and the plugin still reaches nothing on this host" {
    manifest sh 'listen = 3334' 'listen = 3335'
    start external sh
    serves 127.0.0.1 3334 && serves ::1 3335 && serves 0.0.0.0 3336
    same "$(visit tcp,127.0.0.1,{3334,3335,3336} tcp,10.77.0.2,3334)" 'open open refused refused'
    tell "echo \$($REACH tcp,127.0.0.1,7000 tcp,loopback.lab.test,7000 tcp,10.77.0.2,7000 tcp,www.lab.test,7000 | cut -d' ' -f2)"
    heard '^refused refused refused open$'
    run -0 grep -E '^(Uid|CapPrm|NoNewPrivs|Seccomp):' "/proc/$(pgrep -x inbound)/status"
    uid=$(id -u lab-member)
    same "$(xargs <<<"$output")" "Uid: $uid $uid $uid $uid CapPrm: 0000000000000000 NoNewPrivs: 1 Seccomp: 2"
    tell exit && ended 0
    run ! pgrep -x inbound
    same "$(visit connect,127.0.0.1,3334)" refused
}

@test "if a port is taken, or the caller is root, the plugin runs without it and says so" {
    manifest sh 'listen = 7000' 'listen = 3334' 'host = www.lab.test'
    start external sh
    serves 127.0.0.1 3334
    same "$(visit tcp,127.0.0.1,3334)" open
    eventually grep -q 'cannot listen on port 7000: Address already in use, so the plugin runs without it' "$err"
    kill -KILL "$launcher"
    eventually sh -c '! pgrep -x inbound'
    run -0 --separate-stderr mcp-launcher --profile=external --plugin=sh <<<'echo ran'
    same "$output" ran
    has "$stderr" 'runs without its listen lines'
}
