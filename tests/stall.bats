#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# A start-up that is stuck, and one that is only slow. They wait side by side, to save time.
load helpers

# hang FOLDER: mounts a file system there that never answers.
hang() {
    local fd
    [[ -e /dev/fuse ]] || mknod /dev/fuse c 10 229
    mkdir -p "$1"
    exec {fd}<>/dev/fuse
    mount -i -t fuse -o "fd=$fd,rootmode=40000,user_id=0,group_id=0,allow_other" hung "$1"
    undo rmdir "$1"
    undo umount --lazy --no-canonicalize "$1"
}

plugin() {
    cp /opt/plugins/sh.so "/opt/plugins/$1.so" && undo rm "/opt/plugins/$1.so"
    manifest "$@"
}

@test "a hung mount refuses the launch with its name, and leaves nothing; a slow launch goes on" {
    listen_to_syslog
    plugin workspace 'ro-bind = /srv/hung'
    plugin runtime 'ro-bind = /srv/prefix:/runtime' 'host = www.lab.test'
    folder /srv/prefix && folder /opt/plugins/slow
    cp /opt/plugins/sh.so /opt/plugins/slow/plugin.so && touch /opt/plugins/slow/{1..24}
    for path in /srv/hung /opt/plugins/whole /srv/prefix/deep; do hang $path; done

    declare -A launches=()
    for name in workspace whole runtime; do
        start external $name
        launches[$name]="$launcher $err"
    done
    # Half a second for each file, so 12 in all.
    run -0 traced disconnected slow -f -P /opt/plugins/slow -e inject=newfstatat:delay_enter=500ms <<<'echo ran'
    same "$output" ran
    ((SECONDS > 10))

    for pair in 'workspace:as /srv/hung does not answer' 'whole:as /opt/plugins/whole does not answer' 'runtime:look for a hung mount'; do
        read -r launcher err <<<"${launches[${pair%%:*}]}"
        ended 125
        same "$(wc -l <"$err")" 1
        has "$(<"$err")" 'start-up made no progress for 10 seconds'
        has "$(<"$err")" "${pair#*:}"
        audited ".operation == \"refused\" and .plugin == \"${pair%%:*}\""
    done
    no_sandbox
}

@test "a signal ends a stuck start-up after its grace" {
    plugin workspace 'ro-bind = /srv/hung'
    hang /srv/hung
    start local workspace
    eventually sandbox_pids && sleep 0.3 && kill "$launcher"
    ended 125
    has "$(<"$err")" 'given up before the plugin started'
    no_sandbox
}
