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

@test "each read-back catches the call before it, without help from the others" {
    # With this bit a change of uid keeps the capabilities, so only capset drops them.
    pretend() {
        setpriv --securebits=+no_setuid_fixup strace -qq -o /dev/null -u lab-member "${@/#/--inject=}" \
            mcp-launcher --profile=local --plugin=inspect
    }
    run -0 pretend setuid:error=EPERM
    refused 125 'confirm the groups' pretend setgroups:retval=0
    refused 125 'confirm the gid' pretend setresgid:retval=0
    refused 125 'confirm the uid' pretend setresuid:retval=0
    refused 125 'confirm that root is gone' pretend capset:retval=0 setuid:error=EPERM
    refused 125 'confirm that root is gone' pretend setuid:retval=0
}

@test "root is set aside to read the command line, and given up to refuse" {
    uid=$(id -u lab-member)
    calls() { grep -oE "^(close_range|socket|setres?uid\((-1|$uid), (0|$uid))" "$BATS_TEST_TMPDIR/trace" | xargs; }
    run -0 traced disconnected inspect
    has "$(calls)" "setresuid(-1, $uid close_range setresuid(-1, 0 "
    lacks "$(calls)" setreuid
    run -125 traced absent inspect
    has "$(calls)" "close_range setreuid($uid, $uid socket"
}

# Only a trace shows this: the effect needs fs.suid_dumpable, which no namespace has a copy of.
@test "dumps are turned off after the change of uid, which may turn them on" {
    run -0 traced local inspect -e trace=setresuid,prctl,execve
    run -0 grep -oE 'setresuid|execve|PR_SET_DUMPABLE, (0|SUID_DUMP_DISABLE)' "$BATS_TEST_TMPDIR/trace"
    has "${lines[*]}" 'setresuid PR_SET_DUMPABLE'
    # So may an exec.
    has "${lines[*]}" 'execve PR_SET_DUMPABLE'
}

@test "the child has no_new_privs before it executes bwrap" {
    run -0 traced local inspect -ff -e trace=prctl,execve
    run -0 grep -hoE 'PR_SET_NO_NEW_PRIVS|execve\("/usr/bin/bwrap' "$(grep -l /usr/bin/bwrap "$BATS_TEST_TMPDIR"/trace.*)"
    same "${lines[0]}" PR_SET_NO_NEW_PRIVS
}

@test "if only the supervisor fails to drop root, the plugin does not run" {
    refused 125 'cannot set the uid' traced local inspect -e inject=setresuid:error=EPERM:when=3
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

@test "no process of ours keeps the caller's descriptors or folder, nor a helper the supervisor's" {
    held() { for pid; do readlink "/proc/$pid/cwd" "/proc/$pid"/fd/*; done | grep -c '^/home' || true; }
    cd /home/lab-member
    same "$(held self 7</home)" 2
    start local sh 7</home
    tell 'echo noise >&2'
    eventually grep -q noise "$err"
    mapfile -t ours < <(sandbox_pids)
    same "${#ours[@]} $(held "${ours[@]}")" '5 0'
    # The supervisor's would stay open across an execve, and the logger makes one of its own.
    same "$(readlink "/proc/$launcher"/fd/* | grep -c signalfd)" 1
    same "$(readlink "/proc/$(pgrep -P "$launcher" logger)"/fd/* | grep -c signalfd)" 1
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
    for path in /opt /opt/plugins /opt/plugins/inspect.so "$HELPERS" "$HELPERS"/{loader,jail-builder,supervisor,logger} /usr/bin/bwrap; do
        for change in 'chmod g+w' 'chmod o+w' 'chown lab-member' 'setfacl -m u:lab-member:rwx'; do
            saved=$(getfacl -p "$path")
            $change "$path"
            result=0
            refused 125 "can change $path;" launch local inspect || result=1
            has "$stderr" "can change $path;" || result=1 # left of ||, refused goes on past this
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
    undo rm -r /opt/plugins/{folder.so,fifo.so,loop.so,tree}
    mkdir /opt/plugins/folder.so
    mkfifo /opt/plugins/fifo.so
    ln -s loop.so /opt/plugins/loop.so
    install -D -m 666 /opt/plugins/pong.so /opt/plugins/tree/plugin.so
    refused 125 'wrong kind of file' launch local folder
    refused 125 'wrong kind of file' launch local fifo
    refused 125 'symbolic links' launch local loop
    refused 125 'plugin.so; chmod go-w' launch local tree
    chmod 644 /opt/plugins/tree/plugin.so
    install -D /dev/null /opt/plugins/tree/lib/deep/needed.so
    run -0 launch local tree <<<ping
    chown lab-member /opt/plugins/tree/lib/deep/needed.so
    refused 125 "lib/deep/needed.so; install a copy of root's" launch local tree
}

@test "a folder that cannot be listed, and so could hide a writable file, is refused" {
    folder /opt/plugins/tree/lib
    undo rm -r /opt/plugins/tree
    cp /opt/plugins/pong.so /opt/plugins/tree/plugin.so
    run -0 launch local tree <<<ping
    chmod 711 /opt/plugins/tree/lib
    refused 125 'cannot examine' launch local tree <<<ping
}

@test "the path to a runtime, a plugin folder or the homes must be root's, and a runtime read-only" {
    undo rm -rf /opt/plugins/tree /srv/above /var/lib/mcp-launcher/local/"$(id -u lab-member)".pong.default
    undo chmod "$(stat -c %a /var/lib/mcp-launcher)" /var/lib/mcp-launcher
    install -D -m 644 /opt/plugins/pong.so /srv/above/tree/plugin.so
    ln -s /srv/above/tree /opt/plugins/tree
    manifest pong 'state = yes' 'ro-bind = /srv/above/tree:/runtime'
    for pair in tree:/srv/above pong:/srv/above pong:/var/lib/mcp-launcher; do
        run -0 launch local "${pair%:*}" <<<ping
        chmod o+w "${pair#*:}"
        refused 125 "can change ${pair#*:};" launch local "${pair%:*}" <<<ping
        chmod o-w "${pair#*:}"
    done
    manifest pong 'bind = /srv/above/tree:/runtime'
    refused 125 'use ro-bind' launch local pong <<<ping
}

@test "a manifest that is swapped between its opening and its check is refused" {
    # meanwhile COMMAND...: runs it while the launcher, with the manifest open, is held up.
    meanwhile() { held_launch setgroups 1 "$*" local inspect; }
    manifest inspect 'state = no'
    manifest spare 'state = no'
    run -0 meanwhile true
    refused 125 'is not a plain file, or has just changed' meanwhile mv /opt/plugins/{spare,inspect}.conf
}

@test "closed stdin, stdout or stderr is harmless, for a member and for root" {
    # With stdout closed, the plugin has only stderr to tell what it has in its place.
    script='found=$(readlink /proc/$$/fd/1); echo "$found" >&2'
    for caller in "${MEMBER[*]}" env; do
        run -0 sh -c "$caller mcp-launcher --profile=local --plugin=inspect <&- 2>&-"
        has "$output" $'fds: 0 1 2\n'
        run -0 sh -c "$caller mcp-launcher --profile=local --plugin=sh >&-" <<<"$script"
        same "$output" /dev/null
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

@test "stdout and stderr are checked as stdin is" {
    for fd in 1 2; do
        run -0 sh -c "exec ${MEMBER[*]} mcp-launcher --profile=local --plugin=sh $fd</dev/null" </dev/null
        run -125 sh -c "exec ${MEMBER[*]} mcp-launcher --profile=local --plugin=sh $fd</" </dev/null
    done
}

@test "the sandbox waits for the checks of a supervisor that is slow" {
    slow() { traced local inspect -e inject=setgroups:delay_enter=300ms <"$1"; }
    run -0 slow /dev/null
    has "$output" 'mcp_main ran'
    refused 125 'descriptor 0 is a folder' slow /
}

@test "a profile's uid of 0 or -1, or one shared by two, does not build" {
    cp -r "$SOURCE"/{*.[ch],lib,Makefile} "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR" && mkdir admin tests packaging && touch tests/checks.mk packaging/packaging.mk
    for uid in 0 -1 4294967295 65521; do
        run ! make launcher UID_EXTERNAL=$uid
        has "$output" 'each profile needs a positive uid of its own'
    done
}

@test "a dry run refuses the programs that a launch would" {
    for path in /usr/bin/bwrap "$HELPERS"/{loader,jail-builder,relay}; do
        run -0 launch local inspect --dry-run
        undo chmod o-w "$path"
        chmod o+w "$path"
        refused 125 "can change $path;" launch local inspect --dry-run
        chmod o-w "$path"
    done
}

@test "the proof's model of the credential calls agrees with this kernel" {
    # held_against SED-SCRIPT: the model, changed by that.
    held_against() {
        sed "$1" "$SOURCE/tests/proof/credentials.c" | cc -D_GNU_SOURCE -I"$SOURCE/tests/proof" \
            -o "$BATS_TEST_TMPDIR/model" "$SOURCE/tests/proof/credentials-test.c" -xc - -lcap
        "$BATS_TEST_TMPDIR/model"
    }
    run -0 held_against ''
    same "$output" 'the model holds in 17982 cases'
    run -1 held_against 's/real, effective, effective/real, effective, self->uid.saved/'
    has "$output" 'the model is wrong'
}
