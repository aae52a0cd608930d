#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2046,SC2086,SC2153,SC2154
# The advice that no other file follows. Each test meets a fault, does as it is told, and sees it gone.
load ../add-helpers

AUTHORITIES=/etc/ssl/certs/ca-certificates.crt
CONFIG=/home/lab-member/config.json
SITE=/etc/mcp-launcher/site.conf
STATE=/var/lib/mcp-launcher

# told_to TEXT VALUE SOURCE: add fails with that text, and the option that it advises joins $options.
told_to() {
    run -1 add "$3" "${options[@]}"
    options+=("$(advice "$1" '.*\K--[a-z-]+')${2:+=$2}")
}

readmit() { for user in lab-member lab-colleague; do usermod -aG mcp-launch $user; done; }
entries() { jq -n "{mcpServers: $1}" | as_member tee $CONFIG; }
build_with() { /opt/python/bin/uv venv -q --python /usr/bin/python3 && /opt/python/bin/uv pip install -q --no-cache "$1"; }
reaches() { launch "$1" new <<<"$REACH tcp,$2,7000" 2>/dev/null | grep -q open; }

@test "setup mends the accounts, folders, launcher and rules that doctor sends to it, and usermod admits a user" {
    undo readmit
    undo ip6tables -D OUTPUT -o eth0 -j ACCEPT
    undo chmod 755 /opt && chmod 777 /opt
    run -1 mcp-admin setup
    advice 'mend the cause' 'run setup again'
    mend=$(advice 'can change /opt' 'chmod \S+')
    $mend /opt

    userdel mcp-disconnected && groupdel mcp-launch && usermod -u 64000 mcp-external && chmod 755 "$LAUNCHER"
    run -1 mcp-admin set sh --nice=1
    unready=$output
    mv /opt/plugins{,.kept} && undo sh -c 'rm -rf /opt/plugins; mv /opt/plugins.kept /opt/plugins'
    iptables -t mangle -D MCP-EXTERNAL -d 10.0.0.0/8 -g MCP-REFUSE
    ip6tables -I OUTPUT -o eth0 -j ACCEPT && ip6tables -t mangle -D POSTROUTING -j MCP-LAUNCHER
    run -1 mcp-admin doctor
    advice 'has uid 64000' 'remove it and'
    userdel mcp-external
    output+=$'\n'$unready
    obey 'mcp-disconnected is missing from '{passwd,group} 'has uid 64000' {mcp-launch,/opt/plugins}' is missing' \
        'lacks the setuid bit' 'have been changed' 'comes before ours' 'does not lead to our chains' 'not set up' 2>ready
    run -0 mcp-admin set weather --nice=1
    run -126 as_member env mcp-launcher --profile=local --plugin=weather </dev/null
    run -0 mcp-admin doctor
    has "$(<ready)" "$(advice 'has no members' "sudo [^']*")"
    obey 'has no members'
    launch local weather </dev/null
}

@test "the commands that doctor advises for an override, a nosuid mount, a manifest, a library, a proxy and stale rules" {
    upset_rules() { iptables -I OUTPUT -o eth0 -j ACCEPT && echo nameserver $1 >/etc/resolv.conf; }
    undo sh -c "sed -i /^allow/d $SITE; iptables -F OUTPUT; echo nameserver 127.0.0.53 >/etc/resolv.conf; $HELPERS/firewall load"
    upset_rules 10.77.0.1
    undo dpkg-statoverride --quiet --force-all --remove "$LAUNCHER"
    dpkg-statoverride --update --add root mcp-launch 750 "$LAUNCHER"
    mount --bind -o nosuid /usr/local/bin /usr/local/bin && undo umount /usr/local/bin
    manifest pong 'env = KEY=hunter2' && chmod 644 /opt/plugins/pong.conf
    manifest sh 'profiles = external' 'proxy = 10.77.0.1:3128'
    mkdir /opt/plugins/new && install -m 640 -g mcp-disconnected /opt/plugins/pong.so /opt/plugins/new/plugin.so
    manifest new 'profiles = disconnected'
    run -1 mcp-admin doctor
    advice 'can never reach' "(?<=put ')[^']*" >>$SITE
    mend=$(advice 'no library that all can read' "(?<=run ')[^']*")
    $mend /opt/plugins/new/plugin.so
    obey 'is nosuid' 'dpkg-statoverride says' 'others can read it' 'can never reach'
    # That ran setup, which would hide whether the load does anything.
    reload=$(advice 'comes before ours' "(?<=')/[^']* load")
    same "$(advice 'resolvers: stale' "(?<=')/[^']* load")" "$reload"
    upset_rules 127.0.0.53 && $reload
    run -0 mcp-admin doctor lab-member
    lacks "$output" 'can never reach'
}

@test "the sysctl that doctor advises allows user namespaces" {
    # Each user namespace has this limit to itself, so the host's is not touched.
    unshare --user sh -c 'until grep -q . /proc/self/gid_map; do sleep 0.05; done; exec bash -ec "$0"' "$(declare -f advice obey sudo)"'
        echo 0 >/proc/sys/user/max_user_namespaces
        output=$(mcp-admin doctor) || true
        obey "user namespaces: denied"
        mcp-admin doctor | grep "^ok    user namespaces"' 3>&- &
    launcher=$!
    started+=("$launcher")
    eventually test ! "/proc/$launcher/ns/user" -ef /proc/self/ns/user
    for map in uid_map gid_map; do echo '0 0 65536' >"/proc/$launcher/$map"; done
    ended 0
}

@test "the commands that set, hosts, serve and upgrade advise" {
    install -m 644 /opt/plugins/{sh,new}.so && manifest new 'profiles = external' && chmod g+w /opt/plugins/new.conf
    run -1 mcp-admin hosts new --keep
    mend=$(advice 'can change' 'chmod \S+')
    $mend /opt/plugins/new.conf
    run -1 mcp-admin hosts new --keep
    obey 'has no * line'
    reaches external www.lab.test
    run -0 mcp-admin hosts new --keep --yes

    run -0 mcp-admin set new --unset=host
    option=$(advice 'it may reach all' '--profile=\w+')
    reaches external other.lab.test
    mcp-admin set new $option
    run ! reaches external other.lab.test

    manifest new 'profiles = external' 'proxy = 10.77.0.1:3128'
    run -0 mcp-admin set new --unset=proxy --host=www.lab.test:7000
    option=$(advice 'it could reach every name' '--host=\S+')
    run ! reaches external other.lab.test
    eval "mcp-admin set new $option"
    reaches external other.lab.test

    run -0 mcp-admin set new --unset=host --host=lan.lab.test:7000
    obey 'can never reach'
    reaches local lan.lab.test

    pretend_systemd && undo gpasswd -d lab-stranger mcp-launch
    run -1 mcp-admin serve new --user=lab-stranger
    run -1 obey 'could not launch it'
    obey 'is not in mcp-launch'
    run -0 mcp-admin serve new --user=lab-stranger

    run -1 mcp-admin upgrade new
    obey 'no recorded source'
    run -0 mcp-admin upgrade new
}

@test "the commands that the mounter advises, and the options for a variable" {
    install -m 644 /opt/plugins/{sh,new}.so && manifest new 'profiles = disconnected'
    folder /srv/roots && touch /srv/roots/file
    run -1 mcp-admin set new --ro-share=/srv/roots
    mcp-admin set new "--$(advice 'belongs to root' ro-bind)=/srv/roots"
    launch disconnected new <<<'cat /srv/roots/file'

    folder /srv/mine && chown lab-member /srv/mine && mcp-admin set new --share=/srv/mine
    $HELPERS/shares drop && rm -r $STATE/disconnected
    run -125 $HELPERS/shares sync
    obey 'cannot make'
    launch disconnected new <<<'touch /srv/mine/file'

    echo KEY | install -o lab-member /dev/stdin /srv/mine/env
    run -1 mcp-admin set new --env-file=/srv/mine/env
    advice 'its bare KEY' 'given a value' && echo KEY=theirs >/srv/mine/env
    mcp-admin set new --env-file=/srv/mine/env
    same "$(KEY=mine launch disconnected new <<<'echo $KEY')" theirs
    run -0 mcp-admin set new --env-file=/dev/stdin <<<$'KEY\nOTHER=1'
    has "$output" 'has no value for KEY, so'
    run -0 mcp-admin set new --env=KEY=hunter2
    run -0 mcp-admin set new "$(advice 'on a command line' '--[a-z-]+')=/dev/stdin" <<<KEY=sesame
    lacks "$output" 'on a command line'
    same "$(launch disconnected new <<<'echo $KEY')" sesame
}

@test "what is advised for a file system without id maps, with or without ACLs, lets the plugin write there" {
    install -m 644 /opt/plugins/{sh,new}.so && manifest new 'profiles = disconnected'
    folder /srv/work && mount -t ramfs -o mode=755 none /srv/work && undo umount /srv/work && chown lab-member /srv/work
    run -1 mcp-admin set new --share=/srv/work
    advice 'cannot map ids' "use bind, and let the profile's group write it"
    chgrp mcp-disconnected /srv/work && chmod g+w /srv/work && mcp-admin set new --bind=/srv/work
    launch disconnected new <<<'touch /srv/work/file'

    umount /srv/work && mount -t tmpfs -o mode=755 none /srv/work && chown lab-member /srv/work
    run ! launch disconnected new <<<'touch /srv/work/file'
    USER=lab-member sh -ec "$(grep '^setfacl -R' /usr/local/share/man/man5/mcp-manifest.5)"
    launch disconnected new <<<'touch /srv/work/file'
}

@test "the commands that import advises" {
    undo sh -c "rm -f $CONFIG*; mcp-admin remove --purge left"
    folder /srv/js && cd /srv/js && node_project && folder /srv/data && touch /srv/data/db && chown lab-member /srv/data
    starts_with 'require("fs").readFileSync(process.argv[2])'
    entries '({command: "node", args: ["/srv/js/server.js", "/srv/data/db"]} |
        {left: ., file: (.envFile = ".env"), wrapped: {command: "env", args: [.command, .args[]]}})'
    run -0 mcp-admin import --yes $CONFIG
    for reason in envFile 'what env starts'; do advice "$reason" "use 'mcp-admin add'"; done
    command=$(advice 'in no folder' "(?<=')mcp-admin add")
    run -0 $command left . --as-is --share=/srv/data -- /srv/data/db

    starts_with 'require("child_process").execSync("socat -u /dev/null TCP:www.lab.test:443")'
    entries '{new: {command: "node", args: ["/srv/js/server.js"]}}'
    undo readmit && gpasswd -d lab-member mcp-launch
    run -1 mcp-admin import --yes $CONFIG
    obey 'could not launch these'
    run -0 mcp-admin import --yes $CONFIG
    launch external new </dev/null
    obey 'may reach any host' <<<y
    same "$(grep ^host /opt/plugins/new.conf)" 'host = www.lab.test'
}

@test "the options that a trial and a call advise" {
    node_project && starts_with 'if (parseInt(process.versions.node) < 23) throw Error("this requires Node 23");
        require("child_process").execSync("socat -u /dev/null TCP:v4.lab.test:443");
        require("fs").writeFileSync("big", Buffer.alloc(2e6))'
    options=(--as-is --file-size-mb=1 --runtime=/opt/runtimes/node21)
    told_to 'a newer Node' /opt/runtimes/node23 .
    run -1 add . "${options[@]}"
    advice 'use a network' 'see --profile and --host'
    options+=(--profile=external --host=v4.lab.test)
    told_to 'raise --file-size-mb' 3 .
    run -0 add . "${options[@]}"

    starts_with 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1300)' && cp server.js /opt/plugins/new
    run -1 mcp-admin call new --time-limit=1
    mcp-admin call new "$(advice 'did not answer' '--[a-z-]+')=60"
}

@test "the options and sources that add advises for what it cannot take as it is" {
    truncate -s 2M big.so
    options=(--no-trial --size-limit=1)
    told_to 'is too large' 3 big.so
    run -0 add big.so "${options[@]}"
    mcp-admin remove new
    echo '#!/bin/sh' 1<>big.so && mv big.so big
    options=(--no-trial --size-limit=1)
    told_to 'do not fit' 3 big
    run -0 add big "${options[@]}"

    rm big && touch tiny.js
    run -2 add tiny.js
    advice 'for a script' 'give --entry and a folder of its own'
    run -1 add git:.
    advice 'not the top of a repository' 'leave out git:'
    options=(--no-trial)
    told_to 'it has no package.json' '' .
    told_to 'no index.js to start' tiny.js .
    run -0 add . "${options[@]}"
}

@test "--as-is takes a Node project that needs pnpm and a network" {
    sent() { run -1 add "$2" --ignore-scripts && option=$(advice "$1" '--as-is --entry=FILE'); }
    fetch='socat -u /dev/null TCP:203.0.113.10:443'
    mkdir app && (cd app && node_project "{scripts: {build: \"$fetch\"}}")
    sent 'a build has no network' app
    (cd app && node_project "{scripts: {build: \"pnpm build && $fetch\"}}")
    sent 'a tool other than npm' app
    echo packages: >pnpm-workspace.yaml && commit first
    sent 'part of a pnpm workspace' 'git:.#subdirectory=app'
    run -0 add . ${option/FILE/app/server.js}
}

@test "a Node package gets the npm and the grants that it is advised" {
    mkdir $SHELF/npm/known && cd $SHELF/npm/known
    node_project '{name: "tavily-mcp"}'
    npm=$(command -v npm) && mv $npm $npm.away && undo mv $npm.away $npm
    options=(--ignore-scripts --no-trial)
    told_to 'npm is not in /usr' /opt/runtimes/node22 npm:tavily-mcp
    grants=$(advice 'usually added with' '(?<=with ).*(?=;)')
    run -0 add npm:tavily-mcp "${options[@]}" $grants
    lacks "$output" 'usually added with'
}

@test "the sources and options that a Python project is advised" {
    project() { printf '[project]\nname = "top"\nversion = "1"\n%s\n' "${1-}" >app/pyproject.toml && commit "${1-any}"; }
    wheel $SHELF/pypi kit 1.0 py3-none-any 'Requires-Python: >=3.14'
    mkdir app && touch app/start.py && echo kit >kit.txt && echo '-r ../kit.txt' >app/requirements.txt
    echo 3.14 >app/.python-version && project
    run -1 add app
    advice "is not among the project's files" 'git:URL#subdirectory=PATH'
    run -1 add git:.
    source=$(advice 'no project at its top' "git:URL[^']+") && source=${source/URL/.}
    run -1 add $source
    advice '.python-version asks' 'see --runtime'
    advice 'another Python' --runtime=PREFIX
    project 'requires-python = ">=3.14"'
    options=(--no-trial --entry=start.py)
    told_to 'no Python here' /opt/python $source
    run -0 add $source "${options[@]}"
    lacks "$output" .python-version
    mcp-admin remove new

    /opt/python/bin/uv venv -q --python /opt/python/bin/python3
    options=(--as-is --no-trial)
    told_to 'its environment uses' /opt/python .
    told_to 'say what to start' app/start.py .
    run -0 add . "${options[@]}"
}

@test "a project and a package get the newer Node that they are advised" {
    for version in 1 2; do
        mkdir $SHELF/npm/$version && cd $SHELF/npm/$version
        node_project "{version: \"$version.0.0\", engines: {node: \">=$((21 + version))\"}}"
    done
    older=(--ignore-scripts --no-trial --runtime=/opt/runtimes/node22)
    run -0 add npm:tiny "${older[@]}"
    run -0 add npm:tiny "${older[@]}" "$(advice 'npm took 1.0.0, not the latest' --runtime)=/opt/runtimes/node23"
    has "$output" 'added new from npm:tiny 2.0.0'

    echo engine-strict=true >.npmrc
    options=("${older[@]}")
    told_to 'another version of Node' /opt/runtimes/node23 .
    run -0 add . "${options[@]}"
}

@test "--as-is takes what needs pnpm's protocols, workspace or lock file" {
    # as_is TEXT FILE: follows that advice, and so gets the kit that was installed here.
    as_is() {
        local option
        option=$(advice "$1" '--as-is --entry=FILE')
        add . ${option/FILE/$2} --no-trial && same "$(kit_version)" 1.0.0
    }
    kit_version() { jq -r .version /opt/plugins/new/node_modules/kit/package.json; }
    for version in 1 2; do
        mkdir $SHELF/npm/$version && (cd $SHELF/npm/$version && node_project "{name: \"kit\", version: \"$version.0.0\"}")
    done
    node_project '{dependencies: {kit: "*"}}' && touch pnpm-lock.yaml
    run -0 add . --ignore-scripts --no-trial
    same "$(kit_version)" 2.0.0
    mkdir node_modules && cp -r $SHELF/npm/1 node_modules/kit
    as_is 'npm cannot read pnpm-lock.yaml' server.js

    mcp-admin remove new && node_project '{dependencies: {kit: "workspace:*"}}'
    run -1 add . --ignore-scripts
    as_is 'only pnpm or Yarn' server.js

    mcp-admin remove new && node_project '{main: "built.js"}' && echo packages: >pnpm-workspace.yaml
    run -1 add . --ignore-scripts
    cp server.js built.js
    as_is 'npm cannot build a pnpm workspace' built.js
}

@test "a Python package gets the uv and the newer Python that it is advised" {
    # The real uv, where its own wheel has it.
    wheel $SHELF/pypi uv 1.0
    /usr/bin/python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1]) as old, zipfile.ZipFile("uv.whl", "w") as new:
    for name in "METADATA", "WHEEL", "RECORD": new.writestr(f"uv-1.0.dist-info/{name}", old.read(f"uv-1.0.dist-info/{name}"))
    new.write("/opt/python/bin/uv", "uv-1.0.data/scripts/uv")' $SHELF/pypi/uv-*.whl
    mv uv.whl $SHELF/pypi/uv-*.whl
    wheel $SHELF/index/all kit 1.0 && wheel $SHELF/index/all kit 2.0 py3-none-any 'Requires-Python: >=3.14'
    echo "pypi-index-url = $REGISTRY/index/all/" >$REGISTRIES

    # The operator installs it in their own home, which is not on sudo's PATH.
    undo rm -rf /home/lab-member/.{local,cache}
    export SUDO_USER=lab-member
    run -1 mcp-admin add new pypi:kit
    mend=$(advice 'needs uv' "(?<=')pipx [^']*")
    as_member env -C / HOME=/home/lab-member PIP_INDEX_URL=$REGISTRY/pypi/ PIP_CERT=$AUTHORITIES $mend
    run -0 mcp-admin add new pypi:kit --no-trial
    run -0 mcp-admin add new pypi:kit --no-trial "$(advice 'uv took 1.0, not the latest' --runtime)=/opt/python"
    has "$output" 'added new from pypi:kit 2.0'
}

@test "what a project of Poetry's or Pipenv's is advised gives it its versions" {
    has_kit() { [[ -d $(echo /opt/plugins/new/.venv/lib/*/site-packages/kit-$1.dist-info) ]]; }
    # Pipenv fails on an empty CI.
    export CI=true REQUESTS_CA_BUNDLE=$AUTHORITIES XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache
    index=$REGISTRY/index/all/ && echo "pypi-index-url = $index" >$REGISTRIES
    wheel $SHELF/index/all kit 1.0 && echo 'import kit; kit.main()' >start.py
    options=(--entry=start.py --no-trial)
    printf '%s\n' '[tool.poetry]' 'name = "top"' 'version = "1"' 'description = ""' 'authors = []' \
        'dependencies = { python = "^3.11", kit = { version = "*", source = "lab" } }' \
        "source = [{ name = 'lab', url = '$index' }]" >pyproject.toml
    run -1 add . "${options[@]}"
    lock=$(advice 'only Poetry' "(?<=run ')[^']*")
    option=$(advice 'only Poetry' '--as-is --entry=FILE')
    build_with $SHELF/index/all/kit-*
    run -0 add . ${option/FILE/start.py}
    mcp-admin remove new && rm -r .venv
    POETRY_VIRTUALENVS_CREATE=false $lock
    wheel $SHELF/index/all kit 2.0
    run -0 add . "${options[@]}"
    has_kit 1.0

    rm pyproject.toml poetry.lock && echo kit >requirements.txt && printf '[packages]\nkit = "*"\n' >Pipfile
    jq -n --arg url $index '{_meta: {sources: [{name: "lab", url: $url, verify_ssl: true}]},
        default: {kit: {version: "==1.0"}}, develop: {}}' >Pipfile.lock
    run -0 add . "${options[@]}"
    has_kit 2.0
    mend=$(advice 'Pipfile.lock is not read' "(?<=run ')[^']*")
    eval "$mend"
    run -0 add . "${options[@]}"
    has_kit 1.0
    lacks "$output" 'Pipfile.lock is not read'
}

@test "--as-is takes a project whose dependency comes over ssh" {
    # The lab has no ssh server to refuse a key, and the advice is the same without a client.
    if ssh=$(command -v ssh); then mv $ssh $ssh.away && undo mv $ssh.away $ssh; fi
    echo 'kit @ git+ssh://git@www.lab.test/kit' >requirements.txt && echo 'import kit; kit.main()' >start.py
    run -1 add . --entry=start.py
    option=$(advice 'comes over ssh' '--as-is --entry=FILE')
    wheel $SHELF/pypi kit 1.0 && build_with $SHELF/pypi/kit-*
    run -0 add . ${option/FILE/start.py}
}

@test "a member of a uv workspace is taken from its whole repository" {
    mkdir app kit && touch app/start.py kit/kit.py
    printf '%s\n' '[tool.uv.workspace]' 'members = ["app", "kit"]' >pyproject.toml
    printf '%s\n' '[project]' 'name = "kit"' 'version = "1"' '[tool.uv]' 'package = false' >kit/pyproject.toml
    printf '%s\n' '[project]' 'name = "app"' 'version = "1"' 'dependencies = ["kit"]' \
        '[tool.uv.sources]' 'kit = { workspace = true }' >app/pyproject.toml
    commit first
    run -1 add app --entry=start.py --no-trial
    run -0 add "git:.#$(advice 'is in no workspace here' subdirectory=)app" --entry=start.py --no-trial
}

@test "add takes the Python servers that import leaves, and client-config the file that it cannot edit" {
    toml=${CONFIG%json}toml && undo sh -c "rm -f $CONFIG* $toml*"
    folder /srv/servers && mkdir /srv/servers/{env,py,js} && wheel $SHELF/pypi kit 1.0
    /opt/python/bin/uv venv -q --python /usr/bin/python3 /srv/servers/env/.venv
    echo 'import kit; kit.main()' >/srv/servers/py/start.py && echo kit >/srv/servers/py/requirements.txt
    entries '({command: "/srv/servers/env/.venv/bin/python"} |
        {module: (.args = ["-m", "kit"]), apart: (.args = ["/srv/servers/py/start.py"])})'
    run -0 mcp-admin import --yes $CONFIG
    for_module=$(advice 'which package it is from' "(?<=use ')[^']*")
    for_script=$(advice 'not in one folder' "(?<=use ')[^']*")
    PATH=$PATH:/opt/python/bin
    $for_module new pypi:kit
    mcp-admin remove --purge new
    $for_script new /srv/servers/py --entry=start.py
    mcp-admin remove --purge new

    # As nan equals nothing, the edited file cannot be shown to hold the same.
    (cd /srv/servers/js && node_project)
    printf '%s\n' '[mcp_servers.new]' 'command = "node"' 'args = ["/srv/servers/js/server.js"]' 'tool_timeout_sec = nan' |
        as_member tee $toml
    run -1 mcp-admin import --yes $toml
    command=$(advice 'without harm' "(?<=use ')[^']*")
    $command --client=codex new | as_member tee $toml
    run -0 mcp-admin import --yes $toml
    has "$output" 'new: stays as it is: it is sandboxed already'
}

@test "the dashes that add advises, and adding again where rollback or doctor says so" {
    node_project && starts_with 'process.env.KEY = process.argv[2]'
    run -2 add . word --as-is
    again=(add . --as-is --no-trial "$(advice "the server's arguments" '(?<=go after )-+')" word)
    "${again[@]}"

    # import advises its arguments as options.
    add . --as-is --no-trial --arg=-- --arg=word
    same "$(told args[0])" --
    run -2 add . --build-env=--

    mcp-admin remove new && "${again[@]}"
    run -1 mcp-admin rollback new
    advice 'no earlier version' 'add the one that you want'
    sed -i s/first/older/ server.js && "${again[@]}"
    same "$(call tell | jq -r '.key + " " + .edition')" 'word older'

    for damage in 'rm /opt/plugins/new/.mcp-start' 'ln -sfn absent /opt/plugins/new'; do
        $damage
        run -1 mcp-admin doctor
        advice 'FAIL  plugin new' 'add the plugin again'
        "${again[@]}"
        run -0 mcp-admin doctor
    done
}

@test "the prefix, the clone and the proxy that add advises for a source that it cannot get" {
    options=(--as-is --no-trial)
    mkdir $SHELF/npm/tiny && cd $SHELF/npm/tiny && node_project && commit first
    run -2 add tiny
    run -0 add "$(advice 'for a package' npm:)tiny" --no-trial --ignore-scripts
    mcp-admin remove new

    run -2 add "git:ssh://www.lab.test$PWD"
    advice 'git: takes' 'clone any other yourself'
    serve_repository . tiny
    run -0 add git:$SHELF/git/tiny "${options[@]}"
    mcp-admin remove new

    # Only a proxy out there can still reach the repository.
    closed=(INPUT -i eth0 -p tcp --dport 8443 -j REJECT --reject-with tcp-reset)
    world iptables -A "${closed[@]}" && undo world iptables -D "${closed[@]}"
    ip netns exec world /usr/bin/python3 <(sed s/far.lab/v4.lab/ "$SOURCE/tests/lab/proxy.py") 203.0.113.11 3128 3>&- &
    started+=($!)
    run -1 add git:https://v4.lab.test:8443/git/tiny "${options[@]}"
    variable=$(advice 'a host did not answer' '(?<=or set )\w+')
    eventually sh -c "$REACH connect,203.0.113.11,3128 | grep -q open"
    export "$variable=http://203.0.113.11:3128"
    run -0 add git:https://v4.lab.test:8443/git/tiny "${options[@]}"
}

@test "a plugin of another kind is added afresh" {
    node_project && add . --as-is --no-trial
    run -1 add /opt/plugins/pong.so --no-trial
    obey 'another kind of plugin'
    run -0 add /opt/plugins/pong.so --no-trial
}

@test "a saved line that is in the way goes as advised" {
    node_project && add . --as-is --no-trial --scratch=/app/data && touch data
    run -1 mcp-admin upgrade new --yes
    obey 'is no folder'
    run -0 mcp-admin upgrade new --yes

    project=/home/lab-member/project && folder $project && mkdir $project/.git && chown -R lab-member: $project
    mcp-admin set new --share=$project:/project --protect=/project/.git && rm -r $project
    run -1 mcp-admin set new --memory-mb=600
    run -0 mcp-admin set new --memory-mb=600 $(advice 'takes that line away' '--unset=\S+')
}

@test "a copy that is slow gets the time that it is advised" {
    printf '%s\n' '#!/bin/sh' '[ "$1" != --extract ] || [ ! -d /mcp-add ] || sleep 2' 'exec /usr/bin/tar "$@"' |
        install /dev/stdin /usr/local/bin/tar
    undo rm /usr/local/bin/tar
    node_project && options=(--as-is --no-trial --time-limit=1)
    told_to 'the copy took too long' 60 .
    run -0 add . "${options[@]}"
}

@test "import takes the config of anyone whom the launcher's mode admits" {
    config=/home/lab-stranger/config.json launcher=/usr/local/bin/mcp-launcher
    folder /srv/tool && (cd /srv/tool && node_project) && undo sh -c "rm -f $config*; chmod 4750 $launcher"
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/tool/server.js"]}}}' | as_user lab-stranger tee $config
    run -1 mcp-admin import --yes $config
    has "$output" 'usermod -aG mcp-launch lab-stranger'
    chmod 4755 $launcher
    run -0 mcp-admin import --yes $config
}

@test "hosts --keep opens no network unasked to a plugin that names no profile" {
    cp /opt/plugins/pong.so /opt/plugins/new.so
    run -1 mcp-admin hosts new --keep
    mend=$(advice 'names no profile' "(?<=')sudo [^']*")
    ${mend/PROFILE/disconnected}
    run -1 mcp-admin hosts new --keep
    has "$output" 'has no network'
}

@test "a plugin that closes its share gets no advice to drop what protects it" {
    project=/home/lab-member/project && folder $project && mkdir $project/.git && chown -R lab-member: $project
    node_project && add . --as-is --no-trial --share=$project:/project --protect=/project/.git
    mcp-admin exec new -- chmod 600 /project
    for command in 'set new --memory-mb=600' 'upgrade new' doctor; do
        run -1 mcp-admin $command
        has "$output" "$project is closed"
        lacks "$output" --unset && lacks "$output" 'drop the line'
    done
    as_member $(advice 'is closed' 'chmod \S+') $project
    run -0 mcp-admin set new --memory-mb=600
    run -1 mcp-admin exec new -- touch /project/.git/hook
    run -0 mcp-admin exec new -- touch /project/file
}

@test "each workspace that is gone is named with the option that takes it away" {
    folder /srv/one && folder /srv/two
    node_project && add . --as-is --no-trial --ro-bind=/srv/one --ro-bind=/srv/two && rmdir /srv/one /srv/two
    options=(--memory-mb=600)
    for gone in /srv/one /srv/two; do
        run -1 mcp-admin set new "${options[@]}"
        options+=("$(advice "cannot open $gone" '--unset=\S+')")
    done
    run -0 mcp-admin set new "${options[@]}"
}

@test "hosts are learnt as advised beside the profile disconnected, whose loss is told" {
    node_project && add . --as-is --no-trial
    for profiles in disconnected,external external,disconnected; do
        mcp-admin set new --profiles=$profiles
        run -1 mcp-admin hosts new --keep
        run -0 obey 'takes no host'
        has "$output" '--profile=disconnected is now refused'
        run -1 mcp-admin hosts new --keep
        has "$output" 'has reached no host yet'
        mcp-admin set new --unset=host
    done
    mcp-admin set new --profiles=external,disconnected
    run -0 mcp-admin set new --host=example.test
    has "$output" '--profile=disconnected is now refused'
}

@test "a plugin that loses its hosts is disconnected as advised, whatever else it has of the network" {
    node_project && add . --as-is --no-trial
    for option in --memory-mb=600 --listen=7300 --proxy=localhost:3128; do
        mcp-admin set new --profile=local --host=localhost:7000 $option
        run -0 mcp-admin set new --unset=host
        obey 'to allow nothing'
        launch disconnected new --dry-run
    done
}

@test "the umount that remove advises takes a covered mount and a moved one too" {
    node_project && add . --as-is --no-trial
    inner=$(realpath /opt/plugins/new)/outer/inner
    folder /srv/early && mount -t tmpfs none /srv/early
    mkdir -p $inner && mount -t tmpfs none $inner && mount -t tmpfs none ${inner%/*}
    mkdir ${inner%/*}/moved && mount --move /srv/early ${inner%/*}/moved
    run -1 mcp-admin remove new
    obey 'something is mounted'
    run -0 mcp-admin remove new
}

@test "a native version comes back as advised from under a command with arguments" {
    cp /opt/plugins/pong.so plugin.so && add . --no-trial && rm plugin.so && node_project
    run -0 mcp-admin upgrade new --yes --as-is --no-trial -- one
    lacks "$output" rollback
    run -1 mcp-admin rollback new
    obey 'takes no arguments'
    run -0 mcp-admin rollback new
    launch disconnected new </dev/null
}

@test "hosts --keep advises no profile that a socket rules out" {
    folder /srv/sockets
    node_project && add . --as-is --no-trial --profiles=disconnected,external --socket=/srv/sockets
    run -1 mcp-admin hosts new --keep
    has "$output" 'has no network'
    mcp-admin set new --profiles=disconnected,external,local
    run -1 mcp-admin hosts new --keep
    obey 'takes no host'
    launch local new --dry-run
}

@test "a team's source that was named by a link is upgraded with the team's rights, and no more" {
    groupadd team && undo groupdel team && folder /srv/team
    mkdir /srv/team/code && cd /srv/team/code && node_project && ln -s code /srv/team/current
    chgrp -hR team /srv/team && chmod -R g+w,o-rwx /srv/team
    add /srv/team/current --as-is --no-trial && echo // >>server.js
    run -0 mcp-admin upgrade new --yes
    has "$output" upgraded
    chgrp root . && chmod 700 .
    run -1 mcp-admin upgrade new --yes
    has "$output" 'is closed to'
}

# Last, as it leaves the lab with another build.
@test "the make that setup and doctor advise adopts an account's uid" {
    usermod -u 64000 mcp-external && groupmod -g 64000 mcp-external
    run -1 mcp-admin setup
    mend=$(advice 'has id 64000' "(?<=rebuild with ')[^']*")
    run -1 mcp-admin doctor
    for kind in uid gid; do same "$(advice "has $kind 64000" "(?<=rebuild with ')[^']*")" "$mend"; done
    cd "$SOURCE" && $mend -s -j"$(nproc)" install
    # The records of hosts that the tests above left are still the old uid's.
    run mcp-admin doctor
    ((status == 0)) || obey "is not mcp-external's"
    run -0 mcp-admin doctor
    same "$(jailed external 'id -u')" 64000
}

@test "a project that lies deeper in its source is named as the command that was run takes it" {
    next() { eval "printf %s $(advice 'no project at its top' "(?:as|add) \K(?:'|--|/).*" | sed "s|URL|${1-}|")"; }
    publish() { rm -rf $SHELF/git/tiny && serve_repository . tiny; }
    node_project && commit first && publish
    undo mcp-admin remove --purge folder near far
    mcp-admin add folder . && mcp-admin add near git:.#main && mcp-admin add far git:$REGISTRY/git/tiny#main
    mkdir 'in here' && mv server.js package.json 'in here' && commit second && publish
    run -1 add "$PWD"
    run -0 add "$(next)"
    for name in folder near; do
        run -1 mcp-admin upgrade $name --yes
        run -0 mcp-admin upgrade $name --yes "$(next "$PWD")"
    done
    run -1 mcp-admin upgrade far --yes
    advice 'no project at its top' 'under a new name'
    run -0 add "$(next $REGISTRY/git/tiny)" --keep-homes
    has "$output" '#main&subdirectory=in here'
}

@test "import's advice on a password fits the config" {
    undo sh -c "rm -f $CONFIG*; mcp-admin remove --purge locked"
    mkdir -p $SHELF/git && node_project '{bin: {kit: "server.js"}}' && commit first
    serve_repository . tiny
    from() { entries "{locked: {command: \"uvx\", args: [\"--from\", \"$1\", \"kit\"]}}"; }
    from git+$REGISTRY/private/git/tiny
    run -1 mcp-admin import --yes $CONFIG
    advice 'wants a password' 'their own USER:PASSWORD@ before the host'
    from git+https://user:sesame@www.lab.test:8443/private/git/tiny
    run -0 mcp-admin import --yes $CONFIG
    from https://user:sesame@www.lab.test/kit.whl
    run -0 mcp-admin import --dry-run $CONFIG
    has "$output" 'is at a URL'
    lacks "$output" sesame
}

@test "shares that nest are told as such in either order" {
    mine=/home/lab-member && undo rm -rf $mine/docs
    as_member mkdir -p $mine/docs/inner
    for pair in docs:docs/inner docs/inner:docs; do
        add /opt/plugins/sh.so --no-trial --share=$mine/${pair%:*}:/one
        run -1 mcp-admin set new --share=$mine/${pair#*:}:/other
        advice nests 'drop one'
        run -0 mcp-admin set new --unset=share --share=$mine/${pair#*:}:/other
        mcp-admin remove new
    done
}

@test "neither a link nor a dependency is advised as the project, and an odd name is spelt out" {
    mkdir -p node_modules/dep .tool a/b/deep $'two\nlines' && ln -s a/b/deep link
    for one in node_modules/dep .tool a/b/deep $'two\nlines'; do (cd "$one" && node_project); done
    run -1 add .
    advice 'no package.json' --as-is
    mv a/b/deep $'caf\xe9'
    run -1 add .
    eval "run -0 add $(advice 'no project at its top' 'as \K.*')"
}

@test "an upgrade that fails does not advise an add under its own name" {
    node_project && add .
    node_project '{dependencies: {kit: "workspace:*"}}'
    run -1 mcp-admin upgrade new
    has "$output" 'use a new name'
    run -1 add .
    lacks "$output" 'use a new name'
}

@test "a project's long text cannot break up the advice that an upgrade must warn about" {
    node_project && add .
    for length in $(seq 880 9 970); do
        node_project "{dependencies: {$(printf "%0${length}d" 0 | tr 0 k): \"workspace:*\"}}"
        run -1 mcp-admin upgrade new
        has "$output" 'use a new name'
    done
}

@test "a submodule's want of a password is not blamed on its repository, and a clone with both does" {
    mkdir inner top && (cd inner && touch file && commit first)
    serve_repository inner inner
    cd top && node_project && git init -q -b main
    git -c protocol.file.allow=always submodule -q add ../inner inner
    git config -f .gitmodules submodule.inner.url $REGISTRY/private/git/inner && commit first
    serve_repository . top
    run -1 add git:$REGISTRY/git/top
    advice 'a submodule wants' 'clone both'
    lacks "$output" USER:PASSWORD
    git clone -q . ../clone && cd ../clone
    run -1 add git:.
    advice 'must hold that submodule' .git/modules
    git config submodule.inner.url $SHELF/git/inner && git worktree add -q ../worktree
    for tree in ../worktree .; do
        git -C $tree -c protocol.file.allow=always submodule -q update --init
        run -0 add git:$tree --keep-homes
    done
}

@test "import's advice on a project that lies deeper keeps the ref" {
    undo sh -c "rm -f $CONFIG*; mcp-admin remove --purge deep"
    mkdir sub && (cd sub && node_project) && commit first && git branch stable/1 && pin=$(git rev-parse HEAD)
    touch later && commit second && serve_repository . tiny
    from() { entries "{deep: {command: \"uvx\", args: [\"$1\"]}}"; }
    from git+$REGISTRY/git/tiny@refs/heads/stable/1
    run -1 mcp-admin import --yes $CONFIG
    from "$(advice 'no project at its top' 'git\S+' | sed "s|URL|$REGISTRY/git/tiny|")"
    run -0 mcp-admin import --yes $CONFIG
    has "$(mcp-admin list)" $pin
}

@test "a lock file that npm cannot read makes add, but not upgrade, advise an add" {
    node_project && touch pnpm-lock.yaml
    run -0 add .
    advice 'npm cannot read' --as-is
    run -0 mcp-admin upgrade new
    has "$output" 'npm cannot read'
    lacks "$output" --as-is
}

@test "a rollback is advised only if the old files had the same manifest" {
    node_project && touch data && add . --as-is && touch more
    run -0 mcp-admin upgrade new
    advice upgraded 'rollback new'
    rm data
    run -0 mcp-admin upgrade new --scratch=/app/data
    lacks "$output" rollback
}

@test "a home that is a link, or another's, is mended as the launcher and doctor advise" {
    add /opt/plugins/sh.so --no-trial && launch disconnected new </dev/null
    home=$(echo $STATE/disconnected/*.new.default)
    folder /srv/disk && mv $home /srv/disk/home && chown -R root: /srv/disk/home && ln -s /srv/disk/home $home
    run -125 launch disconnected new </dev/null
    run -1 $(advice 'cannot make' "(?<='sudo )[^']+")
    advice 'is a link' 'put the folder itself there'
    run -0 mcp-admin set new --profile=external
    lacks "$output" chown
    mcp-admin set new --profile=disconnected
    rm $home && mv /srv/disk/home $home
    run -1 mcp-admin doctor
    obey 'is not mcp-disconnected'
    run -0 launch disconnected new </dev/null
}

@test "a deeper project is not advised while a tool of the source's would then pass for root's" {
    mkdir -p inner bin && (cd inner && node_project)
    PATH=$PATH:$PWD/bin run -1 add .
    advice 'no project at its top' 'no folder on your PATH'
    run -1 add .
    advice 'no project at its top' 'name it as ./inner'
}

@test "a .git that loses its protection, but is still shared, is pointed out" {
    undo rm -rf /home/lab-member/project && as_member mkdir -p /home/lab-member/project/.git
    export SUDO_USER=lab-member
    add /opt/plugins/sh.so --no-trial '--share=~/project:/project' --protect=/project/.git '--share=~/project:/work'
    as_member mkdir -p /home/lab-member/project2/.git && undo rm -rf /home/lab-member/project2
    run -0 mcp-admin set new '--share=~/project2:/project'
    advice 'whose hooks' --protect=/work/.git
    run -0 mcp-admin set new --unset=share=/project --unset=protect=/project/.git
    obey 'whose hooks'
    run -1 mcp-admin exec new -- touch /work/.git/hook </dev/null
    has "$output" 'Read-only'
    run -0 mcp-admin set new '--unset=share=~/project' --unset=protect
    lacks "$output" hooks
}

@test "a denial in a trial advises no set, which would widen the manifest that is saved" {
    node_project && add . --as-is
    starts_with "if (!require('child_process').execSync('$REACH tcp,v4.lab.test,7000').includes('open')) process.exit(1)"
    run -1 mcp-admin upgrade new --yes --profile=local --host=v4.lab.test:7000
    lacks "$(grep denied <<<"$output")" 'mcp-admin set'
    run -0 mcp-admin upgrade new --yes --host=v4.lab.test:7000 "$(advice 'beside that host' '--profile=\w+')"
    lacks "$output" denied
}
