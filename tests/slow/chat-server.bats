#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The recipes of mcp-launcher-server(7), as they are installed. Each test goes on from the one before.
load ../add-helpers

PAGE=/usr/local/share/man/man7/mcp-launcher-server.7
BACKEND=/srv/backend
STATE=/var/lib/mcp-launcher

setup() { cd $BACKEND 2>/dev/null || true; }

# Each is named by the comment on its first line.
save_recipes() {
    sed 's/\\e/\\/g' $PAGE | awk '/^\.Ed/ { file = "" } file { print >file }
        /^\.Bd/ { getline; file = $2; sub(/,$/, "", file); print >file }'
}

backend() { as_user chat "$@"; }
scene() { backend node chat-users.mjs "$1"; }
unpacked() { (cd /opt/plugins/memory && find . -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum); }

@test "the recipe sets up three plugins for a system account, and leaves nothing in its trees" {
    printf '%s\n' "registry = $REGISTRY/npm/" >"$REGISTRIES"
    mkdir $BACKEND /srv/report && cd $BACKEND && save_recipes
    cp "$SOURCE/tests/chat-users.mjs" . && ln -s "$SOURCE/tests/node_modules" .
    cp "$SOURCE/tests/servers/report.mjs" /srv/report
    jq '{name: "report", version: "1.0.0", main: "report.mjs", dependencies: .dependencies | {"@modelcontextprotocol/sdk"}}' \
        "$SOURCE/tests/package.json" >/srv/report/package.json
    sh -e setup.sh
    (($(id -u chat) < 1000))
    same "$(find /srv/chat -mindepth 2)" ''
    same "$(mcp-admin doctor chat | grep -c 'plugin \(files\|memory\|report\): accepted')" 3
}

@test "20 users have 3 plugins each; one passes the quota, and one is erased without a trace" {
    erased=$(scene crowd)
    grep -rqF '<secret of User 2@' $STATE/disconnected/*.memory.*
    run -1 grep -rlF -e '<secret of User 1@' -e "$erased" $STATE /srv/chat
    same "$(find $STATE /srv/chat -name "*$erased*")" ''
}

@test "the gateway gives each token its user's home and keys, and nobody else's session" {
    jq -n '{one: {user: "User 2@example.org", keys: {API_KEY: "new-key"}}, two: {user: "User 3@example.org"}}' >tokens.json
    setpriv --reuid=chat --regid=chat --init-groups node gateway.mjs 3>&- &
    started+=($!)
    eventually sh -c "$REACH connect,127.0.0.1,8931 | grep -q open"
    scene gateway
    eventually no_sandbox
}

@test "a backup restores every plugin, home and folder on a host that had none" {
    mkdir backup && cd backup && sh -e ../backup.sh
    same "$(tar -tf disconnected.tar | grep -c shares)" 0
    before=$(backend mcp-launcher --profile=disconnected --plugin=memory --homes | jq -c 'map([.instance, .last_used])')
    mcp-admin teardown && userdel chat && rm -r $STATE /opt/plugins /etc/mcp-launcher /srv/chat
    mcp-admin setup
    sh -e ../restore.sh
    same "$(backend mcp-launcher --profile=disconnected --plugin=memory --homes | jq -c 'map([.instance, .last_used])')" "$before"
    cd .. && scene lastUser
    mcp-admin doctor chat
}

@test "a packed plugin has the same bytes on a host with no registry" {
    before=$(unpacked)
    sh -e pack.sh
    rm -r "$REGISTRIES" /opt/plugins/{memory,memory.conf} && mv /opt/plugins/.versions{,.away}
    undo sh -c 'rm -r /opt/plugins/.versions && mv /opt/plugins/.versions.away /opt/plugins/.versions'
    unshare --net sh -ec 'ip link set lo up; sh -e unpack.sh'
    same "$(unpacked)" "$before"
    run ! as_member ls /opt/plugins/.versions
    SUDO_UID=$(id -u chat) mcp-admin call memory read_graph
}

@test "homes that have long been unused are erased, and the filter keeps what calls for a person" {
    listen_to_syslog
    homes=("$STATE"/disconnected/*.memory.*)
    touch -d '91 days ago' "${homes[0]}" && touch -d '89 days ago' "${homes[1]}"
    backend sh -e expire.sh
    same "$(echo $STATE/disconnected/*.memory.*)" "${homes[*]:1}"
    run -125 launch disconnected memory
    mcp-admin set memory --state-mb=11
    audited '.operation == "set"'
    same "$(cut -d' ' -f2- "$syslog" | jq -c -f alert.jq | jq -r '.code // .operation' | xargs)" 'not-a-caller set'
    codes=$(grep -v operation alert.jq | grep -oP '"\K[a-z-]+(?=")')
    has "$codes" no-firewall
    run -1 grep -vxFf <(sed -n 's/^.It Li //p' "$SOURCE/man/mcp-launcher.1") <<<"$codes"
}

@test "a trial gets empty folders under any profile, and the site's limits hold no step of an installation" {
    undo mcp-admin remove --purge new
    undo sed -i '$d' /etc/mcp-launcher/defaults.conf
    echo 'nice = 9' >>/etc/mcp-launcher/defaults.conf
    mkdir "$BATS_TEST_TMPDIR/new" && cd "$BATS_TEST_TMPDIR/new"
    node_project '{scripts: {postinstall: "nice >niceness"}}'
    starts_with 'require("fs").writeFileSync("/output/tried", "")'
    add . --profile=external --callers=chat --instance-share=/srv/chat/output:/output
    same "$(find /srv/chat -name tried -o -name add-trial) $(</opt/plugins/new/niceness)" " $(nice)"
}

@test "LibreChat's own schema keeps every member of its entries, which launch once a user is filled in" {
    mcp-admin client-config --client=librechat memory report >librechat.yaml
    NODE_PATH=/run/lab/checkout/tests/librechat/node_modules run -0 node -e '
        const entries = require("js-yaml").load(require("fs").readFileSync("librechat.yaml", "utf8"))
        const { mcpServers } = require("librechat-data-provider").configSchema.strict().parse({ version: "1.3.0", ...entries })
        require("assert").deepStrictEqual(mcpServers, entries.mcpServers)
        console.log(JSON.stringify(mcpServers))'
    same "$(jq -c '.report | [.startup, .env, (.customUserVars | keys)]' <<<"$output")" '[false,{"API_KEY":"{{API_KEY}}"},["API_KEY"]]'
    mapfile -t entry < <(jq -r '.memory | .command, .args[]' <<<"$output")
    refused 125 '[usage]' backend "${entry[@]}"
    backend node "$SOURCE/tests/client.mjs" --call read_graph '{}' -- "${entry[@]/'{{LIBRECHAT_USER_ID}}'/65f1c0ffee0123456789abcd}"
    test -d $STATE/disconnected/"$(id -u chat)".memory.65f1c0ffee0123456789abcd
}
