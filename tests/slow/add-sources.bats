#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# mcp-admin add: subfolders, programs, built folders, and what a server needs around it.
load ../add-helpers

@test "a member of an npm workspace is built after the member that it needs, at the ref asked for" {
    echo '{"private": true, "workspaces": ["src/*"]}' >package.json
    mkdir -p src/{kit,one,broken}
    echo '{"name": "kit", "version": "1.0.0", "scripts": {"build": "echo exports.word=7 >index.js"}}' >src/kit/package.json
    echo '{"name": "broken", "scripts": {"build": "exit 1"}}' >src/broken/package.json
    (cd src/one && node_project '{dependencies: {kit: "*", bytes: "*"}, scripts: {build: "node -r kit -e 0"}}' &&
        starts_with 'process.env.KEY = require("bytes")(1024) + require("kit").word')
    commit first && git tag v1 && git rm -qr src/one && commit second
    run -0 add 'git:.#v1&subdirectory=src/one/'
    same "$(told)" 1KB7
    run -1 add 'git:.#subdirectory=src/one'
    has "$output" "has no folder 'src/one'"
    run -2 add 'git:.#subdirectory=../x'
}

@test "a pnpm workspace is sent to --as-is, which takes the built folder with its links" {
    node_project '{dependencies: {kit: "workspace:*"}, scripts: {postinstall: "exit 1"}}'
    starts_with 'process.env.KEY = require("kit") + require("twin")'
    run -1 add .
    has "$output" '--as-is --entry=FILE'
    mkdir -p node_modules/.pnpm/kit && echo 'module.exports = "a"' >node_modules/.pnpm/kit/index.js
    ln -s .pnpm/kit node_modules/kit && ln -s "$PWD/node_modules/kit" node_modules/twin
    run -0 add . --as-is --entry=server.js
    same "$(told)" aa
}

@test "--as-is takes a Python project with its environment" {
    wheel $SHELF/pypi kit 1.0
    /opt/python/bin/uv venv -q --python /usr/bin/python3 && /opt/python/bin/uv pip install -q $SHELF/pypi/kit-*
    echo 'import kit; kit.main()' >server.py && rm $REGISTRIES
    run -0 add . --as-is --entry=server.py
    same "$(call tell)" 'kit 1.0 from pypi'
    /opt/python/bin/uv venv -q --clear --python /opt/python/bin/python3
    run -1 add . --as-is --entry=server.py
    has "$output" --runtime
}

@test "an executable file, even one that has lost its bit in a download" {
    printf 'void mcp_main(void);\nint main(void) { mcp_main(); }\n' >main.c
    cc -o 'my server' main.c "$SOURCE"/plugins/{weather,rpc}.c -D_GNU_SOURCE -lcurl -ljansson && chmod 644 'my server'
    run -0 add 'my server' --profile=external
    has "$(call get_weather '{"latitude": 1, "longitude": 2}')" temperature
    mcp-admin list | grep -E 'my server sha256:[0-9a-f]{16}$'
}

@test "install scripts get a variable, or are skipped; what they put in the home is there at each launch" {
    node_project '{scripts: {postinstall: "sh get"}}'
    echo 'test "$WORD" && mkdir -p ~/.cache/kit && echo $WORD | tee ~/.cache/kit/engine >~/.kitrc' >./get
    starts_with 'const fs = require("fs"), home = require("os").homedir(); fs.appendFileSync(home + "/.kitrc", "+");
        process.env.KEY = ["/.cache/kit/engine", "/.kitrc"].map((file) => fs.readFileSync(home + file)).join("")'
    run -1 add .
    has "$output" 'an install script failed with exit status 1'
    run -0 add . --build-env=WORD=one
    same "$(told | xargs)" 'one one +'
    run -0 add . --build-env=WORD=two
    same "$(told | xargs)" 'two one ++'
    node_project '{scripts: {postinstall: "exit 1", prepare: "exit 1"}}'
    run -0 add . --ignore-scripts
}

@test "a native addon is compiled with the headers that the host has, and a tarball is a dependency" {
    mkdir $SHELF/npm/kit && echo '{"name": "kit", "version": "1.0.0"}' >$SHELF/npm/kit/package.json
    node_project "{dependencies: {kit: \"$REGISTRY/npm/kit/-/1.0.0.tgz\"}}"
    echo '{"targets": [{"target_name": "addon", "sources": ["addon.c"]}]}' >binding.gyp
    printf '#include <node_api.h>\nNAPI_MODULE_INIT() { napi_create_int32(env, 7, &exports); return exports; }\n' >addon.c
    starts_with 'process.env.KEY = require("./build/Release/addon.node") + require("kit/package.json").name'
    run -0 add .
    same "$(told)" 7kit
}

@test "a project finds its files in its working directory and can write there; --scratch is beside its code" {
    node_project && mkdir logs && touch logs/.gitkeep && printf seen >settings
    starts_with 'const fs = require("fs"); fs.writeFileSync("logs/a", ""); fs.writeFileSync("b", "");
        process.env.KEY = fs.readFileSync("settings"); fs.mkdirSync(__dirname + "/var/run", { recursive: true })'
    run -1 add .
    has "${lines[-1]}" '--scratch=/app/var'
    run -0 add . --scratch=/app/var --memory-mb=300 --state=no
    same "$(told)" seen
    same "$(grep -cxE 'memory-mb = 300|state = no' /opt/plugins/new.conf)" 2
    ln -s /usr out
    run -1 add . --scratch=/app/out/made
    [[ ! -e /usr/made ]]
}

@test "a manifest that was written first gets its command; --host alone means external" {
    node_project
    manifest new 'profiles = local' 'env = KEY=mine' 'arg = one'
    run -0 add .
    same "$(call tell)" '{"edition":"first","args":["one"],"key":"mine"}'
    mcp-admin remove new
    run -0 --separate-stderr add . --host=www.lab.test
    has "$output" --profile=external
}

@test "--env-file reads a .env however it was saved, and --no-trial is for a server that needs its key" {
    node_project && starts_with 'if (process.env.KEY == "dummy") { console.error("401 invalid key"); process.exit(1) }'
    run -1 add . --env=KEY
    has "${lines[-1]}" --no-trial
    run -0 add . --env=KEY --no-trial
    printf '\xef\xbb\xbf# keys\r\nexport KEY = "a #b \\"c\\"" # mine\r\n\r\nOTHER=  # fill in\r\n' >"$BATS_TEST_TMPDIR/env"
    run -0 add . --env-file="$BATS_TEST_TMPDIR/env"
    same "$(told)" 'a #b "c"'
    grep -qx 'env = OTHER=' /opt/plugins/new.conf
    run -1 add . --env-file=<(printf 'A=1\nhunter2 oops\n')
    has "$output" ':2: this is no variable'
    lacks "$output" hunter2
}

@test "npm: a lock is followed, a folder's own registry is used, and any departure is told" {
    for version in 1.0.0 1.1.0; do
        mkdir $SHELF/npm/$version && echo "{\"name\": \"@our/kit\", \"version\": \"$version\"}" >$SHELF/npm/$version/package.json
    done
    node_project '{dependencies: {"@our/kit": "^1"}}' && starts_with 'process.env.KEY = require("@our/kit/package.json").version'
    echo "registry = $REGISTRY/git/" >$REGISTRIES
    printf '@our:registry=%s/npm/\n//www.lab.test/:_authToken=hunter2\n' $REGISTRY >.npmrc
    jq '{lockfileVersion: 3, packages: {"": ., "node_modules/@our/kit": {version: "1.0.0"}}}' package.json >package-lock.json
    run -0 add .
    has "$output" '.npmrc is not used'
    same "$(told)" 1.0.0
    run ! grep -r hunter2 /opt/plugins/new
    sed -i 's/\^1/^1.1/' package.json
    run -0 add .
    has "$output" 'the lock file does not match package.json'
    mv package-lock.json pnpm-lock.yaml
    run -0 add .
    has "$output" 'npm cannot read pnpm-lock.yaml'
}

@test "npm: an older release that fits this Node is told, and a known server's grants are only suggested" {
    for version in 1 2; do
        mkdir $SHELF/npm/$version && cd $SHELF/npm/$version
        node_project "{name: \"tavily-mcp\", version: \"$version.0.0\", engines: {node: \">=$((version * 90 - 80))\"}}"
    done
    run -0 add npm:tavily-mcp
    has "$output" 'npm took 1.0.0, not the latest, 2.0.0'
    has "$output" '--host=api.tavily.com --env=TAVILY_API_KEY'
    run ! grep -i 'tavily.com\|TAVILY_API_KEY\|external' /opt/plugins/new.conf
}
