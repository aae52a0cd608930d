#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# A user at a desktop: a client that passes down no_new_privs, and a real server in their own project.
load helpers

PROJECT=/home/lab-member/project

@test "a client with no_new_privs launches through systemd-run, with its variable; its end ends the sandbox" {
    uid=$(id -u lab-member)
    undo systemctl stop "user@$uid"
    systemctl start "user@$uid"
    manifest sh 'env = KEY'
    hardened=(env KEY=hunter2 "XDG_RUNTIME_DIR=/run/user/$uid" "${MEMBER[@]}" --no-new-privs)
    refused 125 'no_new_privs disables setuid' "${hardened[@]}" mcp-launcher --profile=disconnected --plugin=sh
    has "$stderr" systemd-run

    MEMBER=("${hardened[@]}" systemd-run --user --pipe --quiet --collect --setenv=KEY)
    run -7 jailed disconnected 'echo "$(id -un) $KEY"; exit 7'
    same "$output" 'mcp-disconnected hunter2'

    mkfifo "$BATS_TEST_TMPDIR/out"
    "${MEMBER[@]}" mcp-launcher --profile=disconnected --plugin=sh <<<'echo up; exec sleep 999' >"$BATS_TEST_TMPDIR/out" 3>&- &
    same "$(head -1 "$BATS_TEST_TMPDIR/out")" up
    eventually no_sandbox
}

@test "after a reboot the real server-filesystem edits its owner's project, but not .git, and for nobody else" {
    edit() { echo "{\"path\": \"/project/$1\", \"edits\": [{\"oldText\": \"$2\", \"newText\": \"edited\"}]}"; }
    same "$(stat -c %a /home/lab-member $PROJECT/{open,closed} | xargs)" '700 644 600'
    run -0 client --call edit_file "$(edit open one)" --call edit_file "$(edit closed two)" \
        --call write_file '{"path": "/project/.git/hooks/pre-commit", "content": "x"}' \
        -- mcp-launcher --profile=disconnected --plugin=files
    has "${lines[-1]}" EROFS
    same "$(cat $PROJECT/{open,closed} | xargs) $(stat -c %U $PROJECT/{open,closed} | uniq)" 'edited edited lab-member'
    as_member sh -ec "cd $PROJECT && echo more | tee -a open closed && chmod 640 open closed && git add -A &&
        git -c user.name=lab -c user.email=lab@lab.test commit -qm edited"
    useradd --groups mcp-launch lab-colleague
    refused 125 'is not among its callers' as_user lab-colleague mcp-launcher --profile=disconnected --plugin=files
}
