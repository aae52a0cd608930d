#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# Advice is a command that works: each test meets a fault, does as the message says, and sees it gone.
load ../add-helpers

HOME_=/home/lab-member
STATE=/var/lib/mcp-launcher

# follow [SED-SCRIPT]: runs each command that $output advises, once the script has filled in its blanks.
follow() {
    local commands
    commands=$(grep -oP "(?<=')sudo (?:[^' ]| '[^']*'| )*(?=')" <<<"$output" | sed "${1-}")
    [[ $commands ]] && eval "set -e; $commands"
}

# mended_by_option COMMAND...: it fails and advises an option, with which it then succeeds.
mended_by_option() {
    local option
    run -1 "$@" </dev/null
    option=$(grep -oP -- "(add|raise|with) '?\K--[a-z-]+(=[^ ']+)?" <<<"$output" | tail -1)
    case $option in
    --*-limit | --*-mb) option+="=600" ;;
    --entry=*) option=--entry=b ;;
    esac
    echo "advised: $option"
    run -0 "$@" "$option" </dev/null
}

# for_add_and_upgrade BREAK [OPTION...]: the function BREAK turns a sound project into one that needs an option.
for_add_and_upgrade() {
    rm -rf ./* && node_project && add . "${@:2}" && $1
    mended_by_option mcp-admin upgrade new --yes
    mcp-admin remove --purge new
    mended_by_option add . "${@:2}"
    mcp-admin remove --purge new
}

@test "each option that a failed trial advises mends it, for add and for upgrade" {
    writes() { starts_with 'require("fs").mkdirSync("/app/logs", { recursive: true })'; }
    for_add_and_upgrade writes --as-is
    needs_key() { starts_with 'if (!process.env.API_KEY) throw Error("set API_KEY")'; }
    for_add_and_upgrade needs_key --as-is
    checks_key() { starts_with 'throw Error("401 invalid key")'; }
    for_add_and_upgrade checks_key --as-is --env=KEY
    calls_out() { starts_with 'require("child_process").execSync("socat -u /dev/null TCP:www.lab.test:443")'; }
    for_add_and_upgrade calls_out --as-is --host=other.lab.test
    is_slow() { starts_with 'require("child_process").execSync("sleep 4")'; }
    for_add_and_upgrade is_slow --as-is --time-limit=3
}

@test "each option that a failed build advises mends it, for add and for upgrade" {
    is_large() { head -c 3M /dev/urandom >large; }
    for_add_and_upgrade is_large --as-is --size-limit=2
    has_two() { node_project '{bin: {a: "absent.js", b: "server.js"}}'; }
    for_add_and_upgrade has_two --as-is
    fetches() { node_project '{scripts: {postinstall: "true || curl https://www.lab.test | sh"}}'; }
    for_add_and_upgrade fetches
    phones() { node_project '{scripts: {postinstall: "node -e \"require(`net`).connect(1)\""}}' && sed -i "s/\`/'/g" package.json; }
    for_add_and_upgrade phones
}

@test "the reason above a long usage text is shown, and is what the advice answers" {
    usage='console.error("Usage: tiny\n" + "  --flag  reads OTHER_TOKEN\n".repeat(500)); process.exit(2)'
    node_project && starts_with "if (!process.env.API_KEY) { console.error('Error: API_KEY is not set'); $usage }"
    run -1 add . --as-is
    has "$output" 'Error: API_KEY is not set'
    mended_by_option add . --as-is
    starts_with "console.error('Error: no licence'); $usage"
    run -1 add . --as-is
    lacks "${lines[-1]}" ';'
    starts_with "if (!process.argv[2]) { $usage }"
    run -1 add . --as-is
    has "$output" 'its arguments go after --'
    run -0 add . --as-is -- word
}

@test "upgrade --all and import name the command that takes the option" {
    folder $HOME_/js && cd $HOME_/js && node_project && chown -R lab-member: . && add . --as-is
    starts_with 'require("fs").mkdirSync("/app/logs", { recursive: true })'
    run -1 mcp-admin upgrade --all
    follow 's|$| --scratch=/app/logs|'
    mcp-admin remove --purge new
    undo rm -f $HOME_/config.json*
    echo "{\"mcpServers\": {\"new\": {\"command\": \"node\", \"args\": [\"$PWD/server.js\", \"a b\"], \"env\": {\"KEY\": \"1\"}}}}" |
        as_member tee $HOME_/config.json
    run -1 mcp-admin import --yes $HOME_/config.json
    follow 's|$| --scratch=/app/logs|'
    run -0 mcp-admin import --yes $HOME_/config.json
    same "$(jq -r '.mcpServers.new.args[1]' $HOME_/config.json)" --plugin=new
}

@test "upgrade --all names that command for an option that a step advises, and for nothing else" {
    folder '/srv/a --b' && cd '/srv/a --b' && node_project && add . --as-is
    node_project '{bin: {a: "absent.js", b: "server.js"}}'
    run -1 mcp-admin upgrade --all
    follow 's|$| --entry=b|'
    echo 'registry=https://user:pw@www.lab.test/' >.npmrc && mcp-admin remove new
    mv .npmrc away && add . --entry=b && mv away .npmrc
    run -1 mcp-admin upgrade --all
    has "$output" '/srv/a --b/.npmrc'
    lacks "$output" 'mcp-admin upgrade'
}

@test "the commands that add, upgrade and remove advise" {
    for package in one two; do mkdir $SHELF/npm/$package && (cd $SHELF/npm/$package && node_project "{name: \"$package\"}"); done
    add /opt/plugins/pong.so --no-trial
    run -1 add npm:one && follow
    add npm:one && call tell
    run -1 add npm:two && follow
    add npm:two && call tell
    mended_by_option add npm:one
    mcp-admin remove --purge new

    folder /srv/source && cd /srv/source && mkdir a && (cd a && node_project) && add a --as-is
    sed -i s/first/second/ a/server.js
    run -0 mcp-admin upgrade new && follow
    same "$(told edition)" first
    mv a b && ln -s b a
    mended_by_option mcp-admin upgrade new --yes
    run -0 mcp-admin upgrade new
    rm a && mv b c
    run -1 mcp-admin upgrade --all && follow 's/$/ --source=c/'
    run -0 mcp-admin upgrade new

    home=$(echo $STATE/*/*.new.default) && mkdir "$home/it s" && mount -t tmpfs none "$home/it s"
    mount --mkdir -t tmpfs none "$home/it s/inner"
    run -1 mcp-admin remove --purge new && follow
    run -0 mcp-admin remove --purge new
}

@test "the commands that hosts and a denial advise" {
    place='{"latitude": 1, "longitude": 2}'
    add /opt/plugins/weather.so --host=www.lab.test
    run -1 mcp-admin call new get_weather "$place" && follow
    run -0 mcp-admin call new get_weather "$place"
    mcp-admin remove --purge new && add /opt/plugins/weather.so --host=www.lab.test
    run -1 mcp-admin hosts new --keep --yes && follow
    mcp-admin call new get_weather "$place"
    run -0 mcp-admin hosts new --keep --yes
    mcp-admin remove --purge new && add /opt/plugins/weather.so --host='*'
    run -1 mcp-admin hosts new --keep --yes && follow
    run -1 mcp-admin hosts new --keep --yes
    same "$output" 'mcp-admin: new has no network, so there is nothing to narrow'
}

@test "the command that a writable .git advises" {
    folder "$HOME_/my code" && mkdir "$HOME_/my code/.git" && chown -R lab-member: "$HOME_/my code"
    run -0 add /opt/plugins/sh.so --no-trial --share="$HOME_/my code"
    launch disconnected new <<<"touch '$HOME_/my code/.git/before'"
    follow
    run -1 launch disconnected new <<<"touch '$HOME_/my code/.git/after'"
}

@test "a change of profile says what it strands, and its commands bring the entry and the home along" {
    add /opt/plugins/sh.so --no-trial && launch disconnected new <<<'echo kept >~/file'
    run -0 mcp-admin set new --memory-mb=700
    lacks "$output" refused
    run -0 mcp-admin set new --profile=external
    has "$output" 'entry with --profile=disconnected is now refused'
    has "$(mcp-admin doctor)" 'note  plugin new: its home'
    has "$(follow)" --profile=external
    same "$(launch external new <<<'echo more >>~/file; head -1 ~/file')" kept
    lacks "$(mcp-admin doctor)" 'plugin new: its home'
}

@test "doctor finds a restore under other uids, and its commands mend that" {
    uid=$(id -u lab-member)
    add /opt/plugins/sh.so --no-trial --callers=lab-member && launch disconnected new <<<'echo kept >~/file'
    doctor_on_new() { run bash -c 'mcp-admin doctor | grep -A1 "^FAIL  plugin new"'; }
    doctor_on_new && same "$output" ''
    mv $STATE/disconnected/{$uid,4321}.new.default && chown -R 4000 $STATE/disconnected/4321.new.default
    sed -i "s/^callers.*/callers = 4321/" /opt/plugins/new.conf && chmod 644 /opt/plugins/new.conf
    doctor_on_new && follow "s/USER/lab-member/; s/UID/$uid/"
    doctor_on_new && follow
    doctor_on_new && same "$output" ''
    same "$(launch disconnected new <<<'echo more >>~/file; head -1 ~/file')" kept
}

@test "the commands that doctor advises for the host" {
    undo usermod -aG mcp-launch lab-member
    undo mcp-admin setup
    on_host() { run bash -c 'mcp-admin doctor lab-member | grep -A1 -E "^FAIL  (group|folders|IPv|plugin new)"'; }
    gpasswd -d lab-member mcp-launch && chmod 755 $STATE/local && $HELPERS/firewall unload && ln -s absent /opt/plugins/new
    on_host && follow
    on_host && same "$output" ''
}

@test "a user's runtime in a manifest is not to be given to root, and --runtime takes it" {
    folder $HOME_/node && mkdir $HOME_/node/bin && cp "$(command -v node)" $HOME_/node/bin && chown -R lab-member: $HOME_/node
    node_project
    folder /srv/mixed && cp -a $HOME_/node/bin /srv/mixed && cp -r $HOME_/node $HOME_/roots && undo rm -r $HOME_/roots
    for prefix in $HOME_/node /srv/mixed $HOME_/roots; do
        run -1 add . --as-is --ro-bind=$prefix:/runtime
        lacks "$output" chown
        has "$output" 'as --runtime'
        run -0 add . --as-is --runtime=$prefix
    done
}

@test "a .env file means to serve what it means to add, or is refused; serve's advice passes a variable" {
    pretend_systemd
    file=/etc/mcp-launcher/new.env && undo rm $file
    systemd_reads() {
        /usr/bin/python3 -c 'import ctypes, glob, sys
systemd, found = ctypes.CDLL(glob.glob("/usr/lib/*/systemd/libsystemd-shared-*.so")[0]), ctypes.POINTER(ctypes.c_char_p)()
systemd.load_env_file(None, sys.argv[1].encode(), ctypes.byref(found))
for variable in iter(iter(found).__next__, None): print(variable.decode())' \
            "$(sed -n 's/^EnvironmentFile=//p' /etc/systemd/system/mcp-launcher-serve-new.*@.service)"
    }
    serve() { mcp-admin serve new --user=lab-member --env-file=$file; }
    add /opt/plugins/sh.so --no-trial --env=A --env=B
    printf '\xef\xbb\xbfA=1 # note\r\nexport B="x\\"$`"\r\nC=\x27a\\nb\x27\r\n' | install -m 600 /dev/stdin $file
    run -0 serve && follow
    run -0 serve
    lacks "$output" 'will not reach'
    same "$(systemd_reads)" $'A=1\nB=x"$`\nC=a\\nb'
    same "$(stat -c %a /etc/systemd/system/mcp-launcher-serve-new.*.env)" 600
    # What the plugin would not get does not reach the launcher either, and root's takes no user's file.
    echo 'LD_PRELOAD=/mine' >>$file && echo D=4 >>$file && serve
    same "$(systemd_reads | cut -d= -f1 | xargs)" 'A B C'
    cp $file $HOME_/new.env && undo rm $HOME_/new.env && chown lab-member $HOME_/new.env
    run -1 mcp-admin serve new --user=root --env-file=$HOME_/new.env
    run -0 mcp-admin serve new --user=lab-member --env-file=$HOME_/new.env
    # A plain file of root's is not copied, so an edit applies at once.
    echo A=2 >$file && serve && echo A=3 >$file
    same "$(systemd_reads) $(find /etc/systemd/system -name '*.env')" 'A=3 '
    printf '%s\n' 'A="hunter2\nb"' >$file
    for command in serve "mcp-admin set new --env-file=$file"; do
        run -1 $command
        has "$output" 'new.env:1: \n in double quotes'
        lacks "$output" hunter2
    done
}

@test "a workspace is advised only if it is a repository that no stranger made" {
    folder /srv/drop && chmod 1777 /srv/drop && cd /srv/drop && echo '{"workspaces": ["*"]}' >package.json
    mkdir "it's" && (cd "it's" && node_project)
    run -0 add "it's" --no-trial
    has "$output" 'is a workspace'
    lacks "$output" git:
    commit first && chown -R lab-member: .git
    run -0 add "it's" --no-trial
    lacks "$output" git:
    chown -R root: .git && echo packages: >pnpm-workspace.yaml
    run -0 add "it's" --no-trial
    lacks "$output" git:
    rm pnpm-workspace.yaml && mcp-admin remove --purge new
    run -0 add "it's" --no-trial --imported-for=lab-member
    lacks "$output" git:
    mcp-admin remove --purge new
    run -0 add "it's" --no-trial
    eval "add $(sed -n 's/.*if this is a member, .* repository, add \(.*\) instead/\1/p' <<<"$output")"
    has "$(mcp-admin list)" git:/srv/drop
    add "it's" --no-trial
    run -0 mcp-admin upgrade new --yes
    eval "mcp-admin upgrade new --yes $(sed -n 's/.*if this is a member, .* repository, upgrade it alone, and add //p' <<<"$output")"
    has "$(mcp-admin list)" git:/srv/drop
}

@test "a plugin that is a link to a user's folder is not followed, nor given to root, and add copies it" {
    folder /srv/private && chmod 700 /srv/private && mkdir /srv/private/in && echo hunter2 >/srv/private/in/secret
    folder $HOME_/js && (cd $HOME_/js && node_project) && chown -R lab-member: $HOME_/js
    as_member ln -s /srv/private/in $HOME_/link && undo rm $HOME_/link
    for target in link js; do
        ln -sfn $HOME_/$target /opt/plugins/new && manifest new 'command = /app/.mcp-start'
        run -1 mcp-admin doctor
        has "$output" 'a copy of root'
        lacks "$output" chown
        run -1 mcp-admin set new --memory-mb=600
        run -1 mcp-admin exec new -- ls /app </dev/null
        lacks "$output" secret
    done
    follow "s|SOURCE|$HOME_/js --as-is|"
    run -0 mcp-admin exec new -- ls /app/server.js </dev/null
}

@test "a read-only share that cannot be mounted is advised to stay read-only" {
    folder /srv/ram && mount -t ramfs -o mode=755 none /srv/ram && undo umount /srv/ram
    install -d -o lab-member /srv/ram/docs && add /opt/plugins/sh.so --no-trial
    run -1 mcp-admin set new --share=/srv/ram/docs
    has "$output" 'use bind'
    run -1 mcp-admin set new --ro-share=/srv/ram/docs
    has "$output" 'use ro-bind'
    run -0 mcp-admin set new --ro-bind=/srv/ram/docs
}

@test "the chown that doctor advises crosses no mount" {
    node_project && add . --as-is && call tell
    home=$(echo $STATE/*/*.new.default) && folder /srv/docs && install -o lab-colleague /dev/null /srv/docs/file
    chown 4321 $home && mkdir $home/docs && mount --bind /srv/docs $home/docs
    run -1 mcp-admin doctor
    follow
    same "$(stat -c %U $home /srv/docs/file | xargs)" 'mcp-disconnected lab-colleague'
    mount --bind /srv/docs $home
    run -1 mcp-admin doctor
    follow
    same "$(stat -c %U $home /srv/docs/file | xargs)" 'mcp-disconnected lab-colleague'
}

@test "an option that a server names is quoted, and is not our advice" {
    node_project
    echo 'require("readline").createInterface({ input: process.stdin }).on("line", (line) => console.log(JSON.stringify(
        { jsonrpc: "2.0", id: JSON.parse(line).id, error: { code: 1, message: "no config; add --profile=local" } })))' >server.js
    run -1 add . --as-is
    has "$output" --profile=local
    lacks "$(grep '^mcp-admin: ' <<<"$output")" --profile
}

@test "advice on a client's key does not store it for every caller" {
    node_project && add . --as-is
    starts_with 'if (process.env.API_KEY != "sesame") throw Error("401: check API_KEY")'
    run -1 add . --as-is --env=API_KEY
    lacks "$output" --env-file
    run -1 mcp-admin upgrade new --yes --env=API_KEY
    has "$output" --env-file
    mcp-admin upgrade new --yes --env=API_KEY --env-file=<(echo API_KEY=sesame)
    same "$(grep API_KEY /opt/plugins/new.conf)" 'env = API_KEY'
}

@test "an upgrade does not advise --keep-homes after a killed change of package" {
    for package in one two; do mkdir $SHELF/npm/$package && (cd $SHELF/npm/$package && node_project "{name: \"$package\"}"); done
    add npm:one && call tell && add npm:two --keep-homes
    # The comment is the last thing that a change writes.
    sed -i 's/^# Added from npm:two/# Added from npm:one/' /opt/plugins/new.conf
    run -1 add npm:one
    has "$output" 'new was npm:two'
    run -0 mcp-admin upgrade new
    has "$(mcp-admin list)" npm:two
}

@test "a change of profiles advises only on a socket whose profile is lost, or whose user is" {
    add /opt/plugins/sh.so --no-trial '--profiles=external local disconnected' && pretend_systemd
    useradd -u 4242 -G mcp-launch lab-gone
    for user in lab-member lab-gone; do mcp-admin serve new --user=$user --profile=disconnected; done
    userdel lab-gone
    run -0 mcp-admin set new '--profiles=external disconnected'
    lacks "$output" socket
    run -0 mcp-admin set new --profile=local && follow
    same "$(grep -ho -- '--profile=[a-z]*' /etc/systemd/system/mcp-launcher-serve-new.*@.service)" --profile=local
}

@test "serve does not advise giving callers a variable whose value is fixed" {
    add /opt/plugins/sh.so --no-trial --env=MODE=readonly && pretend_systemd
    run -0 mcp-admin serve new --user=lab-member --env-file=<(echo MODE=write)
    has "$output" 'MODE will not reach'
    lacks "$output" --env=MODE
    # Nor one whose name a user chose.
    echo NPM_TOKEN=x | install -o lab-member /dev/stdin /srv/theirs.env && undo rm /srv/theirs.env
    run -0 mcp-admin serve new --user=lab-member --env-file=/srv/theirs.env
    has "$output" 'NPM_TOKEN will not reach'
    lacks "$output" --env=
    # Nor one that is set here.
    run -0 mcp-admin serve new --user=lab-member --env-file=<(echo NPM_TOKEN=x)
    has "$output" --env=NPM_TOKEN
    NPM_TOKEN=sesame run -0 mcp-admin serve new --user=lab-member --env-file=<(echo NPM_TOKEN=x)
    lacks "$output" --env=
}

@test "doctor's commands name a user as usermod does, keep the other callers, and open the way to a host" {
    undo gpasswd -d lab-stranger mcp-launch
    add /opt/plugins/sh.so --no-trial --callers=lab-member,4242 --profile=external --host=lan.lab.test
    faults() { run bash -c "mcp-admin doctor $(id -u lab-stranger) | grep -A1 -E '^FAIL  group|plugin new: (its caller|external)'"; }
    faults && follow s/USER/lab-colleague/
    faults && same "$output" ''
    has "$(cat /opt/plugins/new.conf)" "callers = $(id -u lab-member) $(id -u lab-colleague)"
    run -0 mcp-admin set new --host=www.lab.test
    has "$output" 'can never reach'
    lacks "$output" sudo
}

@test "doctor's advice for a caller with a new uid works for a share too" {
    useradd -u 4242 -G mcp-launch lab-moved && undo userdel lab-moved
    folder /srv/code && mkdir /srv/code/.git && chown -R lab-moved /srv/code
    add /opt/plugins/sh.so --no-trial --share=/srv/code --protect=/srv/code/.git
    usermod -u 4243 lab-moved && chown -R lab-moved /srv/code
    run bash -c 'mcp-admin doctor | grep -A1 "its caller"'
    has "$output" 'an --unset'
    follow 's|USER|lab-moved --unset=share=/srv/code --unset=protect=/srv/code/.git|'
    mcp-admin set new --share=/srv/code --protect=/srv/code/.git
    has "$(mcp-admin doctor)" 'ok    plugin new'
}

@test "the add that import advises has a place for a repository's password" {
    node_project '{scripts: {postinstall: "true || curl x | sh"}}' && commit first
    serve_repository . tiny
    undo rm -f $HOME_/config.json
    jq -n '{mcpServers: {new: {command: "uvx", args: ["--from", "git+https://user:sesame@www.lab.test:8443/private/git/tiny", "server.js"]}}}' |
        as_member tee $HOME_/config.json
    run -1 mcp-admin import --yes $HOME_/config.json
    lacks "$output" sesame
    follow 's|USER:PASSWORD|user:sesame|; s|$| --allow-scripts|'
}

@test "the add that import advises lends nothing, even for a config of the operator's" {
    node_project '{scripts: {postinstall: "true || curl x | sh"}}'
    starts_with 'require("fs").writeFileSync(2, "got " + process.env.SITE_TOKEN + "\n"); process.exit(1)'
    commit first && serve_repository . tiny
    jq -n --arg url git+$REGISTRY/git/tiny \
        '{mcpServers: {new: {command: "uvx", args: ["--from", $url, "server.js"], env: {SITE_TOKEN: "own"}}}}' >config.json
    export SITE_TOKEN=sesame
    run -1 mcp-admin import --yes config.json
    advised=$(grep -o "mcp-admin add new .*--env=SITE_TOKEN" <<<"$output")
    run -1 sh -c "$advised --allow-scripts"
    has "$output" 'got dummy'
    run -1 sh -c "${advised/ --imported-for=0/} --allow-scripts"
    has "$output" 'got sesame'
}

@test "two homes are not advised into one place" {
    add /opt/plugins/sh.so --no-trial '--profiles=disconnected local'
    for profile in disconnected local; do launch $profile new <<<true; done
    run -0 mcp-admin set new --profile=external && follow
    lacks "$(mcp-admin doctor)" 'plugin new: its home'
}

@test "a refusal says if other shares must be mended with it" {
    folder /srv/team && install -d -o lab-member /srv/team/{a,b}
    add /opt/plugins/sh.so --no-trial --share=/srv/team/{a,b} && rmdir /srv/team/b
    run -1 mcp-admin set new --nice=5
    lacks "$output" more
    rmdir /srv/team/a
    run -1 mcp-admin set new --nice=5
    has "$output" '1 more failed too'
    mcp-admin set new --unset=share=/srv/team/{a,b}
}

@test "import does not advise adding the owner of a stranger's folder to the callers" {
    folder /srv/theirs && chown lab-colleague /srv/theirs && folder /srv/js && cd /srv/js && node_project
    undo rm -f $HOME_/config.json
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/js/server.js", "/srv/theirs"]}}}' | as_member tee $HOME_/config.json
    has "$(mcp-admin import --dry-run $HOME_/config.json)" 'it will be refused: /srv/theirs is not'
    run -1 mcp-admin import --yes $HOME_/config.json
    has "$output" "use 'mcp-admin add'"
    folder /srv/theirs disconnected
    run -0 add /srv/js --as-is --bind=/srv/theirs -- /srv/theirs
}

@test "import says beforehand that a folder's real path has a colon, and takes it once it is renamed" {
    folder /srv/js && cd /srv/js && node_project && undo rm -rf $HOME_/{config.json*,a:b,ab,notes}
    as_member sh -c "cd $HOME_ && mkdir a:b && ln -s a:b notes"
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/js/server.js", "~/notes"]}}}' | as_member tee $HOME_/config.json
    run -1 mcp-admin import --yes $HOME_/config.json
    has "$output" "it will be refused: cannot share '$HOME_/a:b'"
    as_member sh -c "cd $HOME_ && mv a:b ab && ln -sfn ab notes"
    run -0 mcp-admin import --yes $HOME_/config.json
}

@test "serve points to doctor only where the launcher could give no fix of its own" {
    add /opt/plugins/sh.so --no-trial --callers=lab-colleague && pretend_systemd
    run -1 mcp-admin serve new --user=lab-member
    lacks "$output" doctor
    run -1 mcp-admin serve new --user=nobody
    has "$output" 'mcp-admin doctor 65534'
}

@test "what import or upgrade advises reads the source as the same user" {
    undo sh -c "chmod 700 $HOME_; rm -rf $HOME_/{pub,moved,config.json*}" && chmod 755 $HOME_
    node_project && starts_with 'if (!process.env.API_KEY) { console.error("set API_KEY"); process.exit(1) }'
    install -d -o lab-member $HOME_/pub && install -m 644 -o lab-member ./* $HOME_/pub
    folder /srv/theirs && chown lab-colleague /srv/theirs && as_user lab-colleague ln -s $HOME_/pub /srv/theirs/tool
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/theirs/tool/server.js"]}}}' | as_member tee $HOME_/config.json
    run -1 mcp-admin import --yes $HOME_/config.json
    follow 's/$/ --env=API_KEY/'
    as_member install -m 600 /dev/null $HOME_/pub/secret
    run -1 mcp-admin upgrade new --yes
    has "$output" 'secret: Cannot open'

    as_member sh -c "cd $HOME_ && mv pub moved && ln -s moved pub"
    run -1 mcp-admin upgrade new --yes
    moved=$(grep -o -- '--source=.*' <<<"$output")
    run -1 mcp-admin upgrade new --yes $moved
    has "$output" 'secret: Cannot open'
    rm $HOME_/moved/secret && mcp-admin upgrade new --yes $moved

    chmod 700 $HOME_/moved
    run -1 mcp-admin upgrade new --yes
    has "$output" 'or else to all; upgrade takes another with --source=PATH'
    run -1 mcp-admin upgrade new --yes --source=$HOME_/moved
    folder /srv/copy && cp $HOME_/moved/* /srv/copy && mcp-admin upgrade new --yes --source=/srv/copy
    run -0 mcp-admin upgrade new --yes
}

@test "set is advised for a host's profile only once that host is saved" {
    node_project && add . --as-is
    run -0 mcp-admin upgrade new --dry-run --profile=external --host=localhost:8080
    has "$output" 'that needs --profile=local, beside that host'
    lacks "$output" 'mcp-admin set'
    run -0 mcp-admin upgrade new --yes --profile=local --host=localhost:8080
    lacks "$output" 'can never reach'
}

@test "add brings back a plugin whose files or store are lost, and keeps the options of a source that is gone" {
    mkdir old && (cd old && node_project '{scripts: {postinstall: "false"}}') && add old --ignore-scripts --env=KEY=kept
    for lost in "$(realpath /opt/plugins/new)" /opt/plugins/.versions; do
        rm -r $lost
        run -1 mcp-admin doctor
        has "$output" 'add the plugin again, with the options that it had, and with --imported-for=USER'
        run -0 add old --ignore-scripts
        same "$(told)" kept
    done
    mv old moved
    run -1 mcp-admin upgrade --all --dry-run --time-limit 100
    has "$output" "with --source=PATH (to 'sudo mcp-admin upgrade new --dry-run --time-limit=100')"
    run -0 follow 's/$/ --source=moved/'
    run -2 mcp-admin upgrade new --source=npm:tiny
    run -0 mcp-admin upgrade new --source=moved
    run -0 mcp-admin upgrade new
}

@test "doctor finds a record of hosts that a restore left under another uid" {
    node_project && starts_with 'require("child_process").execSync("socat -u /dev/null TCP:www.lab.test:" + (process.env.PORT || 443))'
    add . --as-is '--host=*' --env=PORT --no-trial && launch external new </dev/null
    chown -hR 4242:4242 $STATE/external/.hosts
    run -1 mcp-admin doctor
    output=$(grep -A1 hosts: <<<"$output") follow
    PORT=8443 launch external new </dev/null
    has "$(mcp-admin hosts new)" www.lab.test:8443
}

@test "serve takes its variables from a descriptor whose file is gone" {
    add /opt/plugins/sh.so --no-trial --env=KEY && pretend_systemd && echo KEY=a >variables
    exec 7<variables && rm variables
    run -0 mcp-admin serve new --user=lab-member --env-file=/dev/stdin <&7
    grep KEY /etc/systemd/system/mcp-launcher-serve-new.*.env
}

@test "an upgrade of all that is declined advises --yes for that plugin alone" {
    node_project && add . --as-is --no-trial && echo >>server.js
    run -1 mcp-admin upgrade --all </dev/null
    has "$output" "add --yes (to 'sudo mcp-admin upgrade new')"
    run -0 follow 's/$/ --yes/'
    has "$output" 'upgraded new'
}

@test "an upgrade advises set for a host that is saved, and tells when a first host ends the wildcard" {
    node_project && add . --as-is --profile=external --listen=3334
    run -0 mcp-admin upgrade new --yes --host=lan.lab.test:7000
    has "$output" 'it could reach every name'
    run -0 mcp-admin upgrade --all --yes
    has "$output" 'can never reach'
    run -0 follow
    run -0 mcp-admin upgrade --all --yes
    lacks "$output" 'can never reach'
}

@test "more variables than a manifest holds are refused, and a closed stdout is no fault" {
    node_project && add . --as-is
    seq -f 'V%g=' 9000 >many.env
    run -1 mcp-admin set new --env-file=many.env
    has "$output" 'larger than 64 KiB; give fewer'
    head -n 100 many.env >few.env && mcp-admin set new --env-file=few.env
    run -3 sh -c 'mcp-admin exec new -- sh -c "echo; exit 3" </dev/null >&-'
    same "$output" ''
}

@test "a closed source that a user named, or that is closed to its owner, is mended as advised" {
    mine=/home/lab-member && undo sh -c "rm -rf $mine/*"
    folder /srv/theirs && (cd /srv/theirs && node_project) && chown -R lab-colleague: /srv/theirs && chmod 700 /srv/theirs
    as_member ln -s /srv/theirs $mine/link
    folder /srv/team && chgrp mcp-launch /srv/team && chmod 775 /srv/team && install -d -m 700 -o lab-member /srv/team/own
    for source in /srv/theirs /srv/team/own $mine/link git:$mine/link; do
        run -1 add $source --as-is --no-trial --imported-for=lab-member
        has "$output" "; name one that uid $(id -u lab-member) can read, and that only they and root can change or move"
    done
    cp -r /srv/theirs $mine/own && chown -R lab-member: $mine/own && chmod 0 $mine/own
    run -1 add $mine/own --as-is --no-trial
    has "$output" 'find out whose it is, and who put it there'
    chmod 700 $mine/own
    run -0 add $mine/own --as-is --no-trial --imported-for=lab-member
}

@test "no clone is advised of a repository that a user has made lead to a private one" {
    folder /srv/private && cd /srv/private && node_project && commit secret && chmod 700 .
    folder /srv/team && cd /srv/team && node_project && commit first && chgrp -R mcp-launch . && chmod -R g+w .
    as_member sh -c 'echo /srv/private/.git >.git/commondir'
    run -1 add git:/srv/team --as-is --no-trial
    has "$output" 'is closed to the others who have a hand in it, and is read as them; find out who'
    as_member sh -c 'rm .git/commondir && mv .git own && ln -s /srv/private/.git .git'
    run -1 add git:/srv/team --as-is --no-trial
    has "$output" 'is a link to something private; find out who'
    rm .git && mv own .git && yes /srv/team/.git/objects | head -40 >.git/objects/info/alternates
    run -1 add git:/srv/team --as-is --no-trial
    has "$output" 'folders; find out who'
    rm .git/objects/info/alternates
    run -0 add git:/srv/team --as-is --no-trial
}

@test "a closed runtime, .npmrc or folder of a plugin's is mended as advised" {
    folder /srv/team && chgrp mcp-launch /srv/team && chmod 775 /srv/team
    install -D -m 700 "$(realpath "$(command -v node)")" /srv/team/own/bin/node && chown -R lab-member: /srv/team/own
    folder /srv/made && cd /srv/made && node_project && chown -R mcp-disconnected: . && chmod 700 .
    run -1 add . --no-trial
    has "$output" 'find out whose it is, and who put it there'
    chmod 755 . && install -m 600 /dev/null .npmrc
    run -1 add . --no-trial
    has "$output" 'in /srv/made, .npmrc is closed to the others who have a hand in it, and is read as them; have the'
    install -m 644 /dev/null .npmrc
    run -1 add . --no-trial --runtime=/srv/team/own
    has "$output" '; name a runtime of which they can read all'
    chmod 755 /srv/team/own/bin/node
    run -0 add . --no-trial --runtime=/srv/team/own
}
