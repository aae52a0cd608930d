#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# A caller looks after its own homes: --homes, --erase and state-mb.
load helpers

STATE=/var/lib/mcp-launcher/disconnected
MINE=$STATE/$(id -u lab-member).sh

setup() {
    undo sh -c "rm -rf $STATE/*"
    manifest sh 'state = yes'
}

as() { jailed disconnected "$2" --instance="$1"; }
homes() { launch disconnected sh --homes "$@"; }
erase() { launch disconnected sh --erase --instance="$1" "${@:2}"; }
colleague() { as_user lab-colleague mcp-launcher --profile=disconnected --plugin=sh "$@"; }
fill() { echo "head -c $2 /dev/urandom >~/$1"; }

@test "--homes gives each instance's size, last use and whether it runs" {
    same "$(homes)" '[]'
    as bob "$(fill big 3M); ln ~/big ~/again; truncate -s 40M ~/sparse; ln -s /usr ~/link"
    as alice 'touch -d 2001-01-01 ~'
    start disconnected sh --instance=carol
    tell 'chmod 0 ~; echo up' && heard up
    mkdir "$MINE.bob.old"
    run -0 homes
    same "$(jq -c 'map([.instance, (.bytes / 1048576 | floor), .running])' <<<"$output")" \
        '[["alice",0,false],["bob",3,false],["carol",0,true]]'
    jq -e 'all(now - (.last_used | fromdate) | fabs < 600)' <<<"$output"
    touch -d 2020-02-03T04:05:06Z "$MINE.alice"
    same "$(homes --instance=alice | jq -c 'map(.last_used)')" '["2020-02-03T04:05:06Z"]'
    kill -KILL "$launcher" && ended 137
    same "$(homes --instance=carol | jq '.[0].running')" false
}

@test "neither reaches the homes of another caller, plugin or profile, nor runs the plugin" {
    as alice 'echo mine >~/note'
    jailed local 'echo local >~/note' --instance=alice
    undo rm -r "${MINE/disconnected/local}.alice" /opt/plugins/sh-2.so
    colleague --instance=alice <<<'echo theirs >~/note'
    colleague --instance=dave <<<true
    cp /opt/plugins/sh{,-2}.so && manifest sh-2 'state = yes'
    launch disconnected sh-2 --instance=erin <<<true
    same "$(homes <<<'echo ran' | jq -c 'map(.instance)')" '["alice"]'
    same "$(mcp-launcher --profile=disconnected --plugin=sh --homes)" '[]'
    same "$(erase dave --json | jq .erased) $(erase alice --json <<<'echo ran' | jq .erased)" 'false true'
    same "$(colleague --homes | jq -c 'map(.instance)')" '["alice","dave"]'
    same "$(cat /var/lib/mcp-launcher/*/*.sh.alice/note | xargs)" 'theirs local'
}

@test "--erase needs an instance, a caller and true names; a home outlasts its profile and its plugin" {
    as default true && as alice true && as bob true
    refused 125 '--erase needs --instance' launch disconnected sh --erase
    refused 125 "conflicting argument '--dry-run'" erase alice --dry-run
    run -127 launch disconnected shh --erase --instance=alice
    has "$output" '[no-plugin]'
    manifest sh "callers = $(id -u lab-colleague)"
    refused 125 '[not-a-caller]' erase alice
    refused 125 '[not-a-caller]' homes
    same "$(echo "$STATE"/* | wc -w)" 3
    manifest sh 'profiles = local'
    erase alice
    refused 125 '[wrong-profile]' erase alice
    mv "$MINE.bob" "${MINE%.sh}.gone.bob"
    launch disconnected gone --erase --instance=bob
    same "$(echo "$STATE"/*)" "$MINE.default"
}

@test "--erase deletes whatever a plugin has left, follows no link, and is logged" {
    listen_to_syslog
    as bob 'echo kept >~/note'
    as alice "cd; mkdir -p a/b/c closed read-only; touch a/b/c/f closed/f read-only/f -- -rf '
' \"\$(printf '\\377')\"; mkfifo pipe; ln -s $MINE.bob folder; ln -s $MINE.bob/note a/file; ln -s .. a/up
        /usr/bin/python3 -c 'import os, socket
socket.socket(socket.AF_UNIX).bind(\"socket\")
for _ in range(5000): os.mkdir(\"d\" * 200); os.chdir(\"d\" * 200)'
        chmod 0 closed/f closed a/b; chmod 500 read-only; chmod 0 ~"
    run -0 --separate-stderr as_member sh -c 'ulimit -n 64; exec mcp-launcher --profile=disconnected --plugin=sh --erase --instance=alice'
    same "$output$stderr $(echo "$STATE"/*) $(<"$MINE.bob/note")" " $MINE.bob kept"
    audited ".operation == \"erase\" and .instance == \"alice\" and .caller_uid == $(id -u lab-member)"
    erase alice
}

@test "--erase enters no mount and no home that is a link, and says what stays" {
    folder /srv/precious && echo kept >/srv/precious/file && chown -R mcp-disconnected: /srv/precious
    as alice "mkdir -p ~/in/mount; touch ~/note ~/in/file"
    mount --bind /srv/precious "$MINE.alice/in/mount"
    undo sh -c "umount -q $MINE.alice/in/mount $MINE.alice/in/file $MINE.alice; true"
    refused 125 "'mount' in it is a mount" erase alice
    test ! -e "$MINE.alice/note"
    umount "$MINE.alice/in/mount" && touch "$MINE.alice/in/file" && mount --bind /srv/precious/file "$MINE.alice/in/file"
    refused 125 "'file' in it is a mount" erase alice
    umount "$MINE.alice/in/file" && mount --bind /srv/precious "$MINE.alice"
    refused 125 'its folder is a mount' erase alice
    ln -s /srv/precious "$MINE.bob"
    refused 125 'its folder is a link' erase bob
    same "$(</srv/precious/file)" kept
    umount "$MINE.alice" && erase alice
    test ! -e "$MINE.alice"
}

@test "--erase is refused while any launch of that instance runs, and a launch while it erases" {
    as bob true
    start disconnected sh --instance=alice
    tell 'echo kept >~/note; echo up' && heard up
    as alice 'flock -n ~ true'
    refused 125 '[running]' erase alice
    erase bob
    tell 'cat ~/note; exit' && heard kept && ended 0
    launched() { ! as alice 'echo ran' &>"$BATS_TEST_TMPDIR/said" && same "$(mcp-admin status --json)" '[]'; }
    held_at unlinkat 1 launched -u lab-member mcp-launcher --profile=disconnected --plugin=sh --erase --instance=alice
    has "$(<"$BATS_TEST_TMPDIR/said")" 'its home is being erased; launch the plugin again [try-again]'
    eventually test ! -e "$MINE.alice"
}

@test "a launch whose home is erased before it is mounted is told to try again" {
    for step in chmod pivot_root; do
        run -125 --separate-stderr held_at $step 1 'erase alice' -u lab-member \
            mcp-launcher --profile=disconnected --plugin=sh --instance=alice <<<'echo ran'
        same "$output$stderr" 'mcp-launcher: its home is being erased; launch the plugin again [try-again]'
    done
}

@test "a plugin that passes state-mb is ended, however it writes, and its neighbour goes on" {
    listen_to_syslog
    manifest sh 'state = yes' 'state-mb = 4'
    start disconnected sh --instance=neighbour
    tell "$(fill fits 3M); head -c 30M /dev/zero >/tmp/not-at-home; echo up" && heard up
    instance=0
    for growth in "$(fill big 5M)" 'fallocate -l 5M ~/big' 'cd; for name in $(seq 1400); do echo >$name; done'; do
        run -137 --separate-stderr as $((++instance)) "$growth; exec sleep 60"
        has "${stderr_lines[-1]}" 'raise state-mb in /opt/plugins/sh.conf [state-limit]'
    done
    audited '.operation == "exit" and .code == "state-limit"'
    tell 'exit 3' && ended 3
}

@test "a home that is over state-mb may start and shrink, but not grow, and one of twice that is refused" {
    as alice "$(fill one 3M); $(fill two 3M)" && as bob "$(fill big 8M)"
    manifest sh 'state = yes' 'state-mb = 4'
    looked() { (($(grep -c ' exit_group(0' "$BATS_TEST_TMPDIR/trace") > 0)); }
    mkfifo "$BATS_TEST_TMPDIR/in"
    { eventually looked && echo 'exit 3'; } >"$BATS_TEST_TMPDIR/in" 3>&- &
    run -3 strace -fqq -o "$BATS_TEST_TMPDIR/trace" -e trace=exit_group -u lab-member \
        mcp-launcher --profile=disconnected --plugin=sh --instance=alice <"$BATS_TEST_TMPDIR/in"
    run -137 as alice "$(fill three 1M); exec sleep 60"
    as alice 'rm ~/two ~/three'
    refused 125 'its home holds 8 MB' as bob 'echo ran'
    has "$stderr" 'raise state-mb in /opt/plugins/sh.conf [state-limit]'
    refused 125 '[state-limit]' launch disconnected sh --instance=bob --dry-run
    erase bob && as bob true
}

@test "a folder that cannot be read counts as over, and hides nothing from the next launch" {
    manifest sh 'state = yes' 'state-mb = 4'
    for mode in 0 300 600; do
        run -137 --separate-stderr as "mode-$mode" "mkdir ~/closed; chmod $mode ~/closed; exec sleep 60"
        has "${stderr_lines[-1]}" 'counts as over state-mb'
    done
    as mode-0 'ls ~/closed'
    manifest sh 'state = yes'
    as alice "mkdir ~/closed; $(fill closed/big 9M); chmod 0 ~/closed ~"
    manifest sh 'state = yes' 'state-mb = 4'
    refused 125 'its home holds 9 MB' as alice true
}

@test "without state-mb a home is never walked, and a launch never lists the other homes" {
    as alice 'mkdir ~/inner'
    walks() {
        strace -fqqy -o "$BATS_TEST_TMPDIR/trace" -e trace=getdents64 -u lab-member \
            mcp-launcher --profile=disconnected --plugin=sh --instance=alice <<<true
        grep -oP "<$STATE\K[^>]*" "$BATS_TEST_TMPDIR/trace" | sort -u | xargs
        ! grep -F "<$STATE>" "$BATS_TEST_TMPDIR/trace"
    }
    same "$(walks)" ''
    manifest sh 'state = yes' 'state-mb = 4'
    same "$(walks)" "${MINE#"$STATE"}.alice ${MINE#"$STATE"}.alice/inner"
}
