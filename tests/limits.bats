#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Runaway plugins, on a host without cgroup v2. vm/ has the cgroup's side.
load helpers

# Each runaway has a neighbour under the same profile, which must answer during and after it.
setup() {
    cp /opt/plugins/sh.so /opt/plugins/neighbour.so
    undo rm /opt/plugins/neighbour.so
    start local neighbour
    neighbour_input=$input neighbour_output=$out
}

neighbour_answers() {
    local word=$RANDOM$RANDOM
    echo "echo $word | cat >/tmp/file; cat /tmp/file" >&"$neighbour_input"
    eventually grep -q "$word" "$neighbour_output"
}

# hog PYTHON: runs it in the jail until it fails; $got is how often it ran. It keeps what it took.
hog() {
    start local sh
    tell "exec /usr/bin/python3 -uc 'import os, time
kept = []
try:
    while len(kept) < $2: kept.append($1)
except (OSError, MemoryError): pass
print(f\"got {len(kept)}\"); time.sleep(60)'"
    heard got
    got=$(cut -d' ' -f2 "$out")
    neighbour_answers
    kill "$launcher" && ended 143
}

last_words() {
    local code=${1// /-}
    same "${stderr_lines[-1]}" "mcp-launcher: the $1 limit ended the plugin; raise $2 in /opt/plugins/sh.conf [${code,,}-limit]"
}

@test "a fork storm stops at this sandbox's own count" {
    hog 'os.fork() or time.sleep(60)' 400
    same "$got" 255
    manifest sh 'processes = 500'
    hog 'os.fork() or time.sleep(60)' 400
    same "$got" 400
}

@test "a memory hog is stopped near its limit, and the key is named" {
    grow='kept = []
for _ in range(70): kept.append(b"x" * (10 << 20)); print(len(kept), flush=True)'
    # On one core, whatever holds the supervisor up holds the hog up too.
    MEMBER=(taskset -c "$(cut -d' ' -f39 /proc/self/stat)" "${MEMBER[@]}")
    run -137 --separate-stderr python_as local "$grow"
    ((lines[-1] > 40 && lines[-1] < 60))
    last_words memory memory-mb
    neighbour_answers
    manifest sh 'memory-mb = 1024'
    run -0 python_as local "$grow"
    same "${lines[-1]}" 70
}

@test "memory that is only reserved is not counted, and memory in a child or a shared mapping is" {
    manifest sh 'memory-mb = 64'
    run -0 python_as local 'import mmap, time; space = mmap.mmap(-1, 4 << 30, mmap.MAP_PRIVATE); time.sleep(0.3)'
    run -137 --separate-stderr jailed local "/usr/bin/python3 -c 'import mmap, time
space = mmap.mmap(-1, 100 << 20)
for at in range(0, len(space), 4096): space[at] = 1
time.sleep(9)'; true"
    last_words memory memory-mb
    # And in a process whose first thread has ended.
    run -137 python_as local 'import ctypes, threading, time
threading.Thread(target=lambda: (time.sleep(0.1), b"x" * (100 << 20), time.sleep(9))).start()
ctypes.CDLL(None).pthread_exit(0)'
}

@test "a descriptor hog is stopped" {
    ulimit -n 4096
    hog 'os.dup(0)' 2000
    same "$got" 1021
    manifest sh 'open-files = 3000'
    hog 'os.dup(0)' 2000
    same "$got" 2000
}

@test "a disk filler is stopped in each writable place" {
    for place in /tmp /dev/shm /mcp/home; do
        fill="os.posix_fallocate(os.open(f\"$place/{len(kept)}\", os.O_CREAT | os.O_RDWR), 0, 10 << 20)"
        hog "$fill" 15
        same "$got" 10
    done
    manifest sh 'tmp-mb = 200'
    hog "$fill" 15
    same "$got" 15
}

@test "the file size limit kills, and says so" {
    run -153 --separate-stderr jailed local 'echo early >&2; exec head -c 60M /dev/zero >/tmp/big'
    last_words 'file size' file-size-mb
    manifest sh 'file-size-mb = 70'
    run -0 jailed local 'exec head -c 60M /dev/zero >/tmp/big'
}

@test "a CPU spinner is ended by its budget, even if it ignores the signal, and it says so" {
    manifest sh 'cpu-seconds = 1' 'nice = 10'
    start local sh
    tell 'nice; while :; do :; done'
    heard 10
    neighbour_answers
    ended 152
    has "$(tail -1 "$err")" 'raise cpu-seconds'
    run -137 --separate-stderr jailed local 'trap "" XCPU; while :; do :; done'
    last_words CPU cpu-seconds
    run -137 jailed local 'kill -KILL $$'
    same "$output" ''
}

@test "timeout-seconds sends TERM, then kills, and exits 124" {
    manifest sh 'timeout-seconds = 1'
    run -124 --separate-stderr jailed local 'trap "echo saved; echo bye >&2" TERM; while :; do sleep 0.1; done'
    same "$output" saved
    last_words time timeout-seconds
    run -0 jailed local true
}

@test "there are no core dumps, no address limit, and a caller's lower limits stay" {
    limits='ulimit -Hc; ulimit -v; ulimit -t; ulimit -Sn; ulimit -Hn; nice'
    ulimit -Sc "$(ulimit -Hc)"
    run -0 jailed local "$limits"
    same "${lines[*]}" "0 unlimited unlimited 1024 1024 $(nice)"
    manifest sh 'open-files = 2000' 'nice = 5'
    run -0 as_member prlimit --nofile=100:200 nice -n 19 mcp-launcher --profile=local --plugin=sh <<<"$limits"
    same "${lines[*]}" '0 unlimited unlimited 100 200 19'
}

@test "without cgroup v2 the keys that need it are refused, and --dry-run names each mechanism" {
    run -0 launch local sh --dry-run
    has "$output" 'limit memory-mb 512 (supervisor)'
    has "$output" 'limit cpu-percent none (needs cgroup v2)'
    for key in cpu-percent io-read-mbps io-write-mbps; do
        manifest sh "$key = 10"
        refused 125 "this host cannot enforce $key" launch local sh
    done
}

@test "a 100 MB flood on stderr is cut down, and costs the supervisor and logger no memory" {
    memory() { awk '/^RssAnon/ { sum += $2 } END { print sum }' "/proc/$launcher/status" "/proc/$(pgrep -P "$launcher" logger)/status"; }
    start local sh
    tell 'head -c 1M /dev/zero >&2; echo warm'
    heard warm
    before=$(memory)
    tell 'yes flood | head -c 50M >&2; head -c 50M /dev/zero >&2; echo finished; read -r line'
    neighbour_answers
    heard finished
    (($(memory) - before < 100))
    tell '' && tell exit
    ended 0
    (($(wc -c <"$err") < 1000000))
    same "$(grep -c '^mcp-launcher: dropped' "$err")" 1
    has "$(tail -1 "$err")" 'raise log-lines-per-second'
}
