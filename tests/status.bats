#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# Neither a caller nor a plugin can hide a sandbox from mcp-admin.
load helpers

running() { mcp-admin status --json | jq -r '.[].plugin' | xargs; }
are_running() { [[ $(running) == "$1" ]]; }

@test "a launcher whose parent is a launcher is shown and stopped, whoever called it" {
    stubborn='mcp-launcher --profile=disconnected --plugin=stubborn'
    manifest idle 'command = python3' 'arg = -c' 'arg = import signal; signal.pause()'
    for caller in lab-member root; do
        # The control: beside the other launcher, and then below it.
        for ending in 'wait' 'exec mcp-launcher --profile=local --plugin=idle'; do
            out=$(mktemp -p "$BATS_TEST_TMPDIR")
            as_user $caller sh -c "$stubborn & $ending" </dev/null >"$out" 3>&- &
            heard 00
            [[ $ending == wait ]] || eventually are_running 'idle stubborn'
            run -0 mcp-admin stop stubborn
            has "$output" 'stopped 1 running sandbox'
            [[ $ending == wait ]] || same "$(running)" idle
            mcp-admin stop idle
            eventually no_sandbox
        done
    done
}

@test "a process's name cannot add a line to what is read of it" {
    start disconnected sh
    tell 'exec python3 -uc "import ctypes, os, signal
for name in b\"\rVmRSS: x\", b\"\rTheirs: x\", b\"\nUid: x\", b\") Z \xff\":
    if os.fork() == 0: ctypes.CDLL(None).prctl(15, name); os.write(1, b\"named\n\"); signal.pause()
signal.pause()"'
    all_named() { (($(grep -c named "$out") == 4)); }
    eventually all_named
    # The control: read as text, such a name does make a line.
    read_as() {
        PYTHONPATH=/usr/local/share/mcp-launcher /usr/bin/python3 -Bc "from mcp_admin.system import processes
print(any('Theirs' in $1 for pid, status in processes.of_profiles()))"
    }
    same "$(read_as '[line.split(":")[0] for line in open(f"/proc/{pid}/status", errors="replace")]')" True
    same "$(read_as status) $(running)" 'False sh'
    run -0 mcp-admin stop sh
    eventually no_sandbox
}
