# shellcheck shell=bash disable=SC2034,SC2154
# Shared by the .bats files, which run as root in the throwaway host that lab/enter makes.
bats_require_minimum_version 1.5.0
[[ -d /run/lab ]] || { echo "These tests change the host; run them with 'make check'." >&2 && exit 1; }

SOURCE=/srv/src
HELPERS=/usr/local/libexec/mcp-launcher
LAUNCHER=/usr/local/bin/mcp-launcher
ADD_ADDRESS=$SOURCE/tests/lab/add-address
REACH=/usr/local/lib/lab/reach.py
PROFILES=(disconnected local external)
MEMBER=(setpriv --reuid=lab-member --regid=lab-member --init-groups)

as_user() { setpriv --reuid="$1" --regid="$1" --init-groups "${@:2}"; }
as_member() { "${MEMBER[@]}" "$@"; }
launch() { as_member mcp-launcher --profile="$1" --plugin="$2" "${@:3}"; }
client() { as_member node "$SOURCE/tests/client.mjs" "$@"; }

# jailed PROFILE SCRIPT [FLAG...]
jailed() { launch "$1" sh "${@:3}" <<<"$2"; }

# manifest PLUGIN LINE...: root's alone, and gone when the test ends.
manifest() {
    undo rm -f "/opt/plugins/$1.conf"
    printf '%s\n' "${@:2}" | install -m 600 /dev/stdin "/opt/plugins/$1.conf"
}

# folder PATH [PROFILE]: a new folder, which that profile may write as the manual says.
folder() {
    undo rm -rf "$1"
    mkdir -p "$1"
    [[ ! ${2-} ]] || setfacl -R -m "u:mcp-$2:rwX,d:u:mcp-$2:rwX,d:u:lab-member:rwX" "$1"
}

# traced PROFILE PLUGIN STRACE-OPTION...: a member's launch, with faults injected.
traced() {
    strace -qq -o "$BATS_TEST_TMPDIR/trace" -u lab-member "${@:3}" \
        mcp-launcher --profile="$1" --plugin="$2"
}

# held_at CALL NTH ACTION STRACE-ARGUMENT...: the program stands still before its NTH CALL until ACTION
# has run. With -D the tracer is not its parent, so killing the tracer lets it go on.
held_at() {
    local trace status=0
    trace=$(mktemp -p "$BATS_TEST_TMPDIR")
    (eventually has_called "$1" "$2" "$trace" && release_after "$3" "$trace") &
    strace -D -fqq -o "$trace" -e "trace=$1" -e "inject=$1:delay_enter=60s:when=$2" "${@:4}" || status=$?
    wait $! || { echo "not done while held at $1: $3" | tee /dev/stderr && return 99; }
    return $status
}
has_called() { (($(grep -c " $1(" "$3") >= $2)); }
release_after() {
    local pid status=0
    pid=$(awk '/\(/ { pid = $1 } END { print pid }' "$2")
    eval "$1" || status=$?
    kill -KILL "$(awk '/^TracerPid/ && $2 { print $2 }' "/proc/$pid/status")" && return $status
}

# held_launch CALL NTH ACTION PROFILE PLUGIN [STRACE-OPTION...]: a member's launch, held likewise.
held_launch() { held_at "${@:1:3}" "${@:6}" -u lab-member mcp-launcher --profile="$4" --plugin="$5"; }

same() {
    [[ $1 == "$2" ]] || { printf 'got:\n%s\nexpected:\n%s\n' "$1" "$2" >&2 && return 1; }
}

has() {
    [[ $1 == *"$2"* ]] || { printf 'got:\n%s\nwithout: %s\n' "$1" "$2" >&2 && return 1; }
}

lacks() {
    [[ $1 != *"$2"* ]] || { printf 'got:\n%s\nwith: %s\n' "$1" "$2" >&2 && return 1; }
}

# refused STATUS TEXT COMMAND...: one clean line with a cause, a fix and a code, and nothing on stdout.
refused() {
    run --separate-stderr "${@:3}"
    same "$status [$output] ${#stderr_lines[@]}" "$1 [] 1" || { echo "$stderr" >&2 && return 1; }
    has "$stderr" "$2" || return
    [[ $stderr == 'mcp-launcher: '*'; '?*' ['+([a-z-])']' && $stderr != *[[:cntrl:]]* ]]
}

# eventually COMMAND...: waits up to 15 s, or PATIENCE, for it to succeed.
eventually() {
    local end=$((SECONDS + ${PATIENCE:-15}))
    until "$@"; do
        ((SECONDS < end)) || { echo "never true: $*" >&2 && return 1; }
        sleep 0.05
    done
}

sandbox_pids() { pgrep -u 65520,65521,65522; }
no_sandbox() { ! sandbox_pids >/dev/null; }

# start PROFILE PLUGIN [FLAG...]: a launch in the background. $launcher is its pid, `tell` writes a
# line to it, and its output collects in the files $out and $err.
start() {
    local base
    base=$(mktemp -u -p "$BATS_TEST_TMPDIR")
    out=$base.out err=$base.err
    mkfifo "$base.in" && touch "$out" "$err"
    "${MEMBER[@]}" mcp-launcher --profile="$1" --plugin="$2" "${@:3}" \
        <"$base.in" >"$out" 2>"$err" 3>&- &
    launcher=$!
    started+=("$launcher")
    exec {input}>"$base.in"
}
tell() { echo "$1" >&"$input"; }
heard() { eventually grep -q -- "$1" "$out"; }

# abandon: a caller that launches the stubborn plugin, and dies once that has written to $out.
abandon() {
    out=$(mktemp -p "$BATS_TEST_TMPDIR")
    as_member sh -c 'mcp-launcher --profile=local --plugin=stubborn & read -r _' >"$out" 3>&- < <(heard 00 && echo)
}

# ended STATUS: waits for the launcher that `start` began.
ended() {
    local result=0
    wait "$launcher" || result=$?
    same "$result" "$1"
}

# undo COMMAND...: runs it when the test ends, last first.
undo() { undoing=("$(printf '%q ' "$@")" "${undoing[@]}"); }

teardown() {
    local pid step
    for pid in "${started[@]}"; do
        if kill -KILL "$pid" 2>/dev/null; then wait "$pid" 2>/dev/null || true; fi
    done
    for step in "${undoing[@]}"; do eval "$step"; done
    eventually no_sandbox
}

# Collects what is sent to syslog in the file $syslog, an event to a line.
listen_to_syslog() {
    syslog=$BATS_TEST_TMPDIR/syslog
    undo rm -f /dev/log
    /usr/bin/python3 -uc 'import os, socket, sys
os.umask(0)
log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
log.bind("/dev/log")
while True: sys.stdout.buffer.write(log.recv(65536) + b"\n")' >"$syslog" 3>&- &
    started+=($!)
    eventually test -S /dev/log
}

# audited FILTER: waits for an event that the jq filter accepts.
audited() { eventually audit_has "$1"; }
audit_has() { [[ $(cut -d' ' -f2- "$syslog" | jq "select($1)") ]]; }

# python_as WHO PROGRAM: in that profile's jail, or as the member outside.
python_as() {
    if [[ $1 == member ]]; then
        as_member /usr/bin/python3 -c "$2"
    else
        jailed "$1" "exec /usr/bin/python3 -c '${2//\'/\'\\\'\'}'"
    fi
}

linux_at_least() { printf '%s\n' "$1" "$(uname -r)" | sort -CV; }

world() { ip netns exec world "$@"; }
