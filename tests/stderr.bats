#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The plugin's stderr: capped, harmless, and never in the way.
load helpers

@test "a burst of 200 lines passes; the rest is counted in one summary" {
    manifest sh 'log-lines-per-second = 1'
    run -0 --separate-stderr jailed local 'seq 1000 >/tmp/lines; cat /tmp/lines >&2'
    same "${stderr_lines[199]} ${#stderr_lines[@]}" '200 201'
    has "${stderr_lines[200]}" 'dropped 800 lines (2401 bytes)'
    manifest sh 'log-lines-per-second = 5000'
    run -0 --separate-stderr jailed local 'seq 1000 >&2'
    same "$stderr" "$(seq 1000)"
}

@test "after a flood, later lines pass again" {
    run -0 --separate-stderr jailed local 'seq 1000 >&2; sleep 0.5; echo later >&2'
    has "$stderr" $'\nlater\n'
}

@test "a long line is split between characters, and a last line needs no newline" {
    manifest sh 'log-line-bytes = 16'
    run -0 --separate-stderr jailed local 'printf "%s\n%s" 0123456789abcdef 0123456789abcde天ghi >&2'
    same "${stderr_lines[*]}" '0123456789abcdef 0123456789abcde 天ghi'
}

@test "escapes on stderr are made harmless; stdout is untouched" {
    bytes='\033]0;title\007 \302\233 \000 é\ttab\rback\r\n'
    jailed local "printf '$bytes' | tee /dev/stderr" >"$BATS_TEST_TMPDIR/out" 2>"$BATS_TEST_TMPDIR/err"
    sh -c "printf '$bytes'" | cmp - "$BATS_TEST_TMPDIR/out"
    same "$(cat "$BATS_TEST_TMPDIR/err")" $'?]0;title? ?? ? é\ttab?back'
}

@test "a Python traceback at start-up arrives whole, even at a client that reads late" {
    folder /opt/plugins/broken
    for depth in {1..40}; do echo "import m$((depth + 1))" >"/opt/plugins/broken/m$depth.py"; done
    manifest broken 'command = python3' 'arg = /app/m1.py'
    run -1 as_member node -e 'const child = require("child_process").spawn("mcp-launcher", ["--profile=local", "--plugin=broken"])
        child.stderr.pipe(process.stdout); child.on("close", (status) => { process.exitCode = status })
        for (const end = Date.now() + 300; Date.now() < end; );'
    same "$output" "$(/usr/bin/python3 -B /opt/plugins/broken/m1.py 2>&1 | sed 's|/opt/plugins/broken|/app|')"
    ((${#lines[@]} > 80))
}

@test "a client that never reads stderr, or closes it, blocks neither plugin, signals nor clean-up" {
    manifest sh 'log-lines-per-second = 100000'
    for treatment in pass 'child.stderr.close()'; do
        run -0 as_member /usr/bin/python3 -c "from subprocess import *
child = Popen(['mcp-launcher', '--profile=local', '--plugin=sh'], stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0)
$treatment
child.stdin.write(b'trap \"exit 7\" TERM; seq 3000000 >&2 && echo wrote; yes >&2 & wait\n')
print(child.stdout.readline().decode().strip())
child.terminate()
print(child.wait(timeout=15))"
        same "${lines[*]}" 'wrote 7'
        no_sandbox
    done
}

@test "the plugin cannot read the caller's log, and is not held to its size" {
    log=$BATS_TEST_TMPDIR/log
    echo private >"$log" && chmod 644 "$log" && truncate -s 60M "$log"
    same "$(jailed local 'echo note >&2; stat -Lc %F /proc/self/fd/2' 2>>"$log")" fifo
    same "$(tail -c 5 "$log")" note
}

@test "the logger starts with the first byte, without the caller's uid, and dies with the launcher" {
    start local sh
    tell 'echo quiet' && heard quiet
    run ! pgrep -P "$launcher" logger
    tell 'echo loud >&2'
    eventually grep -q loud "$err"
    run -0 grep -E '^(Uid|Seccomp):' "/proc/$(pgrep -P "$launcher" logger)/status"
    same "$output" $'Uid:\t65521\t65521\t65521\t65521\nSeccomp:\t2'
    kill -KILL "$launcher"
    eventually no_sandbox
}

@test "a logger that cannot start, or dies, costs the plugin only its stderr, and that is said" {
    script='seq 100000 >&2; echo "still $?"'
    # The logger's fork is the last, and how many come before it depends on the kernel.
    run -0 traced local sh -e trace=clone <<<'seq 100000 >&2'
    forks=$(grep -c '^clone(.* = [0-9]' "$BATS_TEST_TMPDIR/trace")
    run -0 --separate-stderr traced local sh -e inject=clone:error=EAGAIN:when="$forks" <<<"$script"
    same "$output" 'still 0'
    has "$stderr" 'cannot start the logger: Resource temporarily unavailable'
    start local sh
    tell 'echo first >&2' && eventually grep -q first "$err"
    kill -KILL "$(pgrep -P "$launcher" logger)"
    tell "$script" && heard 'still 0'
    has "$(tail -1 "$err")" 'the logger has died'
}
