#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2046,SC2086,SC2153,SC2154
# What root takes from a path that a user has a hand in.
load user-helpers

@test "a public folder gives a user's link, or anyone's, no private file" {
    undo sh -c "rm -rf $MINE/*"
    folder /srv/drop && server_in /srv/drop && secret root /srv/drop
    folder /srv/theirs && server_in /srv/theirs && chown -R lab-colleague /srv/theirs && secret lab-colleague /srv/theirs
    folder /srv/links && ln -s /srv/drop /srv/links/roots && as_member ln -s /srv/{drop,theirs} $MINE
    for path in $MINE/drop $MINE/theirs $MINE/drop/. /srv/links/roots; do
        run -1 add $path --as-is
        has "$output" 'secret: Cannot open: Permission denied'
    done
    for path in $MINE/drop/root-secret $MINE/theirs/lab-colleague-secret; do
        run -1 add /srv/drop --as-is --env-file=$path
        has "$output" 'is a link to something private'
    done
    # The control: named by themselves, their owners' files are taken.
    run -0 add /srv/theirs --as-is
    same "$(told)" lab-colleague-secret
    run -0 add /srv/drop --as-is
    same "$(told)" root-secret
    # But not from a folder that everyone fills.
    chmod 1777 /srv/drop
    run -1 add /srv/drop --as-is
    has "$output" 'root-secret: Cannot open'
}

@test "a source that was reached by a user's link is still read as that user at an upgrade" {
    undo sh -c "rm -rf $MINE/*"
    folder /srv/drop && server_in /srv/drop && as_member ln -s /srv/drop $MINE/link
    run -0 add $MINE/link --as-is
    secret root /srv/drop
    run -1 mcp-admin upgrade new --yes
    has "$output" 'root-secret: Cannot open'
    same "$(told)" none
}

@test "a source that becomes a link once upgrade has looked at it is refused" {
    undo sh -c "rm -rf $MINE/*"
    folder /srv/drop && server_in /srv/drop && secret root /srv/drop
    mkdir $MINE/project && server_in $MINE/project && chown -R lab-member: $MINE/project
    run -0 add $MINE/project --as-is
    # The control: held there, it still upgrades.
    run -0 held_at unshare 1 "as_member touch $MINE/project/own-secret" mcp-admin upgrade new --yes
    same "$(told)" own-secret
    run -1 held_at unshare 1 "as_member mv $MINE/project $MINE/old && as_member ln -s /srv/drop $MINE/project" \
        mcp-admin upgrade new --yes
    has "$output" 'has just come to mean /srv/drop'
    same "$(told)" own-secret
}

@test "where a user could have renamed it, root's private file is not read; nor are root's settings behind a link" {
    undo sh -c "rm -rf $MINE/* $MINE/.npmrc"
    node_project
    folder /srv/open && chmod 777 /srv/open && folder /srv/team && chgrp mcp-launch /srv/team && chmod 775 /srv/team
    folder /srv/roots
    for folder in $MINE /srv/open /srv/team /srv/roots; do (umask 077 && echo KEY=hunter2 >$folder/env); done
    for folder in $MINE /srv/open /srv/team; do
        run -1 add . --as-is --env-file=$folder/env
        has "$output" "$folder/env is closed to"
    done
    run -0 add . --as-is --env-file=/srv/roots/env
    as_member ln -s /srv/roots/env $MINE/.npmrc
    HOME=$MINE run -1 add .
    has "$output" 'is a link to something private'
}

@test "a user's folder is packed as that user, and unpacked in the jail" {
    node_project && mkfifo pipe && chown -R lab-member: .
    undo mv /usr/bin/tar.real /usr/bin/tar
    mv /usr/bin/tar /usr/bin/tar.real
    printf '#!/bin/sh\ncase $* in *=/app) test $(id -u) != 0 -a ! -e /etc/shadow || exit;; *--create*--exclude=.netrc*) test $(id -un) = $(cat /usr/packer) || exit;; esac\nexec /usr/bin/tar.real "$@"\n' |
        install /dev/stdin /usr/bin/tar
    undo rm /usr/packer
    echo lab-member >/usr/packer
    run -0 strace -fqq -o "$BATS_TEST_TMPDIR/trace" -s 200 -e trace=execve -P /usr/bin/tar.real mcp-admin add new . --as-is
    same "$(grep -c -- '"--extract"' "$BATS_TEST_TMPDIR/trace") $(grep -c -- '"--directory=/app"' "$BATS_TEST_TMPDIR/trace")" '2 1'
    # The control: our stand-in for tar does look at who runs it.
    echo root >/usr/packer
    run -1 add . --as-is
}

@test "a folder of root's that holds a user's is read as that user" {
    folder /srv/mixed && cd /srv/mixed && node_project && mkdir theirs && install -m 600 /dev/null theirs/secret
    run -0 add . --as-is
    chown lab-member theirs
    run -1 add . --as-is
    has "$output" 'it is read as uid'
}

@test "git's pointers are followed as whoever could write them" {
    node_project && commit first && folder /srv/top && echo "gitdir: $PWD/.git" >/srv/top/.git
    run -0 add git:/srv/top --as-is
    chown lab-member /srv/top/.git
    run -1 add git:/srv/top --as-is
    has "$output" 'is closed to uid'
    printf 'gitdir: a\0b\n' >/srv/top/.git
    run -1 add git:/srv/top --as-is
    has "$output" 'No such file'
}

@test "a source that root has linked gets root's variables" {
    folder /srv/real && (cd /srv/real && node_project) && ln -s real /srv/current && undo rm /srv/current
    add /srv/current --as-is --env=KEY
    same "$(KEY=mine mcp-admin call new tell | jq -r .key)" mine
}

@test "the user cannot look into the tar that packs their folder" {
    folder /srv/closed && chmod 700 /srv/closed && mkdir /srv/closed/project && server_in /srv/closed/project
    chown -R lab-member: /srv/closed/project
    # This tar waits as the user's, until the test has looked. Without -p, bash would make its two gids one.
    install /dev/stdin /usr/local/sbin/tar <<'END' && undo rm /usr/local/sbin/tar
#!/bin/bash -p
((UID == 0)) || { echo $$ >/srv/talk/pid && read -r </srv/talk/go; }
exec /usr/bin/tar "$@"
END
    folder /srv/talk && mkfifo -m 666 /srv/talk/{pid,go}
    add /srv/closed/project --as-is 3>&- &
    packer=$(</srv/talk/pid)
    run as_member ls /proc/$packer/cwd/server.js /proc/$packer/root/run/mcp-launcher/add/tree
    seen_by_root=$(ls /proc/$packer/cwd && stat -c %U /proc/$packer/cwd/. && ps -o user:20= $packer)
    echo >/srv/talk/go && wait $!
    same "$(grep -c 'Permission denied' <<<"$output")" 2
    same "$(xargs <<<"$seen_by_root")" 'package.json server.js lab-member lab-member'
}

@test "a manifest that a user can change is obeyed by no command, and can be removed" {
    undo sh -c "rm -rf $MINE/*"
    node_project && add . --as-is --env=KEY && cp -p /opt/plugins/new.conf $MINE/new.conf
    for slip in 'chown lab-member' 'chmod o+w' "ln -sf $MINE/new.conf"; do
        same "$(KEY=roots mcp-admin exec new -- printenv KEY </dev/null)" roots
        $slip /opt/plugins/new.conf
        for command in 'exec new -- printenv KEY' 'upgrade new --yes' 'set new --memory-mb=600' 'add new . --as-is'; do
            KEY=roots run -1 mcp-admin $command </dev/null
            has "$output" /opt/plugins/new.conf
            lacks "$output" starting
        done
        install -m 600 $MINE/new.conf /opt/plugins/new.conf
    done
    as_member mkfifo $MINE/pipe && ln -s $MINE/pipe /opt/plugins/linked.conf
    run timeout 60 $HELPERS/shares sync
    rm /opt/plugins/linked.conf && same $status 0
    chmod o+w /opt/plugins && undo chmod o-w /opt/plugins
    run -1 mcp-admin set new --memory-mb=600
    has "$output" 'a user other than root can change /opt'
    chmod o-w /opt/plugins && chown lab-member /opt/plugins/new.conf
    run -0 mcp-admin remove new
}

@test "a file that an .npmrc names is read as whoever could write that" {
    folder /srv/roots && chmod 700 /srv/roots && install -D -m 600 /dev/stdin /srv/roots/etc/npmrc <<<min-release-age=hunter2
    folder /srv/home && node_project
    for pointer in globalconfig=/srv/roots/etc/npmrc prefix=/srv/roots; do
        install -m 644 /dev/stdin /srv/home/.npmrc <<<$pointer
        HOME=/srv/home run -1 add .
        has "$output" hunter2
        chown lab-member /srv/home/.npmrc
        HOME=/srv/home run -1 add .
        has "$output" 'is closed to uid'
    done
}

@test "rollback makes no folder where a user could swap it" {
    mkdir -p /opt/plugins/new/a && cp /opt/plugins/pong.so /opt/plugins/new/plugin.so
    cp -r /opt/plugins/new . && add new --no-trial --scratch=/app/a/made
    place=$(echo /opt/plugins/.versions/new/*/adopted/a) && chown lab-member $place
    run -1 strace -qq -o trace -e trace=mkdir,mkdirat mcp-admin rollback new
    lacks "$(<trace)" /a/made
    chown root $place
    run -0 strace -qq -o trace -e trace=mkdir,mkdirat mcp-admin rollback new
    has "$(<trace)" /a/made
}

@test "a file that its owner's group can write is the owner's only if nobody else is in that group" {
    for owner in lab-member root; do
        folder /srv/$owner && install -d -m 700 /srv/$owner/private && mkdir /srv/$owner/open
        (cd /srv/$owner/private && node_project && commit first) && chown -R $owner: /srv/$owner
        echo "gitdir: /srv/$owner/private/.git" | install -m 664 -o $owner -g $owner /dev/stdin /srv/$owner/open/.git
        run -0 add git:/srv/$owner/open --as-is
        gpasswd -a lab-colleague $owner
        run add git:/srv/$owner/open --as-is
        gpasswd -d lab-colleague $owner
        has "$output" 'is closed to the others'
    done
}

@test "a # in a repository's path does not lead upgrade to another" {
    folder /srv/drop && mkdir /srv/drop/repo{,#main}
    (cd /srv/drop/repo && node_project && sed -i s/first/other/ server.js && commit other)
    cd '/srv/drop/repo#main' && node_project && commit first && add git:. --as-is
    sed -i s/first/second/ server.js && commit second
    run -0 mcp-admin upgrade new </dev/null
    same "$(told edition)" second
}

@test "a user's folder in which others can write gives none of that user's private files" {
    folder /srv/team && server_in /srv/team && mkdir /srv/team/lib && install -m 666 /dev/null /srv/team/lock
    chown -R lab-colleague: /srv/team && secret lab-colleague /srv/team
    run -0 add /srv/team --as-is
    same "$(told)" lab-colleague-secret
    for open in /srv/team/{lib,}; do
        chmod 777 $open
        run -1 add /srv/team --as-is
        has "$output" 'secret: Cannot open'
        chmod 755 $open
    done
    chmod 777 /srv/team/lib && rm /srv/team/*secret
    run -1 mcp-admin upgrade new </dev/null
    has "$output" 'Several users, or a plugin, can now change'
    # Nobody else can get there.
    secret lab-colleague /srv/team && chmod 750 /srv/team
    run -0 add /srv/team --as-is
}

@test "a link opens no file of the account nobody, and a plugin's link no home of its profile" {
    undo sh -c "rm -rf $MINE/*"
    node_project && folder /srv/daemon && folder /srv/work && chown mcp-disconnected: /srv/work
    install -m 600 -o 65534 <(echo KEY=hunter2) /srv/daemon/env && as_member ln -s /srv/daemon/env $MINE/env
    add /opt/plugins/sh.so --no-trial --bind=/srv/work:/work
    home=/var/lib/mcp-launcher/disconnected/$(id -u lab-member).new.default
    launch disconnected new <<<"echo KEY=hunter3 >~/env; ln -s $home/env /work/env"
    for link in $MINE/env /srv/work/env; do
        run -1 mcp-admin set new --env-file=$link
        has "$output" 'is a link to something private'
    done
    mcp-admin set new --env-file=/srv/daemon/env
    grep hunter2 /opt/plugins/new.conf
}

@test "nothing is taken from a folder of plugins that a user can write" {
    add /opt/plugins/sh.so --no-trial && folder /srv/private && chmod 700 /srv/private
    undo sh -c 'chmod 755 /opt/plugins; rm -f /opt/plugins/.runtimes'
    rm -rf /opt/plugins/{new.so,.runtimes} && ln -s /srv/private /opt/plugins/.runtimes
    run -0 mcp-admin exec new -- true </dev/null
    mcp-admin setup && chmod 777 /opt/plugins
    for command in setup 'exec new -- true'; do
        run -1 mcp-admin $command </dev/null
        has "$output" 'a user other than root can change'
    done
    lacks "$(getfacl -p /srv/private)" mcp-
}

@test "a secret goes into no file that an ACL opens to others" {
    add /opt/plugins/sh.so --no-trial && setfacl -m u:lab-colleague:r /opt/plugins/new.conf
    mcp-admin set new --memory-mb=700 && as_user lab-colleague cat /opt/plugins/new.conf
    strace -qq -o trace -e trace=setxattr,fsetxattr mcp-admin set new --env-file=<(echo KEY=hunter2)
    run -1 as_user lab-colleague cat /opt/plugins/new.conf
    lacks "$(<trace)" posix_acl
}

@test "a folder whose path has a colon is not mistaken for another" {
    folder $MINE/p && folder $MINE/p: && mkdir $MINE/p:/inner && chown -R lab-member: $MINE/p{,:} && cd $MINE/p:/inner
    run -1 add /opt/plugins/sh.so --no-trial --share=.
    has "$output" colon
}

@test "what a plugin leaves in a share is not taken for its owner's doing" {
    undo sh -c "rm -rf $MINE/*"
    as_member mkdir $MINE/p && as_member sh -c "umask 077; echo KEY=hunter2 >$MINE/private"
    add /opt/plugins/sh.so --no-trial --share=$MINE/p:/project
    launch disconnected new <<<"cd /project; ln -s $MINE/private link; echo MY_TOKEN >bare; umask 077; echo A=1 >plain"
    as_member ln -s private $MINE/link && as_member cp $MINE/p/bare $MINE
    from() { SUDO_UID=$(id -u lab-member) mcp-admin set new --env-file=$MINE/$1; }
    for file in link bare; do
        run -1 from p/$file
        run -0 from $file
    done
    run -0 from p/plain
}

@test "a relative link or pointer does not get past a closed folder above it" {
    folder /srv/closed && mkdir -p /srv/closed/work/{theirs,other} && cd /srv/closed/work
    echo KEY=hunter2 >other/env && (cd other && node_project && commit first)
    ln -s ../other/env theirs/env && ln -s other/env env && echo 'gitdir: ../other/.git' >theirs/.git
    chown -hR lab-member: theirs env
    for pair in 755:0 700:1; do
        chmod ${pair%:*} /srv/closed
        run -${pair#*:} add other --as-is --env-file=theirs/env
        run -${pair#*:} add other --as-is --env-file=env
        run -${pair#*:} add git:theirs --as-is
    done
}

@test "a link in root's clone does not lead add to a user's private .npmrc" {
    npmrc=/home/lab-member/.npmrc && undo rm $npmrc
    echo @x:registry=https://www.lab.test:8443/token/ | install -m 600 -o lab-member /dev/stdin $npmrc
    folder /srv/clone && cd /srv/clone && node_project && ln -s $npmrc .npmrc
    run -1 add .
    has "$output" "is a link to something private; have the project's owner put a plain file in its place"
    cp --remove-destination $npmrc .npmrc
    run -0 add . --ignore-scripts
}

@test "a source whose path is not UTF-8 can be upgraded, added again and removed" {
    mkdir $'caf\351' && cd $'caf\351' && node_project && add . --as-is && call tell
    sed -i s/first/second/ server.js
    run -0 mcp-admin upgrade new --yes
    run -0 mcp-admin remove new
    run -0 add . --as-is
    lacks "$output" 'gets the homes'
    run -0 mcp-admin remove --purge new
}

@test "a library or a program that was added by a link is upgraded by that name" {
    folder /srv/lib && cd /srv/lib && cp /opt/plugins/sh.so blob && ln -s blob libx.so && add libx.so --no-trial
    cp /opt/plugins/weather.so blob
    run -0 mcp-admin upgrade new --yes
    cmp blob /opt/plugins/new.so
    mcp-admin remove new && echo '#!/bin/sh' >multi && ln -s multi mode && add mode --no-trial && echo : >>multi
    run -0 mcp-admin upgrade new --yes --no-trial
    cmp multi /opt/plugins/new/mode
}

@test "a share that is swapped during the trial does not get its new owner as the caller" {
    folder /srv/team && chmod 775 /srv/team && chgrp mcp-launch /srv/team && as_member mkdir /srv/team/p
    as_member mkfifo /srv/team/p/{tried,swapped}
    node_project && starts_with 'require("child_process").execSync("echo >/p/tried; cat /p/swapped")'
    during_trial() { { cat /srv/team/p/tried && "$@" && echo >"$(echo /srv/team/*/swapped)"; } 3>&- & }
    during_trial true
    run -0 add . --as-is --share=/srv/team/p:/p
    has "$output" 'only lab-member may launch it'
    mcp-admin remove --purge new
    during_trial as_user lab-colleague sh -c 'cd /srv/team && mv p old && mkdir p'
    run -1 add . --as-is --share=/srv/team/p:/p
    [[ ! -e /opt/plugins/new.conf ]]
}

@test "root's link in a source leads to nothing private as its uv or its runtime" {
    folder /srv/tools && mkdir /srv/tools/bin && cp /opt/python/bin/uv /srv/tools/bin && cp /bin/true /srv/tools/bin/node
    chmod 700 /srv/tools && folder /srv/clone && cd /srv/clone && ln -s /srv/tools tools && touch main.py requirements.txt
    PATH=$PWD/tools/bin:$PATH run -1 add . --no-trial
    has "$output" 'is a link to something private'
    run -1 add . --no-trial --runtime=tools
    has "$output" 'is a link to something private'
    commit first
    run -1 add git:.git --no-trial --runtime=tools
    has "$output" 'is a link to something private'
    PATH=/srv/tools/bin:$PATH run -0 add . --no-trial --runtime=/srv/tools
}

@test "a pointer that a profile's group can write leads to nothing that only that group can read" {
    folder /srv/other && cd /srv/other && node_project && commit first && chgrp -R mcp-disconnected . && cd /
    folder /srv/own && echo 'gitdir: /srv/other/.git' | install -m 664 -g mcp-disconnected /dev/stdin /srv/own/.git
    run -0 add git:/srv/own --as-is --no-trial
    chmod 750 /srv/other
    run -1 add git:/srv/own --as-is --no-trial
    has "$output" 'is closed to the others'
}

@test "a plugin's relative link or pointer does not get past a closed folder, to what is mounted in its share" {
    folder /srv/closed && mkdir -p /srv/closed/{work/inner,vault} && cd /srv/closed
    (cd vault && echo KEY=hunter2 >./env && node_project && commit first) && chown -R lab-member: .
    mount --bind vault work/inner && undo umount /srv/closed/work/inner
    undo mcp-admin remove --purge other
    mcp-admin add other /opt/plugins/sh.so --no-trial --share=$PWD/work:/project
    launch disconnected other <<<'cd /project; ln -s inner/env env; echo gitdir: inner/.git >.git'
    for pair in 755:0 700:1; do
        chmod ${pair%:*} /srv/closed
        run -${pair#*:} mcp-admin set other --env-file=work/env
        run -${pair#*:} add git:work --as-is
    done
}

@test "a user who stops their tar at its end does not hold up the add" {
    folder /srv/project && server_in /srv/project && chown -R lab-member: /srv/project
    run -0 add /srv/project --as-is
    undo rm /usr/local/sbin/tar
    for last in 'printf half >&2' 'exec 2>&-'; do
        printf '%s\n' '#!/bin/bash -p' '/usr/bin/tar "$@" || exit' \
            "((UID == 0)) || { exec >&- && $last && kill -STOP \$\$; }" | install /dev/stdin /usr/local/sbin/tar
        run -1 add /srv/project --as-is
        has "$output" 'has been stopped'
    done
}

@test "a folder that is too deep to examine counts as one that anyone can write" {
    folder /srv/project && server_in /srv/project && chown -R lab-member: /srv/project
    # tar's path to it is just short enough, and ours is not.
    as_member /usr/bin/python3 -c 'import os
os.chdir("/srv/project")
for length in [200] * 20 + [64]: os.mkdir("d" * length); os.chdir("d" * length)
os.close(os.open("m", os.O_CREAT, 0o600))'
    run -1 add /srv/project --as-is
    has "$output" 'it is read as uid 65535'
    find /srv/project -name m -execdir chmod 644 m \;
    run -0 add /srv/project --as-is
}

@test "a repository is refused if it lists one folder too often, or by a path with too many names" {
    node_project && commit first && mkdir .git/objects/d
    yes d | head -n 20 >.git/objects/info/alternates
    run -0 add git:. --as-is
    yes d | head -n 32000 >.git/objects/info/alternates
    run -1 add git:. --as-is
    has "$output" 'more than 32 folders'
    printf 'd/../%.0s' {1..600} >.git/objects/info/alternates
    run -1 add git:. --as-is
    has "$output" 'File name too long'
}

@test "root's link does not get past a closed folder, whoever can change one behind it" {
    folder /srv/closed && mkdir /srv/closed/work && echo KEY=hunter2 >/srv/closed/work/env
    node_project && add . --as-is --no-trial && ln -s /srv/closed/work/env .env
    for change in 'chmod 777' 'install -d -m 755 -o lab-member'; do
        $change /srv/closed/work
        for pair in 755:0 700:1; do
            chmod ${pair%:*} /srv/closed
            run -${pair#*:} mcp-admin set new --env-file=.env
        done
    done
}

@test "a file that looks at its reader's ids gives what the user would get" {
    undo rm $MINE/x.so
    as_member ln -s /proc/$$/stat $MINE/x.so
    add $MINE/x.so --no-trial
    start_of_code() { sed 's/.*) //' | cut -d' ' -f24; }
    same "$(start_of_code </opt/plugins/new.so)" 1
    [[ $(start_of_code </proc/$$/stat) != 1 ]]
}

@test "a plugin that renames a mount in its share does not get what is in it" {
    undo sh -c "umount $MINE/code/*/vault $MINE/code/*/*/vault 2>/dev/null; rm -rf $MINE/*"
    undo chmod "$(stat -c %a $MINE)" $MINE && chmod 755 $MINE
    mkdir -p $MINE/code/{js,other/vault} && server_in $MINE/code/js && chown -R lab-member: $MINE/code
    mount -t tmpfs -o "mode=700,uid=$(id -u lab-member)" vault $MINE/code/other/vault
    as_member sh -c "umask 077; echo KEY=hunter2 >$MINE/code/other/vault/env"
    add $MINE/code/js --as-is --share=$MINE/code:/project
    # It could be moved during the copy, so the source is read as nobody even while the mount is elsewhere.
    as_member sh -c "umask 077; touch $MINE/code/js/private"
    run -1 mcp-admin upgrade new --yes
    has "$output" 'private: Cannot open: Permission denied; it is read as uid 65535'
    rm $MINE/code/js/private
    mcp-admin exec new -- mv /project/other /project/js/ </dev/null
    run -1 mcp-admin upgrade new --yes
    has "$output" 'vault: Cannot open'
    run -1 mcp-admin set new --env-file=$MINE/code/js/other/vault/env
    has "$output" 'is closed to'
    # The control: with no share, only its owner can have put it there.
    mcp-admin set new --unset=share
    run -0 mcp-admin upgrade new --yes
    run -0 mcp-admin set new --env-file=$MINE/code/js/other/vault/env
}

@test "a plugin that renames a file for another of its owner's groups does not get it" {
    undo sh -c "rm -rf $MINE/*"
    mkdir -p $MINE/js/data/.env.d && server_in $MINE/js && chown -R lab-member: $MINE/js
    install -o lab-colleague -g mcp-launch -m 640 /dev/stdin $MINE/js/data/.env.d/env <<<KEY=hunter2
    add $MINE/js --as-is --share=$MINE/js/data:/project
    mcp-admin exec new -- mv /project/.env.d /project/moved </dev/null
    run -1 mcp-admin upgrade new --yes
    has "$output" 'env: Cannot open'
    run -1 mcp-admin set new --env-file=$MINE/js/data/moved/env
    has "$output" 'is closed to'
    mcp-admin set new --unset=share
    run -0 mcp-admin upgrade new --yes
    run -0 mcp-admin set new --env-file=$MINE/js/data/moved/env
}

@test "a group is not private to a uid without an account just because it has the same number" {
    groupadd -g 4242 devs && undo groupdel devs && usermod -aG devs lab-colleague
    folder /srv/orphan && cd /srv/orphan && mkdir -m 700 private && mkdir team
    (cd private && node_project && commit first)
    echo 'gitdir: /srv/orphan/private/.git' >team/.git && chown -R 4242:4242 private team
    run -0 add git:team --as-is
    chmod -R g+w team
    run -1 add git:team --as-is
    has "$output" 'is closed to the others'
}

@test "a plugin that keeps swapping a folder with a mount does not get a file of the mount" {
    undo sh -c "umount -l \$(findmnt -rn -S vault -o TARGET); rm -rf $MINE/*"
    as_member mkdir -p $MINE/work/{conf,vault} && mount -t tmpfs -o "mode=700,uid=$(id -u lab-member)" vault $MINE/work/vault
    as_member sh -c "umask 077; echo hunter2 >$MINE/work/vault/env; echo plain >$MINE/work/conf/env"
    add /opt/plugins/sh.so --no-trial --share=$MINE/work:/project
    start disconnected new
    tell 'exec python3 -uc "import ctypes; print(123)
while ctypes.CDLL(None).renameat2(-100, b\"/project/conf\", -100, b\"/project/vault\", 2) == 0: pass"'
    heard 123
    run -0 /usr/bin/python3 -IBc "import sys; sys.path.insert(0, '/usr/local/share/mcp-launcher')
from mcp_admin.system.user_paths import Closed, read_file
seen = []
while min(seen.count('plain'), seen.count('closed')) < 100:
    try: seen.append(read_file('$MINE/work/conf/env', 99).decode().strip())
    except Closed: seen.append('closed')
print(*sorted(set(seen)))"
    same "$output" 'closed plain'
}

@test "a part of a share that is mounted in a source is read as the share is" {
    undo sh -c "umount $MINE/js/data; rm -rf $MINE/*"
    mkdir -p $MINE/js/data $MINE/work/part && server_in $MINE/js && chown -R lab-member: $MINE/{js,work}
    install -o lab-colleague -g mcp-launch -m 640 /dev/null $MINE/work/part/theirs
    mount --bind $MINE/work/part $MINE/js/data
    run -0 add $MINE/js --as-is --share=$MINE/work:/project
    run -1 mcp-admin upgrade new --yes
    has "$output" 'theirs: Cannot open'
}

@test "a user's link does not lead into a process of root's" {
    undo sh -c "rm -rf $MINE/*"
    mount --mkdir -t proc lab /srv/proc && undo umount /srv/proc
    for target in /proc/self/maps /srv/proc/self/maps /proc/1/root/opt/plugins/sh.so; do
        as_member ln -sf $target $MINE/sh.so
        run -1 add $MINE/sh.so --no-trial
        has "$output" 'leads into a process'
    done
    as_member ln -sf /opt/plugins/sh.so $MINE/sh.so
    run -0 add $MINE/sh.so --no-trial
}

@test "a user who renames a folder that is closed to them gets no share behind it" {
    undo sh -c "rm -rf $MINE/*"
    as_member mkdir -p $MINE/work/data && install -d -m 700 $MINE/held && install -d -o lab-member $MINE/held/data
    echo hunter2 >$MINE/held/data/note
    run -1 add /opt/plugins/sh.so --no-trial --share=$MINE/held/data:/project
    has "$output" 'behind a folder that is closed to a user who can change its path'
    add /opt/plugins/sh.so --no-trial --share=$MINE/work/data:/project
    as_member mv $MINE/work $MINE/old && as_member mv $MINE/held $MINE/work
    run -125 $HELPERS/shares sync
    run -125 launch disconnected new </dev/null
    chgrp mcp-launch $MINE/work && chmod 750 $MINE/work && $HELPERS/shares sync
    same "$(launch disconnected new <<<'cat /project/note')" hunter2
}

@test "a share that is deeper than the limit on open files is unmounted, or that is refused" {
    undo sh -c "rm -rf $MINE/*"
    deep=$MINE$(printf '/d%.0s' {1..100})
    as_member mkdir -p "$deep" && add /opt/plugins/sh.so --no-trial --share="$deep:/project"
    run -125 prlimit --nofile=64:64 $HELPERS/shares drop
    grep -q /.shares/new/ /proc/self/mounts
    run -0 prlimit --nofile=64:1024 $HELPERS/shares drop
    run ! grep /.shares/new/ /proc/self/mounts
}

@test "neither a link at the old source nor a file of the same name hides that the homes pass on" {
    undo sh -c "rm -rf $MINE/*"
    as_member mkdir $MINE/{old,new} && for place in old new; do cp /opt/plugins/sh.so $MINE/$place/plugin.so; done
    add $MINE/old --no-trial && launch disconnected new </dev/null
    run -0 add $MINE/old --no-trial
    lacks "$output" 'gets the homes'
    rm -r $MINE/old && as_member ln -s new $MINE/old
    run -0 add $MINE/new --no-trial
    has "$output" 'gets the homes'
    mcp-admin remove new && add /opt/plugins/sh.so --no-trial && cp /opt/plugins/pong.so $MINE/sh.so
    run -0 add $MINE/sh.so --no-trial
    has "$output" 'gets the homes'
}

@test "a grant too long for one event is logged all the same" {
    listen_to_syslog
    /usr/bin/python3 -IBc "import sys; sys.path.insert(0, '/usr/local/share/mcp-launcher')
from mcp_admin.system import audit
audit.log('set', 'new', added=['share = /' + 'é' * 2000] * 100)"
    audited '.operation == "set" and .added[-1] == "..." and (.added[0] | startswith("share = /é"))'
}

@test "a plugin that renames a mount does not get what only a closed home kept from it" {
    undo sh -c "umount $MINE/code/*/vault; rm -rf $MINE/*"
    undo chmod "$(stat -c %a $MINE)" $MINE && chmod 700 $MINE
    mkdir -p $MINE/code/js/vault && server_in $MINE/code/js && chown -R lab-member: $MINE/code
    add $MINE/code/js --as-is --share=$MINE/code:/project
    mount -t tmpfs -o mode=755 vault $MINE/code/js/vault && echo KEY=hunter2 >$MINE/code/js/vault/env
    for command in 'upgrade new --yes' "set new --env-file=$MINE/code/js/vault/env"; do
        chmod 700 $MINE
        run -1 mcp-admin $command
        has "$output" 'is closed to'
        [[ $command != upgrade* ]] || has "$output" 'something is mounted in a share that holds it'
        chmod 755 $MINE
        run -0 mcp-admin $command
    done
}

@test "doctor advises no chmod of a library that is a package's link" {
    undo sh -c "rm -rf $MINE/* /usr/local/lib/private.so"
    install -m 600 /opt/plugins/sh.so /usr/local/lib/private.so
    as_member mkdir $MINE/native && as_member cp /opt/plugins/sh.so $MINE/native/real.so
    as_member ln -s /usr/local/lib/private.so $MINE/native/plugin.so && chmod 644 /usr/local/lib/private.so
    add $MINE/native --no-trial && chmod 600 /usr/local/lib/private.so
    run -1 mcp-admin doctor
    has "$output" 'put a plain file in its place'
    lacks "$output" 'chmod o+r'
    cp --remove-destination /opt/plugins/new/{real,plugin}.so
    run -0 mcp-admin doctor
}

@test "a child takes a user's uid, with which they could stop it, only once it holds no lock" {
    folder /srv/project && server_in /srv/project && chown -R lab-member: /srv/project
    trace=$BATS_TEST_TMPDIR/trace
    strace -fqq -o "$trace" -e trace=setuid,setresuid,execve -e status=successful mcp-admin add new /srv/project --as-is
    # The process that takes the uid for good has executed a program before, which closed the locks.
    packer=$(awk -v uid="$(id -u lab-member)" '$2 ~ "^set(res)?uid[(]" uid { print $1; exit }' "$trace")
    has "$(grep -m1 "^${packer:?} " "$trace")" 'execve("/usr/bin/setpriv"'
}

@test "a user who renames a colleague's folder does not make that colleague the caller" {
    undo sh -c "rm -rf $MINE/*"
    install -d -m 700 -o lab-colleague $MINE/theirs && as_member mv $MINE/theirs $MINE/data
    run -1 add /opt/plugins/sh.so --no-trial --share=$MINE/data
    option=$(advice 'may have put it there' '--callers')
    run -1 add /opt/plugins/sh.so --no-trial --share=$MINE/data $option=lab-member
    has "$output" 'is not among its callers'
    run -0 add /opt/plugins/sh.so --no-trial --share=$MINE/data $option=lab-colleague
}

@test "a colleague's source behind a user's link is closed to an upgrade once that user has left their group" {
    groupadd pair && undo groupdel pair && usermod -aG pair lab-member && usermod -aG pair lab-colleague
    undo sh -c "rm -rf $MINE/*"
    folder /srv/theirs && server_in /srv/theirs && chown -R lab-colleague:pair /srv/theirs && chmod 750 /srv/theirs
    as_member ln -s /srv/theirs $MINE/link
    add $MINE/link --as-is --no-trial
    for _ in first second; do
        echo // >>/srv/theirs/server.js
        run -0 mcp-admin upgrade new --yes
        has "$output" upgraded
    done
    gpasswd -d lab-member pair
    run -1 mcp-admin upgrade new --yes
    has "$output" 'is closed to the others'
}
