#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# A server is fetched as git or npm would fetch it, and starts as it would under npx or uvx.
load ../add-helpers

git() { command git -c user.name=lab -c user.email=lab@lab.test -c protocol.file.allow=always "$@"; }

# with_program WHEEL NAME: the program on stdin goes into that wheel, as a file.
with_program() {
    /usr/bin/python3 -c 'import os, sys, zipfile
entry = zipfile.ZipInfo("-".join(os.path.basename(sys.argv[1]).split("-")[:2]) + ".data/scripts/" + sys.argv[2])
entry.external_attr = 0o100755 << 16
with zipfile.ZipFile(sys.argv[1], "a") as wheel: wheel.writestr(entry, sys.stdin.buffer.read())' "$@"
}

@test "the programs of a package's dependencies are on its PATH" {
    mkdir -p $SHELF/npm/{dep,tiny} && cd $SHELF/npm/dep
    echo '{"name": "dep", "version": "1.0.0", "bin": {"dep-tool": "tool.js"}}' >package.json
    printf '#!/usr/bin/env node\nconsole.log("ran")\n' >tool.js
    cd ../tiny && node_project '{bin: "server.js", dependencies: {dep: "1.0.0"}}'
    starts_with 'process.env.KEY = require("child_process").execFileSync("dep-tool").toString().trim()'
    run -0 add npm:tiny
    same "$(told)" ran
    run -127 mcp-admin exec new -- dep-tool </dev/null
}

@test "the first line of a script says what runs it" {
    node_project
    while IFS='|' read -r flags first_line; do
        starts_with 'process.env.KEY = "[" + process.execArgv + (process.env.SET ?? "") + "]"'
        sed -i "1i $first_line" server.js
        run -0 add . --as-is
        same "$(told)" "$flags"
    done <<'END'
[]|// none
[--no-warnings]|#!/usr/bin/env -S node --no-warnings
[--no-warnings]|#!/opt/homebrew/bin/node --no-warnings\r
[yes]|#!/usr/bin/env -S SET=yes node
[]|#!/usr/bin/env absent-here
END
    has "$output" 'asks for absent-here'
    { echo '#!/usr/bin/env python3' && echo "WHO = 'python'" && cat "$SOURCE/tests/servers/who.py"; } >server
    run -0 add . --as-is --entry=server
    has "$(call tell)" python
}

@test "a wheel's own program is started, whatever its language, and finds those of its dependencies" {
    wheel $SHELF/pypi kit 1.0
    for name in native wrapped; do
        mkdir $name-1.dist-info && : >$name-1.dist-info/RECORD
        printf 'Metadata-Version: 2.1\nName: %s\nVersion: 1\nRequires-Dist: kit\n' $name >$name-1.dist-info/METADATA
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n' >$name-1.dist-info/WHEEL
        /usr/bin/python3 -m zipfile -c $SHELF/pypi/$name-1-py3-none-any.whl $name-1.dist-info
    done
    printf '#!/bin/sh\nexec kit\n' | with_program $SHELF/pypi/wrapped-1-py3-none-any.whl wrapped
    run -0 add pypi:wrapped
    has "$(call tell)" 'kit 1.0'
    with_program $SHELF/pypi/native-1-py3-none-any.whl native </usr/bin/env
    mcp-admin remove --purge new
    run -0 add pypi:native -- kit
    has "$(call tell)" 'kit 1.0'
}

@test "a built environment's scripts run from where they now are" {
    wheel wheels kit 1.0
    /opt/python/bin/uv venv -q --python=/usr/bin/python3 .venv && /opt/python/bin/uv pip install -q --offline wheels/*.whl
    printf '#!/bin/sh\nexec kit\n' | install /dev/stdin .venv/bin/wrapper
    run -0 add . --as-is --entry=wrapper
    has "$(call tell)" 'kit 1.0'
}

@test "any repository that git can clone can be added" {
    mkdir main part && (cd part && echo 'process.env.KEY = "part"' >key.js && commit part)
    cd main && node_project && starts_with 'require("./part/key.js")' && commit first
    git submodule -q add ../part && git commit -qm second && cd ..
    git -C main worktree add -q ../worktree -b other && sed -i s/first/other/ worktree/server.js && git -C worktree commit -qam other
    mkdir plain && (cd plain && node_project && git init -q --object-format=sha256 && commit first 2>/dev/null)
    git clone -q --shared plain borrowing
    git clone -q --depth=1 "file://$PWD/plain" shallow
    mkdir inner outer && (cd inner && node_project && commit first && git bundle create -q ../bundle --all)
    (cd outer && git init -q && git submodule -q add ../inner)
    for pair in 'main first part' 'worktree other part' {plain,borrowing,shallow,bundle,outer/inner}' first null'; do
        run -0 add "git:${pair%% *}" --as-is
        same "$(call tell | jq -r '"\(.edition) \(.key)"')" "${pair#* }"
    done
    run -1 add git:main/.git/objects --as-is
    has "$output" 'not the top of a repository'
    mkdir main/sub && (cd main/sub && node_project) && (cd main && commit third) && touch main/sub/private
    run -1 add git:main/sub --as-is
    source=$(advice 'not the top of a repository' 'git:TOP#subdirectory=PATH' | sed 's/TOP/main/; s/PATH/sub/')
    run -0 add "$source" --as-is
    [[ -f /opt/plugins/new/sub/server.js && ! -e /opt/plugins/new/sub/private ]]
}

@test "a submodule's own submodule comes from a clone too, however that was made" {
    mkdir main part inner && (cd inner && echo 'process.env.KEY = "inner"' >key.js && commit first)
    (cd part && git init -q -b main && git submodule -q add --name 'a name' ../inner 'in ner' && commit first)
    cd main && node_project && starts_with 'require("./lib/part/in ner/key.js")' && git init -q -b main
    git submodule -q add ../part lib/part && commit first && git config uploadpack.allowFilter true && cd ..
    for way in --no-tags '--depth=1 --shallow-submodules' --filter=blob:none; do
        rm -rf clone && git clone -q --recursive $way "file://$PWD/main" clone
        run -0 add git:clone --as-is
        same "$(told)" inner
        mcp-admin remove --purge new
    done
}

@test "a user's repository cannot borrow from one that is closed to that user" {
    folder /srv/private && folder /home/lab-member/mine
    (cd /srv/private && node_project && commit first)
    git clone -q --shared /srv/private /home/lab-member/mine/borrowing
    git -C /srv/private worktree add -q /home/lab-member/mine/worktree
    chown -R lab-member: /home/lab-member/mine
    for name in borrowing worktree; do
        chmod 700 /srv/private
        run -1 add git:/home/lab-member/mine/$name --as-is
        has "$output" 'is closed to uid'
        chmod 755 /srv/private
        run -0 add git:/home/lab-member/mine/$name --as-is
    done
}

@test "what the manual says stays behind does, at any depth" {
    node_project && mkdir deep && touch {.,deep}/{.env,.envrc,.env-prod,.env.local,.netrc,.pypirc,.environment,kept.env}
    run -0 add . --as-is
    same "$(cd /opt/plugins/new && find . -name '*env*' -o -name '*rc' | sort | xargs)" './deep/kept.env ./kept.env'
}

@test "min-release-age holds a release back with any npm, and an unknown key is pointed out" {
    for version in 1.0.0 2.0.0; do mkdir $SHELF/npm/$version && (cd $SHELF/npm/$version && node_project "{version: \"$version\"}"); done
    touch -d '30 days ago' $SHELF/npm/1.0.0/package.json
    printf '%s\n' 'min-release-age = 7' 'minimum-age = 7' >>$REGISTRIES
    run -0 add npm:tiny
    has "$output" 'npm:tiny 1.0.0'
    has "$output" 'registries:4: this line is not a known'
    sed -i /age/d $REGISTRIES
    run -0 add npm:tiny
    has "$output" 'npm:tiny 2.0.0'
}
