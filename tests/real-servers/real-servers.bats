#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# Published servers, unchanged. Each is added by one command that says only what it is granted, and is
# then called through the entry that client-config prints. All else must come from known-servers.toml.
load ../helpers

HERE=$SOURCE/tests/real-servers
DOWNLOADS=$SOURCE/build/tests/real-servers
STAGE=/srv/stand-ins
NAMES=(npm.lab.test mcp.lab.test api.github.com context7.com api.notion.com api.tavily.com
    api.firecrawl.dev sentry.io oauth.lab.test login.lab.test)
ADDRESS=203.0.113.11
PAGE=http://v4.lab.test:8080/
WORDS='Sandboxed browsers render readable text'
POSTGRES=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)

# For a package whose `engines` asks for more than Node 20.
NODE_22=--runtime=/opt/runtimes/node22

# serve PORT PYTHON-ARGUMENT...: on the neighbour, until the last test has ended.
serve() {
    ip netns exec world /usr/bin/python3 "${@:2}" &>"$STAGE/$1.log" 3>&- &
    echo $! >>$STAGE/pids
    eventually sh -c "$REACH connect,$ADDRESS,$1 | grep -q open"
}

setup_file() {
    mkdir -p $STAGE/{www,pypi} && cd $STAGE || return
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=stand-ins \
        -keyout key -out cert -CA /usr/local/share/ca-certificates/lab.crt -CAkey /run/lab/ca.key \
        -addext basicConstraints=CA:FALSE -addext "subjectAltName=$(IFS=, && echo "${NAMES[*]/#/DNS:}")"
    echo "<body style='font: 40px sans-serif'>$WORDS" >www/index.html
    serve 8080 -m http.server -d www 8080
    mount --mkdir --bind "$DOWNLOADS/python" /opt/python
    serve 8443 "$SOURCE/tests/lab/registry.py" /run/lab/server.{crt,key} $STAGE
    serve 8444 "$HERE/stand-ins.py" cert key 8444 "$DOWNLOADS/npm"
    # The stand-in for Open-Meteo already has the neighbour's port 443.
    world iptables -t nat -A PREROUTING -d $ADDRESS -p tcp --dport 443 -j DNAT --to-destination $ADDRESS:8444

    echo "$ADDRESS ${NAMES[*]}" >>/run/lab/names
    kill -HUP "$(ss -Hlunp src 127.0.0.53:53 | grep -oP 'pid=\K\d+')"
    eventually getent hosts npm.lab.test
    printf '%s\n' 'registry = https://npm.lab.test/' 'pypi-index-url = https://www.lab.test:8443/pypi/' \
        >/etc/mcp-launcher/registries
}

teardown_file() {
    xargs kill <$STAGE/pids
    umount -l /opt/python
    rm -rf $STAGE /etc/mcp-launcher/registries
}

# add SOURCE GRANT...: as the plugin `real`, or NAME. An npm package gets the version that package.json pins.
add() {
    local from=$1 name=${NAME:-real}
    [[ $from != npm:* ]] || from+=@$(jq -er ".dependencies[\"${1#npm:}\"]" "$HERE/package.json")
    undo sh -c "mcp-admin remove --purge $name >/dev/null 2>&1 || true"
    PATH=$PATH:/opt/python/bin mcp-admin add "$name" "$from" "${@:2}" 3>&-
}

# results TOOL JSON [TOOL JSON]...: the last result, if none is an error. As a client would, it fills
# in each variable that the entry asks for, with the token that the stand-ins want.
results() {
    local entry command steps=() answers
    entry=$(mcp-admin client-config real | jq .mcpServers.real)
    mapfile -t command < <(jq -r '(.env // {} | keys[] + "=sesame"), .command, .args[]' <<<"$entry")
    while (($#)); do steps+=(--call "$1" "$2") && shift 2; done
    answers=$(client "${steps[@]}" -- env "${command[@]}" 3>&-) || return
    jq -se 'all(.isError | not)' <<<"$answers" >/dev/null || { echo "$answers" >&2 && return 1; }
    tail -1 <<<"$answers"
}

# call TOOL JSON [TOOL JSON]...: the text of the last result.
call() (set -o pipefail && results "$@" | jq -r '.content[].text')

# screenshot TOOL JSON [TOOL JSON]...: the first line of text in the last result's picture.
screenshot() {
    results "$@" | jq -r '.content[] | select(.type == "image") | .data' | base64 -d |
        OMP_THREAD_LIMIT=1 tesseract - - 2>/dev/null | head -1
}

# The member's folder /srv/work, shared as the manual says.
workspace() {
    folder /srv/work disconnected
    chown lab-member /srv/work && cd /srv/work || return
}

# browse LOG: as the member's browser, opens the authorization URL once a plugin has written it there.
browse() {
    local link='https://login\.lab\.test/authorize?[^[:space:]]*'
    eventually grep -qs "$link" "$1" || { cat "$1" >&2 && return 1; }
    as_member curl -fsSL --noproxy '*' --max-time 15 --cookie user=member "$(grep -om1 "$link" "$1")"
}

# The authorization server's [clients, authorization requests, tokens].
counts() { curl -fsS --noproxy '*' https://login.lab.test/counts; }

postgres() { as_user postgres "$POSTGRES/$1" "${@:2}" 3>&-; }

@test "@modelcontextprotocol/server-filesystem writes to a workspace" {
    workspace
    add npm:@modelcontextprotocol/server-filesystem --bind=/srv/work -- /srv/work
    has "$(call write_file '{"path": "/srv/work/notes", "content": "written"}')" 'Successfully wrote'
    same "$(as_member cat notes)" written
}

@test "@modelcontextprotocol/server-memory remembers over a restart" {
    add npm:@modelcontextprotocol/server-memory
    call create_entities '{"entities": [{"name": "it", "entityType": "program", "observations": ["small"]}]}'
    has "$(call read_graph '{}')" small
}

@test "@modelcontextprotocol/server-sequential-thinking counts a thought" {
    add npm:@modelcontextprotocol/server-sequential-thinking
    has "$(call sequentialthinking \
        '{"thought": "first", "thoughtNumber": 1, "totalThoughts": 2, "nextThoughtNeeded": true}')" \
        '"thoughtHistoryLength": 1'
}

@test "@modelcontextprotocol/server-github lists commits" {
    add npm:@modelcontextprotocol/server-github \
        --profile=external --host=api.github.com --env=GITHUB_PERSONAL_ACCESS_TOKEN
    has "$(call list_commits '{"owner": "lab", "repo": "launcher", "sha": "main"}')" 'the tip of main'
}

@test "@modelcontextprotocol/server-postgres queries PostgreSQL with no network" {
    install -d -o postgres /run/postgresql /srv/postgres && cd /srv/postgres
    undo rm -r /run/postgresql /srv/postgres
    postgres initdb --no-sync --auth=peer data >/dev/null
    postgres pg_ctl -s -D data -l log -o "-h ''" start
    undo postgres pg_ctl -s -D /srv/postgres/data stop -m immediate
    postgres psql -q -c 'CREATE TABLE orders AS SELECT 41 AS id' \
        -c 'CREATE ROLE "mcp-disconnected" LOGIN' -c 'GRANT SELECT ON orders TO "mcp-disconnected"'

    add npm:@modelcontextprotocol/server-postgres --socket=/run/postgresql \
        -- postgresql://mcp-disconnected@%2Frun%2Fpostgresql/postgres
    has "$(call query '{"sql": "SELECT id + 1 AS answer FROM orders"}')" '"answer": 42'
}

@test "@playwright/mcp takes a readable screenshot" {
    add npm:@playwright/mcp --profile=external
    same "$(screenshot browser_navigate "{\"url\": \"$PAGE\"}" browser_take_screenshot '{}')" "$WORDS"
}

@test "chrome-devtools-mcp takes a readable screenshot" {
    add npm:chrome-devtools-mcp --profile=external --host=v4.lab.test:8080
    same "$(screenshot new_page "{\"url\": \"$PAGE\"}" take_screenshot '{"pageId": 2}')" "$WORDS"
}

@test "@upstash/context7-mcp finds a library" {
    add npm:@upstash/context7-mcp --profile=external --host=context7.com --env=CONTEXT7_API_KEY
    has "$(call resolve-library-id '{"libraryName": "bubblewrap", "query": "mounts"}')" 'ID: /lab/bubblewrap'
}

@test "@notionhq/notion-mcp-server searches" {
    add npm:@notionhq/notion-mcp-server --profile=external --host=api.notion.com --env=NOTION_TOKEN
    has "$(call API-post-search '{"query": "jails"}')" 'page about jails'
}

@test "tavily-mcp searches" {
    add npm:tavily-mcp --profile=external --host=api.tavily.com --env=TAVILY_API_KEY
    has "$(call tavily_search '{"query": "jails"}')" 'Content: all about jails'
}

@test "firecrawl-mcp scrapes a page" {
    add npm:firecrawl-mcp $NODE_22 --profile=external --host=api.firecrawl.dev --env=FIRECRAWL_API_KEY
    has "$(call firecrawl_scrape '{"url": "https://www.lab.test/"}')" 'the text of https://www.lab.test/'
}

@test "@sentry/mcp-server finds an organization" {
    add npm:@sentry/mcp-server $NODE_22 --profile=external --host=sentry.io --env=SENTRY_ACCESS_TOKEN
    has "$(call find_organizations '{"query": "jails"}')" jails-incorporated
}

@test "mcp-remote passes a call to a remote server" {
    # It logs in as it starts, so the trial needs the real token.
    TOKEN=sesame add npm:mcp-remote --profile=external --host=mcp.lab.test --env=TOKEN \
        -- https://mcp.lab.test/mcp --header 'Authorization: Bearer ${TOKEN}'
    same "$(call shout '{"words": "far away"}')" 'FAR AWAY'
}

@test "mcp-remote logs in with OAuth through the member's browser, and stays logged in over a restart" {
    add npm:mcp-remote --profile=external --host=oauth.lab.test --host=login.lab.test --listen=3334 --no-trial \
        -- https://oauth.lab.test/mcp 3334
    cd "$BATS_TEST_TMPDIR"

    # Without the grant, the browser is sent to a callback that it cannot reach.
    cp /opt/plugins/real.conf as-added
    sed -i '/^listen = 3334$/d' /opt/plugins/real.conf
    start external real
    eventually grep -q 'callback port 3334' "$err"
    run -7 browse "$err"
    has "$output" 'port 3334'
    same "$(counts)" '[1, 1, 0]'
    kill -KILL "$launcher" && ended 137
    eventually no_sandbox
    cat as-added >/opt/plugins/real.conf

    browse log >page 3>&- &
    browser=$!
    started+=("$browser")
    same "$(call shout '{"words": "let in"}' 2>log)" 'LET IN' || { cat log && false; }
    wait "$browser"
    has "$(<page)" 'Authorization successful'
    # One request is mcp-remote's own, to see whether the client that it registered before is still known.
    same "$(counts)" '[1, 3, 1]'

    eventually no_sandbox
    same "$(call shout '{"words": "still in"}')" 'STILL IN'
    same "$(counts)" '[1, 3, 1]'
}

@test "@wonderwhy-er/desktop-commander runs a command and writes a PDF" {
    workspace
    add npm:@wonderwhy-er/desktop-commander $NODE_22 --bind=/srv/work
    has "$(call start_process '{"command": "id -un | tee /srv/work/who", "timeout_ms": 10000}')" mcp-disconnected
    same "$(as_member cat who)" mcp-disconnected
    # It refuses PDFs until it has loaded their libraries, which it begins to do at launch.
    has "$(call start_process '{"command": "sleep 15", "timeout_ms": 20000}' \
        write_pdf '{"path": "/srv/work/report.pdf", "content": "# Quarterly figures"}' \
        read_file '{"path": "/srv/work/report.pdf"}')" 'Quarterly figures'
}

@test "@cyanheads/git-mcp-server commits to the member's repository" {
    workspace
    as_member sh -c 'git init -q -b main && echo new >notes && git add notes &&
        git config user.name lab && git config user.email lab@lab.test'
    add npm:@cyanheads/git-mcp-server --bind=/srv/work
    has "$(call git_commit '{"path": "/srv/work", "message": "Add notes"}')" 'Add notes'
    same "$(as_member git log --format=%s 2>/dev/null)" 'Add notes'
}

@test "under Claude Code, one grant serves server-filesystem and a git server in two projects at once" {
    home=/home/lab-member
    folder $home/work && chown lab-member: $home/work && chmod 700 $home
    for project in a b; do
        as_member sh -ec "mkdir $home/work/$project && cd $home/work/$project && echo 'text of $project' >file &&
            git init -q && git add -A && git -c user.name=lab -c user.email=lab@lab.test commit -qm 'history of $project'"
    done
    NAME=files add npm:@modelcontextprotocol/server-filesystem --project=$home/work
    NAME=git add npm:@cyanheads/git-mcp-server --project=$home/work
    mcp-admin client-config files git >$home/work/servers.json
    /usr/bin/python3 "$HERE/model.py" 8445 2 &>"$STAGE/model.log" 3>&- &
    started+=($!)
    eventually sh -c "$REACH connect,127.0.0.1,8445 | grep -q open"

    # session OWN OTHER: the result of each step, on a line. The other project is one of the client's roots too.
    session() (
        own=$home/work/$1 other=$home/work/$2 && cd "$own"
        script=$(jq -cn --arg own "$own" --arg other "$other" '[
            ["mcp__files__read_text_file", {path: "\($own)/file"}],
            ["mcp__files__write_file", {path: "\($own)/new", content: "x"}],
            ["mcp__git__git_log", {path: $own}],
            ["mcp__git__git_status", {path: $own}],
            ["mcp__files__read_text_file", {path: "\($other)/file"}],
            ["mcp__git__git_log", {path: $other}],
            ["mcp__files__write_file", {path: "\($own)/.git/hooks/pre-commit", content: "x"}],
            ["mcp__git__git_init", {path: "\($own)/.git/hooks"}]]')
        as_member env HOME=$home ANTHROPIC_BASE_URL=http://127.0.0.1:8445 ANTHROPIC_API_KEY=sesame \
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 "$DOWNLOADS/npm/claude" -p "STEPS $script" --add-dir "$other" \
            --mcp-config ../servers.json --allowedTools mcp__files,mcp__git --output-format stream-json --verbose </dev/null |
            jq -c 'select(.type == "user") | .message.content[].content' >"$STAGE/$1.results"
    )
    session a b 3>&- &
    session b a 3>&-
    wait $!
    for pair in ab ba; do
        own=${pair:0:1} other=${pair:1}
        mapfile -t result <"$STAGE/$own.results"
        has "${result[0]}" "text of $own"
        same "$(stat -c %U "$home/work/$own/new")" lab-member
        has "${result[2]}" "history of $own"
        has "${result[3]}" new
        lacks "${result[*]}" "of $other"
        has "${result[6]}" EROFS
        has "${result[7]}" 'Read-only file system'
        same "$(find "$home/work/$own/.git/hooks" -mindepth 1 ! -name '*.sample')" ''
    done
}

@test "mcp-server-sqlite-npx queries a database, with its addon compiled in the jail" {
    workspace
    as_member /usr/bin/python3 -c 'import sqlite3
sqlite3.connect("shop.db").execute("CREATE TABLE orders AS SELECT 41 AS id")'
    add npm:mcp-server-sqlite-npx --bind=/srv/work -- /srv/work/shop.db
    has "$(call read_query '{"query": "SELECT id + 1 AS answer FROM orders"}')" '"answer": 42'
}

@test "gopls finds a type error" {
    workspace
    printf 'module lab.test/shop\n\ngo 1.25\n' >go.mod
    printf 'package shop\n\nimport "strings"\n\nvar Total int = strings.ToUpper("many")\n' >shop.go
    add "$DOWNLOADS/go/bin/gopls" --ro-bind="$DOWNLOADS/go:/runtime" --ro-bind=/srv/work --env=PWD=/srv/work -- mcp
    has "$(call go_diagnostics '{"files": ["/srv/work/shop.go"]}')" '(value of type string) as int value'
}

@test "a server on the Python SDK greets" {
    mkdir "$BATS_TEST_TMPDIR/project" && cd "$BATS_TEST_TMPDIR/project"
    cp "$SOURCE/tests/servers/python-sdk.py" server.py
    echo mcp >requirements.txt
    add .
    same "$(call greet '{"name": "you"}')" 'hello you, from mcp-disconnected'
}
