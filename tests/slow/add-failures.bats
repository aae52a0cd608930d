#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# mcp-admin add: the trial, and what the operator is told when something fails.
load ../add-helpers

quickly() { add . --as-is "$@"; }

@test "the trial answers ping, reads every page, and bears a long list, many notifications and a slow start" {
    cat >index.js <<'END'
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let first;
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method == "initialize") (first = id), setTimeout(() => send({ id, method: "ping" }), 11000);
  if (result) send({ id: first, result: { capabilities: {} } });
  if (method != "tools/list") return;
  for (let i = 0; i < 1000; i++) send({ method: "notifications/message" });
  const tools = [{ name: params.cursor ?? "one", description: "x".repeat(6e6) }];
  send({ id, result: { tools, nextCursor: params.cursor ? process.env.AGAIN : "two" } });
});
END
    run -0 quickly --time-limit=60
    has "$output" 'its tools: one, two'
    sed -i s/11000/0/ index.js
    run -1 quickly --env=AGAIN=two
    has "$output" 'its list of tools does not end'
}

@test "a failed trial gives the exit status, the lines that matter, and only a fix that applies" {
    fails() { echo "$1" >index.js && run -1 quickly "${@:2}"; }
    fails 'for (let i = 0; i < 12; i++) console.error("chatter"); throw new Error("no licence")'
    has "$output" 'Error: no licence'
    lacks "$output" '    at '
    same "${lines[-1]}" 'mcp-admin: the trial failed, so it was not installed: it ended with exit status 1 before it listed its tools'
    fails 'console.error("set ACME_API_KEY"); process.exit(7)'
    has "${lines[-1]}" 'exit status 7'
    has "${lines[-1]}" --env=ACME_API_KEY
    fails 'fetch("https://www.lab.test")'
    has "${lines[-1]}" 'has none; see --profile'
    fails 'require("fs").writeFileSync("big", Buffer.alloc(2e6))' --file-size-mb=1
    has "${lines[-1]}" 'raise --file-size-mb'
    mkdir lib && touch lib/code.js
    fails 'require("fs").writeFileSync("/app/lib/x.log", "")'
    lacks "${lines[-1]}" --scratch
    same "$(ls -A /opt/plugins/.versions)$(find /var/lib/mcp-launcher -name '*add-trial')" ''
}

@test "a failed download is blamed on its own cause" {
    advised() {
        run -1 add "${@:2}"
        has "${lines[-1]}" "$1"
        lacks "$output" --local-registry && lacks "$output" --size-limit
    }
    advised 'no such name or version' npm:absent
    advised 'no such name or version' pypi:absent
    echo "registry = $REGISTRY/private/npm/" >$REGISTRIES
    advised 'wants a credential' npm:bytes
    echo 'registry = https://nowhere.lab.test/' >$REGISTRIES
    advised 'name was not found' npm:bytes
    echo 'registry = https://203.0.113.10:8443/npm/' >$REGISTRIES
    advised 'the download failed with exit status 1' npm:bytes
    printf '%s\n' https-proxy=http://10.77.0.1:3128 noproxy=v4.lab.test >$REGISTRIES
    advised 'did not answer' git:https://v4.lab.test:8444/tiny
    advised 'did not answer' git:git://www.lab.test/tiny
    has "$(add pypi:tiny 2>&1)" '10.77.0.1 is on this host or the LAN'
    advised "write 'host = api.example.org'" npm:bytes --host=https://user:hunter2@api.example.org/v1
    advised 'No such file or directory; make it' npm:bytes --bind=/srv/absent
}

@test "an oversized folder and a full disk are each told in one line" {
    node_project && for i in {1..300}; do head -c 10000 /dev/urandom >"file$i"; done
    run -1 add . --size-limit=1
    same "${#lines[@]}" 2
    has "${lines[1]}" 'raise --size-limit from 1 MB'
    run -1 unshare --mount sh -c 'mount -t tmpfs -o size=1m,mode=755 full /opt/plugins && mcp-admin add new . --as-is'
    has "${lines[-1]}" 'is full; free some space'
    manifest sh 'state = yes'
    refused 125 'free some space' unshare --mount sh -c \
        'mount -t tmpfs -o nr_inodes=1,uid=65521 full /var/lib/mcp-launcher/local && mcp-launcher --profile=local --plugin=sh'
}

@test "INT and TERM end a step or a trial that ignores them, and leave nothing; after KILL the next add works" {
    stubborn='process.on("SIGTERM", () => {}); require("fs").writeFileSync(process.env.HOME + "/x", ""); process.title = "stubborn"; setInterval(() => {}, 99)'
    for case in TERM:build INT:trial KILL:build KILL:trial; do
        node_project '{scripts: {build: "node build.js"}}' && : >build.js
        if [[ $case == *build ]]; then echo "$stubborn" >build.js; else echo "$stubborn" >server.js; fi
        env --default-signal mcp-admin add new . --time-limit=600 3>&- &
        launcher=$!
        PATIENCE=120 eventually pgrep -x stubborn
        kill -"${case%:*}" $launcher
        if [[ $case == KILL* ]]; then ended 137; else ended 130 && same "$(ls -A /opt/plugins/.versions)" ''; fi
        eventually no_sandbox
        same "$(find /var/lib/mcp-launcher -name '*.new.*')" ''
    done
    node_project
    run -0 quickly
    same "$(find /opt/plugins/.versions/new -mindepth 1 -maxdepth 1 | wc -l)" 1
}

@test "on a terminal a long step shows its progress on one line" {
    node_project '{scripts: {build: "echo compiling; sleep 2"}}'
    run -0 script -qec 'mcp-admin add new .' /dev/null
    [[ $output =~ $'\r'\ +[0-9]+\ s\ \ compiling ]]
    lacks "$output" $'compiling\r\n'
}
