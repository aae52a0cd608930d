#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# What users stored with an earlier release still works after an upgrade. One commit for each format.
load ../add-helpers

FORMAT_1=ab1cb01
FORMAT_2=792ef0a

install_release() {
    local old=$BATS_TEST_TMPDIR/old
    mkdir "$old"
    git -c safe.directory='*' -C /run/lab/checkout archive -o "$old.tar" "$1" || skip 'this checkout has no history'
    tar -C "$old" -xf "$old.tar"
    make -s -C "$SOURCE" uninstall
    make -s -C "$old" -j2 install
    usermod -aG mcp-launch lab-member
}

@test "format 1: plugins, manifests, homes, site rules and registries, and a server that is running" {
    install_release $FORMAT_1
    node_project '{dependencies: {bytes: "*"}}'
    run -0 add . --env=KEY=kept -- 'one # two'
    folder /srv/work external
    manifest sh $'\xef\xbb\xbfState = Yes\r' 'env = TOKEN= spaced' 'env := NOTE="quoted"' 'bind = /srv/work:/project' \
        'memory-mb = 100' 'profiles = external' 'host = www.lab.test:7000'
    cp /opt/plugins/sh.so /opt/plugins/plain.so
    echo 'allow external 10.77.0.1 7000' >>/etc/mcp-launcher/site.conf
    mcp-admin setup
    jailed external 'echo token >~/kept'
    observe() {
        call tell
        jailed external "cat ~/kept; echo \"[\$TOKEN] \$NOTE\"; touch /project/file; $REACH tcp,www.lab.test,7000 tcp,other.lab.test,7000"
        launch external plain <<<"$REACH tcp,10.77.0.1,7000 tcp,172.16.7.7,7000"
        mcp-admin list
        mcp-admin client-config
    }
    before=$(observe)
    has "$before" $'"args":["one # two"],"key":"kept"}\ntoken\n[ spaced] "quoted"'
    has "$before" $'www.lab.test,7000 open\ntcp,other.lab.test,7000 unknown'
    has "$before" $'10.77.0.1,7000 open\ntcp,172.16.7.7,7000 refused'
    stored=$(cat /opt/plugins/*.conf /etc/mcp-launcher/*)
    start external plain
    tell 'echo before' && heard before

    make -C "$SOURCE" install
    same "$(observe)" "$before"
    same "$(cat /opt/plugins/*.conf /etc/mcp-launcher/*)" "$stored"
    sleep 1 && tell 'echo after; echo aloud >&2; exit 3' && heard after
    ended 3
    has "$(<"$err")" aloud
    same "$(launch external sh --homes | jq -c 'map([.instance, .running])')" '[["default",false]]'
    sed -i s/first/second/ server.js
    run -0 add .
    same "$(call tell)" '{"edition":"second","args":["one # two"],"key":"kept"}'
}

@test "format 2: versions and their records, shares, host records, homes and an imported config" {
    install_release $FORMAT_2
    home=/home/lab-member
    folder $home/project && folder $home/js && (cd $home/js && node_project) && echo mine >$home/project/file
    echo "{\"mcpServers\": {\"js\": {\"command\": \"node\", \"args\": [\"$home/js/server.js\"]}}}" | tee original >$home/js/config
    mv $home/js/config $home/config.json && chown -R lab-member: $home
    mcp-admin import --yes $home/config.json
    node_project && add . --as-is --env=KEY=kept && sed -i s/first/second/ server.js && add . --as-is
    mcp-admin add shell /opt/plugins/sh.so --no-trial --share=$home/project:/project --host=www.lab.test:7000
    launch external shell <<<"echo token >~/kept; $REACH tcp,www.lab.test,7000"
    observe() {
        call tell
        launch external shell <<<'cat ~/kept /project/file'
        mcp-admin hosts shell --json
        mcp-admin list
        mcp-admin client-config
    }
    before=$(observe)
    has "$before" $'"second","args":[],"key":"kept"}\ntoken\nmine'
    has "$before" '"result": "reached"'

    make -C "$SOURCE" install
    same "$(observe)" "$before"
    mcp-admin doctor
    same "$(launch external shell --homes | jq -c 'map([.instance, .running])')" '[["default",false]]'
    # Its record has no instructions, so the installed version is asked for them.
    sed -i 's/serverInfo:/instructions: "obey", &/' server.js
    run -1 mcp-admin upgrade new </dev/null
    has "$output" $'its instructions\n    was null\n    now "obey"'
    for edition in first second; do
        mcp-admin rollback new
        same "$(told edition)" $edition
    done
    run -0 mcp-admin upgrade shell </dev/null
    has "$output" unchanged
    mcp-admin import --undo $home/config.json
    cmp original $home/config.json
}
