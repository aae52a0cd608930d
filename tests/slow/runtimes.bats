#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2034,SC2154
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

# Each keeps about 40 MB alive, and makes many times its limit in garbage.
@test "told its limit, Node collects its garbage in time; a leak is stopped, and the key named" {
    churn='const live = []; for (let i = 0; i < 6000; i++) live[i % LENGTH] = new Array(25000).fill(i); console.log("done")'
    for version in 20 24 26; do
        settings=('command = node' "ro-bind = /opt/runtimes/node$version:/runtime" 'memory-mb = 256' 'arg = -e')
        manifest heap "${settings[@]}" "arg := ${churn/LENGTH/200}"
        same "$(launch disconnected heap)" 'done'
        manifest heap "${settings[@]}" "arg := ${churn/LENGTH/6000}"
        run ! --separate-stderr launch disconnected heap
        has "${stderr_lines[-1]}" 'raise memory-mb in /opt/plugins/heap.conf'
    done
}

@test "each Node sizes its heap at about three quarters of the limit, whichever way it is told" {
    for version in {20..26}; do
        for limit in 256 342 512 2730 8000; do
            manifest heap 'command = node' "ro-bind = /opt/runtimes/node$version:/runtime" "memory-mb = $limit" \
                'arg = -p' "arg = Math.round(v8.getHeapStatistics().heap_size_limit / 2 ** 20 / $limit * 100)"
            percent=$(launch disconnected heap)
            ((percent >= 74 && percent < 100))
        done
    done
}

@test "Java and Deno know their limit too" {
    program '' java -XX:+PrintFlagsFinal -version
    manifest program "${program_lines[@]}" 'memory-mb = 200'
    launch disconnected program 2>/dev/null | grep -E " MaxHeapSize += $((150 << 20)) "
    program /opt/runtimes/deno deno eval 'import v8 from"node:v8";console.log(v8.getHeapStatistics().heap_size_limit<2e8)'
    manifest program "${program_lines[@]}" 'memory-mb = 200'
    has "$(launch disconnected program)" true
}
