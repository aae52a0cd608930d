#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# The versions that mcp-admin add keeps side by side.
load add-helpers

STORE=/opt/plugins/.versions

# add_edition WORD: a shell as the server, which needs no trial.
add_edition() {
    cp /opt/plugins/sh.so plugin.so && echo "$1" >edition
    add . --no-trial &>/dev/null
}

editions() { cat $STORE/new/[0-9]*/*/edition | xargs; }

@test "the current version stays, the one before, and any that a running server has" {
    add_edition one
    start disconnected new && tell 'echo up' && heard up
    for edition in two three four; do add_edition $edition; done
    same "$(editions)" 'one three four'
    tell 'cat /app/edition; exit' && heard one && ended 0
    same "$(launch disconnected new <<<'cat /app/edition')" four
    add_edition five
    same "$(editions)" 'four five'
    mcp-admin remove new
    same "$(ls -A $STORE)$(find /opt/plugins -name 'new*')" ''
}

@test "a failed add leaves no files, even while a jail still has them" {
    # So it is for a moment with a trial that had to be killed.
    mkdir -p $STORE/new/.staging/app && cp /opt/plugins/sh.so $STORE/new/.staging/app/plugin.so
    undo rm /opt/plugins/lingering
    ln -s .versions/new/.staging/app /opt/plugins/lingering
    start disconnected lingering && tell 'echo up' && heard up
    node_project && echo 'process.exit(3)' >server.js
    run -1 add . --as-is
    has "$output" 'exit status 3'
    same "$(ls -A $STORE)" ''
}

@test "a launch keeps the version that it began with" {
    add_edition one && first=$(readlink /opt/plugins/new) && add_edition two
    run -0 held_launch execve 1 "ln -sfn $first /opt/plugins/new" disconnected new -P /usr/bin/bwrap <<<'cat /app/edition'
    same "$output" two
    same "$(launch disconnected new <<<'cat /app/edition')" one
}

@test "no user can reach an added plugin's files, so only then are they not walked" {
    add_edition one
    chown lab-member /opt/plugins/new/edition
    run ! as_member sh -c 'echo mine >/opt/plugins/new/edition'
    run -0 launch disconnected new <<<true
    undo mcp-admin setup
    closed=$(getfacl -p $STORE)
    for entry in o::x u:lab-member:x g:mcp-launch:x g::x; do
        setfacl -m $entry $STORE
        refused 125 'can change' launch disconnected new
        # setup leaves the store open while it holds a user's file, which would decide the next round too.
        mcp-admin setup
        setfacl --restore=- <<<"$closed"
        run -0 launch disconnected new <<<true
    done
    setfacl -b $STORE && chmod 755 $STORE
    refused 125 'can change' launch disconnected new
    as_member sh -c 'echo mine >/opt/plugins/new/edition'
}

@test "a folder that add did not fill can be upgraded while it runs, and is still walked" {
    mkdir /opt/plugins/new && cp /opt/plugins/sh.so /opt/plugins/new/plugin.so && echo old >/opt/plugins/new/edition
    start disconnected new && tell 'echo up' && heard up
    add_edition one && add_edition two
    tell 'cat /app/edition; exit' && heard old && ended 0
    chown lab-member $STORE/new/*/adopted/edition
    ln -sfn $STORE/new/*/adopted /opt/plugins/new
    refused 125 'can change' launch disconnected new
}

@test "another package does not get the homes of an old name unasked" {
    for package in one two; do mkdir $SHELF/npm/$package && (cd $SHELF/npm/$package && node_project "{name: \"$package\"}"); done
    run -0 add npm:one --ignore-scripts
    call tell
    run -1 add npm:two
    has "$output" --keep-homes
    mcp-admin remove new
    run -1 add $SHELF/npm/two
    has "$output" 'new was npm:one'
    run -0 add $SHELF/npm/two --as-is --keep-homes
    run -0 add $SHELF/npm/one --as-is
    has "$output" "this gets the homes that new had as $SHELF/npm/two"
}
