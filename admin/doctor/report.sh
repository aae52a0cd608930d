# shellcheck shell=bash
# How the checks say what they found.

SETUP="run 'sudo mcp-admin setup'"
failures=0 skipped=0

report() { printf '%-5s %s\n' "$1" "${2//[[:cntrl:]]/?}"; }
pass() { report ok "$1"; }
note() { report note "$1"; }

# fail 'TOPIC: CAUSE' [FIX]. Without a fix, the text is a refusal of ours: 'CAUSE; FIX'.
fail() {
    failures=$((failures + 1))
    if (($# == 1)) && [[ $1 == *'; '* ]]; then set -- "${1%%; *}" "${1#*; }"; fi
    report FAIL "$1"
    report '' "fix: ${2-$SETUP}"
}

# skip TOPIC [REASON]
skip() {
    skipped=$((skipped + 1))
    note "$1: not checked; ${2-this needs sudo}"
}

conclude() {
    local summary="$failures failed"
    ((failures)) || summary='No fault found'
    ((skipped == 0)) || summary+=", $skipped not checked"
    echo "$summary."
    exit $((failures > 0))
}
