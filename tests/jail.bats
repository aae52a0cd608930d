#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# What a plugin gets, from its constructors on.
load helpers

@test "a constructor sees none of the caller's environment, descriptors, groups or processes" {
    for profile in "${PROFILES[@]}"; do
        SECRET=hunter2 run -0 launch "$profile" inspect 7</etc/passwd 200</
        lacks "$output" hunter2
        has "$output" $'fds: 0 1 2\n'
        has "$output" $'\nprocesses: /proc/1 /proc/2\n'
        has "$output" $'\nGroups:\t \n'
        has "$output" $'\nsession leader: 1\n'
        has "$output" $'\nSeccomp:\t2\n'
        has "$output" $'\nNoNewPrivs:\t1\n'
        same "$(grep -c '^Cap...:.0\{16\}$' <<<"$output")" 5
        id=$(id -u "mcp-$profile")
        same "$(grep -c "^[UG]id:.$id.$id.$id.$id$" <<<"$output")" 2
    done
    # The control: the same library, loaded by the caller itself.
    SECRET=hunter2 run -0 as_member env LD_PRELOAD=/opt/plugins/inspect.so true 7</etc/passwd
    has "$output" SECRET=hunter2
    [[ ${lines[0]} == *' 7'* ]]
}

@test "the plugin's environment is exact" {
    LANG=de_DE LD_PRELOAD='' TZ=Asia/Tokyo run -0 launch disconnected inspect
    same "${lines[1]}" 'env: PATH=/runtime/bin:/usr/local/bin:/usr/bin:/bin HOME=/mcp/home LANG=C.UTF-8 PWD=/app'
}

@test "the caller's ignored and blocked signals and its umask do not carry over" {
    odd=(env --ignore-signal --block-signal)
    run -0 "${odd[@]}" grep -c '^Sig\(Ign\|Blk\):.0*[1-9a-f]' /proc/self/status
    same "$output" 2
    umask 0
    run -0 as_member "${odd[@]}" mcp-launcher --profile=local --plugin=inspect
    same "$(grep -c '^Sig\(Ign\|Blk\|Pnd\):.0\{16\}$' <<<"$output")" 3
    has "$output" $'Umask:\t0022'
}

@test "it has its own namespaces, and shares the network only when its profile has one" {
    list='cd /proc/self/ns && readlink user pid mnt ipc uts cgroup net'
    outside=$(as_member sh -c "$list")
    same "$(jailed disconnected "$list" | grep -c .)" 7
    same "$(jailed disconnected "$list" | grep -Fx "$outside")" ''
    same "$(jailed external "$list" | grep -Fx "$outside")" "$(readlink /proc/self/ns/net)"
}

@test "it sees no file of the caller or the host, and no other plugin" {
    undo rm -f /home/lab-member/notes /tmp/notes /dev/shm/notes
    hidden=(/home/lab-member/notes /tmp/notes /dev/shm/notes /opt/plugins/weather.so /etc/shadow
        /etc/ssl/private /etc/mcp-launcher /var/lib /run/lab /sys/fs /srv /dev/tty /dev/pts)
    as_member touch "${hidden[@]:0:3}"
    look="for path in ${hidden[*]}; do test -e \$path && echo \$path; done; true"
    same "$(as_member sh -c "$look" | wc -l)" "${#hidden[@]}"
    for profile in "${PROFILES[@]}"; do
        same "$(jailed "$profile" "$look")" ''
        same "$(jailed "$profile" 'ls /app; cut -d: -f1 /etc/passwd')" $'plugin.so\n'"mcp-$profile"
    done
}

@test "only a profile with a network gets the resolver and the CA certificates" {
    run -0 jailed external 'cat /etc/resolv.conf; test -s /etc/ssl/certs/ca-certificates.crt'
    same "$output" 'nameserver 127.0.0.53'
    run -0 jailed disconnected '! test -e /etc/resolv.conf && ! test -e /etc/ssl'
}

@test "Java's trust store is there as Fedora lays it out, read-only, and the keys beside it are not" {
    folder /etc/pki/java
    folder /etc/pki/ca-trust/extracted/java
    folder /etc/pki/tls/private
    echo anchors >/etc/pki/ca-trust/extracted/java/cacerts
    ln -s /etc/pki/ca-trust/extracted/java/cacerts /etc/pki/java
    look='cat /etc/pki/java/cacerts 2>/dev/null; test ! -e /etc/pki/tls/private || echo keys'
    same "$(as_member sh -c "$look")" $'anchors\nkeys'
    same "$(jailed external "$look")" anchors
    has "$(jailed external 'grep " /etc/pki/java " /proc/mounts')" ' ro,'
    same "$(jailed disconnected "$look")" ''
}

@test "every writable place is capped, and all else is mounted read-only" {
    run -0 jailed external "awk '\$4 ~ /^rw/ { print \$2, \$4 ~ /size=102400k/ }' /proc/mounts | sort"
    same "${lines[*]}" '/dev/null 0 /dev/shm 1 /dev/urandom 0 /dev/zero 0 /mcp/home 1 /proc 0 /tmp 1'
    run -0 jailed external 'for place in / /etc /dev /app /usr /mcp /tmp /dev/shm $HOME; do
        touch $place/new 2>/dev/null && echo $place; done'
    same "${lines[*]}" '/tmp /dev/shm /mcp/home'
}

@test "a plugin folder is mounted read-only, as a library is" {
    folder /opt/plugins/tree
    cp /opt/plugins/sh.so /opt/plugins/tree/plugin.so
    run -0 launch local tree <<<"awk '\$2 == \"/app\" || \$2 == \"/tmp\" { print \$2, substr(\$4, 1, 2) }' /proc/mounts | sort"
    same "${lines[*]}" '/app ro /tmp rw'
}

@test "each limit is set, hard as well as soft, however generous the caller's are" {
    generous=(prlimit --core=unlimited --data=unlimited --nproc=999 --nofile=2000 "${MEMBER[@]}")
    show='prlimit --noheadings -o SOFT,HARD --core --data --nproc --nofile --fsize --cpu | xargs; nice'
    run -0 "${generous[@]}" sh -c "$show"
    same "${lines[*]}" "unlimited unlimited unlimited unlimited 999 999 2000 2000 $(printf 'unlimited %.0s' 1 2 3 4)$(nice)"
    data=$(((256 << 30) + (512 << 20))) # room to reserve, and memory-mb
    manifest sh 'cpu-seconds = 60' 'nice = 19'
    run -0 "${generous[@]}" mcp-launcher --profile=local --plugin=sh <<<"$show"
    same "${lines[*]}" "0 0 $data $data 257 257 1024 1024 $((50 << 20)) $((50 << 20)) 60 61 19"
}

# By a trace, because a container's root cannot give a caller this limit to hand down.
@test "the right to raise its priority is taken away" {
    run -0 traced local inspect -f -e trace=prlimit64,setrlimit
    run -0 grep -oP 'RLIMIT_\w+(?=, \{rlim_cur=0, rlim_max=0\}(, NULL)?\) += 0)' "$BATS_TEST_TMPDIR/trace"
    has "$output" RLIMIT_NICE
    lacks "$output" RLIMIT_NOFILE
}

@test "dangerous and unlisted system calls give ENOSYS, TIOCSTI with high bits too" {
    run -0 as_member sh -c 'cd /tmp && /usr/local/lib/lab/syscalls'
    ((${#lines[@]} > 35))
    lacks "$output" ENOSYS
    expected=$(sed -E 's/ .*/ ENOSYS/' <<<"$output")
    for profile in "${PROFILES[@]}"; do
        same "$(jailed "$profile" 'cd /tmp && /usr/local/lib/lab/syscalls')" "$expected"
    done
}

@test "another architecture's calls, which have other numbers, are fatal" {
    as_member /usr/local/lib/lab/syscalls i386 || skip 'this host takes no i386 calls'
    run -159 jailed local 'exec /usr/local/lib/lab/syscalls i386'
}

@test "it cannot type into the caller's terminal" {
    type_in="/usr/bin/python3 -c 'import fcntl, termios; fcntl.ioctl(1, termios.TIOCSTI, b\"x\")'"
    run -0 script -qec "$type_in" /dev/null </dev/null
    echo "$type_in" >"$BATS_TEST_TMPDIR/script"
    run -1 script -qec "mcp-launcher --profile=local --plugin=sh <$BATS_TEST_TMPDIR/script" /dev/null </dev/null
    has "$output" 'Function not implemented'
}

@test "it cannot read, stop or kill pid 1, or signal anything outside" {
    run -0 --separate-stderr jailed local 'head -c0 /proc/self/mem && echo own; head -c0 /proc/1/mem || ls /proc/1/fd/2 || echo denied
        trap "" TERM; kill -STOP 1; kill -KILL 1; kill -TERM 0; kill -KILL -1; sleep 0.2; echo alive'
    same "${lines[0]}" own
    has "$output" $'\ndenied\n'
    same "${lines[-1]}" alive
}
