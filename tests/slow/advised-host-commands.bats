#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2046,SC2086,SC2153,SC2154
# The rest of the advice, most of it about the host. Each test meets a fault, does as it is told, and sees it gone.
load ../add-helpers

CONFIG=/home/lab-member/config.json
STATE=/var/lib/mcp-launcher

# native [LINE...]: the plugin `new`, a shell in a folder, with that manifest.
native() { install -D -m 644 /opt/plugins/sh.so /opt/plugins/new/plugin.so && manifest new "$@"; }

# mended PROFILE TEXT: the launch is refused with that text, and works after the command that it quotes.
mended() {
    run -125 launch $1 new </dev/null
    obey "$2"
    same "$(launch $1 new <<<'echo in')" in
}

# only_weather: the lab's other plugins would only slow doctor down.
only_weather() {
    mount -t tmpfs -o mode=755 lab /opt/plugins && undo umount /opt/plugins
    install -m 644 $HELPERS/weather.so /opt/plugins
}

flush() { for table in filter mangle; do iptables -t $table -F; done; }

@test "setup mends both AppArmor faults, with stand-ins for Ubuntu's switch, its parser and bwrap's refusal" {
    profile=/etc/apparmor.d/mcp-launcher parser=/usr/sbin/apparmor_parser
    only_weather
    mkdir kernel && cp /proc/sys/kernel/{osrelease,overflowuid,overflowgid,cap_last_cap} kernel
    echo 1 >kernel/apparmor_restrict_unprivileged_userns
    # The kernel gives a sandbox a /proc only where one is in full view.
    mount --mkdir -t proc lab /run/lab/proc && undo umount /run/lab/proc
    mount --bind kernel /proc/sys/kernel && undo umount /proc/sys/kernel
    # bwrap is denied until the parser loads a profile that names the launcher.
    printf '%s\n' '#!/bin/sh' 'case $1 in --version | --help) exec /usr/bin/bwrap.real "$1" ;; esac' \
        'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1' >denied
    printf '%s\n' '#!/bin/sh -e' 'for file; do :; done' "grep -qF '\"$LAUNCHER\"' \"\$file\"" \
        '[ "$1" != --replace ] || cp /usr/bin/bwrap.real /usr/bin/bwrap' >parser
    cp /usr/bin/bwrap{,.real} && undo mv /usr/bin/bwrap{.real,}
    install parser $parser && undo rm -f $parser $profile
    rm -f $profile
    for fault in 'is missing' 'is not in force'; do
        install denied /usr/bin/bwrap
        run -1 mcp-admin doctor
        obey "$profile $fault"
        run -0 mcp-admin doctor
        has "$output" 'AppArmor restricts them, but lets the launcher through'
    done
}

@test "the commands that the launcher advises for a plugin's folders and its home" {
    native 'scratch = /app/data/logs'
    mended disconnected '/app/data/logs is missing'
    native 'scratch = /app/my data'
    refused 125 "as root, make it in the plugin's folder" launch disconnected new
    mkdir '/opt/plugins/new/my data' && launch disconnected new </dev/null

    chmod 711 /opt/plugins/new/data
    run -125 launch disconnected new </dev/null
    $(advice 'cannot examine /opt/plugins/new/data;' "(?<=run ')[^']*") /opt/plugins/new/data
    run -0 launch disconnected new </dev/null

    folder /srv/closed && mv /opt/plugins/new /srv/closed && ln -s /srv/closed/new /opt/plugins/new && chmod 700 /srv/closed
    manifest new 'state = yes'
    run -125 launch disconnected new </dev/null
    $(advice 'cannot examine /srv/closed/new' 'chmod \S+(?= its folders)') /srv/closed
    run -0 launch disconnected new </dev/null

    rm -r $STATE/disconnected
    mended disconnected "cannot make $STATE/disconnected/"
    rm -r $STATE
    mended disconnected 'cannot make a home'
}

@test "the launcher advises no chmod of a user's folder, no mkdir through a link, and no ACL for an owner" {
    native 'state = yes' && install -d -m 700 -o lab-member /opt/plugins/new/keys
    refused 125 'a user other than root can change /opt/plugins/new/keys' launch disconnected new
    chown root /opt/plugins/new/keys && ln -s /usr/lib /opt/plugins/new/keys/link && chmod 744 /opt/plugins/new/keys
    refused 125 "cannot examine /opt/plugins/new/keys/; run 'chmod -R o+rX'" launch disconnected new
    chmod -R o+rX /opt/plugins/new/keys/

    native 'scratch = /app/keys/link/cache'
    refused 125 'has a link in it' launch disconnected new

    folder /srv/work && chown mcp-disconnected /srv/work && native 'bind = /srv/work:/work'
    launch disconnected new <<<'chmod 0 /work'
    run -125 launch disconnected new </dev/null
    $(advice 'its own' 'chmod \S+') /srv/work
    run -0 launch disconnected new </dev/null
}

@test "the commands that the launcher advises for a loopback that is down, another firewall, and rules that vanish" {
    native 'profiles = external'
    undo $HELPERS/firewall load
    unshare --net bash -ec "$(declare -p MEMBER && declare -f advice as_member launch obey sudo)
        $HELPERS/firewall load"'
        output=$(launch external new 2>&1 </dev/null) && exit 1
        obey "cannot reach itself"
        launch external new </dev/null'

    start external new && tell 'echo up' && heard up
    flush
    ended 137
    output=$(<"$err")
    obey 'the firewall rules vanished'
    run -0 launch external new </dev/null

    flush
    iptables -A OUTPUT -o lo -p udp --dport 9 -j DROP && undo iptables -D OUTPUT -o lo -p udp --dport 9 -j DROP
    mended external 'another firewall drops UDP'

    # No rule of ours can come before this table.
    undo iptables -t raw -F && iptables -t raw -A OUTPUT -o lo -p udp --dport 9 -j DROP
    run -125 launch external new </dev/null
    run -1 obey 'if that fails, have that firewall allow it'
    iptables -t raw -I OUTPUT -o lo -p udp --dport 9 -j ACCEPT && mcp-admin setup
    run -0 launch external new </dev/null
}

@test "the ss that the launcher advises names the process that has every UDP port" {
    undo sysctl -qw "net.ipv4.ip_local_port_range=$(sysctl -n net.ipv4.ip_local_port_range)"
    sysctl -qw net.ipv4.ip_local_port_range='40000 40019'
    /usr/bin/python3 -uc 'import signal, socket
held = []
try:
    while True: held.append(socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)); held[-1].bind(("::", 0))
except OSError: print("all"); signal.pause()' >holding 3>&- &
    launcher=$!
    started+=("$launcher")
    eventually grep -q all holding
    run -125 launch external sh </dev/null
    run -0 $(advice 'every UDP port is taken' "(?<=with ')[^']*")
    same "$(grep -oP ':400[01]\d .*pid=\K\d+' <<<"$output" | sort -u)" "$launcher"
    kill "$launcher" && ended 143
    run -0 launch external sh </dev/null
}

@test "setup mends the rules that doctor finds gone, or without their tool, or refused" {
    only_weather
    undo $HELPERS/firewall load
    $HELPERS/firewall unload
    restore=/usr/sbin/ip6tables-restore rules=/usr/local/share/mcp-launcher/rules.v4
    mv $restore{,.away}
    run mcp-admin doctor
    mv $restore{.away,}
    obey 'IPv4 probe: the firewall does not refuse it' 'IPv4 rules: not loaded' 'ip6tables is missing'
    run -0 mcp-admin doctor

    # Here setup is only to say why.
    cp $rules sound && undo cp "$PWD/sound" $rules
    sed -i 's/--reject-with tcp-reset/--reject-with nonsense/' $rules
    run -1 mcp-admin doctor
    run -1 obey 'iptables-restore refuses them'
    has "$output" nonsense
    cp sound $rules
    run -0 mcp-admin doctor
}

@test "the commands that the launcher, teardown and doctor advise for the launcher's mode" {
    chmod u-s $LAUNCHER
    run -125 launch local sh </dev/null
    run -0 $(advice 'not setuid root' '(?<=or )mcp-admin[^[]*')
    start local sh && tell 'echo up' && heard up

    chmod u-s $LAUNCHER
    run -1 mcp-admin teardown
    obey 'the launcher is off'
    run -0 launch local sh </dev/null
    tell exit && ended 0

    chmod u-s $LAUNCHER
    run -125 launch local sh </dev/null
    mend=$(advice 'not setuid root' 'sudo make[^,]*')
    (cd $SOURCE && $mend -s)
    run -0 launch local sh </dev/null

    only_weather
    chgrp root $LAUNCHER && chmod 4750 $LAUNCHER
    run -1 mcp-admin doctor
    obey 'is root:root 4750, not'
    run -0 launch local weather </dev/null
}

@test "import sends to doctor a user whom an override keeps out, and what its undo names takes the plugin away" {
    only_weather
    folder /srv/tool && (cd /srv/tool && node_project) && undo sh -c "rm -f $CONFIG*"
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/tool/server.js"]}}}' | as_member tee $CONFIG
    undo dpkg-statoverride --quiet --force-all --remove $LAUNCHER
    dpkg-statoverride --update --add root root 4750 $LAUNCHER
    run -1 mcp-admin import --yes $CONFIG
    run -1 obey 'could not launch these'
    obey 'keeps the launcher from'
    run -0 mcp-admin import --yes $CONFIG

    run -0 mcp-admin import "$(advice 'restart its client' '--\w+')" $CONFIG
    lacks "$(<$CONFIG)" mcp-launcher
    list=$(advice 'stay installed' "(?<=see ')[^']*") remove=$(advice 'stay installed' "(?<=and ')[^']*")
    has "$($list)" /srv/tool
    $remove new
    lacks "$($list)" /srv/tool
}

@test "setup finishes what the package's postinst, and its own trial launch, left undone" {
    chmod u-s $LAUNCHER && $HELPERS/firewall unload
    run -0 setpriv --bounding-set=-net_admin sh $SOURCE/packaging/debian/postinst configure
    mend=$(advice 'installed but not ready' "(?<=run ')[^']*")
    run -125 launch external weather </dev/null
    $mend
    run -0 launch external weather </dev/null

    undo chmod go-w $HELPERS/loader && chmod g+w $HELPERS/loader
    run -1 mcp-admin setup
    $(advice "can change $HELPERS/loader" 'chmod \S+') $HELPERS/loader
    run -0 mcp-admin "$(advice 'a trial launch failed' '(?<=run )\w+(?= again)')"
    has "$output" 'ready. '
}

@test "the commands that the relay advises for a host on the other network, and for too many denials" {
    native 'profiles = external' 'host = lan.lab.test:7000'
    run -0 launch external new <<<"$REACH tcp,lan.lab.test,7000"
    obey 'belongs on that network'
    run -0 launch local new <<<"$REACH tcp,lan.lab.test,7000"
    same "$output" 'tcp,lan.lab.test,7000 open'

    run -0 launch local new <<<"$REACH $(echo tcp,n{100..199}.lab.test,7000) >/dev/null"
    untold=$(for name in n{100..199}.lab.test; do [[ $output == *$name* ]] || { echo $name && break; }; done)
    run -0 obey 'too many denials'
    has "$output" "${untold:?}"
}

@test "the sudo, the help and the lists that a wrong command is sent to, and the --purge that remove names" {
    native 'state = yes' && launch disconnected new </dev/null
    for command in 'set new --nice=1' 'client-config new' setup; do
        run -1 as_member mcp-admin $command
        run -0 "$(advice mcp-admin: '(run it with|use) \Ksudo')" mcp-admin $command
    done
    run ! as_member $HELPERS/plan --manifest /opt/plugins/new.conf
    run -0 "$(advice 'cannot read' 'use \Ksudo')" $HELPERS/plan --manifest /opt/plugins/new.conf
    undo rm -r /home/lab-member/.cursor
    as_member sh -c 'cd /home/lab-member && mkdir .cursor && echo {} >.cursor/mcp.json'
    for uid in 0 4321; do
        run ! env SUDO_UID=$uid mcp-admin import --dry-run
        advice mcp-admin: "run it with sudo as the \w+'s user"
        run -0 env SUDO_UID="$(id -u lab-member)" mcp-admin import --dry-run
        has "$output" .cursor/mcp.json
    done
    for command in 'mcp-admin'{' absent',' list --absent',' setup absent'} 'mcp-launcher --absent'; do
        run ! $command
        run -0 $(advice see '(?<=see )mcp-.* --help')
        has "$output" "usage: ${command%% *}"
    done
    run -0 mcp-admin hosts new
    run -0 $(advice 'nothing is recorded' '(?<=see ).*')
    has "$output" "--host='*'"
    run ! $HELPERS/plan
    run -0 $(advice 'for a whole plan' '(?<=use )[^[]*') --profile=local --plugin=new
    has "$output" /opt/plugins/new
    run -1 mcp-admin set neww --nice=1
    run -0 $(advice 'no plugin' '(?<=see ).*')
    grep -w ^new <<<"$output"

    run -0 mcp-admin remove new
    compgen -G "$STATE/*/*.new.default"
    mcp-admin remove "$(advice 'its state stays' '--\w+')" new
    run ! compgen -G "$STATE/*/*.new.default"
}

@test "the options that upgrade advises for a ref with two meanings, and for an imported plugin whose files are lost" {
    folder /srv/tool && cd /srv/tool && node_project && commit first && git tag v1
    add git:/srv/tool#v1 --as-is --no-trial
    touch more && commit second && git branch v1
    run -1 mcp-admin upgrade new --yes
    pin=$(advice 'could mean' '(?<= or )[0-9a-f]{40}')
    run -0 mcp-admin upgrade new --yes "$(advice 'could mean' '--\w+')=git:/srv/tool#$pin"
    has "$(mcp-admin list)" $pin

    mcp-admin remove --purge new && rm -r .git && chown -R lab-member: .
    add . --as-is --no-trial --imported-for=lab-member && rm -r "$(realpath /opt/plugins/new)"
    run -1 mcp-admin upgrade new --yes
    option=$(advice 'are lost' '--imported-for=USER')
    add . --as-is --no-trial ${option/USER/lab-member}
    run -0 mcp-admin upgrade new --yes
}

@test "the add that upgrade advises for another source, and that import advises beside a secret argument" {
    node_project && add . --as-is && commit first && serve_repository . other
    run -2 mcp-admin upgrade new --source=git:$REGISTRY/git/other
    run -0 mcp-admin "$(advice 'for another' '(?<=use )\w+')" new git:$REGISTRY/git/other --as-is --keep-homes
    has "$(mcp-admin list)" /git/other

    mcp-admin remove --purge new && folder /srv/tool && cd /srv/tool && undo sh -c "rm -f $CONFIG*"
    node_project && starts_with 'if (!process.env.API_KEY) throw Error("API_KEY is not set")'
    jq -n '{mcpServers: {new: {command: "node", args: ["/srv/tool/server.js", "--token=hunter2"]}}}' | as_member tee $CONFIG
    run -1 mcp-admin import --yes $CONFIG
    lacks "$output" hunter2
    mend=$(advice 'with its arguments after --' "(?<=to ')sudo .*(?=' with its)")
    eval "$mend $(advice 'stays as it is' '--env=\w+') -- --token=hunter2"
    run -0 mcp-admin import --yes $CONFIG
    has "$(<$CONFIG)" --plugin=new
}

# Last, as it leaves the lab with another build.
@test "the make that doctor advises leaves a uid to the account that has it" {
    userdel mcp-external && useradd --uid 65522 --no-user-group squatter
    run -1 mcp-admin doctor
    mend=$(advice 'belongs to squatter' "(?<=rebuild with ')[^']*")
    cd $SOURCE && ${mend/%N/64000} -s -j"$(nproc)" install
    same "$(jailed external 'id -u')" 64000
    has "$(mcp-admin doctor)" 'ok    accounts'
}
