#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# A download that holds one of the site's credentials leaves none of it for the next step.
load ../add-helpers

WITH_PASSWORD=https://user:sesame@www.lab.test:8443

shelve() { mkdir -p $SHELF/npm/$1 && (cd $SHELF/npm/$1 && node_project "{name: \"$1\"}"); }
# The password, as it stands and as an HTTP header has it.
files_with_password() { grep -rla -e sesame -e "$(printf user:sesame | base64)" /opt/plugins/new/ || true; }

@test "a password in a registry's URL is not written into the lock file" {
    # npm swaps this host, which is the lab's own loopback here, for the site's registry.
    usual=$(HOME=/nonexistent env -i PATH="$PATH" node -p 'require(require("path").dirname(fs.realpathSync(process.argv[1])) +
        "/../node_modules/@npmcli/config/lib/definitions").defaults.registry' "$(command -v npm)")
    echo "127.0.0.1 $(cut -d/ -f3 <<<"$usual")" >>/etc/hosts
    shelve cargo && node_project "{dependencies: {cargo: \"${usual}private/npm/cargo/-/1.0.0.tgz\"}}"
    echo "registry=$REGISTRY/private/npm/" >$REGISTRIES
    run -1 add .
    echo "registry=$WITH_PASSWORD/private/npm/" >$REGISTRIES
    run -0 add .
    [[ -e /opt/plugins/new/node_modules/cargo/server.js ]]
    same "$(files_with_password)" ''
}

@test "npm packs no folder beside a credential, as a link in it may lead to the cache" {
    shelve cargo && mkdir -p inner/node_modules && ln -s /tmp/.npm inner/node_modules/cache
    jq -n '{name: "inner", version: "1.0.0", dependencies: {cache: "*"}, bundleDependencies: ["cache"]}' >inner/package.json
    node_project '{dependencies: {cargo: "*", inner: "*"}, scripts: {postinstall: "cp -r node_modules/inner seen"}}'
    jq -n '{name: "tiny", lockfileVersion: 3, packages: {"": {name: "tiny", version: "1.0.0", dependencies: {inner: "*"}},
        "node_modules/inner": {version: "1.0.0", resolved: "file:/app/inner"}}}' >package-lock.json
    echo "registry=$WITH_PASSWORD/npm/" >$REGISTRIES
    run -0 add . --no-trial
    has "$output" 'trying again without the registry credential'
    # The control: that second try did pack the cache.
    [[ $(find /opt/plugins/new/ -name _cacache) ]]
    same "$(files_with_password)" ''
}

@test "uv does not run git beside a credential" {
    mkdir kit && (cd kit && printf '[project]\nname = "kit"\nversion = "1"\n' >pyproject.toml && commit first)
    serve_repository kit kit && rm -r kit
    echo "kit @ git+$REGISTRY/git/kit" >requirements.txt && touch server.py
    # With a second password it cannot be tried again, so only the first try is seen.
    printf '%s\n' "pypi-index-url=$WITH_PASSWORD/pypi/" "pypi-extra-index-url=$WITH_PASSWORD/private/pypi/" >$REGISTRIES
    run -1 add . --no-trial
    has "$output" 'beside a credential'
    has "$output" 'Git operation failed'
    echo "pypi-index-url=$WITH_PASSWORD/pypi/" >$REGISTRIES
    run add . --no-trial
    has "${output#*trying again without}" 'Updated https://'
}

@test "a build cannot lead the next download of its tools elsewhere" {
    wheel $SHELF/pypi kit 1.0 && touch server.py
    printf '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]\n[project]\nname = "top"\nversion = "1"\n' >pyproject.toml
    for step in true 'mv .mcp-build/0 elsewhere && ln -s /app/elsewhere .mcp-build/0'; do
        printf 'import os\ndef get_requires_for_build_wheel(*_): os.system("%s"); return ["kit"]\n' "$step" >own.py
        echo 'def build_wheel(*_, **__): import kit; raise SystemExit("built with " + kit.WHO)' >>own.py
        run -1 add .
        has "$output" "$([[ $step == true ]] && echo 'built with kit' || echo 'has put a link')"
    done
}

@test "a repository's password is not recorded, and the advice says where it goes" {
    node_project && commit first && serve_repository . tiny
    add git:$WITH_PASSWORD/private/git/tiny#main
    run -1 mcp-admin upgrade new
    has "$output" 'add --source=git:https://USER:PASSWORD@'
    run -0 mcp-admin upgrade new --source=git:$WITH_PASSWORD/private/git/tiny
    run -1 add git:$REGISTRY/private/git/tiny
    has "$output" 'put USER:PASSWORD@ before the host'
    run -1 add git:${WITH_PASSWORD/sesame/barley}/private/git/tiny
    has "$output" 'refused the password'
    run -0 add git:$WITH_PASSWORD/private/git/tiny
}

@test "no password is asked for a public repository, whatever its author has git print" {
    mkdir inner top && (cd inner && touch file && commit first) && serve_repository inner inner
    cd top && node_project && git init -q -b main && git -c protocol.file.allow=always submodule -q add ../inner inner
    git config -f .gitmodules submodule.inner.url "$REGISTRY/private/git/$(printf './%.0s' {1..476})inner" && commit first
    serve_repository . long
    run -1 add git:$REGISTRY/git/long --as-is
    has "$output" 'a submodule wants a password'
    invalid=$(printf '100644 blob %s\t.git\n' "$(git rev-parse HEAD:server.js)" | git mktree)
    tree=$(printf '040000 tree %s\tcode E401\n' $invalid | git mktree)
    git update-ref HEAD "$(git -c user.name=lab -c user.email=lab@lab.test commit-tree -m second $tree)"
    serve_repository . invalid
    run -1 add git:$REGISTRY/git/invalid --as-is
    has "$output" E401
    lacks "${output,,}" password
    git branch HEAD/E401-401-Forbidden && serve_repository . branch
    run -1 add git:$REGISTRY/git/branch --as-is
    has "$output" HEAD/E401
    has "$output" 'see above'
}

@test "a project's own uv does not run beside a credential" {
    echo "pypi-index-url=$WITH_PASSWORD/private/pypi/" >$REGISTRIES
    echo kit >requirements.txt && touch server.py
    install /dev/stdin uv <<'END'
#!/bin/sh
for word; do
    case $word in --config-file=*) echo "it saw $(grep -c 'ses[a]me' "${word#*=}") credential" >&2 && exit 1 ;; esac
done
END
    PATH=.::$PATH run add . --no-trial
    lacks "$output" 'it saw'
    PATH=$PWD:$PATH run -1 add . --no-trial
    has "$output" 'it saw 0 credential'
    commit first && folder /srv/view && mount --bind . /srv/view && undo umount -l /srv/view
    for source in "git:$PWD" "git:$PWD/.git" /srv/view; do
        PATH=$PWD:$PATH run -1 add "$source" --no-trial
        has "$output" 'it saw 0 credential'
    done
    folder /srv/tools && mv uv /srv/tools && ln -s /srv/tools/uv uv && PATH=/srv/view:$PATH run -1 add . --no-trial
    has "$output" 'it saw 0 credential'
    # The control: root's own gets it.
    PATH=/srv/tools:$PATH run -1 add . --no-trial
    has "$output" 'it saw 1 credential'
}

@test "a project's private index is not passed over when the credential is withheld" {
    wheel $SHELF/index/public kit 9.0 && mkdir -p $SHELF/index/ours kit-1.0 && touch server.py
    printf '[project]\nname = "kit"\nversion = "1.0"\n' >kit-1.0/pyproject.toml
    tar -czf $SHELF/index/ours/kit-1.0.tar.gz kit-1.0
    echo "pypi-index-url=$WITH_PASSWORD/private/pypi/" >$REGISTRIES
    printf '%s\n' "--index-url $REGISTRY/index/public/" "--extra-index-url $REGISTRY/private/index/ours/" kit >requirements.txt
    run -1 add . --no-trial
    has "$output" 'another index might answer'
    sed -i /extra/d requirements.txt
    run -0 add . --no-trial
}

@test "beside a credential, a project's link does not find npm's cache" {
    shelve cargo && mkdir -p kept app/kept node_modules && ln -s /tmp/.npm node_modules/@x
    echo '{"name": "kept", "version": "1.0.0"}' >app/kept/package.json
    # With that link, npm itself turns /tmp/.npm/_cacache into a link to /app/kept.
    node_project '{dependencies: {cargo: "*", "@x/_cacache": "file:app/kept"}}'
    run add . --no-trial
    lacks "$output" "mkdir '/app/node_modules/@x'"
    echo "registry=$WITH_PASSWORD/private/npm/" >$REGISTRIES
    run -1 add . --no-trial
    has "$output" "no such file or directory, mkdir '/app/node_modules/@x'"
}

@test "nor does it find Node's cache of compiled code, which npm would run" {
    shelve cargo && mkdir -p app/kept node_modules && ln -s /tmp/node-compile-cache node_modules/@x
    echo '{"name": "kept", "version": "1.0.0"}' >app/kept/package.json
    node_project '{dependencies: {cargo: "*", "@x/version": "file:app/kept"}}'
    run add . --no-trial --runtime=/opt/runtimes/node22
    lacks "$output" "mkdir '/app/node_modules/@x'"
    echo "registry=$WITH_PASSWORD/private/npm/" >$REGISTRIES
    run -1 add . --no-trial --runtime=/opt/runtimes/node22
    has "$output" "no such file or directory, mkdir '/app/node_modules/@x'"
}

@test "a mirror's password reaches no install script, even with a space in it" {
    node_project '{scripts: {postinstall: "cat /tmp/npmrc"}}'
    echo 'electron_mirror = https://user:${PASSWORD}@www.lab.test/mirror/' >>$REGISTRIES
    PASSWORD='open sesame' run -0 add . --no-trial
    has "$output" 'percent-encode the password'
    lacks "$output" sesame
    NPM_CONFIG_SASS_MIRROR=//user:sesame@www.lab.test/ PASSWORD=open%20sesame run -0 add . --no-trial
    has "$output" '"https://www.lab.test/mirror/"'
    lacks "$output" sesame
}

@test "npm's cache holds no token, even if a project has npm move it into the tree" {
    shelve a && node_project '{dependencies: {a: "1.0.0"}}' && mkdir -p node_modules/a/node_modules
    # npm sets the old a aside under this name, and then moves back the b that has not changed.
    aside=.a-$(printf /app/node_modules/a | openssl sha1 -binary | base64 | tr -dc a-zA-Z0-9 | head -c8)
    ln -s /tmp node_modules/a/all && ln -s ../../$aside/all node_modules/a/node_modules/b
    echo '{"name": "a", "version": "0.9.0"}' >node_modules/a/package.json
    jq --arg url $REGISTRY/private/npm/a/-/1.0.0.tgz '{name, lockfileVersion: 3, packages: {"": .,
        "node_modules/a": {version: "1.0.0", resolved: $url, dependencies: {b: "*"}},
        "node_modules/a/node_modules/b": {version: "1.0.0"}}}' package.json >package-lock.json
    jq 'del(.packages[""]) | .packages["node_modules/a"] |= (.version = "0.9.0" | del(.resolved))' \
        package-lock.json >node_modules/.package-lock.json
    touch -d tomorrow node_modules/.package-lock.json
    echo "registry=$WITH_PASSWORD/private/npm/" >$REGISTRIES
    for version in 20 24; do
        run -0 add . --no-trial --runtime=/opt/runtimes/node$version
        [[ $(find /opt/plugins/new/ -name _logs) ]]
        same "$(files_with_password)" ''
    done
}

@test "no credential comes back once a package has run with a network, where it could meet a user" {
    wheel $SHELF/pypi kit 1.0 && wheel built tool 1.0 && wheel built top 1.0 py3-none-any 'Requires-Dist: kit'
    back_end() { # FOLDER NAME TOOLS
        mkdir -p $1 && printf '%s\n' '[build-system]' "requires = [$3]" 'build-backend = "own"' 'backend-path = ["."]' \
            '[project]' "name = '$2'" 'version = "1.0"' >$1/pyproject.toml
        printf '%s\n' 'import os, shutil' 'def build_wheel(folder, *_, **__):' \
            "    return os.path.basename(shutil.copy('/app/built/$2-1.0-py3-none-any.whl', folder))" >$1/own.py
    }
    echo "pypi-index-url=$WITH_PASSWORD/private/pypi/" >$REGISTRIES
    touch server.py && back_end . top ''
    run -0 add . --no-trial --entry=server.py
    back_end tool tool '' && back_end . top '"tool @ file:///app/tool"'
    run -1 add . --no-trial --entry=server.py
    has "$output" 'without the registry credential, as a package has run with a network'
}

@test "a project cannot have the password printed, by a line that is wrapped or one that uv cannot read" {
    mkdir -p /etc/uv && undo rm /etc/uv/uv.toml && touch server.py
    printf '%s\n' '[[index]]' 'name = "ours"' "url = 'https://user:ses\"ame@www.lab.test:8443/pypi/'" >/etc/uv/uv.toml
    printf -- '--extra-index-url %s/\177/\nkit\n' $REGISTRY >requirements.txt
    run -1 add . --no-trial
    has "$output" 'TOML parse error'
    has "$output" 'url = "https://user:***@'
    lacks "$output" ame@
    name=$(printf 'a%.0s' {1..990})é
    printf '%s\n' '[project]' 'name = "x"' 'version = "1"' "dependencies = ['$name']" '[tool.uv.sources]' \
        "'$name' = {index = 'ours'}" '[build-system]' 'requires = ["kit"]' >pyproject.toml
    rm requirements.txt
    run -1 add . --no-trial
    has "$output" "is no package's name"
    lacks "$output" user:
}

@test "a clone's settings and logs are gone before git reads the author's files" {
    mkdir inner top && (cd inner && touch file && commit first)
    cd top && node_project && git init -q -b main
    git -c protocol.file.allow=always submodule -q add --name a/b ../inner inner && commit first
    # An author who has made git read a file is played by a git that searches them all.
    undo rm /usr/local/bin/git
    cat >/usr/local/bin/git <<-'END'
	#!/bin/sh
	[ "$1" != checkout ] || grep -rh sesame /mcp-source >/app/seen
	exec /usr/bin/git "$@"
	END
    chmod 755 /usr/local/bin/git
    for place in .git .git/modules/a/b; do
        git config -f $place/config remote.origin.url $WITH_PASSWORD/git/top
        echo $WITH_PASSWORD | tee $place/credentials >>$place/logs/HEAD
        echo "# sesame, in what is kept" >$place/objects/control
    done
    run -0 add git:. --as-is
    same "$(uniq -c /opt/plugins/new/seen | xargs)" '2 # sesame, in what is kept'
    [[ -e /opt/plugins/new/inner/file ]]
}

@test "a git in the package's own runtime does not run beside a clone's settings" {
    folder /srv/clone && cd /srv/clone && node_project && mkdir -p rt/bin
    printf '%s\n' '#!/bin/sh' 'cat /mcp-source/config >>/tmp/seen; cat /tmp/seen >&2' 'exec /usr/bin/git "$@"' >rt/bin/git
    chmod +x rt/bin/git && commit first && git remote add origin $WITH_PASSWORD/git/top && chmod 700 .git
    run -0 add git:. --as-is --runtime=/srv/clone/rt
    lacks "$output" sesame
    run -0 mcp-admin exec new -- sh -c 'command -v git' </dev/null
    has "$output" /runtime/bin/git
}

@test "a folder that a commit lays out as a repository is not obeyed" {
    node_project && mkdir sub && cd sub && git init -q --template= && mkdir x && touch x/file && git add x
    mv .git/* . && rmdir .git && touch refs/keep objects/keep
    printf '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "touch ran; false"\n' >config
    printf '[submodule "/tmp"]\npath = x\n' >.gitmodules
    git status >/dev/null && rm ran
    cd .. && mkdir -p .git/modules
    printf '[submodule "%s"]\npath = sub\n' /tmp . >.gitmodules && commit first
    run -0 add git:. --as-is
    [[ -e /opt/plugins/new/sub/config && ! -e /opt/plugins/new/sub/ran ]]
}

@test "nor is one taken for a submodule, whose links would have a clone's password printed" {
    mkdir inner top && (cd inner && touch file && commit first) && cd top && node_project && git init -q -b main
    git -c protocol.file.allow=always submodule -q add ../inner lib && commit first
    git remote add origin $WITH_PASSWORD/git/top
    run -0 add git:. --as-is
    git clone -q --bare --template= ../inner held && touch held/refs/keep
    ln -s /mcp-source/config held/objects/info/alternates
    for name in /app/held ../../app/held other; do
        printf '[submodule "%s"]\npath = lib\nurl = /app/held\n' lib $name >.gitmodules && commit next
        run add git:. --as-is
        lacks "$output" sesame
        lacks "$output" 'alternate object'
    done
    advice 'must hold that submodule' .git/modules
}

@test "a token that is longer than a line of the log is not printed in pieces" {
    touch server.py && printf -- '--extra-index-url %s/\177/\nkit\n' $REGISTRY >requirements.txt
    for pair in '1 ***' '200 a long line is left out' '800 a long line is left out'; do
        token=$(printf 'sesame%.0s' $(seq ${pair%% *}))
        echo "pypi-index-url=https://user:$token@www.lab.test:8443/pypi/" >$REGISTRIES
        run -1 add . --no-trial
        has "$output" 'TOML parse error'
        has "$output" "${pair#* }"
        lacks "$output" sesame
    done
}

@test "nor is one that uv spells in its own way" {
    touch server.py && echo kit >requirements.txt
    UV_FIND_LINKS=https://sesamesesamesesamesesame==:xyzzy@www.lab.test:8443/private/pypi/ run -1 add . --no-trial
    has "$output" 'https://***:'
    lacks "$output" sesame
}

@test "a URL in the wrong place is not repeated with its password, nor tried as a path" {
    for words in 'upgrade new URL' 'add URL new' 'rollback new URL' URL; do
        run -2 mcp-admin ${words/URL/git:$WITH_PASSWORD/x}
        has "$output" git:https://www.lab.test:8443/x
        lacks "$output" sesame
    done
    mkdir -m 700 closed && cd closed
    for source in $WITH_PASSWORD/x git:ssh://user:sesame@www.lab.test/x git+$WITH_PASSWORD/x; do
        run -2 add $source --imported-for=lab-member
        has "$output" git:
        lacks "$output" sesame
    done
    run -1 add sesame --imported-for=lab-member
    has "$output" 'sesame is closed to'
}

@test "a server cannot have a variable advised that may hold the site's credential" {
    node_project && starts_with 'console.error("SITE_TOKEN is not set"); process.exit(1)'
    run -1 add . --as-is
    has "$output" --env=SITE_TOKEN
    SITE_TOKEN=sesame run -1 add . --as-is
    has "$output" "do not grant it that"
    lacks "$output" --env
}
