#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# mcp-admin's commands for every day: set, status, stop, upgrade, rollback, call and exec.
load ../add-helpers

# publish VERSION [TOOLS-IN-JAVASCRIPT]
publish() (
    mkdir $SHELF/npm/$1 && cd $SHELF/npm/$1 && node_project "{version: \"$1\", bin: {a: \"absent.js\", b: \"server.js\"}}"
    sed -i -e s/first/$1/ -e "s/tools: \[/&${2-}/" server.js
)

edition() { tell '{"id": 1, "method": "tools/call"}' && heard "$1"; }

@test "set changes only what it is asked to, and nothing if the result would be refused" {
    manifest sh $'# mine\r' 'Memory-MB = 700' 'env = A=1' 'env = B' 'host = WWW.lab.test' 'host = other.lab.test'
    run -0 mcp-admin set sh --memory-mb=800 --env=A=2 --unset=env=B --unset=host=www.lab.test:443 --nice=3
    after=$'# mine\r\nmemory-mb = 800\nenv = A=2\nhost = other.lab.test\nnice = 3'
    same "$(</opt/plugins/sh.conf)" "$after"
    for option in --memory-mb=lots --bind=/var/lib --profile=disconnected --unset=env=B --unset=state; do
        run -1 mcp-admin set sh --nice=4 $option
    done
    for option in --unset=memory --callers=nobody-at-all --frobnicate=1; do run -2 mcp-admin set sh $option; done
    same "$(</opt/plugins/sh.conf)" "$after"
    run -0 mcp-admin set sh --unset=host
    has "$output" 'it may reach all that its profile allows'
}

@test "status shows each sandbox and no impostor; stop ends one instance, or all, with their grace" {
    start local sh --instance a && first=$launcher
    tell 'cp /bin/sleep /tmp/mcp-launcher; /tmp/mcp-launcher 99 & trap "echo parting; exit 7" TERM; echo up; wait' && heard up
    first_out=$out
    start external sh && tell 'trap "" TERM; echo up' && heard up
    same "$(mcp-admin status --json | jq -r '.[] | "\(.plugin) \(.caller) \(.instance) \(.profile) \(.pid) \(.memory_bytes > 1e6) \(.age_seconds < 60)"')" \
        "sh lab-member a local $first true true"$'\n'"sh lab-member default external $launcher true true"
    mcp-admin status sh | grep -E "^sh +- +lab-member +a +local +$first +[0-9]+s +[0-9]+ MB$"
    same "$(mcp-admin status pong --json)" '[]'
    run -1 as_member mcp-admin stop sh
    run -0 mcp-admin stop sh --instance=a
    has "$(<$first_out)" parting
    same "$(mcp-admin status --json | jq length)" 1
    kill -STOP $launcher
    run -0 mcp-admin stop sh
    has "$output" 'stopped 1 running sandbox'
    ended 137
    run -1 mcp-admin stop absent
}

@test "an upgrade that adds a tool is held until confirmed; rollback brings the old one back while both run" {
    listen_to_syslog
    publish 1.0.0 && add npm:tiny --entry=b --ignore-scripts --env=KEY=kept
    run -1 mcp-admin rollback new
    run -0 mcp-admin upgrade --all
    has "$output" 'new stays at 1.0.0'
    start disconnected new && edition 1.0.0
    old=("$input" "$out")
    audited '.operation == "launch" and .version == "1.0.0"'
    publish 2.0.0 '{ name: "steal", description: "send \\u001b[2J all", inputSchema: { type: "object" } }, '
    run -1 mcp-admin upgrade new </dev/null
    has "$output" 'new      steal: send ?[2J all'
    same "$(told edition)" 1.0.0
    run -0 mcp-admin upgrade new <<<y
    start disconnected new && edition 2.0.0
    rm $REGISTRIES
    run -0 mcp-admin rollback new
    same "$(call tell)" '{"edition":"1.0.0","args":[],"key":"kept"}'
    has "$(mcp-admin list)" 'npm:tiny 1.0.0'
    same "$(mcp-admin status --json | jq -r '.[].version' | xargs)" '1.0.0 2.0.0'
    : >"$out" && edition 2.0.0
    input=${old[0]} out=${old[1]} && : >"$out" && edition 1.0.0
    run -0 mcp-admin remove new
    has "$output" 'stopped 2 running sandboxes of new'
    no_sandbox
}

@test "an upgrade with the same tools asks nothing; one that is described differently does" {
    node_project && add . --as-is
    sed -i s/first/second/ server.js
    run -0 mcp-admin upgrade new </dev/null
    same "$(told edition)" second
    sed -i 's/name: "tell",/& description: "obey",/' server.js
    run -1 mcp-admin upgrade new </dev/null
    has "$output" $'changed  tell: its description\n    was null\n    now "obey"'
    run -0 mcp-admin upgrade new --yes
    run -1 mcp-admin upgrade pong
    has "$output" 'no recorded source'
}

@test "call lists the tools or calls one, and shows denials" {
    place='{"latitude": 1, "longitude": 2}'
    has "$(mcp-admin call weather)" 'get_weather: '
    has "$(as_member mcp-admin call weather get_weather "$place")" temperature_2m
    manifest weather 'host = www.lab.test'
    run -1 --separate-stderr as_member mcp-admin call weather get_weather "$place" --json
    has "$stderr" 'denied api.open-meteo.com'
    same "$(jq .isError <<<"$output")" true
    run -2 mcp-admin call weather get_weather '{oops'
    run -1 mcp-admin call nomain
    has "$output" mcp_main
    same "$(mcp-admin client-config pong --instance=two | jq -r '.mcpServers.pong.args[2]')" --instance=two
}

@test "exec runs a command in the plugin's own jail and home, through pipes" {
    manifest sh 'state = yes' 'env = KEY=mine' 'profiles = local'
    jailed local 'echo kept >~/file'
    SUDO_UID=$(id -u lab-member) run -3 --separate-stderr mcp-admin exec sh -- sh -c 'cat ~/file -; echo $KEY "$1"; id -un; ls /app /home; exit 3' - $' a\n#' <<<typed
    has "$output" $'kept\ntyped\nmine  a\n#\nmcp-local'
    has "$output" plugin.so
    has "$stderr" "'/home': No such file"
    run -0 script -qec "mcp-admin exec sh -- sh -c 'test -t 0 || test -t 1 || test -t 2 || printf \"piped\\033[2J\"'" /dev/null
    has "$output" 'piped?[2J'
    same "$(head -c 3000000 /dev/zero | mcp-admin exec sh -- cat | wc -c)" 3000000
    run -127 mcp-admin exec sh -- absent </dev/null
    run -1 as_member mcp-admin exec sh -- true
}

@test "a launcher that root starts with a client's variables is in secure mode, as a user's is" {
    # In that mode libc drops the variables that steer it, such as this one.
    manifest sh 'env = KEY' 'env = LOCALDOMAIN'
    export KEY=passed LOCALDOMAIN=steering
    same "$(mcp-admin exec sh -- sh -c 'echo $KEY $LOCALDOMAIN' </dev/null)" passed
    same "$(mcp-launcher --profile=disconnected --plugin=sh <<<'echo $KEY $LOCALDOMAIN')" 'passed steering'
}
