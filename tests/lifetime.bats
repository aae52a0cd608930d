#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Signals, and that no sandbox outlives its launcher or its caller.
load helpers

scenario() { as_member /usr/bin/python3 "$SOURCE/tests/lifetime.py" "$1"; }

@test "a caller's death ends the sandbox even while another process holds its pipes" {
    as_member sh -c 'mcp-launcher --profile=local --plugin=stubborn & sleep 1' >"$BATS_TEST_TMPDIR/out" 3>&-
    same "$(cat "$BATS_TEST_TMPDIR/out")" 00
    eventually no_sandbox
}

@test "pid 1 ends a running sandbox when the launcher is killed" {
    start local stubborn
    heard 00
    run -0 sandbox_pids
    kill -KILL "$launcher"
    ended 137
    eventually no_sandbox
}

@test "bwrap and pid 1 are outside the caller's session, in a process group of their own" {
    ids() { ps -o sid=,pgid= -p "$1" | xargs; }
    start local stubborn
    heard 00
    bwrap=$(pgrep -P "$launcher" -x bwrap)
    same "$(ids "$launcher")" "$(ids $$)"
    same "$(ids "$bwrap"), $(ids "$(pgrep -P "$bwrap")")" "$bwrap $bwrap, $bwrap $bwrap"
}

@test "the caller's INT, TERM and HUP reach the plugin's handler" {
    for signal in INT:02 TERM:15 HUP:01; do
        start external stubborn
        heard 00
        as_member sh -c "kill -${signal%:*} $launcher"
        heard "${signal#*:}"
    done
}

@test "a plugin that handles TERM gets its grace, and its own exit status" {
    start local sh
    tell 'trap "sleep 0.5; echo saved; exit 7" TERM; echo up; sleep 60 & wait'
    heard up
    kill -TERM "$launcher"
    ended 7
    heard saved
}

@test "a plugin that ignores closed stdin and TERM is gone when the launcher exits" {
    start local stubborn
    heard 00
    exec {input}>&-
    kill -TERM "$launcher"
    ended 137
    no_sandbox
}

@test "daemons that a plugin leaves behind end with it" {
    run -0 jailed local 'setsid -f sleep 600; sleep 0.1; cat /proc/[0-9]*/comm'
    has "$output" sleep
    no_sandbox
}

@test "the end of the thread that launched changes nothing" {
    run -0 scenario thread_ends
    same "$output" 15
}

@test "a caller that was gone before the launcher began gets no sandbox" {
    refused 125 'the caller has gone' scenario already_gone
}

@test "a caller that closes its end of stdout ends the sandbox" {
    run -0 scenario closes_stdout
    same "$output" 137
}

@test "the caller's stdio flags are left as they were" {
    run -0 as_member bash -c 'flags() { grep -h flags /proc/$$/fdinfo/[012]; }
        flags; mcp-launcher --profile=local --plugin=sh <<<"echo busy >&2"; flags' < <(true)
    same "${lines[*]:0:3} busy ${lines[*]:0:3}" "${lines[*]}"
}

@test "Unix socketpairs as stdio, as Node makes them, work" {
    run -0 as_member node -e 'process.stdout.write(require("child_process").execFileSync(
        "mcp-launcher", ["--profile=external", "--plugin=sh"], {input: "stat -Lc %F /proc/$$/fd/[01]"}))'
    same "${lines[*]}" 'socket socket'
}

@test "an inherited, ignored SIGCHLD loses no exit status" {
    run -42 as_member env --ignore-signal=CHLD mcp-launcher --profile=local --plugin=sh <<<'exit 42'
}

@test "a caller that dies just after the launcher began is noticed without stdout's help" {
    strace -qq -f -o /dev/null -u lab-member -e inject=setgroups:delay_enter=1s sh -c \
        'mcp-launcher --profile=local --plugin=stubborn & sleep 0.5' &>"$BATS_TEST_TMPDIR/out" 3>&- &
    eventually grep -q 'the caller has gone' "$BATS_TEST_TMPDIR/out"
}
