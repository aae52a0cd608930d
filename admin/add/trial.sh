# shellcheck shell=bash disable=SC2154
# Starts a plugin that is not in place yet, as a client would, and lists its tools.

TRIAL_SECONDS=10

# ask ID METHOD PARAMS: leaves the answer in $reply, or fails at the deadline or the end of output.
ask() {
    printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}\n' "$@" 1>&"$to_server" || return
    while ((SECONDS < deadline)) && IFS= read -r -t $((deadline - SECONDS)) -n 4000000 -u "$from_server" reply; do
        [[ $(jq ".id == $1 and (has(\"result\") or has(\"error\"))" <<<"$reply" 2>/dev/null) != true ]] || return 0
    done
    return 1
}

list_tools() {
    local client='{"name":"mcp-admin","version":"'$VERSION'"}' params='{}' reply
    ask 1 initialize '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":'"$client}" || return
    if [[ $(jq 'has("result")' <<<"$reply") == true ]]; then
        echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >&"$to_server"
    else
        params='{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",'
        params+='"io.modelcontextprotocol/clientCapabilities":{}}}'
    fi
    ask 2 tools/list "$params" || return
    # A server may have only resources or prompts. Its words reach the terminal as plain ASCII.
    jq -er 'if .error.code == -32601 then [] else .result.tools // error(.error | tojson) end |
        map(.name) | join(", ") | gsub("[^ -~]"; "?") | if . == "" then "none" else . end' <<<"$reply"
}

# Many servers only check at start-up that their key is set.
fill_in_variables() {
    local variable
    for variable in $(passed_variables "$1/$name.conf"); do
        if value=$(printenv "$variable"); then
            export "$variable=$value"
        else
            echo "mcp-admin: $variable is not set here, so the trial gets a dummy value" >&4
            export "$variable=dummy"
        fi
    done
}

try_plugin() {
    local deadline=$((SECONDS + TRIAL_SECONDS)) profile server tools status=0 to_server from_server value
    profile=$(profile_of "$1/$name.conf")
    say "starting it once, under $profile"
    (umask 077 && mkfifo "$1"/.{in,out} && touch "$1/.errors")
    (fill_in_variables "$1" && in_private "$1" "$LAUNCHER" --profile="$profile" --plugin="$name" \
        --instance=add-trial) 4>&2 <"$1/.in" >"$1/.out" 2>>"$1/.errors" &
    server=$!
    exec {to_server}>"$1/.in" {from_server}<"$1/.out"
    tools=$(trap '' PIPE && list_tools 2>>"$1/.errors") || status=$?
    exec {to_server}>&- {from_server}<&-
    kill "$server" 2>/dev/null || true
    wait "$server" || true
    rm -rf "$STATE_DIR/$profile/0.$name.add-trial"
    if ((status != 0)); then
        sed 's/^/    /' "$1/.errors" >&2
        die "it did not list its tools within $TRIAL_SECONDS seconds, so it was not installed. It may need --profile, --env, --bind or arguments"
    fi
    say "its tools: $tools"
}
