#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Signals, and that no sandbox outlives its launcher or its caller.
load helpers

scenario() { as_member /usr/bin/python3 "$SOURCE/tests/lifetime.py" "$1"; }

@test "a caller's death ends the sandbox even while another process holds its pipes" {
    abandon
    same "$(<"$out")" 00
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

# As a fork of the supervisor does for a moment, in which its caller can stop it.
@test "the sandbox ends with the launcher even while another process holds the launcher's descriptors" {
    start local sh
    tell 'echo before' && heard before
    /usr/bin/python3 -uc 'import ctypes, os, sys, time
pid, PIDFD_GETFD = int(sys.argv[1]), 438
held = [-1]
while min(held) < 0:  # the memory watch opens and closes some
    held = [ctypes.CDLL(None).syscall(PIDFD_GETFD, os.pidfd_open(pid), int(fd), 0) for fd in os.listdir(f"/proc/{pid}/fd")]
print("all"); time.sleep(60)' "$launcher" >"$BATS_TEST_TMPDIR/held" 3>&- &
    started+=($!)
    eventually grep -q all "$BATS_TEST_TMPDIR/held"
    tell 'echo after' && heard after
    kill -KILL "$launcher"
    ended 137
    eventually no_sandbox
}

@test "a plugin cannot hold the lock of its stderr, and so outlive the launcher; a file can still be sent" {
    hold='import os, socket, threading, time
idle = socket.socketpair()
def attempt(call, *arguments):
    try: call(*arguments)
    except OSError as error: print(error.strerror, flush=True)
for offset in None, 0:
    threading.Thread(target=attempt, args=(os.splice, idle[0].fileno(), 2, 1, offset), daemon=True).start()
    threading.Thread(target=attempt, args=(os.sendfile, 2, idle[0].fileno(), offset, 1), daemon=True).start()
time.sleep(0.5); print("tried", flush=True); time.sleep(20)'
    manifest holder 'command = python3' 'arg = -c' 'arg := import os; exec(os.environ["CODE"])' 'env = CODE'
    CODE=$hold start disconnected holder
    heard tried
    kill -KILL "$launcher"
    ended 137
    PATIENCE=5 eventually no_sandbox

    send='import os
file = os.open("/etc/passwd", os.O_RDONLY); reader, writer = os.pipe()
print(os.sendfile(writer, file, 0, 3), os.splice(file, writer, 3, 3), os.read(reader, 9), flush=True)
os.sendfile(writer, file, None, 1)'
    run -0 python_as member "$send"
    run -1 python_as disconnected "$send"
    same "${lines[0]}" "3 3 b'mcp-di'"
    has "${lines[-1]}" 'Invalid argument'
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
    run -0 jailed local 'setsid -f sleep 600; for _ in $(seq 150); do grep -hsx sleep /proc/[0-9]*/comm && break; sleep 0.1; done'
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
    end_caller() {
        read -r caller < <(ps -o ppid= -p "$(pgrep -ox mcp-launcher)")
        kill "$caller" && eventually test ! -e "/proc/$caller"
    }
    run -143 held_at setgroups 1 end_caller -u lab-member \
        sh -c "mcp-launcher --profile=local --plugin=stubborn >$(as_member mktemp) & wait"
    has "$output" 'the caller has gone'
}
