#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# The setuid program: what it trusts, and how it gives up root.
load helpers

status_of() { awk -v key="$2:" '$1 == key { $1 = ""; print substr($0, 2) }' "/proc/$1/status"; }

@test "if a credential call fails, or only pretends to work, nothing is executed" {
    run -0 traced local inspect -f
    grep -q 'execve("/usr/bin/bwrap"' "$BATS_TEST_TMPDIR/trace"
    for fault in {setgroups,setresgid,setresuid,capset,prctl,getresuid,getresgid}:error=EPERM \
        {setgroups,setresgid,setresuid,setuid}:retval=0; do
        refused 125 cannot traced local inspect -f -e "inject=$fault"
        run ! grep 'execve("/usr/bin/bwrap"' "$BATS_TEST_TMPDIR/trace"
    done
}

@test "if only the supervisor fails to drop root, the plugin does not run" {
    refused 125 'cannot set the uid' traced local inspect -e inject=setresuid:error=EPERM
}

@test "the supervisor keeps the caller's real uid, no capability and no group, and is private" {
    start local stubborn
    heard 00
    same "$(status_of "$launcher" Uid)" "$(id -u lab-member) 65521 65521 65521"
    same "$(status_of "$launcher" Gid)" '65521 65521 65521 65521'
    same "$(status_of "$launcher" Groups)" ''
    same "$(status_of "$launcher" CapPrm)" 0000000000000000
    same "$(status_of "$launcher" NoNewPrivs)" 1
    run ! as_member cat "/proc/$launcher/environ"
    same "$(stat -c %u "/proc/$launcher/environ")" 0
}

@test "root runs ./launcher from the checkout, and nothing stays root" {
    cd "$SOURCE"
    run -0 ./launcher --profile=external --plugin=sh <<<'id -u'
    same "$output" 65522
    # Even for a caller whose uid changes do not clear capabilities.
    MEMBER=(setpriv --securebits=+no_setuid_fixup)
    start external stubborn
    heard 00
    same "$(status_of "$launcher" Uid)" '65522 65522 65522 65522'
    same "$(status_of "$launcher" CapPrm)" 0000000000000000
}

@test "without setuid it says why: the bit, no_new_privs, or a nosuid mount" {
    flags=(--profile=local --plugin=inspect)
    refused 125 "sudo make install" as_member "$SOURCE/launcher" "${flags[@]}"
    refused 125 no_new_privs as_member --no-new-privs mcp-launcher "${flags[@]}"
    undo umount /mnt
    mount -t tmpfs -o nosuid lab /mnt
    cp -a "$LAUNCHER" /mnt
    refused 125 nosuid as_member /mnt/mcp-launcher "${flags[@]}"
}

@test "the launcher imports nothing that a caller could steer" {
    run -0 nm -D --undefined-only "$LAUNCHER"
    has "$output" setresuid
    run ! grep -E ' (__)?(get(pw|gr[ng]|addr|host)|dl|system|popen|exec[lv]p|setlocale|localtime|tzset|syslog|iconv)' <<<"$output"
}

@test "bwrap's environment is empty" {
    SECRET=caller start local stubborn
    heard 00
    same "$(wc -c <"/proc/$(pgrep -P "$launcher")/environ")" 0
}

@test "a decoy bwrap or loader, on PATH or beside the launcher, is never run" {
    undo rm -r /srv/decoy
    mkdir /srv/decoy && cd /srv/decoy
    printf '#!/bin/sh\necho decoy\n' | tee bwrap >loader
    chmod 755 bwrap loader
    cp -a "$LAUNCHER" .
    same "$(PATH=/srv/decoy:$PATH as_member bwrap)" decoy
    PATH=/srv/decoy:$PATH run -0 as_member ./mcp-launcher --profile=local --plugin=sh <<<'echo real'
    same "$output" real
}

@test "a plugin, loader or bwrap that anyone but root could change is refused" {
    run -0 launch local inspect
    for path in /opt /opt/plugins /opt/plugins/inspect.so "$HELPERS" "$HELPERS/loader" /usr/bin/bwrap; do
        for change in 'chmod g+w' 'chmod o+w' 'chown lab-member' 'setfacl -m u:lab-member:rwx'; do
            saved=$(getfacl -p "$path")
            $change "$path"
            result=0
            refused 125 "can change $path;" launch local inspect || result=1
            setfacl --restore=- <<<"$saved"
            same "$change $result" "$change 0"
        done
    done
}

@test "every step of a link to a plugin must be root's" {
    undo rm -r /opt/plugins/linked.so /srv/links
    mkdir /srv/links
    ln -s ../../opt/plugins/pong.so /srv/links/step
    ln -s /srv/links/step /opt/plugins/linked.so
    run -0 launch local linked <<<ping
    chmod 1777 /srv/links
    refused 125 'can change /srv/links;' launch local linked
    chmod 755 /srv/links
    chown -h lab-member /srv/links/step
    refused 125 'can change /srv/links/step;' launch local linked
}

@test "a plugin that is a pipe, a link loop, or writable inside its folder is refused" {
    undo rm -r /opt/plugins/{fifo.so,loop.so,tree}
    mkfifo /opt/plugins/fifo.so
    ln -s loop.so /opt/plugins/loop.so
    install -D -m 666 /opt/plugins/pong.so /opt/plugins/tree/plugin.so
    refused 125 'wrong kind of file' launch local fifo
    refused 125 'symbolic links' launch local loop
    refused 125 'plugin.so; chown' launch local tree
    chmod 644 /opt/plugins/tree/plugin.so
    install -D /dev/null /opt/plugins/tree/lib/deep/needed.so
    run -0 launch local tree <<<ping
    chown lab-member /opt/plugins/tree/lib/deep/needed.so
    refused 125 'lib/deep/needed.so; chown' launch local tree
}

@test "closed stdin, stdout or stderr is harmless, for a member and for root" {
    script='for fd in 0 1 2; do readlink /proc/self/fd/$fd; done'
    for caller in "${MEMBER[*]}" env; do
        run -0 sh -c "$caller mcp-launcher --profile=local --plugin=inspect <&- 2>&-"
        has "$output" $'fds: 0 1 2\n'
        run -0 sh -c "$caller mcp-launcher --profile=local --plugin=sh >&-" <<<"exit 0; $script"
        same "$output" ''
    done
}

@test "stdio that is a folder, or a socket that can reach a network, is refused" {
    with_stdin() {
        as_member /usr/bin/python3 -c "import os, subprocess, sys; from socket import *
sys.exit(subprocess.call(['mcp-launcher', '--profile=disconnected', '--plugin=inspect'], stdin=$1))"
    }
    run -0 with_stdin '(pair := socketpair())[0]'
    for stdin in 'os.open("/", 0)' 'create_connection(("127.0.0.1", 7000))' 'socket(AF_INET6, SOCK_DGRAM)' \
        'socket(AF_UNIX)' '(pair := socketpair(AF_UNIX, SOCK_DGRAM))[0]'; do
        refused 125 'descriptor 0 is a folder or a network socket' with_stdin "$stdin"
    done
}

@test "a profile's uid of 0 or -1, or one shared by two, does not build" {
    cp -r "$SOURCE"/{*.[ch],Makefile} "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR" && mkdir admin tests packaging && touch tests/checks.mk packaging/packaging.mk
    for uid in 0 -1 4294967295 65521; do
        run ! make launcher UID_EXTERNAL=$uid
        has "$output" 'each profile needs a positive uid of its own'
    done
}
