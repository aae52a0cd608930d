#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2046,SC2086,SC2153,SC2154
# What root takes from a user's config, and for a plugin that was imported.
load user-helpers

@test "root's config is not rewritten where a user could redirect that" {
    folder /srv/js && (cd /srv/js && node_project) && folder /srv/configs
    echo '{"mcpServers": {"new": {"command": "node", "args": ["/srv/js/server.js"]}}}' >/srv/configs/mcp.json
    chown lab-member /srv/configs
    run -1 mcp-admin import --yes /srv/configs/mcp.json
    has "$output" 'a user can change it'
    chown root /srv/configs
    run -0 mcp-admin import --yes /srv/configs/mcp.json
}

@test "root's config is not obeyed if a user can write it" {
    folder /srv/js && (cd /srv/js && node_project)
    echo '{"mcpServers": {"new": {"command": "node", "args": ["/srv/js/server.js"]}}}' | install -m 664 -g mcp-launch /dev/stdin mcp.json
    run -1 mcp-admin import --yes mcp.json
    has "$output" 'a user can change'
    chmod g-w mcp.json
    run -0 mcp-admin import --yes mcp.json
}

@test "import names the share of a folder that it also copies, and takes no config that a plugin wrote" {
    undo sh -c "rm -rf $MINE/*"
    mkdir $MINE/js && server_in $MINE/js && echo '{}' >$MINE/js/.mcp.json
    jq -n --arg js $MINE/js '{mcpServers: {new: {command: "node", args: [$js + "/server.js", $js]}}}' >$MINE/c.json
    chown -R lab-member: $MINE/*
    run -0 mcp-admin import --dry-run $MINE/c.json
    has "$output" "it would share $MINE/js, which holds"
    folder /srv/work && install -o mcp-disconnected $MINE/c.json /srv/work
    run -1 mcp-admin import --dry-run /srv/work/c.json
    has "$output" 'a plugin wrote'
}

@test "import asks about a folder behind a plugin's or a colleague's link, and not behind the user's own" {
    mine=/home/lab-member && undo sh -c "mcp-admin remove --purge first; rm -rf $mine/{p,own,private,c.json}"
    folder /srv/js && (cd /srv/js && node_project) && folder /srv/team && chgrp mcp-launch /srv/team && chmod 775 /srv/team
    as_member sh -c "mkdir $mine/p && mkdir -m 700 $mine/private && ln -s private $mine/own"
    mcp-admin add first /opt/plugins/sh.so --no-trial --share=$mine/p:/project
    launch disconnected first <<<"ln -s $mine/private /project/out"
    as_user lab-colleague ln -s $mine/private /srv/team/out
    plan_for() {
        jq -n --arg p "$1" '{mcpServers: {new: {command: "node", args: ["/srv/js/server.js", $p]}}}' | as_member tee $mine/c.json >/dev/null
        mcp-admin import --yes --dry-run $mine/c.json
    }
    has "$(plan_for $mine/own)" "disconnected, share $mine/private"
    for link in $mine/p/out /srv/team/out; do
        has "$(plan_for $link)" "stays as it is: it would share $mine/private, which $link leads to"
    done
}

@test "a plugin's link does not choose which config an undo takes out of the sandbox, even for its own user" {
    config=/home/lab-member/own.json
    undo sh -c "rm -rf $config* /home/lab-member/work; mcp-admin remove --purge sharer"
    undo chmod "$(stat -c %a /home/lab-member)" /home/lab-member && chmod 755 /home/lab-member
    folder /srv/tool && (cd /srv/tool && node_project) && as_member mkdir /home/lab-member/work
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/tool/server.js"]}}}' | as_member tee $config
    export SUDO_UID && SUDO_UID=$(id -u lab-member)
    mcp-admin import --yes $config
    mcp-admin add sharer /opt/plugins/sh.so --no-trial --share=/home/lab-member/work:/work
    launch disconnected sharer <<<"ln -s $config /work/.mcp.json"
    run -1 mcp-admin import --undo /home/lab-member/work/.mcp.json
    has "$output" 'by a path that others can change'
    has "$(<$config)" mcp-launcher
    mcp-admin import --undo $config
    lacks "$(<$config)" mcp-launcher
}

@test "a link in the place of a config's backup puts nothing into the config" {
    folder /srv/private && folder /srv/clone && chmod 700 /srv/private
    jq -n '{mcpServers: {db: {command: "db", args: ["hunter2"]}}}' >/srv/private/c.json
    jq -n --arg ours "$LAUNCHER" '{mcpServers: {db: {command: $ours}}}' >/srv/clone/c.json
    ln -s /srv/private/c.json /srv/clone/c.json.before-mcp-launcher
    run -1 mcp-admin import --undo /srv/clone/c.json
    has "$output" 'is a link, so it is no copy of ours; delete it'
    lacks "$(</srv/clone/c.json)" hunter2
    cp --remove-destination /srv/private/c.json /srv/clone/c.json.before-mcp-launcher
    run -0 mcp-admin import --undo /srv/clone/c.json
    has "$(</srv/clone/c.json)" hunter2
}

@test "import shares no folder that its user cannot reach, and urges no grant of one that is swapped in" {
    undo sh -c "rm -rf $MINE/*"
    folder /srv/tool && server_in /srv/tool && folder /srv/held && chmod 700 /srv/held
    install -d -o lab-member /srv/held/in/data && cd /srv/held/in && as_member ln -s /proc/self/cwd/data $MINE/data
    jq -n --arg data $MINE/data '{mcpServers: {new: {command: "node", args: ["/srv/tool/server.js", $data]}}}' |
        as_member tee $MINE/c.json
    run -0 mcp-admin import --dry-run $MINE/c.json
    has "$output" "/srv/held/in/data is not that user's to share"

    rm $MINE/data && as_member mkdir $MINE/data && mkdir $MINE/roots
    log=$BATS_TEST_TMPDIR/log && touch "$log"
    swap() { eventually grep -q y/N "$log" && as_member mv -T $MINE/roots $MINE/data && echo y; }
    mcp-admin import $MINE/c.json &>"$log" < <(swap) && return 1
    has "$(<"$log")" 'belongs to root or to a profile; name another in its config'
    chown lab-member: $MINE/data
    run -0 mcp-admin import --yes $MINE/c.json
}

@test "import copies no folder to which others can add an interpreter" {
    undo sh -c "rm -rf $MINE/*"
    folder /srv/public && server_in /srv/public
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/public/server.js"]}}}' | as_member tee $MINE/c.json
    run -0 mcp-admin import --dry-run $MINE/c.json
    has "$output" '/srv/public as new'
    chmod 1777 /srv/public
    run -0 mcp-admin import --dry-run $MINE/c.json
    has "$output" 'stays as it is: others can add files to /srv/public'
}

@test "an imported plugin with no variables is still its user's, for a later variable and for an add" {
    undo sh -c "rm -rf $MINE/*"
    folder /srv/tool && server_in /srv/tool
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/tool/server.js"]}, odd: {command: "env"}}}' | as_member tee $MINE/c.json
    run -0 mcp-admin import --yes $MINE/c.json
    reminder="give --imported-for=$(id -u lab-member)"
    has "$output" "$reminder"
    mcp-admin set new --env=KEY
    KEY=roots run -1 mcp-admin exec new -- printenv KEY </dev/null
    lacks "$output" roots
    install -m 600 /dev/null /srv/tool/secret
    run -1 add /srv/tool --as-is
    has "$output" 'secret: Cannot open'
    has "$output" "$reminder"
    run -0 add /srv/tool --as-is "$(advice 'was imported for' '--\S+')"
}

@test "import urges no bind of a folder that cannot be shared" {
    undo sh -c "umount $MINE/data; rm -rf $MINE/*"
    folder /srv/tool && server_in /srv/tool
    mount --mkdir -t ramfs lab $MINE/data && chown lab-member: $MINE/data
    jq -n --arg data $MINE/data '{mcpServers: {new: {command: "node", args: ["/srv/tool/server.js", $data]}}}' |
        as_member tee $MINE/c.json
    run -1 mcp-admin import --yes $MINE/c.json
    has "$output" 'cannot map ids (Invalid argument); name another in its config'
    run -1 add /srv/tool --as-is --share=$MINE/data
    has "$output" 'use bind'
}

@test "an import of a plugin that is installed asks as its plan says, and mounts nothing afresh" {
    undo sh -c "rm -rf $MINE/*"
    folder /srv/tool && server_in /srv/tool && as_member mkdir $MINE/{data,risky} && as_member touch $MINE/risky/.mcp.json
    jq -n --arg data $MINE/data '{mcpServers: {new: {command: "node", args: ["/srv/tool/server.js", $data]}}}' |
        as_member tee $MINE/c.json
    mcp-admin import --yes $MINE/c.json && mcp-admin import --undo $MINE/c.json
    as_member mv $MINE/data $MINE/old && as_member mv $MINE/risky $MINE/data
    run -1 mcp-admin import $MINE/c.json <<<$'y\nn'
    has "$output" 'you did not agree'
    run -0 mcp-admin import $MINE/c.json <<<$'y\ny'
    shared=/var/lib/mcp-launcher/disconnected/.shares/new$MINE/data
    [[ -d $shared && ! -e $shared/.mcp.json ]]
    $HELPERS/shares sync
    [[ -e $shared/.mcp.json ]]
}

@test "the importer's option makes that user the caller of a new plugin, and lets nobody back into an old one" {
    member=$(id -u lab-member) colleague=$(id -u lab-colleague)
    folder /srv/theirs && chown lab-colleague: /srv/theirs
    folder /srv/tool && cd /srv/tool && install -D -m 644 /opt/plugins/sh.so native/plugin.so
    run -1 add native --no-trial --imported-for=lab-member --share=/srv/theirs
    has "$output" 'is not among its callers'
    add native --no-trial --imported-for=lab-member
    same "$(grep ^callers /opt/plugins/new.conf)" "callers = $member"
    mcp-admin set new --callers=lab-colleague --share=/srv/theirs
    as_user lab-colleague mcp-launcher --profile=disconnected --plugin=new </dev/null
    run -1 add npm:absent
    has "$output" 'choose another name'
    add native --no-trial $(advice 'has named' '(?<=give ).*')
    same "$(grep ^callers /opt/plugins/new.conf)" "callers = $colleague"
}

@test "an import that takes a plugin for its user logs that, and leaves a manifest with no room as it is" {
    undo sh -c "rm -rf $MINE/*"
    folder /srv/tool && server_in /srv/tool && listen_to_syslog
    add /srv/tool --as-is --entry=server.js --callers=lab-member --host='*'
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/tool/server.js"]}}}' | as_member tee $MINE/c.json
    cp /opt/plugins/new.conf short && { cat short && yes '#'; } | head -c 65530 >long && cp long /opt/plugins/new.conf
    run -1 mcp-admin import --yes $MINE/c.json
    has "$output" '64 KiB'
    cmp long /opt/plugins/new.conf
    cp short /opt/plugins/new.conf && mcp-admin import --yes $MINE/c.json
    audited '.operation == "set" and .cause == "options"'
}

@test "the importer's option does not put one user's code under another's grants" {
    add /opt/plugins/sh.so --no-trial
    for callers in '' lab-colleague lab-member,lab-colleague; do
        [[ ! $callers ]] || mcp-admin set new --callers=$callers
        run -1 add /opt/plugins/pong.so --no-trial --imported-for=lab-member --callers=lab-member
        has "$output" "new is not that user's plugin; choose another name"
    done
    mcp-admin set new --callers=lab-member
    run -0 add /opt/plugins/pong.so --no-trial --imported-for=lab-member
    mcp-admin set new --unset=callers
    run -1 add /opt/plugins/sh.so --no-trial --imported-for=lab-colleague

    folder /srv/data && chown lab-colleague: /srv/data
    run -1 mcp-admin set new --share=/srv/data
    has "$output" 'is not among its callers'
    chown lab-member: /srv/data
    run -0 mcp-admin set new --share=/srv/data
}

@test "an importer's comment that names no uid is refused, and not taken for none" {
    add /opt/plugins/sh.so --no-trial --imported-for=lab-member
    sed -i '/named by uid/s/$/ (me)/' /opt/plugins/new.conf
    run -1 add /opt/plugins/pong.so --no-trial
    has "$output" 'must end with a number alone'
    run -1 mcp-admin call new
    has "$output" 'must end with a number alone'
    sed -i 's/ (me)//' /opt/plugins/new.conf
    run -0 add /opt/plugins/pong.so --no-trial
}

@test "a file that others can write is not taken for its owner's config, nor for its backup" {
    undo sh -c "rm -rf $MINE/*"
    undo chmod "$(stat -c %a $MINE)" $MINE && chmod 755 $MINE
    echo '{}' | install -o lab-colleague -g mcp-launch -m 664 /dev/stdin $MINE/c.json
    run -1 mcp-admin import --dry-run $MINE/c.json
    has "$output" "others can write $MINE/c.json"
    cp -p $MINE/c.json{,.before-mcp-launcher} && chmod 644 $MINE/c.json
    run -0 mcp-admin import --dry-run $MINE/c.json
    run -1 mcp-admin import --undo $MINE/c.json
    has "$output" "others can write $MINE/c.json.before"
}
