#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Real Node and Python servers, unchanged, driven by the official SDK.
load helpers

POSTGRES=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
RUNTIME='ro-bind = /opt/python:/runtime'

setup_file() {
    mkdir /opt/plugins/real
    cp -r "$SOURCE"/tests/{node_modules,servers/*} /opt/plugins/real
    chmod -R go-w /opt/plugins/real
}

teardown_file() {
    rm -rf /opt/plugins/real /var/lib/mcp-launcher/*/*.real.*
}

server() { manifest real 'command = node' "arg = /app/node_modules/.bin/mcp-server-$1" "${@:2}"; }

# call PROFILE TOOL JSON [FLAG...]: the text of the tool's result.
call() {
    local -
    set -o pipefail
    client --call "$2" "$3" -- mcp-launcher --profile="$1" --plugin=real "${@:4}" |
        jq -er 'select(.isError | not) | .content[0].text'
}

postgres() { as_user postgres "$POSTGRES/$1" "${@:2}" 3>&-; }

@test "server-everything answers, and sees only the variables that it was given" {
    server everything 'env = API_KEY'
    same "$(call disconnected echo '{"message": "héllo"}')" 'Echo: héllo'
    API_KEY=mine OTHER=private run -0 call external get-env '{}'
    has "$output" '"API_KEY": "mine"'
    lacks "$output" private
}

@test "server-filesystem edits a workspace, which its owner can still edit and commit" {
    folder /srv/work
    chown lab-member /srv/work && cd /srv/work
    as_member sh -c 'git init -q 2>/dev/null && echo old >notes'
    setfacl -R -m u:mcp-disconnected:rwX,d:u:mcp-disconnected:rwX,d:u:lab-member:rwX /srv/work
    server filesystem 'arg = /project' 'bind = /srv/work:/project'
    run -0 call disconnected write_file '{"path": "/project/notes", "content": "new"}'
    run -0 call disconnected write_file '{"path": "/project/fresh", "content": "new"}'
    same "$(cat notes) $(stat -c %U fresh)" 'new mcp-disconnected'
    run -0 as_member sh -c 'echo more >>notes && echo more >>fresh && git add .'

    manifest sh 'bind = /srv/work:/project'
    run -128 jailed disconnected 'git -C /project status'
    has "$output" 'dubious ownership'
    manifest sh 'bind = /srv/work:/project' env\ =\ GIT_CONFIG_{COUNT=1,KEY_0=safe.directory,VALUE_0=/project}
    run -0 jailed disconnected 'git -C /project status'
}

@test "server-memory keeps its data over a restart, and another instance does not see it" {
    server memory 'state = yes' 'env = MEMORY_FILE_PATH=/mcp/home/memory.jsonl'
    run -0 call disconnected create_entities \
        '{"entities": [{"name": "launcher", "entityType": "program", "observations": ["small"]}]}'
    has "$(call disconnected read_graph '{}')" small
    run -0 call disconnected read_graph '{}' --instance=other
    lacks "$output" small
}

@test "server-postgres queries with no network, and again after PostgreSQL restarts" {
    install -d -o postgres /run/postgresql /srv/postgres && cd /srv/postgres
    undo rm -r /run/postgresql /srv/postgres
    undo postgres pg_ctl -s -D /srv/postgres/data stop -m immediate
    postgres initdb --no-sync --auth=peer data >/dev/null
    postgres pg_ctl -s -D data -l log -o "-h ''" start
    postgres psql -q -c 'CREATE DATABASE orders' -c '\c orders' -c 'CREATE TABLE orders AS SELECT 41 AS id' \
        -c 'CREATE ROLE "mcp-disconnected" LOGIN' -c 'GRANT SELECT ON orders TO "mcp-disconnected"'
    url='arg = postgresql://mcp-disconnected@%2Frun%2Fpostgresql/orders'
    query='{"sql": "SELECT id + 1 AS answer FROM orders"}'

    server postgres "$url"
    run ! call disconnected query "$query"
    server postgres "$url" 'socket = /run/postgresql'
    has "$(call disconnected query "$query")" '"answer": 42'
    refused 125 'socket would open this host to external' launch external real

    manifest sh 'socket = /run/postgresql'
    start disconnected sh
    tell "$POSTGRES/psql -At orders -c 'SELECT id FROM orders' -c 'DELETE FROM orders' 2>&1"
    heard 'permission denied'
    postgres pg_ctl -s -D data -l log restart
    tell "$POSTGRES/psql -At orders -c 'SELECT id * 2 FROM orders'"
    heard 82
    has "$(call disconnected query "$query")" '"answer": 42'
}

@test "a server on the Python SDK answers, from a Python outside /usr" {
    manifest real 'command = python' 'arg = /app/python-sdk.py' "$RUNTIME"
    same "$(call disconnected greet '{"name": "you"}')" 'hello you, from mcp-disconnected'
}

@test "ordinary things work in Node" {
    manifest real 'command = node' 'arg = ordinary.mjs'
    same "$(launch external real)" 'all done'
}

# multiprocessing listens on a Unix socket, for which an older kernel needs a host line.
host_line() { linux_at_least 6.12 || echo 'host = api.open-meteo.com'; }

@test "ordinary things work in the host's Python" {
    manifest real 'command = python3' 'arg = ordinary.py' "$(host_line)"
    same "$(launch external real)" 'all done'
}

@test "ordinary things work in a Python outside /usr" {
    manifest real 'command = python' 'arg = ordinary.py' "$RUNTIME" "$(host_line)"
    same "$(launch external real)" 'all done'
}

@test "npx runs a package of the plugin, and uvx starts" {
    manifest real 'command = npx' 'arg = mcp-server-everything'
    same "$(call disconnected echo '{"message": "npx"}')" 'Echo: npx'
    manifest real 'command = uvx' 'arg = --offline' 'arg = python' 'arg = -cprint(6 * 7)' "$RUNTIME"
    same "$(launch disconnected real)" 42
}

@test "tokens seeded into a home, as the manual shows, are there at the first launch" {
    undo sh -c 'rm -rf /var/lib/mcp-launcher/*/*.sh.*'
    manifest sh 'state = yes'
    home=/var/lib/mcp-launcher/external/$(id -u lab-member).sh.default
    as_user mcp-external sh -c "mkdir -p $home/.config && cat >$home/.config/token.json" <<<seeded
    same "$(jailed external 'cat ~/.config/token.json')" seeded
}

@test "twenty Node servers run at once under one profile" {
    server memory
    outputs=()
    for _ in {1..20}; do
        start disconnected real
        tell '{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
        outputs+=("$out")
    done
    for out in "${outputs[@]}"; do heard '"result"'; done
    same "$(pgrep -c -u mcp-disconnected -f mcp-server-memory)" 20
}
