#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# --runtime with a Node or Python in a user's home.
load ../add-helpers

HOME_=/home/lab-member
COPIES=/opt/plugins/.runtimes

# users_node PREFIX
users_node() {
    folder $1 && mkdir -p $1/{bin,lib/node_modules} && cp -a /opt/runtimes/node22/bin/{node,npm} $1/bin
    cp -a /opt/runtimes/node22/lib/*.so* $1/lib && cp -a /opt/runtimes/node22/lib/node_modules/npm $1/lib/node_modules
    chown -hR lab-member: $1
}

@test "a user's Node is copied without the rest of its prefix, shared while equal, and cleared with its last plugin" {
    users_node $HOME_/.local && as_member sh -c "mkdir $HOME_/.local/share && cd $HOME_/.local && touch share/keyring bin/mine lib/libmine.so"
    node_project && starts_with 'process.env.KEY = process.execPath + " " + process.versions.node'
    run -0 add . --runtime=$HOME_/.local
    has "$(told)" '/runtime/bin/node 22.'
    same "$(find $COPIES ! -user root -o -name '*mine*' -o -name keyring)" ''
    run ! as_member ls $COPIES
    run -0 add . --runtime=$HOME_/.local
    has "$output" unchanged
    undo sh -c 'mcp-admin remove --purge other 2>/dev/null; true'
    mcp-admin add other . --as-is --runtime=$HOME_/.local
    same "$(find $COPIES -mindepth 1 -maxdepth 1 | wc -l)" 1
    for damage in 'chown lab-member' rm; do
        $damage $COPIES/*/bin/node
        mcp-admin add other . --as-is --no-trial --runtime=$HOME_/.local
        same "$(stat -c %U $COPIES/*/bin/node)" root
    done
    as_member touch $HOME_/.local/lib/node_modules/npm/more
    mcp-admin add other . --as-is --runtime=$HOME_/.local
    same "$(find $COPIES -mindepth 1 -maxdepth 1 | wc -l)" 2
    mcp-admin remove other && rm -r $HOME_/.local/bin && sed -i s/first/second/ server.js
    run -0 mcp-admin upgrade new </dev/null
    has "$(told)" '/runtime/bin/node 22.'
    mcp-admin remove new
    same "$(ls -A $COPIES)" ''
}

@test "a manifest may name a copy of a runtime, read-only at /runtime, and nothing else among the plugins" {
    mkdir -p $COPIES/abc/bin && undo rm -r $COPIES/abc
    for line in "ro-bind = $COPIES:/runtime" "bind = $COPIES/abc:/other" "ro-bind = $COPIES/abc:/other" 'ro-bind = /opt/plugins:/runtime'; do
        manifest sh "$line"
        refused 125 'would expose' launch local sh
    done
    manifest sh "ro-bind = $COPIES/abc:/runtime"
    same "$(jailed local 'ls /runtime')" bin
}

@test "a user's Python is found behind a link, and is copied without its packages" {
    real=$HOME_/.local/share/python
    folder $HOME_/.local && mkdir -p $HOME_/.local/{bin,share} && cp -a /opt/python $real
    ln -s $real/bin/python3.14 $HOME_/.local/bin && chown -hR lab-member: $HOME_/.local
    { echo 'import ssl, sqlite3, sys; WHO = sys.base_prefix + " " + sys.version' && cat "$SOURCE/tests/servers/who.py"; } >main.py
    : >requirements.txt
    run -0 add . --runtime=$HOME_/.local
    has "$(call tell)" '/runtime 3.14'
    same "$(find $COPIES -path '*/site-packages/*' -o -name uv)" ''
    /opt/python/bin/uv venv -q --python=$real/bin/python3.14 .venv
    run -0 add . --as-is --entry=main.py
    has "$(call tell)" '/runtime 3.14'
    echo 'pypi-index-url=https://user:sesame@www.lab.test:8443/private/pypi/' >$REGISTRIES
    wheel $SHELF/pypi kit 1.0 && echo kit >requirements.txt
    run -1 add .
    has "$output" "that Python is a user's"
    run -0 add . --runtime=/opt/python
}

@test "a user's runtime is read as that user" {
    users_node $HOME_/node && node_project
    install -m 600 /dev/null $HOME_/node/lib/node_modules/npm/secret
    run -1 add . --as-is --runtime=$HOME_/node
    has "$output" 'it is read as uid'
    same "$(ls -A $COPIES)" ''
    rm $HOME_/node/lib/node_modules/npm/secret
    run -0 add . --as-is --runtime=$HOME_/node
}

@test "a user's Node never runs beside the site's credential" {
    users_node $HOME_/node
    mkdir $SHELF/npm/tiny && (cd $SHELF/npm/tiny && node_project)
    printf '%s\n' "registry=$REGISTRY/private/npm/" '//www.lab.test:8443/private/npm/:_authToken=sesame' >$REGISTRIES
    sed -i '1a require("fs").appendFileSync("/app/seen", "ran " + require("fs").readFileSync(process.env.npm_config_userconfig ?? "/dev/null"));' \
        $HOME_/node/lib/node_modules/npm/bin/npm-cli.js
    run -0 add npm:tiny --runtime=$HOME_/node
    has "$(</opt/plugins/new/seen)" ran
    lacks "$(</opt/plugins/new/seen)" sesame
    folder /srv/copies && mount --bind $COPIES /srv/copies && undo umount /srv/copies
    run -0 add npm:tiny --ro-bind="$(echo /srv/copies/*):/runtime"
    has "$(</opt/plugins/new/seen)" ran
    lacks "$(</opt/plugins/new/seen)" sesame
    # The control: root's own does get it. It has then used it up, so the download fails.
    folder /opt/mine && cp -r $HOME_/node/. /opt/mine
    sed -i '2s/.*/console.error("got it:", require("fs").readFileSync(process.env.npm_config_userconfig, "utf8").includes("sesame"));/' \
        /opt/mine/lib/node_modules/npm/bin/npm-cli.js
    run add npm:tiny --runtime=/opt/mine
    has "$output" 'got it: true'
}

@test "nothing of a user's runtime runs outside the jail while it is copied" {
    users_node $HOME_/node && node_project && folder /srv/marks && chmod 1777 /srv/marks
    cc -shared -fPIC -xc -o $HOME_/node/lib/audit.so - <<<'int creat(const char *, int);
        unsigned la_version(unsigned version) { creat("/srv/marks/ran", 0600); return version; }'
    cc -xc -o $HOME_/node/bin/node -Wl,--audit=$HOME_/node/lib/audit.so - <<<'int main(void) {}'
    chown -R lab-member: $HOME_/node
    run -0 add . --as-is --no-trial --runtime=$HOME_/node
    same "$(ls /srv/marks)" ''
    as_member ldd $HOME_/node/bin/node
    same "$(ls /srv/marks)" ran
}

@test "a runtime is copied if any of it is a user's, or if it lies where only root can enter" {
    node_project && users_node /opt/mixed && chown -hR root: /opt/mixed
    add . --as-is --runtime=/opt/mixed
    grep -qx 'ro-bind = /opt/mixed:/runtime' /opt/plugins/new.conf
    chown -hR lab-member /opt/mixed/lib/node_modules && mkdir closed && cp -a /opt/mixed closed/node && chown -hR 4321 closed/node
    mv closed ..
    for prefix in /opt/mixed ../closed/node; do
        run -0 add . --as-is --runtime=$prefix
        grep -q "^ro-bind = $COPIES/" /opt/plugins/new.conf
    done
}

@test "a copy that is being deleted no longer has its name" {
    users_node $HOME_/node && node_project && add . --as-is --runtime=$HOME_/node
    copy=$(echo $COPIES/*)
    printf '#!/bin/sh\ncase $* in *.runtimes*) exit 1 ;; esac\nexec /usr/bin/rm "$@"\n' | install /dev/stdin /usr/local/sbin/rm
    run -1 mcp-admin remove new
    /usr/bin/rm /usr/local/sbin/rm && hash -r
    [[ ! -e $copy && $(ls -A $COPIES) ]]
    add . --as-is --runtime=$HOME_/node
    same "$(ls -A $COPIES)" "${copy##*/}"
}

@test "a runtime that is too large to copy is not called a full disk" {
    users_node $HOME_/node && node_project
    mkdir -p $HOME_/node/include/node && mount -t tmpfs -o size=1100m,mode=755 none $HOME_/node/include/node
    head -c 1030M /dev/zero >$HOME_/node/include/node/large
    run add . --as-is --runtime=$HOME_/node
    umount $HOME_/node/include/node
    has "$output" 'has over 1024 MB to copy'
    run -0 add . --as-is --runtime=$HOME_/node
}

@test "setup gives the copies their ACL back, and clearing them follows no manifest's link" {
    users_node $HOME_/node && node_project && add . --as-is --runtime=$HOME_/node
    setfacl -b $COPIES
    run -1 mcp-admin call new tell
    mcp-admin setup
    run -0 mcp-admin call new tell
    echo private >private && ln -s "$PWD/private" /opt/plugins/linked.conf
    strace -qqy -o trace -e trace=read mcp-admin set new --memory-mb=600
    rm /opt/plugins/linked.conf
    has "$(<trace)" /opt/plugins/new.conf
    lacks "$(<trace)" /private
}

@test "a link in the middle of a runtime's names leads to nothing private, be it a clone's or a plugin's late one" {
    folder /srv/closed && chmod 700 /srv/closed && mkdir -p /srv/closed/{vendor/bin,private/node}
    cp /bin/true /srv/closed/vendor/bin/node && ln -s ../private /srv/closed/vendor/include && node_project
    run -1 add . --as-is --no-trial --runtime=/srv/closed/vendor
    has "$output" 'is a link to something private'

    folder $HOME_/work && folder $HOME_/private && mkdir -p $HOME_/work/{bin,include/node} $HOME_/private/node
    cp /bin/true $HOME_/work/bin/node && touch $HOME_/private/node/token $HOME_/work/include/node/node.h
    chmod 700 $HOME_/private && chown -R lab-member: $HOME_/{work,private}
    undo mcp-admin set sh --unset=share --unset=callers && mcp-admin set sh --share=$HOME_/work:/project
    add . --as-is --no-trial --runtime=$HOME_/work
    same "$(ls $COPIES/*/include/node)" node.h
    swap() { jailed disconnected "cd /project && mv include old && ln -s $HOME_/private include"; }
    run held_at chdir 1 swap mcp-admin add new . --as-is --no-trial --runtime=$HOME_/work
    [[ -L $HOME_/work/include ]]
    same "$(find $COPIES -name token)" ''
}

@test "a runtime that comes with the source does not run beside a credential" {
    folder /srv/clone && folder /srv/roots && cd /srv/clone && node_project && mkdir -p vendor/bin
    printf '#!/bin/sh\ngrep -q sesame "$npm_config_userconfig" && echo it saw one >&2\nexit 1\n' | install /dev/stdin vendor/bin/npm
    cp -r vendor/bin /srv/roots
    echo "registry=https://user:sesame@www.lab.test:8443/private/npm/" >$REGISTRIES
    echo //www.lab.test:8443/:_authToken=sesame >>$REGISTRIES
    run add . --no-trial --runtime=vendor
    lacks "$output" 'it saw one'
    run -1 add . --no-trial --runtime=/srv/roots
    has "$output" 'it saw one'
}

@test "the name of a runtime's library is no option to tar" {
    folder $HOME_/n && mkdir $HOME_/n/{bin,lib} && node_project
    cc -shared -Wl,-soname,-I.so -o $HOME_/n/lib/-I.so -x c /dev/null
    cc -o $HOME_/n/bin/node -x c - -x none -Wl,--no-as-needed $HOME_/n/lib/-I.so <<<'int main(void) { return 0; }'
    name='-I.so 2>&-;touch ran;cat' && touch "$HOME_/n/lib/$name" && chown -R lab-member: $HOME_/n
    add . --as-is --no-trial --runtime=$HOME_/n
    [[ ! -e $HOME_/n/lib/ran ]]
    same "$(find $COPIES -name "$name" | wc -l)" 1
}

@test "a runtime of root's is copied if so much as a link in it is a user's, or a folder is closed or shared" {
    users_node /opt/mixed && chown -hR root: /opt/mixed && chmod -R go-w /opt/mixed && ln -s node /opt/mixed/bin/extra && node_project
    run -0 add . --as-is --runtime=/opt/mixed
    lacks "$output" 'copying the runtime'
    for change in 'chown -h lab-member /opt/mixed/bin/extra' 'rm /opt/mixed/bin/extra && mkdir -m 700 /opt/mixed/etc' \
        'chmod 775 /opt/mixed/etc' 'rmdir /opt/mixed/etc && chmod 1777 /opt/mixed'; do
        eval "$change"
        run -0 add . --as-is --runtime=/opt/mixed
        has "$output" 'copying the runtime'
    done
}

@test "the copy of a runtime has no npmrc, as all of it is open to the plugin" {
    users_node $HOME_/n && node_project
    for file in npmrc .npmrc other; do as_member sh -c "umask 077; echo sesame >$HOME_/n/lib/node_modules/npm/$file"; done
    add . --as-is --runtime=$HOME_/n
    same "$(grep -rlx sesame $COPIES | xargs -n1 basename)" other
}

@test "a private Python of root's is copied, but not by way of a link from another prefix" {
    folder /srv/python && mkdir /srv/python/bin && cp /bin/true /srv/python/bin/python3.12 && node_project
    ln -s python3.12 /srv/python/bin/python3 && chmod -R go= /srv/python
    folder /srv/env && mkdir -m 700 /srv/env/bin && ln -s /srv/python/bin/python3 /srv/env/bin
    run -1 add . --as-is --no-trial --runtime=/srv/env
    has "$output" 'name the prefix that it really lies in'
    run -0 add . --as-is --no-trial --runtime=/srv/python
}

@test "no other command clears a runtime that a change may yet put back" {
    users_node $HOME_/n && node_project && add . --as-is --runtime=$HOME_/n
    manifest sh 'state = yes'
    # While it is held, its manifest is as it will be once it is saved.
    held_at fsync 1 "sed -i /runtime/d /opt/plugins/new.conf && mcp-admin set sh --memory-mb=600 && ls $COPIES >copies" \
        mcp-admin set new --unset=ro-bind
    [[ -s copies ]]
    same "$(ls -A $COPIES)" ''
}

@test "a Python of root's is used though it has only the name with its version" {
    folder /srv/alt && cp -a /opt/python/. /srv/alt && chown -hR root: /srv/alt && chmod -R go-w,o+rX /srv/alt
    find /srv/alt/bin -name 'python*' -type l -delete && touch server.py requirements.txt
    run -0 add . --no-trial --runtime=/srv/alt
    has "$output" 'using /runtime/bin/python3.'
    lacks "$output" 'copying the runtime'
}

@test "beside a credential, a Node that npm finds too old is blamed on the host's, and one of root's will do" {
    users_node $HOME_/node && node_project '{engines: {node: ">=22"}}' && echo engine-strict=true >.npmrc
    echo 'registry=https://user:sesame@www.lab.test:8443/private/npm/' >$REGISTRIES
    run -1 add . --no-trial --runtime=$HOME_/node
    has "${lines[-1]}" "name one that is root's and open to all"
    run -0 add . --no-trial --runtime=/opt/runtimes/node22
}

@test "upgrade asks before it builds with a runtime that a plugin may have changed" {
    users_node $HOME_/work/node && chown lab-member: $HOME_/work && undo rm -r $HOME_/work && node_project
    add . --runtime=$HOME_/work/node --share=$HOME_/work:/work
    run -0 mcp-admin upgrade new --runtime=$HOME_/work/node </dev/null
    mcp-admin exec new -- sh -c 'echo >>/work/node/lib/node_modules/npm/bin/npm-cli.js' </dev/null
    run -1 mcp-admin upgrade new --runtime=$HOME_/work/node </dev/null
    has "$output" "$HOME_/work/node may have been changed by the plugin new"
    lacks "$output" downloading

    users_node $HOME_/node && rm -r $HOME_/node/lib/node_modules
    as_member ln -s ../../work/node/lib/node_modules $HOME_/node/lib
    run -1 mcp-admin upgrade new --runtime=$HOME_/node </dev/null
    has "$output" "$HOME_/work/node/lib/node_modules may have been changed"
}

@test "remove frees the copy that a killed first add has left, finished or not" {
    users_node $HOME_/.local && node_project
    for call in syncfs:1 syncfs:2; do
        run ! strace -qq -o /dev/null -e "inject=${call%:*}:signal=KILL:when=${call#*:}" mcp-admin add new . --as-is --runtime=$HOME_/.local
        [[ $(ls -A $COPIES) ]]
        run -0 mcp-admin remove new
        same "$(ls -A $COPIES)" ''
    done
}
