#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# mcp-admin serve: a client that cannot use setuid reaches a plugin through a socket.
load helpers

@test "a client with no_new_privs, in namespaces of its own, calls a plugin; closing the connection ends the sandbox" {
    manifest sh 'profiles = disconnected' 'env = KEY'
    (umask 077 && echo KEY=hunter2 >/etc/mcp-launcher/sh.env)
    run -0 --separate-stderr mcp-admin serve sh --user=lab-member --env-file=/etc/mcp-launcher/sh.env
    mapfile -t entry < <(jq -r '.mcpServers.sh | .command, .args[]' <<<"$output")
    socket=${entry[-1]#*:}
    contained=("${MEMBER[@]}" bwrap --unshare-all --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64
        --ro-bind "${socket%/*}" "${socket%/*}")
    run ! "${contained[@]}" /usr/bin/mcp-launcher --profile=disconnected --plugin=sh </dev/null

    mkfifo "$BATS_TEST_TMPDIR/in" && out=$BATS_TEST_TMPDIR/out && touch "$out"
    "${contained[@]}" "${entry[@]}" <"$BATS_TEST_TMPDIR/in" >"$out" 3>&- &
    exec {input}>"$BATS_TEST_TMPDIR/in"
    tell 'echo aside >&2; echo "$(id -un) $KEY"; exec sleep 999'
    heard '^mcp-disconnected hunter2$'
    lacks "$(<"$out")" aside
    exec {input}>&-
    eventually no_sandbox
    eventually sh -c 'journalctl --boot -o cat | grep -qx aside'

    run ! setpriv --reuid=4321 --regid=mcp-launch --clear-groups "${entry[@]}" </dev/null
    has "$output" 'Permission denied'
    # The list that a wrong --stop points to has the user and the instance for the right one.
    run -1 mcp-admin serve sh --user=root --instance=other --stop
    read -ra list < <(grep -oP "is not served .*; see '\K[^']*" <<<"$output")
    IFS=. read -r uid instance < <("${list[@]}" | grep -oP 'mcp-launcher-serve-sh\.\K\S+(?=\.socket)')
    mcp-admin serve sh --user="$uid" --instance="$instance" --stop
    same "$(find /etc/systemd/system "${socket%/*}" -name 'mcp-launcher-serve*' -o -type s)" ''
}
