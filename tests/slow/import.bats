#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2086,SC2153,SC2154
# mcp-admin import, and each client's format.
load ../add-helpers

HOME_=/home/lab-member
CURSOR=$HOME_/.cursor/mcp.json
CONFIGS=(.cursor/mcp.json .config/{Claude/claude_desktop_config,Code/User/mcp,zed/settings}.json .claude.json
    .gemini/settings.json .codex/config.toml)

import() { SUDO_UID=$(id -u lab-member) PATH=$PATH:/opt/python/bin mcp-admin import "$@"; }
saved() { as_member mkdir -p "${1%/*}" && as_member tee "$1" >/dev/null; }
entry() { jq -n --args '{command: "node", args: $ARGS.positional}' "$@"; }

# from_entry JSON: calls `tell` as the client would, from a rewritten entry.
from_entry() {
    local words
    mapfile -t words < <(jq -r '(.env // {} | to_entries[] | "\(.key)=\(.value)"), .command, .args[]' <<<"$1")
    client --call tell '{}' -- env "${words[@]}" | jq -r '.content[0].text'
}

# save_in_each_format: the table of servers on stdin, as each client or its user would save it.
save_in_each_format() {
    local servers
    servers=$(cat)
    with_comments() { sed -e '1a\  // mine' -e 's/^\( *[]}]\)$/\1 \/* end *\//' -e 's/"\r\?$/",/'; }
    echo "{\"mcpServers\": $servers}" | saved $CURSOR
    jq '{mcpServers: ., preferences: {}}' <<<"$servers" | saved .config/Claude/claude_desktop_config.json
    jq -j '{numStartups: 3, projects: {"/x": {mcpServers: .}}}' <<<"$servers" | saved ./.claude.json
    jq --tab '{ui: {theme: "é"}, mcpServers: .}' <<<"$servers" | saved .gemini/settings.json
    jq '{servers: map_values({type: (if .url then "http" else "stdio" end)} + .), inputs: []}' <<<"$servers" |
        with_comments | sed 's/$/\r/' | saved .config/Code/User/mcp.json
    jq '{context_servers: map_values({enabled: true} + .)}' <<<"$servers" | with_comments | saved .config/zed/settings.json
    /usr/bin/python3 -c 'import json, sys, tomlkit
print("# mine\n" + tomlkit.dumps({"model": "m", "mcp_servers": json.load(sys.stdin)}))' <<<"$servers" | saved .codex/config.toml
}

# entries_in FILE: how each of its servers is started. It shares no parser with the product's editor.
entries_in() {
    if [[ $1 == *.toml ]]; then
        /usr/bin/python3 -c 'import json, sys, tomllib; print(json.dumps(tomllib.load(sys.stdin.buffer)))'
    else
        node -p 'JSON.stringify(eval(`(${fs.readFileSync(0)})`))'
    fi <"$1" | jq -S '.mcpServers // .servers // .context_servers // .mcp_servers // .projects["/x"].mcpServers |
        map_values({command, args, env, url})'
}

setup() {
    printf '%s\n' "registry = $REGISTRY/npm/" "pypi-index-url = $REGISTRY/pypi/" >$REGISTRIES
    undo sh -c "cd /opt/plugins; for file in \$(grep -l ^callers *.conf); do mcp-admin remove --purge \${file%.conf}; done
        rm -rf $SHELF/*/* $HOME_/* $HOME_/.c[luo]* $HOME_/.gemini"
    cd $HOME_ && mkdir js docs && (cd js && node_project) && chown -R lab-member: .
}

@test "ten mixed entries in each format are imported by one command, answer from their new entries, and are put back" {
    cp -r js $SHELF/npm/tiny && wheel $SHELF/pypi kit 1.0
    mkdir py uv && for folder in py uv; do { echo "WHO = '$folder'" && cat "$SOURCE/tests/servers/who.py"; } >$folder/main.py; done
    printf '[project]\nname = "x"\nversion = "1"\n' >uv/pyproject.toml
    install js/server.js program && chown -R lab-member: .
    save_in_each_format <<END
{
  "My Notes": {"command": "npx", "args": ["-y", "tiny@1.0.0", "$HOME_/docs"]},
  "kit": {"command": "uvx", "args": ["kit@1.0"], "env": {"PATH": "/usr/bin:/bin:/usr/local/bin"}},
  "pipx": {"command": "pipx", "args": ["run", "--spec", "kit==1.0", "kit", "redis://localhost"]},
  "pong": {"command": "node", "args": ["~/js/server.js", "--api-key=x"], "env": {"KEY": "hunter2"}},
  "py": {"command": "python3", "args": ["\${HOME}/py/main.py"]},
  "uv": {"command": "uv", "args": ["--directory", "$HOME_/uv", "run", "main.py"]},
  "program": {"command": "$HOME_/program"},
  "far": {"url": "https://www.lab.test/mcp"},
  "box": {"command": "docker", "args": ["run", "-i", "x"]},
  "broken": {"command": "npx", "args": ["absent"]}}
END
    cp $CURSOR before
    sha256sum "${CONFIGS[@]}" >before.sums
    run -0 import --dry-run
    has "$output" "My Notes: npm:tiny@1.0.0 as my-notes, disconnected, share $HOME_/docs"
    has "$output" 'as pipx, local, host localhost:6379'
    has "$output" $'as pong-2, external, host *, env KEY\n      an argument looks like a secret'
    has "$output" 'far: stays as it is: it is a remote server'
    run -1 import </dev/null
    sha256sum --quiet --check before.sums

    run -1 import --yes
    has "$output" 'broken stays as it is: the download failed'
    same "$(grep -c 'rewrote 7 of' <<<"$output") $(grep -c 'adding broken' <<<"$output")" '7 1'
    same "$(diff before $CURSOR | grep -c '^>') $(stat -c %U $CURSOR{,.before-mcp-launcher} | uniq)" '7 lab-member'
    for file in "${CONFIGS[@]}"; do same "$(entries_in "$file")" "$(entries_in $CURSOR)"; done
    for pair in 'My Notes|"args":["/home/lab-member/docs"]' 'kit|kit 1.0' 'pipx|kit 1.0' 'pong|"key":"hunter2"' 'py|py' 'uv|uv' 'program|first'; do
        has "$(from_entry "$(entries_in $CURSOR | jq ".[\"${pair%%|*}\"]")")" "${pair#*|}"
    done
    run ! grep -r hunter2 /opt/plugins
    refused 125 'is not among its callers' as_user lab-colleague mcp-launcher --profile=external --plugin=kit

    sha256sum "${CONFIGS[@]}" >after.sums
    run -1 import --yes
    sha256sum --quiet --check after.sums
    run -0 import --undo
    sha256sum --quiet --check before.sums
}

@test "Codex's env_vars, as names or as tables, are passed on" {
    printf '[mcp_servers.a]\ncommand = "node"\nargs = ["~/js/server.js"]\nenv_vars = ["A", {name = "B", source = "local"}]\n' |
        saved .codex/config.toml
    run -0 import --dry-run
    has "$output" 'env A, env B'
}

@test "each client's file keeps its comments, order and encoding, and is restored byte for byte" {
    entry="\"command\": \"node\", /* why */ \"args\": [\"$HOME_/js/server.js\",],"
    printf '\xef\xbb\xbf// mine\r\n{"servers": {"a": {%s},},\r\n\t"inputs": []}' "$entry" | saved .config/Code/User/mcp.json
    printf '{"theme": "é", "context_servers": {"a": {%s}}} // end\n' "$entry" | saved .config/zed/settings.json
    printf '{"mcpServers": {"a": {%s}}}\n' "$entry" | iconv -t UTF-16 | saved .gemini/settings.json
    printf '{"projects": {"/x": {"mcpServers": {"a": {%s}}}}, "count": 1}' "$entry" | saved ./.claude.json
    printf '# mine\r\n[mcp_servers.a]\r\ncommand = "node" # why\r\nargs = [\r\n  "%s",\r\n]\r\n\r\n[other]\r\nb = 1\r\n' \
        $HOME_/js/server.js | saved .codex/config.toml
    printf '{"mcpServers": {"a": {%s}}}' "$entry" | saved docs/.mcp.json
    files=(.config/Code/User/mcp.json .config/zed/settings.json .gemini/settings.json .codex/config.toml)
    before=$(sha256sum "${files[@]}" docs/.mcp.json)
    run -0 import --yes
    same "$(grep -c 'adding a' <<<"$output") $(grep -c rewrote <<<"$output")" '1 5'
    same "$(<.config/zed/settings.json)" \
        "{\"theme\": \"é\", \"context_servers\": {\"a\": {\"command\": \"$LAUNCHER\", /* why */ \"args\": [\"--profile=external\", \"--plugin=a\"],}}} // end"
    has "$(<.codex/config.toml)" "command = \"$LAUNCHER\" # why"$'\r\n'
    has "$(from_entry "$(/usr/bin/python3 -c 'import json, tomllib
print(json.dumps(tomllib.load(open(".codex/config.toml", "rb"))["mcp_servers"]["a"]))')")" first
    as_member sed -i 's/"count": 1/"count": 2/' .claude.json
    run -0 import --undo
    same "$(sha256sum "${files[@]}" docs/.mcp.json)" "$before"
    has "$(<.claude.json)" "[\"$HOME_/js/server.js\"],}}}}, \"count\": 2}"
}

@test "a home, a dot-folder or a folder with a config needs a yes for that very folder" {
    as_member mkdir .config && as_member touch docs/.mcp.json && as_member ln -s .config innocent
    for folder in "$HOME_" $HOME_/.config $HOME_/innocent $HOME_/docs; do
        echo "{\"mcpServers\": {\"a\": {\"command\": \"node\", \"args\": [\"$HOME_/js/server.js\", \"$folder\"]}}}" | saved $CURSOR
        run -0 import --yes
        has "$output" 'a: stays as it is: it would share'
    done
    run -1 import <<<$'y\nn'
    [[ ! -e /opt/plugins/a.conf ]]
    run -0 import <<<$'y\ny'
    grep -q "^share = $HOME_/docs" /opt/plugins/a.conf
}

@test "a broken or oversized config, or a link to root's file, changes nothing; nor can an entry name root's program" {
    install -m 700 js/server.js /home/root/private && echo '{"mcpServers": {}}' >/srv/roots.json
    printf '{"mcpServers":\n {"a": {"command": "npx" "args": []}}}' | saved $CURSOR
    run -1 import --yes
    has "$output" 'mcp.json:2: a comma or } is missing'
    head -c 17M /dev/zero | saved $CURSOR
    run -1 import --yes
    has "$output" 'larger than 16 MB'
    for target in /srv/roots.json /etc/shadow; do
        as_member ln -sf $target $CURSOR
        run -1 import --yes
        has "$output" 'name a config of theirs'
        run -1 mcp-admin import --yes $CURSOR
    done
    rm $CURSOR && echo '{"mcpServers": {"a": {"command": "/home/root/private"}}}' | saved $CURSOR
    run import --yes
    has "$output" 'stays as it is'
    same "$(find /opt/plugins $HOME_ -name 'a.conf' -o -name '*.before-*')" ''
}

@test "client-config prints each client's own format" {
    manifest pong 'env = KEY'
    config() { mcp-admin client-config pong --client=$1; }
    same "$(config vscode | jq -c '.servers.pong | [.type, .env.KEY]')" '["stdio","${env:KEY}"]'
    same "$(config zed | jq -r .context_servers.pong.command) $(config gemini | jq -r .mcpServers.pong.env.KEY)" "$LAUNCHER \${KEY}"
    same "$(config codex | /usr/bin/python3 -c 'import sys, tomllib; print(tomllib.load(sys.stdin.buffer)["mcp_servers"]["pong"]["env_vars"])')" "['KEY']"
    has "$(config librechat)" $'mcpServers:\n  "pong":\n    type: "stdio"\n'
    run -2 config emacs
}

@test "a config's variables reach the plugin, and no helper that runs as root" {
    (cd js && starts_with 'if (process.env.SASL_PATH != "/mock") process.exit(3)')
    saved $CURSOR <<<"{\"mcpServers\": {\"s\": {\"command\": \"node\", \"args\": [\"$HOME_/js/server.js\", \"$HOME_/docs\"],
        \"env\": {\"SASL_PATH\": \"/mock\"}}}}"
    mv $HELPERS/shares{,.real} && undo mv $HELPERS/shares{.real,}
    printf '#!/bin/sh\nenv >>%s\nexec %s "$@"\n' "$BATS_TEST_TMPDIR/seen" $HELPERS/shares.real | install /dev/stdin $HELPERS/shares
    run -0 import --yes
    has "$(<"$BATS_TEST_TMPDIR/seen")" LC_ALL=C
    lacks "$(<"$BATS_TEST_TMPDIR/seen")" /mock
}

@test "a user who names a variable does not get root's" {
    saved $CURSOR <<<"{\"mcpServers\": {\"s\": {\"command\": \"node\", \"args\": [\"$HOME_/js/server.js\"], \"env\": {\"KEY\": \"mine\"}}}}"
    import --yes
    (cd js && starts_with 'if (process.env.KEY == "roots") process.exit(3)')
    export KEY=roots
    run -0 mcp-admin upgrade s --yes
    run -0 mcp-admin call s tell
    run -0 mcp-admin add s js --as-is --entry=server.js
    run -1 mcp-admin exec s -- printenv KEY </dev/null
    same "$(SUDO_UID=$(id -u lab-member) mcp-admin exec s -- printenv KEY </dev/null)" roots
    saved ./names.env <<<KEY
    run -1 mcp-admin set s --env-file=names.env
    SUDO_UID=$(id -u lab-member) run -0 mcp-admin set s --env-file=names.env
}

@test "a rewritten config is open to the same users as before" {
    for opening in 'setfacl -m u:nobody:r' 'chgrp mcp-launch'; do
        rm -f $CURSOR* && saved $CURSOR <<<"{\"mcpServers\": {\"s\": {\"command\": \"node\", \"args\": [\"$HOME_/js/server.js\"]}}}"
        chmod 600 $CURSOR && $opening $CURSOR && before=$(getfacl -p $CURSOR)
        run -0 import --yes
        grep -q mcp-launcher $CURSOR
        same "$(getfacl -p $CURSOR)" "$before"
    done
}

@test "the add that import advises keeps it back too, and the next import takes its plugin" {
    saved $CURSOR <<<"{\"mcpServers\": {\"s\": {\"command\": \"node\", \"args\": [\"$HOME_/js/server.js\"], \"env\": {\"KEY\": \"mine\"}}}}"
    (cd js && starts_with 'if (!process.env.DB_URL) throw Error("set DB_URL"); if (process.env.KEY == "roots") process.exit(3)')
    export KEY=roots
    run -1 import --yes
    has "$output" 'add --env=DB_URL'
    export DB_URL=1
    eval "$(sed -n "s/.*give that option to 'sudo \(.*\)', and import again/\1/p" <<<"$output") --env=DB_URL --profile=local --host=www.lab.test"
    run -1 mcp-admin exec s -- printenv KEY </dev/null
    run -0 import --yes
    same "$(jq -c .mcpServers.s.args $CURSOR)" '["--profile=local","--plugin=s"]'
    sed -i '/named by uid/d' /opt/plugins/s.conf
    same "$(mcp-admin exec s -- printenv KEY </dev/null)" roots
}

@test "one user's link does not choose another's config" {
    folder /srv/theirs && echo "{\"mcpServers\": {\"s\": {\"command\": \"node\", \"args\": [\"/srv/theirs/js/server.js\"]}}}" >/srv/theirs/mcp.json
    cp -r js /srv/theirs && chown -R lab-colleague: /srv/theirs && as_member ln -s /srv/theirs .cursor
    run -1 mcp-admin import --yes $CURSOR
    has "$output" 'leads to /srv/theirs/mcp.json'
    lacks "$(</srv/theirs/mcp.json)" mcp-launcher
    run -0 mcp-admin import --yes /srv/theirs/mcp.json
    has "$(</srv/theirs/mcp.json)" mcp-launcher
}

@test "a folder that holds a link to a config, or shows a home by another mount, needs a yes of its own" {
    with_folder() { jq -n --args '{mcpServers: {a: {command: "node", args: $ARGS.positional}}}' $HOME_/js/server.js "$1"; }
    with_folder $HOME_/docs | saved $HOME_/real.json
    as_member ln -s ../real.json docs/hop.json && as_member ln -s docs/hop.json named.json
    run -0 import --dry-run real.json
    lacks "$output" 'it would share'
    run -0 import --dry-run named.json
    has "$output" "holds a client's config"

    folder /srv/again && with_folder /srv/again | saved $HOME_/real.json
    run -0 import --dry-run real.json
    lacks "$output" 'it would share'
    as_member mkdir .config
    for pair in ':a whole home' '.config:a dot-folder'; do
        mount --bind $HOME_/${pair%:*} /srv/again
        run import --dry-run real.json
        umount /srv/again
        has "$output" "which is ${pair#*:}"
    done
}

@test "an entry is the same plugin whatever the order of its variables" {
    for names in 'A: "1", B: "2"' 'B: "2", A: "1"'; do
        jq -n "{mcpServers: {a: {command: \"node\", args: [\"$HOME_/js/server.js\"], env: {$names}}}}" | saved $CURSOR
        run -0 import --yes
        grep -q -- '--plugin=a"' $CURSOR
        import --undo
    done
}

@test "a script that another plugin can write needs a yes of its own, even if both are in one config" {
    as_member cp -r js docs/js
    echo "{\"mcpServers\": {\"a\": $(entry $HOME_/js/server.js $HOME_/docs), \"b\": $(entry $HOME_/docs/js/server.js),
        \"c\": $(entry $HOME_/js/server.js)}}" | saved $CURSOR
    as_member truncate -s 400M docs/js/padding
    run -1 import --yes
    rm docs/js/padding
    has "$output" "b stays as it is: it would copy $HOME_/docs/js, which the plugin a can change; import without --yes"
    [[ ! -e /opt/plugins/b && -e /opt/plugins/c ]]
    run -0 import <<<$'y\ny'
    [[ -e /opt/plugins/b ]]
}

@test "so does a script that a server could write in its trial, though that failed" {
    as_member cp -r js docs/js && as_member cp -r js broken && echo 'process.exit(1)' >broken/server.js
    folder /srv/view && mount --bind docs /srv/view && undo umount /srv/view
    echo "{\"mcpServers\": {\"a\": $(entry $HOME_/broken/server.js $HOME_/docs), \"b\": $(entry /srv/view/js/server.js),
        \"c\": $(entry $HOME_/js/server.js)}}" | saved $CURSOR
    run -1 import --yes
    has "$output" 'which the plugin a can change'
    [[ ! -e /opt/plugins/a && ! -e /opt/plugins/b && -e /opt/plugins/c ]]
}

@test "a small config cannot use up root's memory" {
    for pair in 100:0 50000:1; do
        { yes a. | head -${pair%:*} | tr -d '\n' && echo 'a = 1'; } | saved .codex/config.toml
        run -${pair#*:} import --dry-run
    done
    has "$output" 'takes too much memory'
}
