#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Every common runtime, under each profile, with Landlock and without. vm/ has them under cgroup v2.
load ../helpers
load ../runtimes

everywhere() {
    local profile
    use_runtime "$1"
    for profile in "${PROFILES[@]}"; do works "$profile"; done
    MEMBER=(strace -fqq -o /dev/null -u lab-member -e trace=landlock_create_ruleset
        -e inject=landlock_create_ruleset:error=ENOSYS)
    for profile in "${PROFILES[@]}"; do works "$profile"; done
}

@test "Node 20" {
    everywhere node20
}

@test "Node 22" {
    everywhere node22
}

@test "Node 24" {
    everywhere node24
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
