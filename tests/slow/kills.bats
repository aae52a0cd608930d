#!/usr/bin/env bats
# shellcheck disable=SC2154
# Whenever in its start-up a launch is killed, it leaves nothing.
load ../helpers

scenario() { as_member /usr/bin/python3 "$SOURCE/tests/lifetime.py" "$1"; }

@test "500 kills of the launcher during start-up leave nothing" {
    run -0 scenario kill_launchers
    same "$output" '500 kills early late'
    eventually no_sandbox
}

@test "500 kills of its caller during start-up leave nothing" {
    run -0 scenario kill_callers
    same "$output" '500 kills early late'
    eventually no_sandbox
}

@test "kills during the start-up of a plugin with hosts leave nothing" {
    manifest stubborn 'host = www.lab.test'
    PROFILE=external run -0 as_member /usr/bin/python3 "$SOURCE/tests/lifetime.py" kill_launchers
    same "$output" '500 kills early late'
}
