#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Manifests, through the installed launcher. The grammar's corners are in unit/validate-test.c.
load helpers

CONF=/opt/plugins/sh.conf

@test "a manifest as people save it means the same as a clean one" {
    folder '/srv/my café' local
    manifest sh 'profiles = local' 'env = NAME=Zoë 天' 'bind = /srv/my café:/project' 'state = yes'
    clean=$(launch local sh --dry-run)
    printf '\xef\xbb\xbf# mine\r\nPROFILES\t=\tlocal \r\n\r\n  Env=NAME=Zoë 天\r\nBIND = /srv/my café/:/project\r\nState = Yes' >$CONF
    same "$(launch local sh --dry-run)" "$clean"
    run -0 jailed local 'echo "$NAME" >/project/name'
    same "$(cat '/srv/my café/name')" 'Zoë 天'
}

@test "a wrong manifest is refused with file, line and cause" {
    manifest sh '# first' 'stat = yes'
    refused 125 "$CONF:2: unknown key 'stat'" launch local sh
    echo 'state = yes' | iconv -t UTF-16 >$CONF
    refused 125 "$CONF:1: file is UTF-16" launch local sh
    yes '# a long comment' | head -10000 >$CONF
    refused 125 "$CONF:3856: file passes 64 KiB" launch local sh
    manifest sh 'profiles = disconnected local'
    refused 125 "$CONF:1: external is not among its profiles" launch external sh
}

@test "a manifest that is not root's own plain file is refused, never ignored" {
    manifest sh 'state = no'
    run -0 jailed local true
    chmod 660 $CONF
    refused 125 "can change $CONF" launch local sh
    chmod 600 $CONF && chown lab-member $CONF
    refused 125 "can change $CONF" launch local sh
    for make in 'ln -s absent' 'ln -s /etc/shadow' mkfifo mkdir; do
        rm -r $CONF && $make $CONF
        refused 125 'plain file' launch local sh
    done
    rmdir $CONF
    refused 125 "cannot open $CONF" traced local sh -P $CONF -e inject=openat:error=EIO
}

@test "the manifest is read only after root is gone" {
    manifest sh 'state = no'
    run -0 traced local sh -ff -y -e trace=read,setresuid <<<true
    run -0 grep -hE 'setresuid|sh.conf' "$(grep -l sh.conf "$BATS_TEST_TMPDIR"/trace.*)"
    has "${lines[0]}" 'setresuid(65521, 65521, 65521)'
    has "${lines[1]}" 'state = no'
}

@test "arguments arrive verbatim, past any shell and past bwrap's options" {
    manifest words 'command = python3' 'arg = -c' 'arg = import sys; print(sys.argv[1:])' \
        'arg = --bind' 'arg = /' 'arg = $(id); `id` *' 'arg =' 'arg := "a" # b'
    run -0 launch local words
    same "$output" "['--bind', '/', '\$(id); \`id\` *', '', '\"a\" # b']"
}

@test "a command under /app runs, but never through a shell; a missing one exits 126" {
    folder /opt/plugins/tool
    manifest tool 'command = /app/run'
    refused 126 'cannot run /app/run: No such file' launch local tool
    echo 'echo ran' | install /dev/stdin /opt/plugins/tool/run
    refused 126 'Exec format error' launch local tool
    sed -i '1i#!/bin/sh' /opt/plugins/tool/run
    same "$(launch local tool)" ran
}

@test "a command's name is found in the fixed PATH, whatever the manifest gives the plugin" {
    folder /srv/work
    printf '#!/bin/sh\necho decoy\n' | install /dev/stdin /srv/work/node
    manifest tool 'command = node' 'arg = -p' 'arg = process.env.PATH' 'ro-bind = /srv/work' 'env = PATH=/srv/work'
    same "$(launch local tool)" /srv/work
}

@test "a listed variable arrives byte for byte; others do not; blocked ones are reported" {
    manifest sh env\ =\ {TOKEN,UNSET,FIXED=a=b,NODE_OPTIONS,pythonpath,LD_PRELOAD,HOME}
    secret=$'line one\nkey=value \xff\t\'"'
    TOKEN=$secret OTHER=x NODE_OPTIONS=x pythonpath=x run -0 --separate-stderr jailed local \
        'printf "%s|" "$TOKEN" "$FIXED" "${UNSET-}${OTHER-}${NODE_OPTIONS-}${pythonpath-}" "$HOME"'
    same "$output" "$secret|a=b||/mcp/home|"
    for name in NODE_OPTIONS pythonpath LD_PRELOAD HOME; do has "$stderr" "$name"; done
    lacks "$stderr" TOKEN
}

@test "a secret is in no command line, nor in bwrap's environment or --dry-run" {
    manifest sh 'env = TOKEN' 'env = FIXED=hunter2'
    TOKEN=hunter2 start local sh
    tell 'echo "got $TOKEN"'
    heard 'got hunter2'
    for pid in $(sandbox_pids); do
        run ! grep -a hunter2 "/proc/$pid/cmdline"
        run ! as_user lab-colleague cat "/proc/$pid/environ"
    done
    same "$(wc -c <"/proc/$(pgrep -P "$launcher" -x bwrap)/environ")" 0
    TOKEN=hunter2 run -0 launch local sh --dry-run
    has "$output" $'env TOKEN\nenv FIXED\n'
    lacks "$output" hunter2
}

@test "state survives, apart for each profile, caller, plugin and instance" {
    undo rm -rf /opt/plugins/twin.so /var/lib/mcp-launcher/*/*.{sh,twin}.*
    cp /opt/plugins/sh.so /opt/plugins/twin.so
    run -0 jailed local 'echo lost >~/token'
    manifest sh 'state = yes'
    manifest twin 'state = yes'
    run -0 jailed local 'ls ~; echo kept >~/token; chmod 0 ~'
    same "$output" ''
    same "$(jailed local 'cat ~/token')" kept
    look='ls ~; find / -path /usr -prune -o -name token -print 2>/dev/null; true'
    same "$(jailed local "$look" | head -1)" token
    same "$(jailed external "$look")" ''
    same "$(jailed local "$look" --instance=other)" ''
    same "$(launch local twin <<<"$look")" ''
    same "$(as_user lab-colleague mcp-launcher --profile=local --plugin=sh <<<"$look")" ''
    run ! as_member ls /var/lib/mcp-launcher/local
}

@test "first launches at once all succeed, and --dry-run makes no home" {
    undo sh -c 'rm -rf /var/lib/mcp-launcher/*/*.sh.*'
    manifest sh 'state = yes'
    run -0 launch local sh --dry-run --instance=new
    same "$(find /var/lib/mcp-launcher -name '*.new')" ''
    same "$(for i in {1..20}; do jailed local "touch ~/$i && echo ok" --instance=new & done | grep -c ok)" 20
    same "$(jailed local 'ls ~ | wc -l' --instance=new)" 20
}

@test "bind is writable and ro-bind is not; without access the refusal says so" {
    folder /srv/work
    manifest sh 'bind = /srv/work'
    refused 125 'mcp-local lacks access to /srv/work' launch local sh
    chmod 766 /srv/work
    refused 125 'mcp-local lacks access to /srv/work' launch local sh
    chmod 700 /srv/work && mkdir /srv/work/inner
    manifest sh 'ro-bind = /srv/work/inner'
    refused 125 'mcp-local lacks access to /srv/work/inner' launch local sh
    folder /srv/work local
    manifest sh 'bind = /srv/work' 'ro-bind = /srv/work:/view'
    run -0 jailed local 'echo text >/srv/work/file && cat /view/file && ! touch /view/new 2>/dev/null'
    same "$output" text
    manifest sh 'bind = /srv/absent'
    refused 125 'cannot open /srv/absent' launch local sh
}

@test "a link, planted by a caller or a plugin, cannot redirect a workspace" {
    folder /srv/work local
    folder /srv/private local
    mkdir /srv/{work/inner,private/deep}
    manifest inspect 'ro-bind = /srv/work/inner:/view'
    run -0 launch local inspect
    manifest sh 'bind = /srv/work'
    run -0 jailed local 'rmdir /srv/work/inner && ln -s /srv/private /srv/work/inner'
    refused 125 'has no link in it' launch local inspect
    manifest inspect 'ro-bind = /srv/work/inner/deep:/view'
    refused 125 'has no link in it' launch local inspect
}

@test "mounting below a place that the plugin can write, or over its code, is refused" {
    folder /srv/work local
    manifest sh 'bind = /srv/work' 'ro-bind = /etc/skel:/srv/work/skel'
    refused 125 'overlaps /srv/work' launch local sh
    manifest sh 'state = yes' 'ro-bind = /etc/skel:/mcp/home/skel'
    refused 125 'overlaps /mcp/home' launch local sh
    manifest sh 'bind = /srv/work:/app'
    refused 125 'overlaps /app' mcp-launcher --profile=local --plugin=sh
    manifest bare 'command = /app/run' 'bind = /srv/work:/app'
    refused 125 'overlaps /app' launch local bare
    manifest sh 'ro-bind = /var/lib:/view'
    refused 125 'would expose /var/lib/mcp-launcher' launch local sh
}

@test "a user who is not among the callers hears of no path, and a missing plugin is named before its workspace" {
    manifest sh 'protect = /private/project/.git'
    refused 125 /private/project launch local sh
    manifest sh 'protect = /private/project/.git' 'callers = 0'
    refused 125 'not among its callers' launch local sh
    manifest sh 'bind = /srv/absent'
    refused 125 'cannot open /srv/absent' launch local sh
    manifest absent 'bind = /srv/absent'
    run -127 launch local absent
    has "$output" 'no plugin'
}

@test "code that a plugin leaves in its home is not run at its next launch" {
    undo sh -c 'rm -rf /var/lib/mcp-launcher/*/*.sh.*'
    manifest sh 'state = yes'
    run -0 jailed local 'site=$(python3 -m site --user-site); mkdir -p $site ~/.node_modules
        echo "print(\"planted\")" >$site/usercustomize.py
        echo "console.log(\"planted\")" >~/.node_modules/optional.js
        python3 -c pass; node -e "require(\"optional\")"'
    same "${lines[*]}" 'planted planted'
    manifest sh 'state = yes' 'command = python3' 'arg = -cpass'
    run -0 launch local sh
    same "$output" ''
    manifest sh 'state = yes' 'command = node' 'arg = -e' 'arg = try { require("optional") } catch {}' \
        'env = NODE_OPTIONS=--max-old-space-size=256'
    run -0 launch local sh
    same "$output" ''
}

@test "a runtime outside /usr must be root's and read-only" {
    manifest tool 'command = python' 'arg = -cimport sys; print(sys.prefix)' 'ro-bind = /opt/python:/runtime'
    same "$(launch local tool)" /runtime
    folder /srv/prefix/bin
    install -o lab-member /dev/null /srv/prefix/bin/python
    manifest tool 'command = python' 'ro-bind = /srv/prefix:/runtime'
    refused 125 'can change /srv/prefix/bin' launch local tool
}

@test "PWD moves the working directory, for servers that write there" {
    manifest sh 'env = PWD=/tmp'
    run -0 jailed local 'mkdir logs && pwd -P'
    same "$output" /tmp
}

@test "a workspace cannot hold the homes when their folder is a link" {
    folder /srv/disk
    undo mv -T /srv/disk/state /var/lib/mcp-launcher
    undo rm /var/lib/mcp-launcher
    mv /var/lib/mcp-launcher /srv/disk/state && ln -s /srv/disk/state /var/lib/mcp-launcher
    manifest sh 'ro-bind = /srv/disk'
    refused 125 'would expose /var/lib/mcp-launcher' launch local sh
    run -125 traced local sh -f -P /var/lib/mcp-launcher -e inject=/^readlink:error=ENOMEM:when=1 </dev/null
    has "$output" 'cannot find a private folder'
}

@test "a manifest as people type it means the same as a tidy one" {
    folder /srv/work external
    manifest sh 'profiles = external' 'state = yes' 'env = KEY=a b' 'host = www.lab.test:7000' 'bind = /srv/work' 'nice = 3'
    tidy=$(launch external sh --dry-run)
    gap=$'\xc2\xa0'
    manifest sh "${gap}profiles$gap=${gap}External$gap" "$gap# a comment = this" "$gap" 'State = TRUE' \
        "env = KEY$gap=${gap}a b" 'host = www.lab.test.:7000' "bind =$gap/srv/work" $'nice\xe2\x80\x8b = 3'
    run -0 launch external sh --dry-run
    same "$output" "$tidy"
    undo sh -c 'rm -rf /var/lib/mcp-launcher/*/*.sh.*'
    run -0 jailed external "echo \"[\$KEY]\"; $REACH tcp,www.lab.test,7000"
    same "${lines[*]}" '[a b] tcp,www.lab.test,7000 open'
    same "$(mcp-admin client-config sh | jq -r '.mcpServers.sh.args[0]')" --profile=external
}

@test "a setting that an odd line break leaves inside a comment is pointed out" {
    for odd in $'\v' $'\f' $'\xc2\x85' $'\xe2\x80\xa8' $'\xe2\x80\xa9'; do
        manifest sh '' "# only root${odd}callers = 0"
        run -0 jailed local true
        has "$output" "$CONF:2: this comment holds an odd line break"
    done
    manifest sh '# callers = 0' $'# a page ends here\f'
    run -0 jailed local true
    same "$output" ''
}

@test "what would spoil a secret is pointed out by file and line, and passed on as before" {
    values=($'hunter2\xe2\x80\x8b' $'hunter2\xc2\xa0' ' hunter2' $'hun\xc2\xadter2' '${KEY}' 'Bearer ${KEY}' '$KEY' '“hunter2”')
    for value in "${values[@]}"; do
        manifest sh '# first' "env = KEY=$value"
        run -0 --separate-stderr jailed local 'printf "[%s]" "$KEY"'
        same "$output ${#stderr_lines[@]}" "[$value] 1"
        has "$stderr" "$CONF:2: the value of KEY "
        lacks "$stderr" hunter2
    done
    manifest sh 'env = KEY'
    for value in '${KEY}' $'hunter2\n'; do
        KEY=$value run -0 jailed local true
        has "$output" "$CONF:1: the client's value of KEY "
    done
    manifest sh 'env := KEY=${KEY}' 'env = A=pa$$word' 'env = B=$2y$10$x' 'env = C=Zoë 天' 'env = D='
    run -0 jailed local true
    same "$output" ''
}
