#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Under Docker: the launcher inside a container, and a client in one that reaches a plugin outside.
load helpers

# As CONTAINERS in mcp-admin(8) gives them.
RECIPE=(--cap-add={NET_ADMIN,SYS_ADMIN} --security-opt={systempaths,seccomp,apparmor}'=unconfined')

# in_container SCRIPT OPTION...: after setup. The script has `launch PROFILE`, which runs stdin in a jail.
in_container() {
    docker run --rm --volume=/opt/plugins/sh.so:/srv/sh.so:ro "${@:2}" "${IMAGE[@]}" bash -ec \
        "launch() { ${MEMBER[*]} mcp-launcher --plugin=sh --profile=\$1; }
        mcp-admin setup; cp /srv/sh.so /opt/plugins; $1" 2>&1
}

@test "with the options of the manual, setup works in a container, and each profile keeps to its network" {
    undo docker network rm inner
    undo docker rm --force neighbour
    docker network create inner
    docker run --detach --name=neighbour --network=inner "${IMAGE[@]}" socat TCP-LISTEN:7000,fork,reuseaddr PIPE
    run -0 in_container "mcp-admin set sh --memory-mb=300
        for profile in local external; do launch \$profile <<<'$REACH tcp,neighbour,7000 tcp,203.0.113.10,7000'; done" \
        --network=inner "${RECIPE[@]}"
    same "$(printf '%s\n' "${lines[@]: -4}" | cut -d' ' -f2 | xargs)" 'open refused refused open'
}

@test "each of those options is needed, and no-new-privileges is refused with its cause" {
    causes=('needs CAP_NET_ADMIN' 'needs CAP_SYS_ADMIN' {,,}'the sandbox did not start (bwrap: ')
    for left_out in "${!RECIPE[@]}"; do
        others=("${RECIPE[@]:0:left_out}" "${RECIPE[@]:left_out+1}")
        run ! in_container 'launch disconnected </dev/null; mcp-admin set sh --memory-mb=300' "${others[@]}"
        has "$output" "${causes[left_out]}"
    done
    run ! in_container 'launch disconnected </dev/null' "${RECIPE[@]}" --security-opt=no-new-privileges
    has "$output" 'no_new_privs disables setuid'
}

@test "the SDK's client, in an unprivileged container, calls a plugin through its socket; closing that ends the sandbox" {
    serve() {
        undo mcp-admin serve "$1" --user=lab-member --stop
        mapfile -t entry < <(mcp-admin serve "$1" --user=lab-member | jq -r '.mcpServers[] | .command, .args[]')
        folder=$(dirname "${entry[-1]#*:}")
        contained=(docker run --rm --interactive --user="$(id -u lab-member):$(getent group mcp-launch | cut -d: -f3)"
            --cap-drop=ALL --security-opt=no-new-privileges --network=none --read-only
            --volume="$SOURCE:$SOURCE:ro" --volume="$folder:$folder" "${IMAGE[@]}")
    }
    serve weather
    run -125 "${contained[@]}" mcp-launcher --profile=external --plugin=weather </dev/null
    has "$output" 'no_new_privs disables setuid'
    run -0 "${contained[@]}" node "$SOURCE/tests/client.mjs" --call get_weather '{"latitude": 1, "longitude": 2}' -- "${entry[@]}"
    has "$output" temperature
    eventually no_sandbox

    serve sh
    mkfifo "$BATS_TEST_TMPDIR/in" && out=$BATS_TEST_TMPDIR/out && touch "$out"
    "${contained[@]}" "${entry[@]}" <"$BATS_TEST_TMPDIR/in" >"$out" 3>&- &
    exec {input}>"$BATS_TEST_TMPDIR/in"
    tell 'id -un; exec sleep 999'
    PATIENCE=120 heard '^mcp-disconnected$'
    exec {input}>&-
    eventually no_sandbox
}
