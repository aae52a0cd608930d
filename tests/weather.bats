#!/usr/bin/env bats
# The example plugin, through the installed launcher, against lab/open-meteo.py.

load helpers
bats_require_minimum_version 1.5.0

WEATHER=(mcp-launcher --profile=external --plugin=weather)
BERLIN='{"latitude":52.52,"longitude":13.41}'
PING='{"jsonrpc":"2.0","id":"alive","method":"ping"}'

# request METHOD [PARAMS]
request() {
    jq -cn --arg method "$1" --argjson params "${2:-"{}"}" \
        '{jsonrpc: "2.0", id: 1, $method, $params}'
}

# initialize REVISION
initialize() {
    request initialize "$(jq -n --arg protocolVersion "$1" \
        '{$protocolVersion, capabilities: {}, clientInfo: {name: "bats", version: "1"}}')"
}

# stateless METHOD [PARAMS [REVISION]]
stateless() {
    request "$@" | jq -c --arg revision "${3:-2026-07-28}" '.params._meta = {
        "io.modelcontextprotocol/protocolVersion": $revision,
        "io.modelcontextprotocol/clientCapabilities": {}}'
}

# send LINE...: one run of the plugin. Backslash escapes in a line become bytes.
send() {
    printf '%b\n' "$@" | launch external weather
}

# replies FILTER: the jq filter is true of the array of all replies in $output.
replies() {
    jq -es "$1" <<<"$output" >/dev/null || {
        printf 'expected: %s\nreplies: %s\n' "$1" "$output"
        return 1
    }
}

# lists_and_calls [CLIENT_FLAG]
lists_and_calls() {
    run -0 client "$@" --list --call get_weather "$BERLIN" -- "${WEATHER[@]}"
    replies 'length == 2 and (.[0].tools | map(.name)) == ["get_weather"]'
    replies '.[0].tools[0].inputSchema.required == ["latitude", "longitude"]'
    replies '.[1] | (.isError | not) and (.content[0].text | fromjson) == .structuredContent'
    replies '.[1].structuredContent | .latitude == 52.52 and .longitude == 13.41
        and .current.temperature_2m == 18.3 and .current_units.temperature_2m == "°C"
        and (.daily.temperature_2m_max | length) == 7
        and (.stand_in | test("made up")) and (.attribution | test("Open-Meteo.*CC BY 4.0"))'
}

# tool_fails ARGUMENTS PATTERN: the call fails in those words, and the next one works.
tool_fails() {
    run -0 send "$(stateless tools/call "{\"name\":\"get_weather\",\"arguments\":$1}")" \
        "$(stateless tools/call "{\"name\":\"get_weather\",\"arguments\":$BERLIN}")"
    replies ".[0].result | .isError and (.content[0].text | test(\"$2\"))"
    replies 'length == 2 and .[1].result.structuredContent.latitude == 52.52'
}

# api_fails FAULT PATTERN, with a fault's number from lab/open-meteo.py.
api_fails() {
    tool_fails "{\"latitude\":-89,\"longitude\":$1}" "$2"
}

# rejects LINE CODE [ID]: the line gets that error, and the next one gets its answer.
rejects() {
    run -0 send "$1" "$PING"
    replies ".[0] | .jsonrpc == \"2.0\" and .error.code == $2
        and [to_entries[] | select(.key == \"id\").value] == [${3:-}]"
    replies '.[1:] == [{jsonrpc: "2.0", id: "alive", result: {}}]'
}

@test "weather: the initialize SDK lists and calls the tool" {
    lists_and_calls
}

@test "weather: the 2026-07-28 client lists and calls the tool" {
    lists_and_calls --modern
}

@test "weather: an unknown tool is a protocol failure in both clients" {
    run -1 client --call nothing '{}' -- "${WEATHER[@]}"
    [[ $output == *-32602* ]]
    run -1 client --modern --call nothing '{}' -- "${WEATHER[@]}"
    [[ $output == *-32602* ]]
}

@test "weather: initialize agrees to a revision it knows, or offers its newest" {
    for revision in 2024-11-05 2025-03-26 2025-06-18 2025-11-25; do
        run -0 send "$(initialize $revision)"
        replies ".[0].result | .protocolVersion == \"$revision\"
            and .capabilities == {tools: {}} and .serverInfo.name == \"weather\""
    done
    for revision in 1999-01-01 2026-07-28; do
        run -0 send "$(initialize $revision)"
        replies '.[0].result.protocolVersion == "2025-11-25"'
    done
    rejects "$(request initialize)" -32602 1
}

@test "weather: 2026-07-28 results carry their type, the server's name and cache hints" {
    run -0 send "$(stateless server/discover)" "$(stateless tools/list)" \
        "$(stateless tools/call '{"name":"get_weather"}')"
    replies '.[0].result | .supportedVersions == ["2026-07-28"] and .capabilities == {tools: {}}'
    replies 'length == 3 and all(.result | .resultType == "complete"
        and ._meta["io.modelcontextprotocol/serverInfo"].name == "weather")'
    replies 'map(.result | .ttlMs > 0 and .cacheScope == "public") == [true, true, false]'
}

@test "weather: an unknown revision in _meta gets -32022 and the one to use" {
    for method in server/discover tools/list; do
        rejects "$(stateless $method '{}' 2099-01-01)" -32022 1
        replies '.[0].error.data == {supported: ["2026-07-28"], requested: "2099-01-01"}'
    done
}

@test "weather: a request needs either the handshake or a complete _meta" {
    rejects "$(request tools/list)" -32602 1
    rejects "$(stateless tools/list |
        jq -c 'del(.params._meta["io.modelcontextprotocol/clientCapabilities"])')" -32602 1
}

@test "weather: one process serves both styles, each in its own form" {
    run -0 send "$(initialize 2025-11-25)" "$(stateless tools/list)" "$(request tools/list)" \
        "$(stateless ping)"
    replies '.[1].result.resultType == "complete" and (.[2].result | keys) == ["tools"]'
    replies '.[3].error.code == -32601'
}

@test "weather: batches work in 2025-03-26 alone" {
    local note='{"jsonrpc":"2.0","method":"notifications/initialized"}'
    run -0 send "$(initialize 2025-03-26)" "[$note]" "[$PING,$note,$(request tools/list)]" '[]'
    replies 'length == 3 and (.[1] | map(.id)) == ["alive", 1] and .[2].error.code == -32600'
    run -0 send "$(initialize 2025-06-18)" "[$PING]"
    replies '.[1].error.code == -32600'
}

@test "weather: with no network the tool fails and the plugin carries on" {
    run -0 client --call get_weather "$BERLIN" --list -- \
        mcp-launcher --profile=disconnected --plugin=weather
    replies '.[0] | .isError and (.content[0].text | startswith("Cannot reach Open-Meteo"))'
    replies '.[1].tools | length == 1'
}

@test "weather: the API's errors become tool errors" {
    api_fails 1 'HTTP 400: refused on purpose'
    api_fails 2 'HTTP 500'
}

@test "weather: a reply that is no forecast, too large, missing or a redirect is a tool error" {
    api_fails 3 'not a forecast'
    api_fails 8 'not a forecast'
    api_fails 4 'too large'
    api_fails 5 'Cannot reach'
    api_fails 7 'HTTP 302'
}

@test "weather: a stalled API times out" {
    api_fails 6 'Timeout'
}

@test "weather: a bad argument is a tool error that names it" {
    tool_fails '{}' '^latitude must'
    tool_fails '{"latitude":1}' '^longitude must'
    tool_fails '{"latitude":"1&hourly=rain","longitude":1}' '^latitude must'
    tool_fails '{"latitude":1,"longitude":null}' '^longitude must'
    tool_fails '{"latitude":90.01,"longitude":1}' '^latitude must'
    tool_fails '{"latitude":1,"longitude":-180.01}' '^longitude must'
}

@test "weather: the ends of both ranges are accepted" {
    run -0 client --call get_weather '{"latitude":90,"longitude":-180}' \
        --call get_weather '{"latitude":-90,"longitude":180}' -- "${WEATHER[@]}"
    replies 'map(.structuredContent | [.latitude, .longitude]) == [[90, -180], [-90, 180]]'
}

@test "weather: a line that is not JSON gets -32700" {
    rejects 'hello' -32700
    rejects '{"jsonrpc":"2.0","id":1' -32700
    rejects "$PING trailing" -32700
    rejects '"\xff"' -32700
    rejects '\x00' -32700
    rejects "$(head -c 100000 /dev/zero | tr '\0' '[')" -32700
}

# Values that Jansson refuses, as `send` takes them.
unparsable_values() {
    printf '%s\n' '"a\\u0000b"' '{"a\\u0000b":1}' 99999999999999999999 -1e999 '"\\ud800"' \
        '"\\udc00 \\" ]} \\\\"' '"\xff\xc0"' '"\x00"' NaN
    printf '[%.0s' {1..5000} && printf ']%.0s' {1..5000} && echo
}

# call_with VALUE [ID]: a request whose own id comes last, after two decoys.
call_with() {
    printf '{"jsonrpc":"2.0","method":"ping","params":{"id":8,"x":%s,"y":"\\\\"id\\\\":9"}%s}' \
        "$1" "${2:+, \"id\" : $2 }"
}

@test "weather: a request that Jansson refuses gets -32700 with its id" {
    run -0 send "$(call_with 1 7)"
    replies '. == [{jsonrpc: "2.0", id: 7, result: {}}]'
    while read -r value; do
        rejects "$(call_with "$value" 7)" -32700 7
    done < <(unparsable_values)
    rejects '{"a\\u0000":1,"id\\u0000":2,"\\u0069d":"é,}","method":"ping"}\r' -32700 '"é,}"'
    rejects '{"jsonrpc":"2.0","id":1,"id":2,"method":"ping\\u0000"}' -32700 2
}

@test "weather: an id that Jansson refuses comes back as it was sent, if it is JSON" {
    for id in 99999999999999999999 -99999999999999999999 1e999 '"a\u0000b"' '"\ud800\"\\"'; do
        run -0 send "{\"jsonrpc\":\"2.0\",\"id\": ${id//\\/\\\\} \r,\"method\":\"ping\"}"
        has "$output" "\"id\":$id,\"error\":{\"code\":-32700,"
    done
    for id in null '[1]' 01 1e 12abc '"a" "b"' '"\\x"' '"\\u12"' '"\t"' '"\xff"'; do
        rejects "$(call_with 1e999 "$id")" -32700
    done
}

@test "weather: a notification or response that Jansson refuses gets no reply" {
    while read -r value; do
        run -0 send "$(call_with "$value")" "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":$value}" "$PING"
        replies 'map(.id) == ["alive"]'
    done < <(unparsable_values)
    for line in '{"x":1e999}' '{"method":"ping" "id":1}' '{"method":"ping",}' '{"method":"ping"]'; do
        rejects "$line" -32700
    done
}

@test "weather: in a batch, a message that Jansson refuses costs the others nothing" {
    while read -r value; do
        run -0 send "$(initialize 2025-03-26)" "[$(call_with "$value")]" \
            " [$(call_with "$value"), $(call_with "$value" 7), $PING]"
        replies 'length == 2 and (.[1] | map([.id, .error.code])) == [[7, -32700], ["alive", null]]'
    done < <(unparsable_values)
    run -0 send "$(initialize 2025-03-26)" "[$PING" "[$PING,]" "[$PING] trailing"
    replies '.[1:] | map([.id, .error.code]) == [range(3) | [null, -32700]]'
}

@test "weather: a call with a NUL in a string never reaches the tool" {
    call=$(stateless tools/call '{"name":"get_weather","arguments":{"latitude":"1@"}}')
    run -0 send "$call"
    replies '.[0].result.isError'
    rejects "${call/@/'\\u0000'}" -32700 1
}

@test "weather: JSON that is not a request gets -32600" {
    rejects '42' -32600
    rejects '[]' -32600
    rejects '{}' -32600
    rejects '{"jsonrpc":"2.0","id":null,"method":"ping"}' -32600
    rejects '{"jsonrpc":"2.0","id":{},"method":"ping"}' -32600
    rejects '{"jsonrpc":"1.0","id":7,"method":"ping"}' -32600 7
    rejects '{"jsonrpc":"2.0","id":"a","method":5}' -32600 '"a"'
}

@test "weather: an unknown method gets -32601 and malformed params get -32602" {
    rejects "$(stateless resources/list)" -32601 1
    rejects "$(request ping '[]')" -32602 1
    rejects "$(stateless tools/call)" -32602 1
    rejects "$(stateless tools/call '{"name":"get_weather","arguments":[1,2]}')" -32602 1
}

@test "weather: notifications, responses and blank lines get no reply" {
    run -0 send '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":9}}' \
        '{"jsonrpc":"2.0","id":1,"result":{}}' '' ' \r' "$PING\r"
    replies 'map(.id) == ["alive"]'
}

@test "weather: the end of input ends the plugin with status 0" {
    run -0 launch external weather </dev/null
    [ -z "$output" ]
}
