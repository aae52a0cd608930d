#!/usr/bin/env bats
# shellcheck disable=SC2034,SC2154
# Every common runtime, in a cgroup and on the distribution's kernel. Emulation is slow, so by default
# it is under external alone, which has a network and the strictest filter: see `run`.
# bats file_tags=thorough
load helpers
load ../runtimes

[[ $EVERY_PROFILE ]] || PROFILES=(external)
# Under emulation Java has crashed in code that it had just compiled. slow/ runs it with its compiler.
JAVA_FLAGS=(-Xint)

setup_file() {
    mount --mkdir -o ro /dev/vde /mnt/shelf
    for folder in runtimes python; do mount --mkdir --bind /mnt/shelf/$folder /opt/$folder; done
    "$SOURCE/tests/lab/network" 3>&- 4>&-
    has "$(launch disconnected pong --dry-run)" 'memory-mb 512 (memory.max)'
}

everywhere() {
    local profile
    use_runtime "$1"
    for profile in "${PROFILES[@]}"; do works "$profile"; done
}

@test "Node 20" {
    everywhere node20
}

@test "Node 21" {
    everywhere node21
}

@test "Node 22" {
    everywhere node22
}

@test "Node 23" {
    everywhere node23
}

@test "Node 24" {
    everywhere node24
}

@test "Node 25" {
    everywhere node25
}

@test "Node 26" {
    everywhere node26
}

@test "Python 3.11" {
    everywhere python3.11
}

@test "Python 3.14" {
    everywhere python3.14
}

@test "uvx" {
    everywhere uvx
}

@test "Deno" {
    everywhere deno
}

@test "Bun" {
    everywhere bun
}

@test "Go" {
    everywhere go
}

@test "Java" {
    everywhere java
}

@test ".NET 8" {
    everywhere dotnet
}

@test "on this kernel too, a wildcard is reached on any port, and an address is refused" {
    manifest sh 'host = *'
    run -0 --separate-stderr jailed external "python3 -c 'import socket
for host in \"www.lab.test\", \"203.0.113.10\": print(socket.socket().connect_ex((host, 7000)))'"
    same "${lines[*]}" '0 111'
}
