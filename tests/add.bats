#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# mcp-admin add: from each kind of source to a server that the SDK can use.
load add-helpers

@test "npm: server-memory works from the printed entry, and keeps its data when added again" {
    # On an emulated CPU, npm takes minutes over this many packages.
    run -0 --separate-stderr add npm:@modelcontextprotocol/server-memory --time-limit=900
    same "$(jq -c . <<<"$output")" \
        "{\"mcpServers\":{\"new\":{\"command\":\"$LAUNCHER\",\"args\":[\"--profile=disconnected\",\"--plugin=new\"]}}}"
    has "$stderr" 'its tools: create_entities, '
    same "$(stat -c '%U %a' /opt/plugins/new.conf)" 'root 600'
    has "$(call create_entities '{"entities": [{"name": "a", "entityType": "b", "observations": ["kept"]}]}')" kept
    run -0 add npm:@modelcontextprotocol/server-memory@2026.8.31 --time-limit=900
    has "$(call read_graph)" kept
    run -0 mcp-admin doctor lab-member
    mcp-admin list | grep -E '^new +disconnected +npm:@modelcontextprotocol/server-memory@2026.8.31 2026.8.31$'
}

@test "a Node project from a local git URL is built, at the ref asked for, and its commit recorded" {
    node_project '{bin: {tiny: "dist/cli.js"}, main: "wrong.js", devDependencies: {ms: "*"}, dependencies: {bytes: "*"},
        scripts: {build: "node -r ms -e 0 && test $CI = true && mkdir dist && cp server.js dist/cli.js"}}'
    commit first && git tag v1
    sed -i s/first/second/ server.js && commit second
    chown -R lab-member .
    run -0 add "git:file://$PWD#v1"
    has "$(call tell)" first
    has "$(mcp-admin list)" "$(git -c safe.directory='*' --git-dir=.git rev-parse v1)"
    same "$(ls /opt/plugins/new/node_modules)" bytes
    run -0 add "git:$PWD"
    has "$(call tell)" second
    run -1 add "git:$PWD#absent"
    has "$output" "no branch, tag or commit 'absent'"
}

@test "a git URL's password is used, and kept nowhere" {
    node_project '{scripts: {postinstall: "grep -rs ses[a]me .git ~ /tmp /proc/self/environ; true"}}' && commit first
    git clone -q --bare . $SHELF/git/tiny && git -C $SHELF/git/tiny update-server-info
    run -0 add git:https://user:sesame@www.lab.test:8443/private/git/tiny
    lacks "$output" sesame
    has "$(call tell)" first
    run ! grep -r sesame /opt/plugins/new /opt/plugins/new.conf
}

@test "Node: two programs need --entry" {
    node_project '{bin: {one: "absent.js", two: "server.js"}}'
    run -1 add .
    has "$output" 'several programs (one, two); choose one with --entry'
    run -0 add . --entry two
}

@test "a .so file, and a folder with plugin.so" {
    run -0 add /opt/plugins/weather.so --profile=external
    has "$(call get_weather '{"latitude": 1, "longitude": 2}')" temperature
    cp /opt/plugins/weather.so plugin.so
    run -1 add .
    has "$output" 'mcp-admin remove new'
    mcp-admin remove new
    run -0 add .
    has "$output" 'its tools: get_weather'
}

@test "arguments and variables reach the server as text; the entry names what the client must pass" {
    node_project
    run -0 --separate-stderr add . --env=KEY --env=FIXED=hunter2 -- '$(id) "a" # b' --profile=x '' é
    same "$(jq -c .mcpServers.new.env <<<"$output")" '{"KEY":"${KEY}"}'
    lacks "$output$stderr" hunter2
    same "$(KEY=mine call tell | jq -c '[.args, .key]')" '[["$(id) \"a\" # b","--profile=x","","é"],"mine"]'
    run -2 add . -- $'a\nbind = /home'
}

@test "adding again keeps the operator's edits, and changes only what the flags ask for" {
    node_project
    run -0 add . --env=KEY=old -- one
    printf '# mine\r\nMemory-MB = 700\r\narg = two' >>/opt/plugins/new.conf
    sed -i s/first/second/ server.js
    run -0 add .
    same "$(call tell)" '{"edition":"second","args":["one","two"],"key":"old"}'
    run -0 add . --profile=local --env=KEY=new -- three
    same "$(call tell)" '{"edition":"second","args":["three"],"key":"new"}'
    same "$(grep -c -e '^# mine' -e '^Memory-MB = 700' -e '^profiles = local$' -e '^# Added' /opt/plugins/new.conf)" 4
}

@test "a server that fails or stays silent is not installed, and its stderr is shown" {
    node_project
    run -0 add .
    echo 'console.error("needs a licence key"); process.exit(1)' >server.js
    run -1 add . -- changed
    has "$output" 'needs a licence key'
    echo 'setInterval(() => {}, 1000)' >server.js
    run -1 add .
    has "$output" 'within 10 seconds'
    same "$(call tell)" '{"edition":"first","args":[]}'
}

@test "an add that is interrupted or killed leaves the earlier version, and no mount" {
    node_project
    run -0 add .
    node_project '{scripts: {build: "echo building; test -e finish || sleep 600"}}' && sed -i s/first/second/ server.js
    for signal in TERM KILL; do
        setsid mcp-admin add new . --time-limit=600 &>"$BATS_TEST_TMPDIR/$signal.log" 3>&- &
        started+=($!)
        PATIENCE=120 eventually grep -qs '^ *building$' "$BATS_TEST_TMPDIR/$signal.log"
        run -1 add .
        has "$output" 'another mcp-admin is working on new'
        kill -$signal -- -$!
        wait $! || true
        eventually no_sandbox
        has "$(call tell)" first
        run ! grep mcp-add /proc/mounts
    done
    touch finish
    run -0 add .
    has "$(call tell)" second
}

@test "a registry on the LAN needs --local-registry" {
    printf 'registry=https://lan.lab.test:8443/npm/\n' >$REGISTRIES
    node_project '{dependencies: {bytes: "*"}}' && echo fetch-retries=0 >npmrc && mv npmrc .npmrc && commit first
    run -1 add git:.
    has "$output" --local-registry
    run -0 add git:. --local-registry
}

@test "a wrong command line is refused before anything is done" {
    for source in npm:--global 'npm:a@git+https://x' pypi:-e 'git:ext::sh -c id' git:https://x#-b absent /etc/passwd; do
        run -2 add "$source"
    done
    run -2 mcp-admin add ../x .
    run -2 add . --profile=root
    run -2 add . --size-limit=0
    run -2 add . --frobnicate=1
    run -1 add npm:absent --bind=/var/lib
    has "$output" 'would expose'
    run -1 as_member mcp-admin add new /tmp
    has "$output" sudo
    run ! ls /opt/plugins/new*.conf
}

@test "an upgrade can make a workspace read-only, and if its files cannot be placed it changes nothing" {
    folder '/srv/a (b)' disconnected
    node_project
    run -0 add . '--bind=/srv/a (b):/data'
    chmod 640 /opt/plugins/new.conf
    run -0 add . '--ro-bind=/srv/a (b):/data'
    same "$(grep bind /opt/plugins/new.conf) $(stat -c %a /opt/plugins/new.conf)" 'ro-bind = /srv/a (b):/data 640'
    before=$(cat /opt/plugins/new.conf)
    undo umount /opt/plugins/new
    mount --bind /opt/plugins/new /opt/plugins/new
    run -1 add . --profile=external
    same "$(cat /opt/plugins/new.conf)" "$before"
}
