#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# What reaches a plugin from outside once its jail is built: descriptors, mounts, a caller's favours.
load helpers

# On an older kernel, external has no Unix socket to be sent anything on.
if linux_at_least 6.12; then TAKER=external; else TAKER=local; fi

# What is tried through a descriptor of the host's /, in $root. Each prints its name if it works.
ATTEMPTS='
home = "var/lib/mcp-launcher/'$TAKER'/other"
def opens(path, flags): os.close(os.open(path, flags, dir_fd=root))
def connect(): socket.socket(socket.AF_UNIX).connect(f"/proc/self/fd/{root}/srv/service")
for name, attempt in {
    "read": lambda: opens(f"{home}/token", os.O_RDONLY),
    "write": lambda: opens(f"{home}/token", os.O_WRONLY),
    "list": lambda: opens(home, os.O_DIRECTORY),
    "create": lambda: opens(f"{home}/new", os.O_CREAT | os.O_WRONLY),
    "truncate": lambda: os.truncate(f"/proc/self/fd/{root}/{home}/token", 1),
    "link": lambda: os.link(f"{home}/token", f"{home}/link", src_dir_fd=root, dst_dir_fd=root),
    "remove": lambda: os.unlink(f"{home}/spare", dir_fd=root),
    "connect": connect,
}.items():
    try: attempt(); print(name, file=sys.stderr)
    except OSError: pass'

other_home() {
    local home=/var/lib/mcp-launcher/$TAKER/other
    undo rm -rf $home /srv/service
    rm -rf $home
    as_user "mcp-$TAKER" sh -c "mkdir $home && echo secret >$home/token && touch $home/spare"
}

# send_root WAY LAUNCH...: the caller sends / to the plugin, over its stdin or its abstract socket.
send_root() {
    manifest taker 'command = python3' 'arg = -c' 'arg := import os; exec(os.environ["CODE"])' 'env = CODE'
    CODE='import socket, sys
link = socket.socket(fileno=0)
if link.recv(9) == b"abstract":
    server = socket.socket(socket.AF_UNIX); server.bind("\0taker"); server.listen()
    link.send(b"up"); link = server.accept()[0]
else: link.send(b"up")
root = socket.recv_fds(link, 1, 1)[1][0]'$ATTEMPTS /usr/bin/python3 -c 'import os, socket, subprocess, sys
service = socket.socket(socket.AF_UNIX); service.bind("/srv/service"); service.listen(); os.chmod("/srv/service", 0o777)
link, theirs = socket.socketpair()
launcher = subprocess.Popen(sys.argv[2:], stdin=theirs)
link.send(sys.argv[1].encode()); link.recv(2)
if sys.argv[1] == "abstract": link = socket.socket(socket.AF_UNIX); link.connect("\0taker")
socket.send_fds(link, [b"x"], [os.open("/", os.O_PATH)])
os.unlink("/srv/service") if launcher.wait() == 0 else sys.exit(1)' "$@"
}

# What a kernel is too old to stop, as mcp-launcher-security(7) admits.
admitted() {
    linux_at_least 6.2 || echo truncate
    linux_at_least 7.1 || echo connect
}

@test "a folder that is sent in, over stdin or an abstract socket, opens nothing" {
    launch=(mcp-launcher "--profile=$TAKER" --plugin=taker)
    for way in stdin abstract; do
        other_home
        run -0 send_root $way "${MEMBER[@]}" "${launch[@]}"
        same "$output" "$(admitted)"
    done
    # The control: the same, on a kernel without Landlock.
    other_home
    run -0 send_root stdin strace -fqq -o /dev/null -u lab-member -e inject=landlock_create_ruleset:error=ENOSYS "${launch[@]}"
    same "${lines[*]:0:7}" 'read write list create truncate link remove'
}

@test "Landlock leaves a plugin its own places: moves, single files and stdio by name" {
    folder /srv/work local
    install -m 666 /dev/null /srv/single && undo rm /srv/single
    manifest sh 'bind = /srv/work:/project' 'bind = /srv/single:/single'
    printf '%s\n' 'for place in /project /tmp /dev/shm ~; do' \
        'cd $place && mkdir a b && echo x >a/file && ln a/file b/link && : >b/link && rm -r a b || exit; done' \
        'echo one >/single; head -c3 /dev/stdin >/dev/stdout' >/srv/work/script
    install -m 666 /dev/null /srv/work/out
    launch local sh </srv/work/script >/srv/work/out
    same "$(cat /srv/single /srv/work/out)" $'one\nfor'
    mkfifo -m 666 /srv/named && undo rm /srv/named
    jailed local 'echo through >/dev/stdout' >/srv/named &
    same "$(cat /srv/named)" through
}

# late_mount HOST-FOLDER JAIL-FOLDER: mounts there once the plugin is up, and has it try to write.
late_mount() {
    tell 'echo up' && heard up
    undo umount "$1"
    mount -t tmpfs -o mode=1777 late "$1"
    tell "touch $2/file; echo tried" && heard tried
    tell exit && wait "$launcher"
    ls "$1" >"$BATS_TEST_TMPDIR/written"
}

share_mounts() {
    undo mount --make-private "$1"
    mount --make-shared "$1"
}

@test "a file system that is mounted later below an ro-bind is not writable, wherever that is" {
    share_mounts /srv
    for place in /view /tmp/view; do
        folder "/srv/ro$place/later"
        manifest sh "ro-bind = /srv/ro$place:$place"
        start local sh
        late_mount "/srv/ro$place/later" $place/later
        same "$(<"$BATS_TEST_TMPDIR/written")" ''
    done
    # The control: below a writable workspace it is. Before 6.2 no later mount enters a jail at all.
    folder /srv/work/later && folder /srv/work local
    manifest sh 'bind = /srv/work'
    start local sh
    late_mount /srv/work/later /srv/work/later
    linux_at_least 6.2 || { as_user mcp-local touch /srv/work/later/file && ls /srv/work/later >"$BATS_TEST_TMPDIR/written"; }
    same "$(<"$BATS_TEST_TMPDIR/written")" file
}

@test "nor is one below /usr or /app, with Landlock or without" {
    share_mounts /usr && share_mounts /opt
    folder /opt/plugins/tree
    cp /opt/plugins/sh.so /opt/plugins/tree/plugin.so
    for kernel in with without; do
        for pair in /usr/local/$kernel:/usr/local/$kernel /opt/plugins/tree/$kernel:/app/$kernel; do
            folder "${pair%:*}"
            start local tree
            late_mount "${pair%:*}" "${pair#*:}"
            same "$(<"$BATS_TEST_TMPDIR/written")" ''
            chmod 755 "${pair%:*}"
        done
        MEMBER=(strace -fqq -o /dev/null -u lab-member -e inject=landlock_create_ruleset:error=ENOSYS)
    done
}

@test "nor can a file there be truncated, on a kernel whose Landlock does not stop that" {
    share_mounts /usr && folder /usr/local/late
    # Only the builder's question for the version is answered, so the tracer goes before the loader starts.
    trace=$BATS_TEST_TMPDIR/trace && touch "$trace"
    MEMBER=(strace -D -fqq -o "$trace" -u lab-member -e 'trace=pivot_root,landlock_create_ruleset'
        -e inject=landlock_create_ruleset:retval=2 -e inject=pivot_root:delay_enter=60s:when=1)
    start local sh
    eventually has_called pivot_root 1 "$trace" && release_after true "$trace"
    tell 'echo up' && heard up
    undo umount /usr/local/late
    mount -t tmpfs late /usr/local/late && echo data >/usr/local/late/file && chmod 666 /usr/local/late/file
    truncate='import os; os.truncate("/usr/local/late/file", 0)'
    tell "python3 -c '$truncate'; exit" && ended 1
    [[ -s /usr/local/late/file ]]
    as_user mcp-local /usr/bin/python3 -c "$truncate"
    [[ ! -s /usr/local/late/file ]]
}

@test "whoever can aim the link /etc/resolv.conf cannot show a plugin another's home" {
    manifest sh 'state = yes'
    jailed local 'echo hunter2 >~/token'
    home=$(echo /var/lib/mcp-launcher/local/*.sh.default)
    undo ln -sfn /run/lab/resolv.conf /etc/resolv.conf
    folder /srv/service && chown lab-stranger /srv/service
    ln -sfn /srv/service/link /etc/resolv.conf
    for target in "$home/token" "$home" /var/lib/mcp-launcher /opt/plugins; do
        ln -sfn "$target" /srv/service/link
        run -125 jailed local true --instance=other
    done
    ln -sfn /dev/zero /srv/service/link
    same "$(jailed local 'test -e /etc/resolv.conf || echo left out')" 'left out'
    ln -sfn /etc/debian_version /srv/service/link
    same "$(jailed local 'cat /etc/resolv.conf')" "$(</etc/debian_version)"
}

@test "a plugin cannot write to /proc, and so cannot change its own oom_score_adj" {
    as_member sh -c 'echo 500 >/proc/self/oom_score_adj'
    run -0 --separate-stderr jailed local 'echo 500 >/proc/self/oom_score_adj; cat /proc/self/oom_score_adj'
    same "${lines[-1]}" "$(</proc/self/oom_score_adj)"
}

# By a trace, as a container's root cannot give a caller these to hand down. vm/ has the real thing.
@test "a caller's negative oom_score_adj and real-time policy are not the plugin's" {
    run -0 as_member choom -n 300 -- mcp-launcher --profile=local --plugin=sh <<<'cat /proc/self/oom_score_adj'
    same "$output" 300
    # The plugin will have one of the next pids.
    mapfile -t next < <(seq --format=--trace-path=/proc/%.0f/oom_score_adj "$(sh -c 'echo $$')" "$(sh -c 'echo $(($$ + 60))')")
    # With that capability, 300 would also become the least that it may be given.
    run -0 setpriv --bounding-set=-sys_resource choom -n 300 -- strace -D -qq -o /dev/null -u lab-member "${next[@]}" \
        -e inject=read:poke_exit=@arg2=2d:when=1 mcp-launcher --profile=local --plugin=sh <<<'cat /proc/self/oom_score_adj'
    same "${lines[-1]}" 0
    run -0 chrt --batch 0 strace -qq -o /dev/null -u lab-member mcp-launcher --profile=local --plugin=sh <<<'chrt -p $$'
    has "$output" SCHED_BATCH
    run -0 chrt --batch 0 strace -qq -o /dev/null -u lab-member -e inject=sched_getscheduler:retval=1 \
        mcp-launcher --profile=local --plugin=sh <<<'chrt -p $$'
    has "$output" SCHED_OTHER
    favoured=(ionice -c1 nice -n -10 "${MEMBER[@]}")
    same "$("${favoured[@]}" sh -c 'ionice; nice' | xargs)" 'realtime: prio 4 -10'
    "${favoured[@]}" mcp-launcher --profile=local --plugin=sh <<<'sleep 60' 3>&- &
    started+=($!)
    eventually pgrep -u mcp-local -x sleep
    run -0 ionice -p "$(pgrep -u mcp-local -x sleep)"
    lacks "$output" realtime
    same "$("${favoured[@]}" mcp-launcher --profile=local --plugin=sh <<<nice)" 0
}

# meanwhile COMMAND...: runs it while bwrap, which has yet to mount the plugin, is held up.
meanwhile() { held_launch pivot_root "${PIVOT:-1}" "$*" local inspect; }

@test "a caller that lowers the launcher's priority as it starts leaves the plugin no higher one" {
    manifest sh 'nice = 10'
    run -0 held_launch pivot_root 1 'renice -n 19 -p "$(pgrep -ox mcp-launcher)" >/dev/null' local sh <<<nice
    same "$output" 10
}

@test "a manifest that appears, changes or goes while the jail is built refuses the launch" {
    run -0 meanwhile true
    manifest spare 'profiles = disconnected'
    undo rm -f /opt/plugins/inspect.conf
    refused 125 'inspect.conf has just changed' meanwhile mv /opt/plugins/{spare,inspect}.conf
    manifest inspect 'state = no' && manifest spare 'state = no'
    run -0 meanwhile true
    refused 125 'inspect.conf has just changed' meanwhile mv /opt/plugins/{spare,inspect}.conf
    manifest spare 'state = on'
    refused 125 'inspect.conf has just changed' meanwhile cp /opt/plugins/{spare,inspect}.conf
    refused 125 'inspect.conf has just changed' meanwhile rm /opt/plugins/inspect.conf
    # Files that have gone again may have had a manifest in between. By the second pivot they are mounted.
    undo mv /opt/plugins/{spare,inspect}.so
    PIVOT=2 refused 125 'inspect.conf has just changed' meanwhile mv /opt/plugins/{inspect,spare}.so
}

@test "a mount that arrives as the jail is finished is read-only too" {
    share_mounts /srv
    folder /srv/ro/later
    manifest sh 'ro-bind = /srv/ro:/tmp/view'
    undo umount /srv/ro/later
    run -1 held_launch setns 1 'mount -t tmpfs -o mode=1777 late /srv/ro/later' local sh \
        <<<'stat -fc %T /tmp/view/later; touch /tmp/view/later/file'
    has "$output" tmpfs
    has "$output" 'Read-only file system'
}
