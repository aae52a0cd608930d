#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2088,SC2154
# A share of one file, the links by which a plugin finds a share below its home, and files that it loses.
# shellcheck source=tests/folder-helpers.bash
source "$BATS_TEST_DIRNAME/folder-helpers.bash"

@test "ro-share gives one file and nothing beside it, and the file stays current" {
    member "echo other >$H/.ssh/other && echo rc >$H/.toolrc"
    grant "ro-share = $H/.ssh/key" "ro-share = $H/.toolrc" "ro-share = $H/.ssh/other:/etc/other" "share = $WORK"
    same "$(in_jail "ls -A $H/.ssh ~/.ssh/; cat ~/.ssh/key ~/.toolrc /etc/other" | xargs)" "$H/.ssh: key /mcp/home/.ssh/: key key rc other"
    run ! in_jail 'echo >>~/.ssh/key'
    member "cd $H/.ssh && echo saved >new && mv new key"
    same "$(in_jail 'cat ~/.ssh/key')" saved
    member "cd $H/.ssh && ln -sf other key"
    refused 125 'is no longer a plain file' in_jail true
    member "cd $H/.ssh && rm key && mkdir key"
    refused 125 'is no longer a plain file' in_jail true
    member "rmdir $H/.ssh/key"
    refused 125 'No such file' in_jail true
    grant
    same "$(ls -A $POINTS)" ''
}

@test "a single file must be a caller's, in a folder of that caller's, and is never writable" {
    install -o lab-colleague /dev/null $WORK/theirs && as_member ln -s a/file $WORK/link && as_member mkfifo $WORK/pipe
    for pair in "ro-share = $WORK/theirs|different owners" "ro-share = $WORK/link|has a link in it" \
        "ro-share = $WORK/pipe|a plain file" "share = $WORK/a/file|with ro-share" 'ro-share = /etc/passwd|belongs to root'; do
        run -125 grant "${pair%|*}"
        has "$output" "${pair#*|}"
    done
}

@test "every ro-share is read-only on the host, and follows a change of its line" {
    writes() { as_user mcp-disconnected touch "$POINTS/tool$1"; }
    grant "share = $WORK/a"
    writes $WORK/a/file
    grant "ro-share = $WORK/a" "ro-share = $WORK/b/file"
    run ! writes $WORK/a/file
    run ! writes "/narrowed:$WORK/b/file/:/file"
    sed -i '/\/a$/s/ro-//' /opt/plugins/tool.conf
    has "$(in_jail true 2>&1)" "is mounted read-only; if its owner can write it, run 'sudo mcp-admin setup'"
    grant "ro-share = $WORK/a:/r" "share = $WORK/a:/w"
    in_jail 'touch /w/file'
    run ! in_jail 'touch /r/file'
}

@test "a share from its owner's home is found below the plugin's, which a dry run leaves alone" {
    folder /home/mine && chown lab-member /home/mine
    grant "share = $WORK/a" "share = $WORK/b:$WORK/b" 'share = /home/mine' 'state = yes'
    has "$(from / '' --dry-run)" "mount /mcp/home/work/a (symlink $WORK/a)"
    [[ ! -e $KEPT_HOME ]]
    for _ in first again; do
        run -0 in_jail 'cat ~/work/a/file; cd && find . -mindepth 1'
        same "$output" $'of-a\n./work\n./work/a'
    done
    # The link of the earlier grant leads to this one too.
    grant "ro-share = $WORK/a/file" 'state = yes'
    same "$(in_jail 'cat ~/work/a/file' 2>&1)" of-a
}

@test "what the plugin has put in the way of that link stays, is told of, and is not followed" {
    grant "ro-share = $H/.ssh/key" "share = $WORK/a:/a" 'state = yes'
    in_jail true
    for obstacle in 'mkdir .ssh && echo own >.ssh/key' 'echo own >.ssh' 'ln -s /a .ssh' "ln -s $KEPT_HOME/.. .ssh" 'mkdir .ssh && ln -s /tmp/x .ssh/key'; do
        in_jail "cd && rm -rf .ssh && $obstacle" 2>/dev/null
        before=$(find "${KEPT_HOME%/*}" $WORK -ls)
        run -0 --separate-stderr in_jail "cat $H/.ssh/key"
        same "$output ${#stderr_lines[@]}" 'key 1'
        has "$stderr" 'will not find its share at /mcp/home/.ssh/key, as something of its own is in the way'
        same "$(find "${KEPT_HOME%/*}" $WORK -ls)" "$before"
    done
}

@test "a plugin that ends with files in its throwaway working folder gets a line that says so" {
    grant 'env = PWD=/tmp' "project = $WORK" "ro-share = $H/.ssh/key:/tmp/key" "share = $WORK/b:/tmp/b"
    for script in 'touch report' 'mkdir -p .out/deep && echo x >.out/deep/report' 'touch "$(printf "\033report")"; exit 3'; do
        run --separate-stderr in_jail "$script"
        has "${stderr_lines[-1]}" 'report, are thrown away'
        lacks "$stderr" $'\e'
    done
    lacks "$(in_jail 'mkdir empty .npm && touch .npm/cache b/kept && ln -s /usr link' 2>&1)" thrown
    same "$(from $WORK/a 'touch report /tmp/temporary' 2>&1)" ''
    grant 'env = PWD=/mcp/home/'
    has "$(in_jail 'touch report' 2>&1)" '/mcp/home/report, are thrown away'
    grant 'env = PWD=/mcp/home' 'state = yes'
    same "$(in_jail 'touch report' 2>&1)" ''
}

@test "a share whose folder has been moved, covered or unmounted refuses a launch, and setup mends that" {
    disk="$H/my disk"
    grant "share = $WORK/a:/a"
    for change in "mv $WORK/a $WORK/trash && mkdir $WORK/a" "mv $WORK $H/trash && mkdir -p $WORK/a"; do
        member "$change"
        refused 125 'has been moved or its disk unmounted' in_jail 'touch /a/new'
        "$HELPERS/shares" sync
        in_jail 'touch /a/new' && rm $WORK/a/new
    done
    undo sh -c "umount '$disk' || true" && mount --mkdir --bind $H/trash "$disk"
    grant "share = $disk/b:/b"
    same "$(in_jail 'cat /b/file')" of-b
    mount -t tmpfs cover "$disk"
    refused 125 'its disk unmounted' in_jail true
    umount "$disk"
    # A service from which the folder is hidden still gets it.
    same "$(unshare -m sh -c "mount -t tmpfs hidden /home && ${MEMBER[*]} mcp-launcher --profile=disconnected --plugin=tool" <<<'cat /b/file')" of-b
    umount "$disk"
    refused 125 'its disk unmounted' in_jail true
    run -1 mcp-admin doctor
    has "$output" 'FAIL  plugin tool'
}
