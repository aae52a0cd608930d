# shellcheck shell=bash disable=SC2034,SC2154
# For the tests of `mcp-admin add`: a registry in the lab, and a project to add as the plugin `new`.
load "$(dirname "${BASH_SOURCE[0]}")/helpers"

REGISTRY=https://www.lab.test:8443
REGISTRIES=/etc/mcp-launcher/registries
SHELF=/srv/registry

setup_file() {
    # Each of the many commands would otherwise compile the tool afresh.
    /usr/bin/python3 -m compileall -q /usr/local/share/mcp-launcher/mcp_admin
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
    undo sh -c "mcp-admin remove --purge new 2>/dev/null; rm -rf $SHELF/*/* $SHELF/index"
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

# serve_repository FOLDER NAME: it is then at $REGISTRY/git/NAME.
serve_repository() { git clone -q --bare "$1" "$SHELF/git/$2" && git -C "$SHELF/git/$2" update-server-info; }

# starts_with JAVASCRIPT: what server.js does first. It may set process.env.KEY, which `tell` gives back.
starts_with() { { echo "$1;" && tail -n +2 "$SOURCE/tests/servers/tiny.js"; } >server.js; }
told() { call tell | jq -r ".${1:-key}"; }

# wheel FOLDER NAME VERSION [TAG [METADATA-LINE]]: its module says where it came from.
wheel() (
    mkdir -p "$1" && target=$(realpath "$1") && cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" && mkdir "$2-$3.dist-info" || exit
    { echo "WHO = '$2 $3 from ${target##*/}'" && cat "$SOURCE/tests/servers/who.py"; } >"$2.py"
    printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s\n' "$2" "$3" "${5-}" >"$2-$3.dist-info/METADATA"
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: %s\n' "${4:-py3-none-any}" >"$2-$3.dist-info/WHEEL"
    printf '[console_scripts]\n%s = %s:main\n' "$2" "$2" >"$2-$3.dist-info/entry_points.txt"
    : >"$2-$3.dist-info/RECORD"
    /usr/bin/python3 -m zipfile -c "$target/$2-$3-${4:-py3-none-any}.whl" ./*
)

# serve then writes its units, and nothing runs them.
pretend_systemd() {
    mkdir -p /run/systemd/system && mount --bind /bin/true /usr/bin/systemctl
    undo sh -c 'mcp-admin remove new; umount /usr/bin/systemctl; rmdir /run/systemd/system'
}

sudo() { "$@"; }

# advice TEXT PATTERN: what matches the pattern in the line of $output that has the text, or in its fix.
advice() {
    sed -z 's/\n *fix:/;/g' <<<"$output" | grep -F -- "$1" | grep -oP -- "$2" ||
        { printf 'got:\n%s\nwithout %s about: %s\n' "$output" "$2" "$1" >&2 && return 1; }
}

# obey TEXT...: runs what is advised about each of these faults. A command that several share runs once.
obey() {
    local text commands
    commands=$(for text; do advice "$text" "(?<=')sudo (?:[^' ]| '[^']*'| )*(?=')" || exit; done)
    eval "$(sed 's/USER/lab-member/; s|SOURCE|/opt/plugins/pong.so --no-trial|' <<<"$commands" | awk '!seen[$0]++')"
}
