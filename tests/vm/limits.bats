#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# Each cap bites, and the same work gets through without it. Emulation makes times vague, so
# the evidence is the kernel's counters, or a time that the cap alone makes a lower bound.
load helpers

@test "--dry-run names the cgroup's files, and the supervisor when there is no cgroup" {
    manifest sh 'cpu-percent = 20' 'io-read-mbps = 2' 'io-write-mbps = 3'
    run -0 launch disconnected sh --dry-run
    for line in 'memory-mb 512 (memory.max)' 'processes 256 (pids.max)' 'cpu-percent 20 (cpu.max)' \
        'io-read-mbps 2 (io.max)' 'io-write-mbps 3 (io.max)'; do
        has "$output" "limit $line"
    done
    undo systemctl start mcp-launcher-cgroup
    systemctl stop mcp-launcher-cgroup
    refused 125 cpu-percent launch disconnected sh --dry-run
    has "$(launch disconnected pong --dry-run)" 'limit memory-mb 512 (supervisor)'
}

# memory_cap private|shared
memory_cap() {
    manifest sh 'memory-mb = 32'
    swapped=$(counter /proc/vmstat pswpout)
    run -137 --separate-stderr jailed disconnected "exec $PROBE $1 64"
    same "$output" ''
    [[ ${stderr_lines[-1]} == 'mcp-launcher: '*memory-mb* ]]
    same "$(counter /proc/vmstat pswpout)" "$swapped"

    # The same cap with swap allowed.
    same "$(systemd-run --quiet --scope -p MemoryMax=32M "$PROBE" "$1" 64)" filled
    holds "$(counter /proc/vmstat pswpout) > $swapped"

    manifest sh 'memory-mb = 128'
    run -0 jailed disconnected "exec $PROBE $1 64"
    same "$output" filled
}

@test "memory-mb kills a hog, uses no swap and is named as the cause" {
    memory_cap private
}

# bats test_tags=thorough
@test "memory-mb does the same for a shared mapping" {
    memory_cap shared
}

@test "processes sets pids.max and stops a fork storm" {
    manifest sh 'processes = 10'
    running disconnected
    # bwrap and the loader are not charged to the plugin.
    same "$(<"$cgroup/pids.max")" 12
    tell "exec $PROBE forks 30"
    ended 0
    has "$(<"$out")" 'forked 9'

    manifest sh 'processes = 40'
    same "$(jailed disconnected "exec $PROBE forks 30")" 'forked 30'
}

# Sets $percent to the share of a core that a spinner got, and $throttled to how often it was held.
spin() {
    running disconnected
    local used began=${EPOCHREALTIME/./}
    used=$(counter "$cgroup/cpu.stat" usage_usec)
    finish 'timeout 2 sh -c "while :; do :; done"'
    percent=$((100 * ($(counter "$cgroup/cpu.stat" usage_usec) - used) / (${EPOCHREALTIME/./} - began)))
    throttled=$(counter "$cgroup/cpu.stat" nr_throttled)
    quit
}

@test "cpu-percent holds a spinner back" {
    spin
    holds "$percent > 40 && $throttled == 0"
    manifest sh 'cpu-percent = 20'
    spin
    holds "$percent < 30 && $throttled > 0"
}

# io_cap KEY OTHER-KEY DD-OPERANDS: 5 MB at 1 MB a second, then with only the other way capped.
io_cap() {
    folder /scratch/work disconnected
    head -c 5M /dev/zero >/scratch/work/file && sync /scratch/work/file
    local key taken=()
    for key in "$1" "$2"; do
        # The kernel charges a cached file's writeback to the cgroup that first wrote it.
        rm -f /scratch/work/new
        manifest sh 'bind = /scratch/work:/project' "$key = 1"
        run -0 jailed disconnected "dd bs=256K count=20 $3"
        [[ $output =~ 5242880\ bytes.*copied,\ ([0-9]+) ]]
        taken+=("${BASH_REMATCH[1]}")
    done
    holds "${taken[0]} >= 4 && ${taken[1]} < 2"
}

# bats test_tags=thorough
@test "io-read-mbps slows reading, and io-write-mbps does not" {
    io_cap io-read-mbps io-write-mbps 'if=/project/file iflag=direct of=/dev/null'
}

# bats test_tags=thorough
@test "io-write-mbps slows writing, and io-read-mbps does not" {
    io_cap io-write-mbps io-read-mbps 'if=/dev/zero of=/project/new oflag=direct'
}

# bats test_tags=thorough
@test "io-write-mbps holds for writes through the page cache too" {
    io_cap io-write-mbps io-read-mbps 'if=/dev/zero of=/project/new conv=fsync'
}

# bats test_tags=thorough
@test "a neighbour of the same profile answers during a spin, and after a storm and a memory kill" {
    running disconnected
    neighbour=("$launcher" "$input" "$out")
    answers() { input=${neighbour[1]} out=${neighbour[2]} finish '/bin/true || exit'; }

    manifest sh 'memory-mb = 32' 'processes = 5' 'cpu-percent = 50'
    running disconnected
    finish 'sh -c "while :; do :; done" & true'
    answers
    # The storm's children stay, and leave no room for another process.
    finish "$PROBE forks 30"
    heard 'forked 2'
    answers
    tell "exec $PROBE private 64"
    ended 137
    answers
    same "$(cgroups)" "${neighbour[0]}"
}

@test "the relay shares the sandbox's cgroup, and its threads are not the plugin's to count" {
    manifest sh 'host = www.lab.test' 'processes = 10'
    start external sh
    tell 'getent hosts www.lab.test' && heard 127.1.0.1
    cgroup=/run/mcp-launcher/cgroup/$launcher
    grep -qx "$(pgrep -u mcp-external -x relay)" "$cgroup/cgroup.procs"
    same "$(cat "$cgroup/pids.max")" 269
}

@test "a caller that the kernel spares, or runs in real time, passes neither on" {
    show='cat /proc/self/oom_score_adj; chrt -p $$ | grep -o "SCHED_.*"'
    MEMBER=(choom -n -1000 -- chrt --fifo 1 "${MEMBER[@]}")
    same "$(as_member sh -c "$show" | xargs)" '-1000 SCHED_FIFO'
    same "$(jailed disconnected "echo -1000 >/proc/self/oom_score_adj; $show" 2>/dev/null | xargs)" '0 SCHED_OTHER'
    manifest sh 'memory-mb = 32'
    run -137 --separate-stderr jailed disconnected "exec $PROBE private 64"
    has "${stderr_lines[-1]}" memory-mb
}

@test "state-mb, --homes and --erase work with a cgroup, on a real disk, and leave no cgroup" {
    manifest sh 'state = yes' 'state-mb = 2'
    run -137 --separate-stderr jailed disconnected 'head -c 3M /dev/urandom >~/big; exec sleep 600' --instance=big
    has "${stderr_lines[-1]}" '[state-limit]'
    same "$(launch disconnected sh --homes --instance=big | jq '.[0].bytes / 1048576 | floor | . >= 2')" true
    launch disconnected sh --erase --instance=big
    same "$(launch disconnected sh --homes --instance=big) $(find /run/mcp-launcher/cgroup/ -mindepth 1 -type d)" '[] '
}
