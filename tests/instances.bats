#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# A folder for each instance, and the site's own limits.
load folder-helpers

TREE=/home/lab-member/uploads
DEFAULTS=/etc/mcp-launcher/defaults.conf

as() { from / "$2" --instance="$1" "${@:3}"; }
upload() { member "mkdir -p $TREE/$1 && echo of-$1 >$TREE/$1/file"; }

# site TEXT: as printf takes it.
site() {
    undo rm -f $DEFAULTS
    printf %b "$1" | install -m 644 /dev/stdin $DEFAULTS
}
limit() { launch disconnected tool --dry-run --json | jq ".limits[\"$1\"].value"; }

@test "an instance gets its own folder alone, made if it is missing, and what it writes is the owner's" {
    upload alice && upload bob
    grant "instance-share = $TREE"
    same "$(as alice "ls $TREE; cat $TREE/*/file" | xargs)" 'alice of-alice'
    same "$(as bob "cat $TREE/*/file")" of-bob
    grant "instance-share = $TREE:/files"
    run -0 as carol '' --dry-run
    test ! -e $TREE/carol
    same "$(as carol 'umask 077; echo result >/files/out; ls /files /files/../files/..' | grep -cE 'alice|bob')" 0
    same "$(stat -c '%U %a' $TREE/carol{,/out} | xargs) $(member "cat $TREE/carol/out")" 'lab-member 700 lab-member 600 result'
    in_jail 'touch /files/unnamed' && test -e $TREE/default/unnamed
}

@test "ro-instance-share is made too, shows a later upload, and cannot be written" {
    member "mkdir $TREE"
    grant "ro-instance-share = $TREE:/files"
    start disconnected tool --instance=alice
    tell 'touch /files/new 2>&1; echo up' && heard up
    has "$(<"$out")" 'Read-only file system'
    same "$(stat -c '%U %a' $TREE/alice)" 'lab-member 700'
    upload alice
    tell 'cat /files/file' && heard of-alice
}

@test "a link, a file or a mount in the place of an instance's folder is refused" {
    upload bob && member "cd $TREE; ln -s bob near; ln -s $H/.ssh far; ln -s absent nowhere; touch plain; mkdir mounted"
    undo umount $TREE/mounted && mount -t tmpfs none $TREE/mounted
    grant "instance-share = $TREE:/files"
    for instance in near far nowhere plain; do
        refused 125 "$TREE/$instance is a link or a file" as $instance 'cat /files/*'
    done
    refused 125 'on another mount' as mounted true
    test ! -e $TREE/absent
    same "$(as bob 'cat /files/*')" of-bob
}

@test "it needs callers, and goes with neither protect nor a tree of projects around it" {
    upload alice
    grant "instance-share = $TREE:/files" "project = $H"
    refused 125 'drop one' as alice true
    for lines in "protect = /files/keep" "ro-share = $TREE:/all"$'\n'"protect = /all/alice"; do
        run -125 grant "instance-share = $TREE:/files" "$lines"
        has "$output" 'lies in an instance-share'
    done
    echo "instance-share = $TREE" >/opt/plugins/tool.conf
    refused 125 'add a callers line' as alice true
}

@test "a system account may own a share once it is among the callers" {
    undo userdel service && useradd -r service
    folder /home/service && chown service: /home/service
    run -1 mcp-admin set tool --instance-share=/home/service:/files
    has "$output" 'name it in --callers'
    run -1 mcp-admin set tool --instance-share=/home/service:/files --callers=lab-member
    has "$output" 'who is not among its callers'
    usermod -aG mcp-launch service
    mcp-admin set tool --instance-share=/home/service:/files
    same "$(ls /home/service)" ''
    as_user service mcp-launcher --profile=disconnected --plugin=tool --instance=alice <<<'touch /files/out'
    same "$(stat -c %U /home/service/alice/out)" service
    mcp-admin set tool --unset=instance-share --share=/home/service:/all
    same "$(as_user service mcp-launcher --profile=disconnected --plugin=tool <<<'ls /all')" alice
    same "$(grep -c "$POINTS/tool" /proc/self/mountinfo)" 1
}

@test "the site's limits count for every plugin, as people save them, and a manifest overrides them" {
    same "$(limit open-files) $(limit state-mb)" '1024 null'
    site '\xef\xbb\xbf# ours\r\nOpen-Files = 77\r\n\r\nstate-mb=5\r\nnice = 7'
    same "$(jailed disconnected 'ulimit -n; nice' | xargs) $(limit state-mb) $(limit processes)" '77 7 5 256'
    grant 'open-files = 200' 'nice = 0'
    same "$(in_jail 'ulimit -n') $(limit nice) $(limit state-mb)" '200 null 5'
    grant
    mcp-admin set tool --share="$WORK"
    same "$(limit open-files) $(limit file-size-mb)" '77 65536'
}

@test "site limits that are wrong, unreadable or a user's refuse every launch" {
    for pair in 'tmp-mb = 1\nenv = KEY=hunter2|:2: env is no limit' 'callers = 0|:1: callers is no limit' \
        'tmp-mb = lots|:1: tmp-mb has a bad number' 'tmp-mb = 1\ntmp-mb = 2|:2: tmp-mb is repeated' 'disk = 1|:1: unknown key'; do
        site "${pair%|*}"
        refused 125 "$DEFAULTS${pair#*|}" in_jail true
        lacks "$stderr" hunter2
    done
    site 'tmp-mb = 1' && chmod 600 $DEFAULTS
    refused 125 'cannot read' in_jail true
    eval "$(advised 'cannot read')" && in_jail true
    chown lab-member $DEFAULTS
    refused 125 '[untrusted-file]' in_jail true
    ln -sf absent $DEFAULTS
    refused 125 'cannot read' in_jail true
    rm $DEFAULTS && mkfifo $DEFAULTS
    refused 125 'not a plain file' in_jail true
}

@test "setup opens a folder of settings that was closed, and keeps its files hidden" {
    undo chmod 755 /etc/mcp-launcher
    undo rm /etc/mcp-launcher/registries
    echo secret >/etc/mcp-launcher/registries && as_member cat /etc/mcp-launcher/registries
    chmod 700 /etc/mcp-launcher
    refused 125 'cannot look for' in_jail true
    eval "$(advised 'cannot look for')" && in_jail true
    run ! as_member cat /etc/mcp-launcher/registries
}
