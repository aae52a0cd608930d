#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The keys share, callers and protect: a plugin works in a user's folder, which stays that user's.
load helpers

PROJECT=/home/lab-member/project
POINTS=/var/lib/mcp-launcher/disconnected/.shares

git_as() { "$1" git -c user.name=lab -c user.email=lab@lab.test "${@:2}"; }
in_jail() { launch disconnected tool <<<"$1"; }
mounts() { grep -c '/\.shares/' /proc/self/mountinfo || true; }
reboot() { grep -o '[^ ]*/\.shares/[^ ]*' /proc/self/mountinfo | xargs -r umount; }

setup() {
    undo sh -c 'mcp-admin remove --purge tool 2>/dev/null; rm -rf /home/lab-*/project*'
    chmod 700 /home/lab-member
    as_member sh -ec "mkdir $PROJECT && cd $PROJECT && echo one >open && echo two >closed && chmod 600 closed"
    cp /opt/plugins/sh.so /opt/plugins/tool.so
    echo 'profiles = disconnected' >/opt/plugins/tool.conf
}

@test "the real server-filesystem edits a project below a closed home, which stays its owner's, but for .git" {
    rm /opt/plugins/tool.*
    as_member git -C $PROJECT init -q
    run -0 mcp-admin add tool "$SOURCE/tests" --as-is --entry=node_modules/.bin/mcp-server-filesystem \
        --share=$PROJECT:/project --protect=/project/.git -- /project
    lacks "$output" 'whose hooks'
    edit() { echo "{\"path\": \"/project/$1\", \"edits\": [{\"oldText\": \"$2\", \"newText\": \"edited\"}]}"; }
    run -0 --separate-stderr client --call edit_file "$(edit open one)" --call edit_file "$(edit closed two)" \
        --call write_file '{"path": "/project/new", "content": "x"}' \
        --call write_file '{"path": "/project/.git/hooks/pre-commit", "content": "x"}' \
        -- mcp-launcher --profile=disconnected --plugin=tool
    has "${lines[-1]}" EROFS
    same "$(cat $PROJECT/{open,closed} | xargs) $(stat -c %U:%G $PROJECT/{open,closed,new} | uniq)" 'edited edited lab-member:lab-member'
    same "$(stat -c %a /home/lab-member)$(getfacl -Rsp /home/lab-member)" 700
    as_member sh -ec "cd $PROJECT && echo more | tee -a open closed new && chmod 640 open closed new && git add -A"
    git_as as_member -C $PROJECT commit -qm edited
    refused 125 'is not among its callers' as_user lab-colleague mcp-launcher --profile=disconnected --plugin=tool
}

@test "git works in the jail with no setting; ro-share, another group's file and another user's file" {
    as_member git -C $PROJECT init -q && as_member touch $PROJECT/.env
    run -0 mcp-admin set tool --share=$PROJECT:/project
    has "$output" '--protect=/project/.git'
    has "$output" "it can read $PROJECT/.env"
    same "$(grep callers /opt/plugins/tool.conf)" "callers = $(id -u lab-member)"
    in_jail 'cd /project && git add -A && git -c user.name=a -c user.email=a@lab.test commit -qm jailed'
    has "$(as_member git -C $PROJECT log)" jailed
    chgrp users $PROJECT/open && install -m 600 -o lab-colleague /dev/null $PROJECT/theirs
    in_jail 'echo more >>/project/open'
    run ! in_jail 'cat /project/theirs'
    mcp-admin set tool --ro-share=$PROJECT:/project
    same "$(in_jail 'cat /project/closed')" two
    run ! in_jail 'touch /project/closed'
}

@test "a share maps only its owner, and brings no setuid bit, device or mount with it" {
    install -m 666 -o lab-colleague /dev/null $PROJECT/theirs
    undo umount $PROJECT/below && mount --mkdir -t tmpfs below $PROJECT/below && touch $PROJECT/below/file
    mcp-admin set tool --share=$PROJECT:/project
    in_jail 'echo more >>/project/open'
    as_member sh -c "echo more >>$PROJECT/theirs"
    run ! in_jail 'echo more >>/project/theirs'
    same "$(ls $PROJECT/below) [$(in_jail 'ls /project/below')]" 'file []'
    lacks "$(findmnt -no VFS-OPTIONS -T $PROJECT)" nosuid
    has "$(findmnt -no VFS-OPTIONS $POINTS/tool$PROJECT)" nosuid,nodev
}

@test "callers: only they and root may launch or dry-run it, and a share needs them" {
    mcp-admin set tool --callers=lab-colleague,root --state=yes
    for flag in --instance=x --dry-run; do
        refused 125 'is not among its callers' launch disconnected tool $flag
        as_user lab-colleague mcp-launcher --profile=disconnected --plugin=tool $flag </dev/null
    done
    same "$(find /var/lib/mcp-launcher -name "$(id -u lab-member).tool.*")" ''
    run -1 mcp-admin set tool --share=$PROJECT
    has "$output" 'who is not among its callers'
    mcp-admin set tool --share=$PROJECT --callers=lab-member
    mcp-launcher --profile=disconnected --plugin=tool <<<"cat $PROJECT/closed"
    sed -i /^callers/d /opt/plugins/tool.conf
    refused 125 'add a callers line' launch disconnected tool
    for value in '' lab-member -1 '1000 x'; do
        echo "callers = $value" >/opt/plugins/tool.conf
        refused 125 'tool.conf:1: callers' launch disconnected tool
    done
}

@test "a folder of root's, a profile's or a service's that is no caller, a link, a private path and a file system without id maps are refused" {
    folder /srv/system && chown daemon /srv/system && as_member ln -s project $PROJECT.link
    undo umount $PROJECT/ram && mount --mkdir -t ramfs none $PROJECT/ram && chown lab-member $PROJECT/ram
    folder /srv/profiles && chown mcp-local /srv/profiles
    for pair in '/srv|belongs to root' '/srv/profiles|to a profile' '/srv/system|system account' "$PROJECT.link|has a link in it" \
        "$PROJECT/absent|No such file" "$PROJECT/open|Not a directory" "$PROJECT:/usr/x|overlaps /usr" "$PROJECT/ram|setfacl"; do
        run -1 mcp-admin set tool --share="${pair%|*}"
        has "$output" "${pair#*|}"
    done
    same "$(</opt/plugins/tool.conf) $(mounts)" 'profiles = disconnected 0'
}

@test "no other user or sandbox reaches the mount; it comes back at boot, and ends with the grant" {
    mcp-admin set tool --share=$PROJECT:/project
    cat $POINTS/tool$PROJECT/closed
    run ! as_user lab-colleague cat $POINTS/tool$PROJECT/open
    manifest sh "ro-bind = $POINTS:/loot"
    refused 125 'would expose' launch disconnected sh
    manifest sh "share = $PROJECT" "callers = $(id -u lab-member)"
    refused 125 'is not mounted for it' launch disconnected sh
    rm /opt/plugins/sh.conf
    reboot
    refused 125 "run 'sudo mcp-admin setup'" launch disconnected tool
    sh /etc/rc2.d/S*mcp-launcher start
    same "$(in_jail 'cat /project/closed') $(mounts)" 'two 1'
    mcp-admin set tool --unset=share=$PROJECT
    same "$(mounts)$(ls -A $POINTS)" 0
    undo sh -c 'mcp-admin setup'
    for ending in 'teardown --keep-accounts' 'remove --purge tool'; do
        mcp-admin setup && mcp-admin set tool --share=$PROJECT:/project --state=yes && in_jail true
        # shellcheck disable=SC2086
        mcp-admin $ending
        same "$(mounts)$(ls -A $POINTS) $(cat $PROJECT/closed)" '0 two'
    done
}

@test "a share whose owner is no caller any more is unmounted under every profile" {
    mcp-admin set tool --unset=profiles --share=$PROJECT:/project
    same "$(mounts)" 3
    sed -i "s/^callers.*/callers = $(id -u lab-colleague)/" /opt/plugins/tool.conf
    run -125 "$HELPERS/shares" sync
    same "$(mounts)" 0
}

@test "swapping the folder for a link, or for another user's, gives the plugin nothing" {
    theirs=/home/lab-colleague/project
    as_user lab-colleague sh -c "umask 077 && mkdir $theirs && echo hunter2 >$theirs/closed"
    mcp-admin set tool --share=$PROJECT:/project --callers=lab-member,lab-colleague
    mv $PROJECT $PROJECT.old && as_member ln -s $theirs $PROJECT
    refused 125 'has been moved' in_jail 'cat /project/closed'
    run -125 "$HELPERS/shares" sync
    refused 125 'is not mounted' in_jail 'cat /project/closed'
    rm $PROJECT && mv $theirs $PROJECT
    run -125 "$HELPERS/shares" sync
    has "$output" 'when it was shared'
    refused 125 'is not mounted' in_jail 'cat /project/closed'
    before=$(</opt/plugins/tool.conf)
    for words in 'set tool --profile=local' 'add tool /opt/plugins/weather.so'; do
        # shellcheck disable=SC2086
        run -1 mcp-admin $words
        has "$output" 'when it was shared'
    done
    same "$(</opt/plugins/tool.conf)" "$before"
    # And between root's look at the folder and its mount.
    mv $PROJECT $theirs && mv $PROJECT.old $PROJECT
    held_at open_tree 1 "mv $PROJECT $PROJECT.old && mv $theirs $PROJECT" "$HELPERS/shares" sync
    same "$(<$POINTS/tool$PROJECT/closed)" two
    refused 125 'has been moved' in_jail 'cat /project/closed'
    # The control: once root grants it anew, that folder is shared.
    mcp-admin set tool --unset=share && mcp-admin set tool --share=$PROJECT:/project
    same "$(in_jail 'cat /project/closed')" hunter2
}

@test "a protected folder cannot be written, renamed or replaced, wherever its workspace is mounted" {
    folder /srv/work disconnected && mkdir /srv/work/.git && touch /srv/work/file && ln -s .git /srv/work/link
    attacks=('touch /a/.git/hook' 'touch /b/.git/hook' 'mv /a/.git /a/moved && mv /a/moved /a/.git')
    manifest sh 'bind = /srv/work:/a' 'bind = /srv/work:/b'
    for attack in "${attacks[@]}"; do jailed disconnected "$attack"; done
    echo 'protect = /a/.git/' >>/opt/plugins/sh.conf
    for attack in "${attacks[@]}"; do run -1 jailed disconnected "$attack"; done
    jailed disconnected 'touch /a/other'
    for pair in '/a/absent|No such file' '/a/file|a file or a link' '/a/link|a file or a link' '/a/.git/hooks|not directly in' '/a|not directly in'; do
        manifest sh 'bind = /srv/work:/a' "protect = ${pair%|*}"
        refused 125 "${pair#*|}" launch disconnected sh
    done
}

@test "a later mount on its workspace does not uncover a protected folder" {
    undo mount --make-private /srv
    mount --make-shared /srv
    folder /srv/real disconnected && mkdir /srv/real/.git && folder /srv/work
    undo umount /srv/work
    mount --bind /srv/real /srv/work
    manifest sh 'bind = /srv/work:/a' 'protect = /a/.git'
    start disconnected sh && tell 'echo up' && heard up
    undo umount /srv/work
    mount --bind /srv/real /srv/work
    tell 'touch /a/.git/hook; echo tried' && heard tried
    same "$(ls /srv/real/.git)" ''
    as_user mcp-disconnected touch /srv/work/.git/hook
}

@test "a protected folder that is swapped once it is mounted refuses the launch" {
    folder /srv/work disconnected && mkdir /srv/work/.git
    manifest sh 'bind = /srv/work:/a' 'protect = /a/.git'
    refused 125 'changed while it was being protected' \
        held_launch setns 1 'mv /srv/work/{.git,moved} && mkdir /srv/work/.git' disconnected sh <<<'touch /a/.git/hook'
}
