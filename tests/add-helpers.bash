# shellcheck shell=bash disable=SC2034,SC2154
# For the tests of `mcp-admin add`: a registry in the lab, and a project to add as the plugin `new`.
load "$(dirname "${BASH_SOURCE[0]}")/helpers"

REGISTRY=https://www.lab.test:8443
REGISTRIES=/etc/mcp-launcher/registries
SHELF=/srv/registry

setup_file() {
    mkdir -p $SHELF/{npm,pypi,git}
    ip netns exec world /usr/bin/python3 "$SOURCE/tests/lab/registry.py" /run/lab/server.{crt,key} $SHELF \
        &>/run/lab/registry.log 3>&- &
    echo $! >$SHELF/pid
    eventually sh -c "$REACH connect,www.lab.test,8443 | grep -q open"
}

teardown_file() {
    kill "$(cat $SHELF/pid)"
    rm -rf $SHELF $REGISTRIES
}

setup() {
    printf '%s\n' "registry = $REGISTRY/npm/" "pypi-index-url = $REGISTRY/pypi/" >$REGISTRIES
    undo sh -c "mcp-admin remove --purge new 2>/dev/null; rm -rf $SHELF/*/*"
    mkdir "$BATS_TEST_TMPDIR/my project" && cd "$BATS_TEST_TMPDIR/my project" || return
}

add() { PATH=$PATH:/opt/python/bin mcp-admin add new "$@"; }

# call TOOL [JSON]: through the SDK, with the very entry that client-config prints.
call() {
    local entry
    mapfile -t entry < <(mcp-admin client-config new | jq -r '.mcpServers.new | .command, .args[]')
    client --call "$1" "${2:-"{}"}" -- "${entry[@]}" | jq -r '.content[0].text'
}

# node_project [JSON]: tiny.js as server.js, with these members in its package.json.
node_project() {
    cp "$SOURCE/tests/servers/tiny.js" server.js
    jq -n "{name: \"tiny\", version: \"1.0.0\", main: \"server.js\"} + ${1:-"{}"}" >package.json
}

commit() {
    git init -q -b main && git add -A
    git -c user.name=lab -c user.email=lab@lab.test commit -qm "$1"
}
