# shellcheck shell=bash disable=SC2034,SC2154
# How each runtime runs the small program of tests/servers/ that does what all servers need.
# The lab and the guest share this.

FORECAST='https://api.open-meteo.com/v1/forecast?latitude=1&longitude=2'

# Java has a trust store of its own, which the lab's authority is not in.
trust_the_lab_in_java() {
    keytool -importcert -noprompt -cacerts -storepass changeit -alias lab \
        -file /usr/local/share/ca-certificates/lab.crt 2>/dev/null
}

# program PREFIX WORD...: the plugin `program`, which runs those words, with that prefix as its runtime.
program() {
    folder /opt/plugins/program
    cp /opt/runtimes/programs/* /opt/plugins/program
    printf '#!/bin/sh\nexec "$@"\n' | install /dev/stdin /opt/plugins/program/start
    program_lines=('command = /app/start' "${@/#/arg = }")
    program_lines[1]=${1:+ro-bind = $1:/runtime}
}

use_runtime() {
    case $1 in
    node*) program "/opt/runtimes/$1" node basics.mjs ;;
    deno) program /opt/runtimes/deno deno run --allow-all basics.mjs ;;
    bun) program /opt/runtimes/bun bun basics.mjs ;;
    python3.11) program '' /usr/bin/python3.11 basics.py ;;
    python3.14) program /opt/python python3.14 basics.py ;;
    uvx) program /opt/python uvx --offline python basics.py ;;
    go) program '' /app/ordinary-go ;;
    java) trust_the_lab_in_java && program '' java "${JAVA_FLAGS[@]}" Ordinary ;;
    dotnet) program /opt/runtimes/dotnet /runtime/lib/dotnet/dotnet Ordinary.dll ;;
    esac
}

# works PROFILE: with no limit raised. `local` gets the stand-in at a private address.
works() {
    local url=() expected='thread child file'
    case $1 in
    local) url=("arg = ${FORECAST/api.open-meteo.com/lan.lab.test}") expected+=' 200' ;;
    external) url=("arg = $FORECAST") expected+=' 200' ;;
    esac
    manifest program "${program_lines[@]}" "${url[@]}"
    run --separate-stderr launch "$1" program </dev/null
    same "$1: ${lines[*]}, exit $status" "$1: $expected, exit 0" || { echo "$stderr" >&2 && return 1; }
}
