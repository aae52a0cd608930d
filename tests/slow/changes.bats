#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# A change to a plugin is all or nothing, crosses no mount, can be run again, and is logged.
load ../add-helpers

HOME_=/home/lab-member
STATE=/var/lib/mcp-launcher
STORE=/opt/plugins/.versions

edition() { sed -i -E "s/edition: \"[a-z]+\"/edition: \"$1\"/" server.js; }
users_folder() { folder $HOME_/p && mkdir -p $HOME_/p/empty/too && chown -R lab-member: $HOME_/p; }
shares_of_new() { grep -c "/.shares/new/" /proc/self/mountinfo || true; }

# killed_at CALLS NTH COMMAND...: fails unless the command got that far.
killed_at() { ! strace -qq -o /dev/null -e "trace=$1" -e "inject=$1:signal=KILL:when=$2" "${@:3}"; }

# small_state_disk TMPFS-OPTION
small_state_disk() {
    cp -a $STATE "$BATS_TEST_TMPDIR/state" && mount -t tmpfs -o $1,mode=755 state $STATE
    undo sh -c "mcp-admin remove --purge new; umount -l $STATE"
    cp -a "$BATS_TEST_TMPDIR/state/." $STATE
}

@test "the same add or upgrade again is unchanged, and keeps the version to go back to" {
    node_project && add . --env=KEY=1 -- word && edition second
    run -0 add . --env=KEY=1 -- word
    has "$output" 'added new'
    saved=$(cat /opt/plugins/new.conf && readlink /opt/plugins/new)
    run -0 add . --env=KEY=1 -- word
    has "$output" unchanged
    run -0 mcp-admin upgrade new </dev/null
    has "$output" unchanged
    same "$(cat /opt/plugins/new.conf && readlink /opt/plugins/new)" "$saved"
    run -0 add . --env=KEY=2
    lacks "$output" unchanged
    mcp-admin rollback new
    same "$(call tell)" '{"edition":"first","args":["word"],"key":"2"}'
}

@test "a package or a Python project that is built twice is unchanged" {
    wheel $SHELF/pypi kit 1.0
    mkdir $SHELF/npm/tiny && (cd $SHELF/npm/tiny && node_project '{bin: "server.js"}')
    { echo "WHO = 'me'" && cat "$SOURCE/tests/servers/who.py"; } >main.py && echo kit >requirements.txt
    for source in npm:tiny pypi:kit .; do
        add $source
        run -0 add $source
        has "$output" unchanged
        mcp-admin remove --purge new
    done
}

@test "a rollback that is killed at any link has happened wholly or not at all" {
    node_project && add . --as-is && edition second && add . --as-is
    for point in 'symlink,symlinkat 1' 'symlink,symlinkat 2' 'rename,renameat '{1,2,3}; do
        before=$(told edition)
        killed_at $point mcp-admin rollback new
        same "$(told edition)" "$before"
        mcp-admin rollback new
        same "$(printf '%s\n' "$before" "$(told edition)" | sort | xargs)" 'first second'
    done
    same "$(find /opt/plugins -name '*.unfinished')" ''
    # Nothing follows the link, so one that has happened never looks as if it had not.
    strace -qq -o trace -e trace=rename,renameat mcp-admin rollback new
    has "$(tail -1 trace)" '"/opt/plugins/new"'
}

@test "a share that cannot be mounted leaves the manifest and the version as they were" {
    node_project && add . --as-is && users_folder && edition second
    saved=$(</opt/plugins/new.conf)
    mkdir -p $STATE/share-owners && mount -t tmpfs -o ro,mode=700 none $STATE/share-owners
    run -1 add . --as-is --share=$HOME_/p
    run -1 mcp-admin set new --share=$HOME_/p
    umount $STATE/share-owners
    same "$(</opt/plugins/new.conf) $(told edition) $(shares_of_new)" "$saved first 0"
    run -0 add . --as-is --share=$HOME_/p
    same "$(told edition) $(shares_of_new)" 'second 1'
}

@test "the mounter enters no mount, even one that comes while it works" {
    users_folder && point=$STATE/disconnected/.shares/new$HOME_/p && mkdir -p $point
    undo $HELPERS/shares drop new
    held_at openat2 1 "mount --bind $HOME_/p $point" -P p $HELPERS/shares drop new
    [[ -d $HOME_/p/empty/too ]]
    $HELPERS/shares drop new
    [[ -d $HOME_/p/empty/too && ! -e $point ]]
}

@test "setup's mounter waits for the lock of a plugin that is being changed" {
    node_project && users_folder && add . --as-is --share=$HOME_/p
    exec {lock}</run/mcp-launcher/new.lock && flock $lock
    strace -fqq -o trace -e trace=flock $HELPERS/shares drop {lock}<&- 3>&- &
    eventually grep -qs 'flock(' trace
    same "$(shares_of_new)" 1
    exec {lock}<&- && wait $!
    same "$(shares_of_new)" 0
}

@test "no deletion crosses a mount, whatever its name" {
    node_project && add . --as-is && call tell && edition second && add . --as-is && users_folder
    for place in "$(echo $STORE/new/1-*/app)" "$(echo $STATE/*/*.new.default)"; do
        mkdir "$place/a b" && mount --bind $HOME_/p "$place/a b"
        run -1 mcp-admin remove --purge new
        has "$output" "something is mounted on $place/a b"
        [[ $place != $STORE/* ]] || run -1 add . --as-is
        umount "$place/a b"
        [[ -d $HOME_/p/empty/too ]]
        same "$(told edition)" second
    done
    run -0 mcp-admin remove --purge new
}

@test "remove needs no space, and still knows whose the homes were" {
    cp -a $STATE "$BATS_TEST_TMPDIR/state" && mount -t tmpfs -o size=1m,mode=755 state $STATE && undo umount -l $STATE
    cp -a "$BATS_TEST_TMPDIR/state/." $STATE
    for package in one two; do mkdir $SHELF/npm/$package && (cd $SHELF/npm/$package && node_project "{name: \"$package\"}"); done
    add npm:one
    run -1 mcp-admin exec new -- sh -c 'cat /dev/zero >~/cache' </dev/null
    has "$output" 'No space left'
    run -0 mcp-admin remove new
    run -1 add npm:two
    has "$output" 'new was npm:one'
    run -0 mcp-admin remove --purge new
    same "$(find $STATE -name '*new*')" ''
}

@test "a remove that was killed is finished by another" {
    node_project && users_folder && add . --as-is --share=$HOME_/p
    # It looks for sandboxes again between the last deletion and the unmounting.
    killed_at openat 2 -P /proc mcp-admin remove new
    same "$(shares_of_new) $(find /opt/plugins -name 'new*')" '1 '
    run -0 mcp-admin remove new
    same "$(shares_of_new)" 0
    run -1 mcp-admin remove new
    has "$output" "no plugin 'new'"
}

@test "each change leaves an audit event with the lines that changed, and no secret" {
    listen_to_syslog
    node_project && SUDO_UID=1234 add . --as-is --env=KEY=hunter2 -- hunter2
    audited '.operation == "add" and .plugin == "new" and .caller_uid == 1234 and (.added | index("env = KEY"))'
    mcp-admin set new --profile=external --host=www.lab.test
    audited '.operation == "set" and .added == ["profiles = external", "host = www.lab.test"] and .removed == ["profiles = disconnected"]'
    # Neither a refused change nor an empty one is an event.
    run -1 mcp-admin set new --memory-mb=lots
    mcp-admin set new --host=www.lab.test
    edition second && mcp-admin upgrade new && mcp-admin rollback new && mcp-admin remove new
    audited '.operation == "remove" and (.removed | index("host = www.lab.test"))'
    same "$(cut -d' ' -f2- "$syslog" | jq -r 'select(.added) | .operation' | xargs)" 'add set upgrade rollback remove'
    lacks "$(<"$syslog")" hunter2
}

@test "a change of the options alone is an event too" {
    listen_to_syslog
    node_project && add . --as-is && add . --as-is && add . --as-is --local-registry
    audited '.operation == "add" and .cause == "options"'
    same "$(cut -d' ' -f2- "$syslog" | jq -r 'select(.added) | .operation' | xargs)" 'add add'
}

@test "list and doctor print JSON" {
    mkdir $SHELF/npm/tiny && (cd $SHELF/npm/tiny && node_project) && add npm:tiny
    same "$(mcp-admin list --json | jq -c '.[] | select(.name == "new")')" \
        '{"name":"new","profiles":["disconnected"],"source":"npm:tiny","version":"1.0.0"}'
    run -0 mcp-admin doctor --json
    jq -e 'any(.result == "ok" and (.text | startswith("plugin new")))' <<<"$output"
    chmod 644 /opt/plugins/new.conf
    run -1 mcp-admin doctor --json
    has "$(jq -r '.[] | select(.result == "fail") | .fix' <<<"$output")" 'chmod 600'
}

@test "a refused set leaves no folder among the plugin's files" {
    node_project && add . --as-is
    run -1 mcp-admin set new --scratch=/app/new/logs --bind=/absent
    [[ ! -e /opt/plugins/new/new ]]
    run -0 mcp-admin set new --scratch=/app/new/logs
    [[ -d /opt/plugins/new/new/logs ]]
}

@test "an import that was killed before its files were in place is finished by another" {
    folder /srv/js && (cd /srv/js && node_project)
    echo '{"mcpServers": {"new": {"command": "node", "args": ["/srv/js/server.js"]}}}' >../mcp.json
    killed_at symlink,symlinkat 1 -P /opt/plugins/.new.link.unfinished mcp-admin import --yes ../mcp.json
    same "$(cd /opt/plugins && echo new*)" new.conf
    run -0 mcp-admin import --yes ../mcp.json
    same "$(cd /opt/plugins && echo new*)" 'new new.conf'
    same "$(mcp-admin call new tell | jq -r .edition)" first
}

@test "an undo that was killed is finished by another, which leaves no copy of the config" {
    folder /srv/js && (cd /srv/js && node_project)
    echo '{"mcpServers": {"new": {"command": "node", "args": ["/srv/js/server.js"]}}}' >mcp.json
    for calls in rename,renameat unlink,unlinkat; do
        mcp-admin import --yes mcp.json
        killed_at $calls 1 mcp-admin import --undo mcp.json
        [[ $(ls -A) != mcp.json ]]
        run -0 mcp-admin import --undo mcp.json
        same "$(ls -A) $(jq -r .mcpServers.new.command mcp.json)" 'mcp.json node'
    done
}

@test "a grant is logged before it takes effect, and so is its undoing" {
    node_project && add . --as-is && users_folder && listen_to_syslog
    killed_at unlink,unlinkat 1 -P /opt/plugins/.new.conf.kept.unfinished mcp-admin set new --profile=external
    grep -q external /opt/plugins/new.conf
    audited '.operation == "set" and .added == ["profiles = external"] and .cause == ""'
    mkdir -p $STATE/share-owners && mount -t tmpfs -o ro,mode=700 none $STATE/share-owners
    run -1 mcp-admin set new --share=$HOME_/p
    umount $STATE/share-owners
    audited '.operation == "set" and .cause == "undone" and any(.removed[]; startswith("share"))'
}

@test "upgrade and set read the plugin only once they have its lock" {
    folder /srv/two && (cd /srv/two && node_project && edition second)
    node_project && add . --as-is
    run -0 held_at flock 1 'mcp-admin add new /srv/two --as-is' mcp-admin upgrade new </dev/null
    same "$(told edition)" second
    for command in 'upgrade new --yes' 'set new --memory-mb=600'; do
        add . --as-is
        run held_at flock 1 'mcp-admin remove --purge new' mcp-admin $command
        has "$output" "no plugin 'new'"
        same "$(find /opt/plugins -name 'new*')" ''
    done
}

@test "a serve that fails leaves the units and variables as they were" {
    node_project && add . --as-is --env=KEY
    pretend_systemd
    serve() { mcp-admin serve new --user=lab-member --instance=$1 --env-file=/dev/stdin <<<"KEY=$2"; }
    units() { stat -c '%n %a' /etc/systemd/system/mcp-launcher-serve-* && cat /etc/systemd/system/mcp-launcher-serve-*; }
    serve one first && saved=$(units)
    mount --bind /bin/false /usr/bin/systemctl
    run -1 serve one second
    run -1 serve two second
    umount /usr/bin/systemctl
    same "$(units)" "$saved"
    serve one second
    has "$(units)" second
}

@test "a remove of several that was killed between two is finished by another" {
    add /opt/plugins/pong.so --no-trial && mcp-admin add second /opt/plugins/pong.so --no-trial
    killed_at openat 1 -P /run/mcp-launcher/second.lock mcp-admin remove new second
    [[ ! -e /opt/plugins/new.so && -e /opt/plugins/second.so ]]
    run -0 mcp-admin remove new second
    [[ ! -e /opt/plugins/second.so ]]
    run -1 mcp-admin remove new second
}

@test "teardown leaves a lock that is held" {
    touch /run/mcp-launcher/{new,idle}.lock && undo mcp-admin setup
    flock /run/mcp-launcher/new.lock mcp-admin teardown --keep-accounts
    [[ -e /run/mcp-launcher/new.lock && ! -e /run/mcp-launcher/idle.lock ]]
}

@test "a killed upgrade of a plugin of format 1 is finished by another" {
    mkdir $SHELF/npm/tiny && (cd $SHELF/npm/tiny && node_project) && add npm:tiny
    files=$(realpath /opt/plugins/new) && rm /opt/plugins/new && mv $files /opt/plugins/new && rm -r $STORE/new
    (cd $SHELF/npm/tiny && node_project '{version: "2.0.0"}' && edition second)
    state() { echo "$(mcp-admin list --json | jq -r '.[] | select(.name == "new").version') $(told edition)"; }
    killed_at symlink,symlinkat 1 mcp-admin upgrade new --yes
    same "$(state)" '1.0.0 first'
    run -0 mcp-admin upgrade new --yes
    same "$(state)" '2.0.0 second'
}

@test "a change that fails still knows whose a share was" {
    node_project && users_folder && folder /srv/team && install -d -o lab-member /srv/team/p
    add . --as-is --share=/srv/team/p --callers=lab-member,lab-colleague
    mv /srv/team/p /srv/team/old && install -d -o lab-colleague /srv/team/p && edition second
    run -1 strace -qq -o /dev/null -e trace=symlink,symlinkat -e inject=symlink,symlinkat:error=ENOSPC -P /opt/plugins/.new.link.unfinished \
        mcp-admin add new . --as-is --share=$HOME_/p:/srv/team/p
    same "$(sed 's/:[0-9:]*//' $STATE/share-owners/new) $(shares_of_new)" "$(id -u lab-member) /srv/team/p 0"
    add . --as-is --share=$HOME_/p:/srv/team/p
    same "$(sed 's/:[0-9:]*//' $STATE/share-owners/new)" "$(id -u lab-member) $HOME_/p"
}

@test "a deletion does not outlive the command that holds the lock" {
    node_project && add . --as-is && folder /srv/talk && mkfifo /srv/talk/{pid,never}
    printf '#!/bin/sh\necho $$ >/srv/talk/pid && read -r _ </srv/talk/never\n' | install /dev/stdin /usr/local/sbin/rm
    mcp-admin remove new 3>&- &
    remover=$(</srv/talk/pid) && /usr/bin/rm /usr/local/sbin/rm
    is_alive() { grep -qs '^State:.[^Z]' /proc/$remover/status; }
    is_alive
    kill -KILL $!
    eventually eval '! is_alive'
}

@test "an add of the same files on a full disk changes neither its grants nor its record" {
    node_project && add . --as-is
    saved() { cat /opt/plugins/new.conf $STORE/new/1-*/record.json; }
    before=$(saved)
    for nth in 1 2; do
        run -1 strace -qq -o /dev/null -e trace=fsync -e inject=fsync:error=ENOSPC:when=$nth \
            mcp-admin add new . --as-is --env=KEY --time-limit=99
        same "$(saved)" "$before"
    done
    add . --as-is --env=KEY --time-limit=99
    same "$(saved | grep -c -e '^env = KEY' -e '"time_limit": 99')" 2
}

@test "a mount stops a change before it begins, or not at all" {
    node_project && mkdir data && add . --as-is && folder /srv/other
    unused=/opt/plugins/.runtimes/$(printf %064d 0) && mkdir -p $unused/in && mount --bind /srv/other $unused/in
    run mcp-admin set new --env=KEY
    umount $unused/in && same $status 0

    mount --bind /srv/other /opt/plugins/new/data
    run mcp-admin set new --scratch=/app/data/cache
    umount /opt/plugins/new/data && same "$status $(ls /srv/other)" '1 '
    run -0 mcp-admin set new --scratch=/app/data/cache
    [[ ! -e $unused ]]

    mount --bind /opt/plugins/new.conf /opt/plugins/new.conf
    run mcp-admin remove new
    umount /opt/plugins/new.conf && same "$status $(told edition)" '1 first'
}

@test "a change that is refused leaves no scratch folder among the installed files" {
    node_project && add . --as-is
    # The manifest cannot be replaced, which shows only at the last step.
    mount --bind /opt/plugins/new.conf /opt/plugins/new.conf
    run mcp-admin set new --scratch=/app/one
    statuses=$status
    run add . --as-is --scratch=/app/two
    umount /opt/plugins/new.conf
    same "$statuses $status" '1 1'
    same "$(find $STORE/new -name one -o -name two)" ''
    mcp-admin set new --scratch=/app/one
    [[ -d /opt/plugins/new/one ]]
}

@test "a share that is widened and narrowed again still has its owner on record" {
    folder /srv/team && install -d -o lab-member /srv/team/p /srv/team/p/sub
    add /opt/plugins/sh.so --no-trial --share=/srv/team/p/sub:/project --callers=lab-member,lab-colleague
    mcp-admin set new --share=/srv/team/p:/project
    same "$(shares_of_new)" 1
    mcp-admin set new --share=/srv/team/p/sub:/project
    $HELPERS/shares drop new && $HELPERS/shares sync new && $HELPERS/shares drop new
    chown lab-colleague /srv/team/p/sub
    run -125 $HELPERS/shares sync new
    has "$output" 'when it was shared'
}

@test "a plugin that fills the disk of its home neither keeps a grant nor loses a share by that" {
    cp -a $STATE "$BATS_TEST_TMPDIR/state" && mount -t tmpfs -o size=1m,mode=755 state $STATE
    undo sh -c "mcp-admin remove --purge new; umount -l $STATE"
    cp -a "$BATS_TEST_TMPDIR/state/." $STATE
    users_folder && install -d -o lab-member $HOME_/p/{a,b,c}
    add /opt/plugins/sh.so --no-trial --share=$HOME_/p/a:/project --share=$HOME_/p/b --env=KEY=1
    run -1 mcp-admin exec new -- sh -c 'cat /dev/zero >~/cache' </dev/null
    run -1 mcp-admin set new --share=$HOME_/p/c:/project
    same "$(shares_of_new)" 2
    mcp-admin set new --unset=env --unset=share=$HOME_/p/b
    $HELPERS/shares drop new && $HELPERS/shares sync new
    same "$(shares_of_new)" 1
    mcp-admin remove --purge new
    same "$(find $STATE/share-owners -name '*new*')" ''
}

@test "a serve on a full disk changes nothing, and a killed one leaves no secret to outlive remove" {
    units=/etc/systemd/system
    add /opt/plugins/sh.so --no-trial --env=KEY '--profiles=disconnected external'
    mount -t tmpfs -o size=64k,mode=755 units $units && undo umount $units && pretend_systemd
    printf 'export KEY=%05000d\n' 1 >long.env && echo export KEY=hunter2 >short.env
    mcp-admin serve new --user=lab-member --env-file=long.env
    head -c 4096 /dev/zero >$units/spare && run -1 cp /dev/zero $units/filler && rm $units/spare
    run -1 mcp-admin serve new --user=lab-member --env-file=long.env --profile=external
    has "$(cat $units/*@.service)" --profile=disconnected
    rm $units/filler
    killed_at fsync 3 mcp-admin serve new --user=lab-member --env-file=short.env
    grep -r hunter2 $units
    mcp-admin remove new
    run -1 grep -r KEY $units
}

@test "a serve that waits for a pipe does not hold the plugin's lock" {
    add /opt/plugins/sh.so --no-trial --env=KEY && pretend_systemd && mkfifo pipe
    mcp-admin serve new --user=lab-member --env-file=pipe 3>&- &
    # Opening it waits until serve has.
    { mcp-admin set new --memory-mb=700 >&2 && echo KEY=1; } >pipe
    wait $!
    grep memory-mb /opt/plugins/new.conf
}

@test "exec never runs one version's files with another's variables" {
    node_project && echo 'echo "first $KEY"' >tool.sh && add . --as-is --env=KEY=old
    echo 'echo "second $KEY"' >tool.sh
    run -0 held_at unshare 1 '! flock -n /run/mcp-launcher/new.lock true' mcp-admin exec new -- sh /app/tool.sh </dev/null
    has "$output" 'first old'
    # The lock is not held while the command runs.
    mkfifo in out
    mcp-admin exec new -- sh -c 'echo up; cat; sh /app/tool.sh' <in >out 3>&- &
    exec {to}>in {from}<out && read -r _ <&$from
    add . --as-is --env=KEY=new {to}>&-
    exec {to}>&-
    same "$(cat <&$from)" 'first old'
}

@test "a log on a full disk stops no change halfway" {
    node_project && add . --as-is && call tell
    mcp-admin set new --profile=local --scratch=/app/logs 2>/dev/full
    same "$(told edition)" first
    mcp-admin remove --purge new 2>/dev/full
    same "$(find $STATE -name '*.new.*')" ''
}

@test "a share has its owner's group even while that user cannot be looked up" {
    users_folder && chgrp root $HOME_/p && echo hunter2 | install -m 640 /dev/stdin $HOME_/p/roots
    add /opt/plugins/sh.so --no-trial --share=$HOME_/p:/project
    # As an earlier release wrote it.
    sed -i 's/:[0-9:]*//' $STATE/share-owners/new && $HELPERS/shares sync new && $HELPERS/shares drop new
    grep -v ^lab-member: /etc/passwd >passwd
    mount --bind passwd /etc/passwd && run $HELPERS/shares sync new && umount /etc/passwd
    run -1 launch disconnected new <<<'touch /project/made; cat /project/roots'
    same "$(stat -c %u:%g $HOME_/p/made)" "$(id -u lab-member):$(id -g lab-member)"
}

@test "no fork of the mounter outlives it" {
    users_folder && add /opt/plugins/sh.so --no-trial --share=$HOME_/p && $HELPERS/shares drop new
    kill_the_mounter() {
        local first forks
        first=$(pgrep -of "^$HELPERS/shares sync new") && forks=$(pgrep -f "^$HELPERS/shares sync new" | paste -sd,)
        kill -KILL $first && [[ $forks == *,* ]] && eventually sh -c "! ps -o stat= -p $forks | grep -q '^[RSD]'"
    }
    run -137 held_at move_mount 1 kill_the_mounter $HELPERS/shares sync new
    same "$(shares_of_new)" 0
}

@test "a colleague cannot put another of the owner's folders in the place of a share" {
    folder /srv/team && install -d -m 700 -o lab-member /srv/team/{p,private,third}
    add /opt/plugins/sh.so --no-trial --share=/srv/team/p
    # The control: where only root or the owner can have done it.
    mv /srv/team/{p,old} && mv /srv/team/{third,p} && $HELPERS/shares sync new
    chmod 775 /srv/team && chgrp lab-colleague /srv/team && $HELPERS/shares drop new && $HELPERS/shares sync new
    as_user lab-colleague sh -c 'cd /srv/team && mv p third && mv private p'
    run -125 $HELPERS/shares sync new
    has "$output" 'is not the folder that was shared'
    same "$(shares_of_new)" 0
    mcp-admin set new --unset=share && mcp-admin set new --share=/srv/team/p
    same "$(shares_of_new)" 1
    # The owner's own group is no colleague, until another account has it.
    chgrp lab-member /srv/team && mv /srv/team/{p,private} && mv /srv/team/{old,p} && $HELPERS/shares sync new
    useradd -g lab-member lab-twin && undo userdel lab-twin && mv /srv/team/{p,old} && mv /srv/team/{third,p}
    run -125 $HELPERS/shares sync new
}

@test "a share is not mistaken for a folder that has the same inode number" {
    folder /srv/team && chmod 777 /srv/team && mkdir -p /srv/team/{a,b}/vol && undo umount -l /srv/team/{a,b}/vol
    mount -t tmpfs -o uid=lab-member,mode=755 a /srv/team/a/vol && add /opt/plugins/sh.so --no-trial --share=/srv/team/a/vol
    mount -t tmpfs -o uid=lab-member,mode=700 b /srv/team/b/vol
    same "$(stat -c %i /srv/team/a/vol)" "$(stat -c %i /srv/team/b/vol)"
    $HELPERS/shares drop new && $HELPERS/shares sync new
    mv /srv/team/{a,c} && mv /srv/team/{b,a} && mv /srv/team/{c,b}
    run -125 $HELPERS/shares sync new
    has "$output" 'is not the folder that was shared'
}

@test "nothing is written in a state folder whose path has a user's link in the middle" {
    add /opt/plugins/sh.so --no-trial && folder /srv/roots && folder $HOME_/p && chown lab-member: $HOME_/p
    mv $STATE /srv/roots/state && undo sh -c "rm $STATE; mv /srv/roots/state $STATE"
    ln -s /srv/roots/state $STATE && mcp-admin setup
    as_member ln -s /srv/roots $HOME_/p/data && ln -sfn $HOME_/p/data/state $STATE
    for command in 'mcp-admin setup' 'mcp-admin set new --nice=5' "$HELPERS/shares sync"; do
        run ! $command
        has "$output" "a user other than root can change $HOME_"
    done
}

@test "a share is taken away although the plugin has used up the inodes of its home, and a failed change keeps it" {
    small_state_disk nr_inodes=200
    users_folder && add /opt/plugins/sh.so --no-trial --share=$HOME_/p
    run -1 mcp-admin exec new -- sh -c 'cd; touch $(seq 200)' </dev/null
    run -1 mcp-admin set new --profile=local
    has "$output" 'make room there'
    same "$(shares_of_new)" 1
    mcp-admin set new --unset=share
    same "$(shares_of_new)" 0
}

@test "on a full disk, a name is not left with the origin of the package that had it before" {
    small_state_disk size=2m
    node_project && add . --as-is --no-trial && ln $STATE/origins/new $STATE/still-takes-room
    has "$(<$STATE/origins/new)" "$PWD"
    run -1 mcp-admin exec new -- sh -c 'head -c 3M /dev/zero >~/full' </dev/null
    cp -r . ../other && add ../other --as-is --no-trial
    run ! grep -s "$PWD" $STATE/origins/new
}

@test "a swapped share is told as that, and no command mounts one after teardown" {
    users_folder && add /opt/plugins/sh.so --no-trial --share=$HOME_/p
    chown lab-colleague $HOME_/p
    run -125 $HELPERS/shares sync new
    has "$output" 'when it was shared'
    chown lab-member $HOME_/p
    mcp-admin set new --memory-mb=600
    same "$(shares_of_new)" 1
    undo mcp-admin setup && mcp-admin teardown --keep-accounts
    mcp-admin set new --memory-mb=700
    same "$(shares_of_new)" 0
    mcp-admin set new --unset=share
    [[ ! -e $STATE/share-owners/new ]]
    mcp-admin set new --share=$HOME_/p
    grep -F $HOME_/p $STATE/share-owners/new
    same "$(shares_of_new)" 0
    mcp-admin setup
    same "$(shares_of_new)" 1
}

@test "a rollback between a native plugin and a command leaves one that starts" {
    cp /opt/plugins/weather.so plugin.so && add .
    rm plugin.so && node_project && add .
    mcp-admin rollback new
    has "$(client --list -- $LAUNCHER --profile=disconnected --plugin=new)" get_weather
    mcp-admin rollback new
    same "$(told edition)" first
}

@test "a native plugin that is added over a command loses that command" {
    node_project && add . --as-is
    mkdir ../native && cp /opt/plugins/weather.so ../native/plugin.so
    run -0 add ../native
    has "$output" 'its tools: get_'
}

@test "the records of many long shares are all kept" {
    users_folder && add /opt/plugins/sh.so --no-trial --share=$HOME_/p:/p && $HELPERS/shares drop new
    record=$(<$STATE/share-owners/new)
    { seq -f '1:1:1 /%0200.0f' 400 && echo "$record"; } >$STATE/share-owners/new
    chown lab-colleague $HOME_/p && sed -i "s/^callers.*/callers = $(id -u lab-colleague)/" /opt/plugins/new.conf
    refused 125 'when it was shared' $HELPERS/shares sync new
}

@test "upgrade --all goes on after a plugin that it cannot upgrade" {
    node_project && add . && mcp-admin add early . && undo mcp-admin remove --purge early
    record=$(dirname "$(realpath /opt/plugins/early)")/record.json
    jq '.origin = "npm:tiny" | .options.as_is = true' <<<"$(<$record)" >changed && mv changed $record
    edition second
    run -2 mcp-admin upgrade --all --local-registry
    has "$output" 'is for one plugin'
    run -2 mcp-admin upgrade --all </dev/null
    has "$output" 'early: --as-is is for'
    same "$(told edition)" second
}

@test "setup loads the rules although the state's disk is full" {
    mount -t tmpfs -o mode=755,size=1m none $STATE && undo umount $STATE && mcp-admin setup
    rm $STATE/weather.sha256 && { cat /dev/zero >$STATE/filler || true; }
    undo sh -c "sed -i /^deny/d /etc/mcp-launcher/site.conf; $HELPERS/firewall load"
    echo 'deny external 203.0.113.77' >>/etc/mcp-launcher/site.conf
    run -0 mcp-admin setup
    has "$output" 'weather is not up to date'
    has "$(iptables-save)" 203.0.113.77
}

@test "a command that changes nothing leaves a share with its folder, and one that was killed does not" {
    users_folder && node_project && add . --as-is --share=$HOME_/p:/project
    mv $HOME_/p{,.moved} && undo rm -rf $HOME_/p.moved
    run -1 mcp-admin set new --unset=nice
    same "$(shares_of_new)" 1
    mv $HOME_/p{.moved,}
    # As a set leaves it that is killed between the manifest and the mounts.
    sed -i /^share/d /opt/plugins/new.conf && touch /opt/plugins/.new.conf.kept.unfinished
    run -1 mcp-admin set new --unset=share
    same "$(shares_of_new)" 0
}

@test "a killed rollback to a native version is finished by another, and arguments are dropped as advised" {
    folder /srv/native && cp /opt/plugins/pong.so /srv/native/plugin.so && cp -r /srv/native /opt/plugins/new
    node_project && add . --as-is --no-trial
    killed_at symlink,symlinkat 1 -P /opt/plugins/.new.link.unfinished mcp-admin rollback new
    run -0 mcp-admin rollback new
    [[ -e /opt/plugins/new/plugin.so ]]
    add . --as-is --no-trial -- a
    run -1 add /srv/native --no-trial
    has "$output" 'end the command with --'
    run -0 add /srv/native --no-trial --
}

@test "an undo waits for an import that is writing a config" {
    echo '{}' >../mcp.json && exec {held}>/run/mcp-launcher/client.configs.lock && flock $held
    strace -qq -o trace -e trace=flock mcp-admin import --undo ../mcp.json 3>&- {held}>&- &
    eventually grep -qs 'flock(' trace
    lacks "$(<trace)" '= 0'
    exec {held}>&-
    wait $!
}
