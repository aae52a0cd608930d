#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# mcp-admin's smaller commands.
load helpers

SHARE=/usr/local/share/mcp-launcher

@test "every command has --help, and is in the manual" {
    in_python=$(PYTHONPATH=$SHARE /usr/bin/python3 -Bc 'from mcp_admin.cli import MODULES; print(*MODULES)')
    for command in $in_python setup teardown; do
        run -0 as_member mcp-admin "$command" --help
        has "${lines[0]}" "usage: mcp-admin $command"
        has "$(mcp-admin --help)" "  $command "
        grep -q "^.It Cm $command" /usr/local/share/man/man8/mcp-admin.8
    done
    run -2 mcp-admin ../common.sh
}

@test "client-config prints JSON alone, from a manifest however it was saved" {
    manifest sh $'\xef\xbb\xbfPROFILES\t= local, external\r' $'Env = TOKEN\r' 'env = FIXED=hunter2'
    run -0 mcp-admin client-config
    same "$(jq -c '.mcpServers | [.sh.args[0], .sh.env, .weather.args[0], .pong.args[0]]' <<<"$output")" \
        '["--profile=local",{"TOKEN":"${TOKEN}"},"--profile=external","--profile=disconnected"]'
    same "$(mcp-admin client-config sh --profile=external | jq -c '.mcpServers | map(.args[0])')" '["--profile=external"]'
    run -1 --separate-stderr mcp-admin client-config sh absent
    same "$output" ''
    run -1 as_member mcp-admin client-config sh
    has "$output" sudo
    mcp-admin list | grep -E '^sh +local,external +-$'
}

@test "remove keeps state, and --purge removes only that plugin's, following no link" {
    folder /srv/precious && touch /srv/precious/file
    undo mcp-admin remove --purge default
    for name in gone default; do
        cp /opt/plugins/sh.so /opt/plugins/$name.so
        manifest $name 'state = yes'
        run -0 launch local $name <<<'ln -s /srv/precious ~/link'
    done
    run -0 launch local default --instance=gone <<<true
    homes() { find /var/lib/mcp-launcher -mindepth 2 -maxdepth 2 -name "$1" | wc -l; }
    run -0 mcp-admin remove gone
    run -127 launch local gone
    same "$(homes '*.gone.*')" 1
    run -0 mcp-admin remove --purge gone
    same "$(homes '*.gone.*') $(homes '*.default.*') $(ls /srv/precious)" '0 2 file'
    run -1 mcp-admin remove gone
    run -2 mcp-admin remove ..
}

@test "bash completes commands, options, profiles and plugins" {
    # shellcheck source=/dev/null
    . /usr/local/share/bash-completion/completions/mcp-launcher
    offers() {
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _mcp_complete "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}"
    }
    same "$(offers mcp-admin cl)" client-config
    same "$(offers mcp-admin add --ent)" --entry
    same "$(offers mcp-admin add --profile = ex)" external
    same "$(offers mcp-admin remove wea)" weather
    same "$(offers mcp-launcher --plugin = po)" pong
}

@test "a manifest that the launcher would refuse is named with its fault, and hides no other plugin" {
    manifest sh 'profiles = local' 'memory-mb = lots'
    run -0 --separate-stderr mcp-admin list
    has "$stderr" 'sh.conf:2: memory-mb has a bad number'
    grep -E '^sh +\? +-$' <<<"$output"
    grep -E '^pong +any +-$' <<<"$output"
    run -0 --separate-stderr mcp-admin client-config
    has "$stderr" 'sh.conf:2: memory-mb has a bad number'
    same "$(jq -r '.mcpServers.weather.args[0]' <<<"$output")" --profile=external
}

@test "site.conf takes a non-breaking or invisible space wherever it takes a space" {
    site=/etc/mcp-launcher/site.conf
    undo cp /usr/local/share/mcp-launcher/site.conf $site
    text=$' allow local  203.0.113.10 53 # DNS\n \n #note\nprivate 203.0.113.11 \r\n'
    echo "$text" >$site
    plain=$("$HELPERS/firewall" print-v4)
    has "$plain" '-d 203.0.113.10 -p udp --dport 53 -j RETURN'
    for space in $'\u00a0' $'\u2003' $'\u202f' $'\u200b' $'\u2060' $'\ufeff' $'\u3000'; do
        echo "${text// /$space}" >$site
        same "$("$HELPERS/firewall" print-v4)" "$plain"
    done
    # Neither joins two numbers into a third, and a dash that shares their first bytes is no space.
    for line in $'allow local 203.0.113.10 5\u200b3' $'allow local 203.0.113.10\u201353'; do
        echo "$line" >$site
        run -1 "$HELPERS/firewall" print-v4
        has "$output" "$site:1: "
    done
}

@test "every key in the manual is an option of add" {
    keys=$(sed -n '/^.Sh KEYS/,/^.Sh RUNTIMES/s/^.It Ic \([a-z-]*\).*/\1/p' /usr/local/share/man/man5/mcp-manifest.5)
    has "$keys" memory-mb
    help=$(mcp-admin add --help)
    for key in $keys; do grep -qE -- "--$key\b" <<<"$help"; done
}

@test "client-config gives a plugin with only a host line a profile that it can run under" {
    manifest pong 'host = www.lab.test'
    mapfile -t entry < <(mcp-admin client-config pong | jq -r '.mcpServers.pong | .command, .args[]')
    run -0 as_member "${entry[@]}" <<<ping
}

@test "setup and teardown need no Python" {
    unshare --mount sh -ec 'mount --bind /bin/false /usr/bin/python3; mcp-admin setup; mcp-admin teardown --help; ! mcp-admin list'
}
