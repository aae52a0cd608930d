#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# What the caller can ask for, and the exit codes.
load helpers

@test "a member launches; a user outside the group cannot" {
    run -0 launch external pong <<<ping
    has "$output" '"result"'
    run -126 as_user lab-stranger env mcp-launcher --profile=external --plugin=pong <<<ping
    has "$output" 'Permission denied'
}

@test "flags take a space too; --help and --version need no privilege" {
    run -0 as_member mcp-launcher --plugin sh --instance team-1 --profile local <<<'id -u; uname -n'
    same "$output" $'65521\nmcp-team-1'
    run -0 as_user lab-stranger "$SOURCE/launcher" --help
    has "$output" 'usage: mcp-launcher --profile=NAME'
    run -0 as_user lab-stranger "$SOURCE/launcher" --version
    [[ $output =~ ^mcp-launcher\ [0-9.]+$ ]]
}

@test "an empty argv is refused" {
    refused 125 '--profile is missing' as_member /usr/bin/python3 -c \
        "import ctypes; ctypes.CDLL(None).execve(b'$LAUNCHER', None, None)"
}

@test "bad command lines get one line and exit 125" {
    refused 125 '--plugin is missing' as_member mcp-launcher --profile=local
    refused 125 "no profile 'root'" launch root pong
    refused 125 'bad --plugin name' launch local ../plugins/pong
    refused 125 'bad --plugin name' launch local "$(printf 'a%.0s' {1..100000})"
    refused 125 'bad --plugin name' launch local ''
    refused 125 "'a?[2J?b?'" launch local $'a\e[2J\nb\x9b'
    refused 125 'bad --instance name' launch local pong --instance=../x
    refused 125 '--instance needs a name' launch local pong --instance
    refused 125 '--profile is repeated' launch local pong --profile=external
    refused 125 "argument '--dry-run'" launch local pong --dry-run --dry-run
    refused 125 "argument '--bind'" launch local pong --bind / /
    refused 125 "argument '--'" launch local pong -- /bin/sh
    refused 125 "argument '--prof=local'" as_member mcp-launcher --prof=local --plugin=pong
}

@test "--dry-run prints the plan and starts nothing" {
    run -0 launch external inspect --dry-run
    has "$output" 'uid 65522'
    has "$output" 'mount /app/plugin.so (ro-bind /opt/plugins/inspect.so)'
    has "$output" 'env HOME'
    has "$output" 'limit open-files 1024 (RLIMIT_NOFILE)'
    lacks "$output" 'fds:'
}

@test "exit codes: the plugin's own, a signal, not loadable, not there" {
    run -1 jailed disconnected 'exit 1'
    same "$output" ''
    run -42 jailed disconnected 'exit 42'
    run -139 jailed disconnected 'kill -SEGV $$'
    refused 126 'undefined symbol: mcp_main' launch disconnected nomain
    run -127 --separate-stderr launch disconnected absent
    same "$stderr" "mcp-launcher: no plugin 'absent'; install it in /opt/plugins [no-plugin]"
}

@test "a plugin whose library is missing exits 126 and names it" {
    cd "$BATS_TEST_TMPDIR"
    cc -shared -fPIC -o libgone.so "$SOURCE/tests/probes/nomain.c"
    undo rm /opt/plugins/needy.so
    cc -shared -fPIC -I"$SOURCE/plugins" -o /opt/plugins/needy.so "$SOURCE/tests/probes/pong.c" \
        -Wl,--no-as-needed -L. -lgone
    refused 126 libgone.so launch disconnected needy
}

@test "a plugin folder is /app; a folder and a library of one name are refused" {
    undo rm -r /opt/plugins/tree /opt/plugins/tree.so
    install -D /opt/plugins/sh.so /opt/plugins/tree/plugin.so
    echo data >/opt/plugins/tree/file
    run -0 launch disconnected tree <<<'cat /app/file'
    same "$output" data
    cp /opt/plugins/sh.so /opt/plugins/tree.so
    refused 125 'remove one' launch disconnected tree
}

@test "a Rust cdylib runs and exits 0" {
    undo rm /opt/plugins/rust.so
    install -m 644 "$SOURCE/build/tests/rust.so" /opt/plugins
    run -0 launch disconnected rust
    same "$output" 'hello from Rust'
}

@test "bwrap's own failure becomes one line and exit 125" {
    refused 125 'the sandbox did not start (bwrap: pivot_root' \
        traced local inspect -f -e inject=pivot_root:error=EPERM
}

@test "a warning from the dynamic linker is not taken for a failure" {
    undo rm /etc/ld.so.preload
    echo /usr/lib/absent.so >/etc/ld.so.preload
    run -7 mcp-launcher --profile=local --plugin=sh <<<'exit 7'
    # Nor are more of them than the supervisor keeps.
    printf '/usr/lib/absent-%s.so\n' {1..60} >/etc/ld.so.preload
    run -7 timeout 10 mcp-launcher --profile=local --plugin=sh <<<'exit 7'
}

@test "--dry-run --json gives the same plan to a program, and no variable's value" {
    folder '/srv/a "b" (c)' external
    manifest sh 'command = python3' 'arg := "x" y' 'bind = /srv/a "b" (c):/project' 'env = KEY=hunter2' \
        'host = www.lab.test:7000' 'cpu-seconds = 9'
    run -0 launch external sh --dry-run --json
    lacks "$output" hunter2
    same "$(jq -c '[.uid, .own_network, .command, .args, .env[-1], .hosts, (.mounts[] | select(.path == "/project")), .limits["cpu-seconds"]]' <<<"$output")" \
        "$(jq -c . <<<'[65522, true, "python3", ["\"x\" y"], "KEY", [{"name": "www.lab.test", "port": 7000}],
            {"kind": "bind", "path": "/project", "source": "/srv/a \"b\" (c)"}, {"value": 9, "held_by": "RLIMIT_CPU"}]')"
    same "$(jq -r '.mounts[].path' <<<"$output" | xargs)" "$(launch external sh --dry-run | awk '$1 == "mount" { print $2 }' | xargs)"
    refused 125 '--json needs --dry-run' launch external sh --json
}
