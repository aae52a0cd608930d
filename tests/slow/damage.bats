#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# A plugin whose link, files or record a restore has skipped, or a killed command has not yet made.
load ../add-helpers

LINK=/opt/plugins/new
STORE=/opt/plugins/.versions

run_advised() { eval "$(grep -oP "(?<=run 'sudo )[^']*" <<<"$output")"; }
two_versions() { node_project && add . --as-is && sed -i s/first/second/ server.js && add . --as-is; }

# tool_in_config [MEMBERS]: a user's $config gets an entry for a project, which becomes the working folder.
tool_in_config() {
    config=/home/lab-member/config.json && undo sh -c "rm -f $config*"
    folder /srv/tool && cd /srv/tool && node_project
    jq -n "{mcpServers: {new: ({command: \"node\", args: [\"/srv/tool/server.js\"]} + ${1:-null})}}" | as_member tee $config
}

@test "upgrade does not go on without the options, and the same add brings them back" {
    folder /srv/tool && cd /srv/tool && node_project '{scripts: {postinstall: "echo script ran"}}'
    options=(--ignore-scripts --no-trial)
    add . "${options[@]}"
    record='$(realpath $LINK)/../record.json'
    for damage in "rm -r $STORE" "rm $LINK" "ln -sfn /srv/tool $LINK" "rm $record" ": >$record"; do
        eval "$damage"
        run -1 mcp-admin upgrade --all --yes
        has "$output" 'are lost; add it again, with the options that it had'
        add . "${options[@]}"
        run -0 mcp-admin upgrade new --yes
        lacks "$output" 'script ran'
    done
    run -0 add . --no-trial
    has "$output" 'script ran'
}

@test "an add that fails deletes no version while the link is away, or is not as it was made" {
    two_versions && kept=$(ls $STORE/new)
    mv $LINK "$BATS_TEST_TMPDIR/link"
    run -1 add . --as-is --entry=absent.js
    same "$(ls $STORE/new)" "$kept"
    ln -s "../plugins/$(readlink "$BATS_TEST_TMPDIR/link")" $LINK
    run -1 add . --as-is --entry=absent.js
    same "$(ls $STORE/new)" "$kept"
    mv -T "$BATS_TEST_TMPDIR/link" $LINK
    mcp-admin rollback new
    same "$(told edition)" first
}

@test "a new version does not take the name of one that is lost, which would put it in use before its manifest" {
    node_project && commit first && add git:. --as-is
    lost=$(readlink $LINK) && rm -r $STORE
    run -1 mcp-admin exec new -- true
    has "$output" 'the files of new are lost; add it again'
    add git:. --as-is
    [[ $(readlink $LINK) != "$lost" ]]
}

@test "a rollback from lost files does not make a version its own predecessor" {
    two_versions && rm -r "$(realpath $LINK)"
    mcp-admin rollback new
    same "$(told edition)" first
    run -1 mcp-admin rollback new
    has "$output" 'no earlier version'
}

@test "import adds afresh a plugin of its own whose store is lost, unless that has grants beyond the plan" {
    tool_in_config
    mcp-admin import --yes $config && mcp-admin import --undo $config
    rm -r $STORE
    run -0 mcp-admin import --yes $config
    run -0 mcp-admin call new tell
    mcp-admin import --undo $config && mcp-admin set new --env=KEY=sesame && rm -r $STORE
    undo mcp-admin remove --purge new-2
    run -0 mcp-admin import --yes $config
    lacks "$(mcp-admin call new-2 tell)" sesame
}

@test "a store that a user can change is neither obeyed nor cleared, and is moved away as advised" {
    node_project && add . --as-is --no-trial
    undo sh -c 'rm -rf /opt/victim /opt/plugins/.*.untrusted-* /opt/plugins/.previous'
    version='$(realpath $LINK/..)'
    for damage in "chmod o+w "{$STORE/new,"$version/record.json"} \
        "chown lab-member "{$STORE,"$version",/opt/plugins/{.runtimes,.runtimes/copy,.previous}}; do
        mkdir -p /opt/plugins/{.runtimes/copy,.previous} && eval "$damage"
        for command in 'upgrade --all' 'remove new'; do
            run -1 mcp-admin $command
            has "$output" 'a user other than root can change'
        done
        run_advised
        run -0 add . --as-is --no-trial
    done
    same "$(told edition)" first

    mkdir -m 700 /opt/victim && touch /opt/victim/file && mcp-admin remove new
    chown lab-member $STORE && as_member ln -s /opt/victim $STORE/new
    run -1 add . --as-is --no-trial
    same "$(ls -A /opt/victim)" file
    run_advised
}

@test "the add that is advised for files that a user can change replaces them, though their bytes are the same" {
    node_project && add . --as-is --no-trial && chown lab-member $LINK/
    run -1 mcp-admin set new --memory-mb=600
    has "$output" 'mcp-admin add new SOURCE'
    run -0 add . --as-is --no-trial
    chown lab-member $LINK/server.js
    run -0 add . --as-is --no-trial
    same "$(stat -c %U $LINK/server.js) $(told edition)" 'root first'
}

@test "a record that a user can change is not read, and a damaged one does not hold up a remove" {
    node_project && add . --as-is --no-trial && record=$(realpath $LINK/..)/record.json
    echo '{"origin": ""}' >$record && chown lab-member $record
    run -1 mcp-admin upgrade --all
    has "$output" 'a user other than root can change'
    for text in '{"unknown": 1}' null; do
        rm $record && echo "$text" >$record
        run -0 mcp-admin remove new
        add . --as-is --no-trial && record=$(realpath $LINK/..)/record.json
    done
}

@test "root's records among the homes are neither read nor written while a user can change them" {
    state=/var/lib/mcp-launcher project=/home/lab-member/project
    folder $project && chown lab-member: $project && folder /srv/vault && install -m 600 <(echo sesame) /srv/vault/secret
    node_project && add . --as-is --no-trial --share=$project:/project
    for name in share-owners origins known-units weather.sha256; do
        chown lab-member $state/$name
        run mcp-admin setup
        chown root $state/$name
        has "$status $output" "$state/$name"
        ((status == 1))
    done

    ln -s /srv/vault/secret $state/share-owners/.new.new.unfinished && rm $state/share-owners/new
    run -0 mcp-admin setup
    has "$(<$state/share-owners/new)" $project
    same "$(</srv/vault/secret)" sesame

    for record in $state/{share-owners,origins}/new; do
        chown lab-member $record
        run -1 mcp-admin set new --memory-mb=600
        rm $record
        run -0 mcp-admin set new --memory-mb=600
    done
}

@test "nothing is mounted or deleted in a profile's folder that others can enter, until setup has mended it" {
    homes=/var/lib/mcp-launcher/disconnected project=/home/lab-member/project
    folder $project && chown lab-member: $project && node_project && add . --as-is --no-trial
    for damage in 'chown lab-stranger' 'chmod 755'; do
        mcp-admin set new --share=$project:/project && /usr/local/libexec/mcp-launcher/shares drop new
        $damage $homes
        for command in "mcp-admin remove --purge new" "/usr/local/libexec/mcp-launcher/shares sync"; do
            run ! $command
            has "$output" "$homes is not mcp-disconnected's alone; run 'sudo mcp-admin setup'"
        done
        lacks "$(</proc/self/mountinfo)" $homes/.shares/new
        mcp-admin setup
        has "$(</proc/self/mountinfo)" $homes/.shares/new
    done
    run -0 mcp-admin remove --purge new
}

@test "a store that has lost its ACL does not get it back over a file that a user can change" {
    node_project && add . --as-is --no-trial && undo mcp-admin remove other
    setfacl -b $STORE && chmod 755 $STORE && chmod 666 $LINK/server.js
    for command in setup 'add other /opt/plugins/pong.so --no-trial'; do
        mcp-admin $command
        refused 125 server.js launch disconnected new --dry-run
    done
    add . --as-is --no-trial && chmod -R go-w $STORE/new
    mcp-admin setup
    has "$(getfacl -p $STORE)" other::---
    same "$(told edition)" first
}

@test "a profile's folder may lie on another disk, but not by a way that a user can change" {
    homes=/var/lib/mcp-launcher/local
    folder /srv/disk && folder /srv/vault && node_project && add . --as-is --no-trial
    mv $homes /srv/disk/local && undo sh -c "rm $homes && mv /srv/disk/local $homes"
    ln -s local /srv/disk/link && ln -s ../../../srv/disk/link/ $homes
    project=/home/lab-member/project && folder $project && chown lab-member: $project
    as_member sh -c 'umask 077 && echo KEY=hunter2 >/home/lab-member/private.env' && undo rm /home/lab-member/private.env
    mcp-admin setup && mcp-admin set new --profile=local --share=$project:/project
    mcp-admin exec new -- ln -s ../private.env /project/link
    run -1 mcp-admin set new --env-file=$project/link
    has "$output" 'a link to something private'
    mcp-admin set new --env-file=/home/lab-member/private.env --unset=share
    ln -sfn away /srv/disk/link
    run -1 mcp-admin remove --purge new
    has "$output" 'leads nowhere'
    ln -sfn /srv/vault /srv/disk/link
    for step in /srv/disk /srv/disk/link $homes; do
        chown -h lab-member $step
        for command in setup 'remove --purge new'; do
            run -1 mcp-admin $command
            has "$output" 'a user other than root can change'
        done
        chown -h root $step
    done
    same "$(stat -c %U /srv/vault)" root
}

@test "remove deletes nothing until it can end the shares too, and the runtimes' folder is no link" {
    shares=/var/lib/mcp-launcher/disconnected/.shares project=/home/lab-member/project
    folder $project && chown lab-member: $project
    node_project && add . --as-is --no-trial --share=$project:/project
    rm -rf /opt/plugins/.runtimes && ln -s /srv /opt/plugins/.runtimes
    run mcp-admin upgrade new
    rm /opt/plugins/.runtimes
    has "$output" '.runtimes is a link'

    chown mcp-disconnected $shares
    run -1 mcp-admin remove new
    [[ -e $LINK/server.js ]]
    run_advised
    run -0 mcp-admin remove new
    lacks "$(</proc/self/mountinfo)" $shares/new
}

@test "a folder that is mounted for the runtimes keeps what else it holds, and is unmounted as advised" {
    folder /srv/copies && mkdir -p /srv/copies/{other,.123} /opt/plugins/.runtimes
    mount --bind /srv/copies /opt/plugins/.runtimes
    node_project && add . --as-is --no-trial
    same "$(ls -A /srv/copies)" other
    chown lab-member /srv/copies
    run -1 mcp-admin remove new
    run_advised
    run -0 mcp-admin remove new
}

@test "a share's bare mount point is not taken for the share, whoever owns it" {
    shares=/var/lib/mcp-launcher/disconnected/.shares project=/home/lab-member/project
    folder $project && chown lab-member: $project
    node_project && add . --as-is --no-trial --share=$project:/project
    run -0 launch disconnected new --dry-run
    umount $shares/new$project && chown -R mcp-disconnected: $shares
    refused 125 'is not mounted for it' launch disconnected new --dry-run
    run -1 mcp-admin doctor
    output=$(grep -A1 "can change $shares" <<<"$output")
    run_advised
    mcp-admin setup
    run -0 launch disconnected new --dry-run
}

@test "the store may be a mount of its own" {
    folder /srv/store && mkdir -p $STORE && mount --bind /srv/store $STORE && undo umount $STORE
    two_versions
    same "$(told edition)" second
    mcp-admin rollback new
    same "$(told edition)" first
    mcp-admin remove new
}

@test "a lost manifest is not replaced by one that allows every profile" {
    two_versions && rm $LINK.conf
    for command in 'upgrade --all --yes' 'rollback new' 'set new --nice=5'; do
        run -1 mcp-admin $command
        has "$output" 'the manifest of new is lost'
    done
    add . --as-is
    refused 125 'is not among its profiles' launch external new --dry-run
    run -0 mcp-admin rollback new
}

@test "a line for a folder that is gone can be taken away while the files are lost too" {
    folder /srv/docs && node_project && add . --as-is --ro-bind=/srv/docs
    rm -r /srv/docs "$(realpath $LINK)"
    run -1 add . --as-is
    mcp-admin set new "$(grep -o -- '--unset=[^ ]*' <<<"$output" | head -1)"
    run -0 add . --as-is
}

@test "rollback knows that the earlier files are lost" {
    two_versions && rm -r $LINK/../previous/app
    run -1 mcp-admin rollback new
    has "$output" 'no earlier version'
}

@test "import writes no bare manifest in the place of a lost one" {
    tool_in_config '{env: {KEY: "x"}}'
    add . --as-is --entry=server.js --imported-for=lab-member --callers=lab-member --env=KEY
    mv $LINK.conf ../saved.conf && undo rm -f /srv/saved.conf
    run -1 mcp-admin import --yes $config
    has "$output" 'the manifest of new is lost'
    [[ ! -e $LINK.conf ]]
    mv ../saved.conf $LINK.conf
    run -0 mcp-admin import --yes $config
    has "$output" 'installed already'
}

@test "a command in a chroot changes the plugins there, and not those outside" {
    node_project && add . --as-is && cd /
    folder /srv/image
    run -0 unshare -m sh -ec 'mount --rbind / /srv/image; mount -t tmpfs -o mode=755 image /srv/image/opt/plugins
        cp -a /opt/plugins/. /srv/image/opt/plugins
        chroot /srv/image mcp-admin set new --memory-mb=600; cat /srv/image/opt/plugins/new.conf'
    has "$output" 'memory-mb = 600'
    lacks "$(cat /opt/plugins/new.conf)" memory-mb
}

@test "remove --purge takes more homes than fit on a command line" {
    add /opt/plugins/sh.so --no-trial && cd /var/lib/mcp-launcher/disconnected
    seq -f '1001.new.%048.0f' 3000 | xargs mkdir
    run -0 prlimit --stack=1048576 mcp-admin remove --purge new
    same "$(find . -maxdepth 1 -name '*.new.*')" ''
}

@test "a native folder's own .mcp-start does not become its command at a rollback" {
    cp /opt/plugins/pong.so plugin.so && install /bin/true .mcp-start
    add . --no-trial && touch more && add . --no-trial
    run -0 mcp-admin rollback new
    lacks "$(cat /opt/plugins/new.conf)" 'command ='
}

@test "a manifest that cannot be opened does not make setup forget which folder a share was" {
    folder /srv/docs && chown lab-member: /srv/docs && add /opt/plugins/sh.so --no-trial --share=/srv/docs
    mv /opt/plugins/new.conf /srv/docs/kept && ln -s /srv/docs/kept /opt/plugins/new.conf
    mcp-admin setup
    has "$(cat /var/lib/mcp-launcher/share-owners/new)" /srv/docs
    mcp-admin remove new
    [[ ! -e /var/lib/mcp-launcher/share-owners/new ]]
}

@test "a record that says had_grants is read, and one with an unknown member is not" {
    node_project && add . --as-is && record=$(echo /opt/plugins/.versions/new/*/record.json)
    for pair in had_grants:0 unknown:1; do
        changed=$(jq ".${pair%:*} = true" $record) && echo "$changed" >$record
        run -${pair#*:} mcp-admin upgrade new --dry-run
    done
}

@test "root is advised to move a home only where that is a rename" {
    homes=/var/lib/mcp-launcher/local
    add /opt/plugins/sh.so --no-trial && launch disconnected new </dev/null
    run -0 mcp-admin set new --profile=local
    has "$output" 'sudo mv -T'
    mount --bind $homes $homes && undo umount $homes
    run mcp-admin doctor
    has "$output" 'is on another mount'
    lacks "$output" 'sudo mv'
}

@test "a store that is root's link to a user's folder is refused though nothing is there, and no umount follows it" {
    store=/opt/plugins/.previous
    folder /srv/disk && ln -s /srv/disk/old $store && undo sh -c "rm -f $store*"
    add /opt/plugins/pong.so --no-trial
    chown lab-member /srv/disk
    run -1 add /opt/plugins/sh.so --no-trial
    has "$output" "a user other than root can change $store"
    mount --mkdir -t tmpfs lab /srv/other && undo umount /srv/other && as_member ln -s /srv/other /srv/disk/old
    run -1 add /opt/plugins/sh.so --no-trial
    lacks "$output" umount
    obey 'can change'
    run -0 add /opt/plugins/sh.so --no-trial
}
