#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2153,SC2154
# Each test breaks the throwaway host and sees doctor name the fault. An old kernel or bwrap,
# AppArmor and cgroup v2 are played by stand-in files; the other faults are real.
load helpers

SITE=/etc/mcp-launcher/site.conf
SETUP='sudo mcp-admin setup'

# The lab's other plugins would only slow each run down.
setup_file() {
    mount -t tmpfs -o mode=755 doctor /opt/plugins
    install -m 644 "$HELPERS/weather.so" /opt/plugins
}

teardown_file() { umount /opt/plugins; }

doctor() { run -1 mcp-admin doctor "$@"; }

# named FAULT FIX: a failure says the one, and the line below it the other.
named() {
    local found
    found=$(grep -A1 '^FAIL' <<<"$output" | grep -A1 -F -- "$1") || { echo "no failure: $1" >&2 && return 1; }
    has "$(grep '^      fix: ' <<<"$found")" "$2"
}

# after SCRIPT [ARGUMENT...]: doctor, in a mount namespace that the script has broken.
after() { run -1 unshare --mount bash -ec "$1"$'\nexec mcp-admin doctor "$@"' - "${@:2}"; }

keep() {
    local file copy
    for file; do
        copy=$(mktemp -p "$BATS_TEST_TMPDIR")
        cp -p "$file" "$copy"
        undo cp -p "$copy" "$file"
    done
}

# bwrap_saying VERSION HELP [ERROR]
bwrap_saying() {
    keep /usr/bin/bwrap
    printf '#!/bin/sh\ncase $1 in\n--version) echo "bubblewrap %s" ;;\n--help) echo "%s" ;;
*) echo "bwrap: %s" >&2; exit 1 ;;\nesac\n' "$1" "$2" "${3-Unknown option}" >/usr/bin/bwrap
}

reload_later() { undo "$HELPERS/firewall" load; }

@test "a healthy host passes, and is left as it was" {
    snapshot() {
        iptables -S && ip6tables -t mangle -S && cat /proc/self/mountinfo
        find /opt/plugins /var/lib/mcp-launcher /etc/mcp-launcher /tmp -maxdepth 2 \
            ! -path '/tmp/bats*' -printf '%p %m %u %T@\n'
    }
    before=$(snapshot)
    run -0 env SUDO_USER=lab-member mcp-admin doctor
    same "${lines[-1]}" 'No fault found.'
    for topic in accounts group folders launcher mount no_new_privs kernel bwrap site.conf \
        IPv{4,6}\ {probe,rules,resolvers} launch 'user namespaces' 'plugin weather'; do
        has "$output" "ok    $topic: "
    done
    has "$output" 'called by lab-member'
    has "$output" 'note  cgroups: no cgroup v2'
    same "$(snapshot)" "$before"
}

@test "a wrong command line is refused" {
    for words in --all nobody-at-all 'root root'; do
        # shellcheck disable=SC2086
        run -2 mcp-admin doctor $words
    done
    run -0 mcp-admin doctor --help
    has "$output" 'usage: mcp-admin doctor [USER]'
}

@test "without root it does what it can, and says what needs sudo" {
    manifest orders 'profiles = local' 'command = python3'
    run -0 as_member mcp-admin doctor
    has "$output" 'rules and resolvers: not checked; this needs sudo'
    has "$output" 'ok    launch: '
    has "$output" 'ok    plugin orders: accepted under local'
    reload_later
    "$HELPERS/firewall" unload
    run -1 as_member mcp-admin doctor
    named 'IPv4 firewall rules are not in force' "$SETUP"
}

@test "accounts: missing, with a wrong id, or sharing one; a state folder open to others" {
    keep /etc/passwd /etc/group
    sed -i -e /^mcp-local:/d -e 's/^\(mcp-external:x:\)65522/\164000/' /etc/passwd
    echo 'twin:x:65520:65534::/:/bin/false' >>/etc/passwd
    sed -i /^mcp-external:/d /etc/group
    undo chmod 700 /var/lib/mcp-launcher/local
    chmod 755 /var/lib/mcp-launcher/local
    doctor
    named 'mcp-local is missing from passwd' "$SETUP"
    named 'mcp-external has uid 64000, not 65522' UID_EXTERNAL=64000
    named 'uid 65520, meant for mcp-disconnected alone, belongs to twin' 'another uid'
    named 'mcp-external is missing from group' "$SETUP"
    named '/var/lib/mcp-launcher/local is missing, or is not' "$SETUP"
}

@test "group: a stranger, and a member who has not logged in again" {
    doctor lab-stranger
    named 'lab-stranger is not in mcp-launch' 'usermod -aG mcp-launch lab-stranger'
    run -1 as_user lab-stranger mcp-admin doctor
    named 'lab-stranger is not in mcp-launch' usermod
    run -1 setpriv --reuid=lab-member --regid=lab-member --clear-groups mcp-admin doctor
    named 'joined mcp-launch after this login' 'log in again'
}

@test "group: an empty one is a note, a missing one a failure" {
    keep /etc/group
    sed -i 's/^\(mcp-launch:.*:\).*/\1/' /etc/group
    run -0 mcp-admin doctor
    has "$output" 'note  group: mcp-launch has no members'
    sed -i /^mcp-launch:/d /etc/group
    doctor
    named 'mcp-launch is missing' "$SETUP"
}

@test "the launcher: no setuid bit, another owner or group, gone" {
    keep "$LAUNCHER"
    chmod u-s "$LAUNCHER"
    doctor lab-member
    named 'lacks the setuid bit' "$SETUP"
    has "$output" 'plugin weather'
    chown lab-member:root "$LAUNCHER" && chmod 4750 "$LAUNCHER"
    doctor
    named 'is lab-member:root 4750, not root:mcp-launch 4750' "$SETUP"
    rm "$LAUNCHER"
    doctor
    named "$LAUNCHER is missing" install
}

@test "no plugin folder" {
    after 'mount -t tmpfs -o mode=755 doctor /opt'
    named '/opt/plugins is missing' "$SETUP"
}

@test "a nosuid mount" {
    after 'mount --bind -o nosuid /usr/local/bin /usr/local/bin' lab-member
    named '/usr/local/bin is nosuid' 'remount,suid /usr/local/bin'
    has "$output" 'FAIL  launch: '
}

@test "no_new_privs" {
    run -1 as_member setpriv --no-new-privs mcp-admin doctor
    named 'no_new_privs: set here' NoNewPrivileges=
    has "$output" 'plugin weather: not checked; mend the launch first'
}

@test "an old kernel and an old bwrap" {
    undo rm /usr/local/bin/uname
    printf '#!/bin/sh\necho 5.4.0-200-generic\n' | install /dev/stdin /usr/local/bin/uname
    bwrap_saying 0.6.1 ''
    doctor
    named 'kernel: 5.4.0-200-generic is too old' 5.14
    named 'bwrap: 0.6.1 is too old' 0.8
}

@test "a bwrap without --ro-bind-fd, and none at all" {
    bwrap_saying 0.9.0 --ro-bind
    doctor
    named 'bwrap: 0.9.0 lacks --ro-bind-fd' 0.10
    rm /usr/bin/bwrap
    doctor
    named 'bwrap is missing or does not run' 'install bubblewrap'
}

@test "user namespaces turned off" {
    # Each user namespace has its own copy of this limit, so the machine's is not touched.
    unshare --user sh -c 'until grep -q . /proc/self/gid_map; do sleep 0.05; done
        exec sh -c "echo 0 >/proc/sys/user/max_user_namespaces && exec mcp-admin doctor"' \
        >"$BATS_TEST_TMPDIR/out" 2>&1 3>&- &
    launcher=$!
    started+=("$launcher")
    eventually test ! "/proc/$launcher/ns/user" -ef /proc/self/ns/user
    for map in uid_map gid_map; do echo '0 0 65536' >"/proc/$launcher/$map"; done
    ended 1
    output=$(<"$BATS_TEST_TMPDIR/out")
    named 'user namespaces: denied' 'sysctl user.max_user_namespaces='
}

@test "user namespaces denied by AppArmor, by Debian's switch, or by something else" {
    bwrap_saying 0.12.0 --ro-bind-fd 'setting up uid map: Permission denied'
    sysctls='mount -t tmpfs doctor /proc/sys/kernel && cd /proc/sys/kernel && uname -r >osrelease'
    apparmor="$sysctls && echo 1 >apparmor_restrict_unprivileged_userns
        mkdir -p /etc/apparmor.d && mount -t tmpfs doctor /etc/apparmor.d"
    after "$apparmor"
    named '/etc/apparmor.d/mcp-launcher is missing' "$SETUP"
    after "$apparmor && touch /etc/apparmor.d/mcp-launcher"
    named '/etc/apparmor.d/mcp-launcher is not in force' "$SETUP"
    after "$sysctls && echo 0 >unprivileged_userns_clone"
    named 'user namespaces: denied' kernel.unprivileged_userns_clone=1
    after "$sysctls"
    named 'user namespaces: denied (' 'system-call filter'
}

@test "a masked /proc" {
    bwrap_saying 0.12.0 --ro-bind-fd "Can't mount proc on /newroot/proc: Operation not permitted"
    doctor
    named 'cannot have its own /proc' 'unmask /proc'
}

@test "either family's rules flushed" {
    reload_later
    for pair in iptables:IPv4:IPv6 ip6tables:IPv6:IPv4; do
        IFS=: read -r tool broken sound <<<"$pair"
        "$HELPERS/firewall" load
        for table in filter mangle; do $tool -t $table -F; done
        doctor
        named "$broken probe: the firewall does not refuse it under disconnected local external" "$SETUP"
        named "$broken rules: not loaded" "$SETUP"
        has "$output" "ok    $sound rules"
    done
}

@test "an edited rule, an earlier ACCEPT and a lost jump, none of which the probe sees" {
    reload_later
    undo ip6tables -D OUTPUT -o eth0 -j ACCEPT
    ip6tables -I OUTPUT -o eth0 -j ACCEPT
    ip6tables -t mangle -D POSTROUTING -j MCP-LAUNCHER
    iptables -t mangle -D MCP-EXTERNAL -d 10.0.0.0/8 -g MCP-REFUSE
    doctor
    lacks "$output" 'probe: the firewall'
    named 'IPv4 rules: those in force have been changed' "$SETUP"
    named "IPv6 rules: '-A OUTPUT -o eth0 -j ACCEPT' comes before ours in filter" 'firewall load'
    named 'IPv6 rules: POSTROUTING in mangle does not lead to our chains' "$SETUP"
}

@test "site.conf unapplied and resolvers stale; the fix mends both" {
    reload_later
    keep $SITE /run/lab/resolv.conf
    echo 'allow external 10.77.0.1 3128' >$SITE
    echo 'nameserver fd77::1' >/etc/resolv.conf
    doctor
    named "IPv4 rules: those in force are not what $SITE says" "$SETUP"
    named 'IPv4 resolvers: stale' "$SETUP"
    named 'IPv6 resolvers: stale' "$SETUP"
    run -0 mcp-admin setup
    run -0 mcp-admin doctor
}

@test "a bad site.conf, and no ip6tables" {
    keep $SITE
    echo 'private 10.1' >$SITE
    undo mv /usr/sbin/ip6tables-restore{.away,}
    mv /usr/sbin/ip6tables-restore{,.away}
    doctor
    named "$SITE:1: '10.1' is not a plain range" 'write it like'
    named 'ip6tables is missing' 'install iptables'
}

@test "the legacy back end passes too" {
    for tool in iptables ip6tables; do
        undo update-alternatives --quiet --set $tool /usr/sbin/$tool-nft
        update-alternatives --quiet --set $tool /usr/sbin/$tool-legacy
    done
    # In a network of its own: legacy tables never go away, and make later commands warn.
    run -0 unshare --net sh -c "ip link set lo up && $HELPERS/firewall load && mcp-admin doctor"
    has "$output" 'ok    IPv6 rules'
}

@test "cgroup v2 with the link missing or dangling" {
    v2='mount -t tmpfs doctor /sys/fs/cgroup && echo cpu memory pids >/sys/fs/cgroup/cgroup.controllers'
    after "$v2"
    named '/run/mcp-launcher/cgroup is missing' "$SETUP"
    undo rm /run/mcp-launcher/cgroup
    mkdir -p /run/mcp-launcher && ln -s /sys/fs/cgroup/gone /run/mcp-launcher/cgroup
    after "$v2"
    named '/run/mcp-launcher/cgroup leads nowhere' "$SETUP"
}

@test "each faulty plugin is named, and no secret is shown" {
    folder /srv/sockets
    for name in hollow lost open; do folder /opt/plugins/$name; done
    chmod 777 /opt/plugins/open
    manifest typo 'command = python3' 'memory = 5'
    manifest half 'profiles = local external' 'command = python3' 'socket = /srv/sockets'
    manifest lost 'command = /app/start'
    ln -s /etc/passwd /opt/plugins/lost/start
    manifest runtime 'command = uvx'
    manifest orphan 'state = yes'
    manifest leaky 'command = python3' 'env = TOKEN=hunter2'
    chmod 644 /opt/plugins/leaky.conf
    after 'for file in /usr/{,local/}bin/uvx; do [[ ! -e $file ]] || mount --bind /dev/null $file; done'
    named "typo.conf:2: unknown key 'memory'" 'mcp-manifest(5)'
    named 'plugin half: under external' 'launch under disconnected or local'
    named 'its command /app/start is missing' 'mend the manifest'
    named 'its command uvx is not in the jail' RUNTIMES
    named 'plugin hollow: under disconnected, it has no command' 'add one'
    named "no plugin 'orphan'" 'install it'
    named 'can change /opt/plugins/open' 'chmod go-w'
    named 'plugin leaky: its manifest holds a value in env' 'chmod 600 /opt/plugins/leaky.conf'
    lacks "$output" hunter2
    same "${lines[-1]}" '8 failed.'
}

@test "sound plugins pass without being run, whatever links lead to their command" {
    folder /srv/sockets
    folder /srv/work disconnected
    folder /opt/plugins/linked
    folder /opt/prefix
    printf '#!/bin/sh\ntouch /srv/work/ran\n' | install -D /dev/stdin /opt/prefix/bin/uvx
    mkdir /opt/plugins/linked/bin
    ln -s /runtime/bin/uvx /opt/plugins/linked/real
    ln -s ../real /opt/plugins/linked/bin/start
    manifest linked 'profiles = disconnected' 'command = /app/bin/start' 'bind = /srv/work' \
        'ro-bind = /opt/prefix:/runtime' 'env = TOKEN=hunter2'
    manifest any 'command = python3' 'socket = /srv/sockets' 'env = TOKEN'
    chmod 644 /opt/plugins/any.conf
    run -0 mcp-admin doctor
    has "$output" $'plugin any: accepted under disconnected local\n'
    has "$output" 'plugin linked: accepted under disconnected'
    [[ ! -e /srv/work/ran ]]
}

# versioned PLUGIN: a link to a folder that only root and the profiles can reach, as `add` makes.
versioned() {
    local app=.versions/$1/1/app
    folder /opt/plugins/.versions
    chmod 700 /opt/plugins/.versions
    setfacl -m u:mcp-disconnected:x,u:mcp-local:x,u:mcp-external:x /opt/plugins/.versions
    install -D /bin/true "/opt/plugins/$app/start"
    undo rm -f "/opt/plugins/$1"
    ln -s "$app" "/opt/plugins/$1"
}

@test "a command that only root can see is not checked without root" {
    versioned kept
    manifest kept 'profiles = local' 'command = /app/start'
    run -0 mcp-admin doctor
    has "$output" 'ok    plugin kept: accepted under local'
    lacks "$output" 'not checked'
    run -0 as_member mcp-admin doctor
    has "$output" 'note  plugin kept: its command: not checked; this needs sudo'
    rm /opt/plugins/kept/start
    doctor
    named 'its command /app/start is missing' 'add the plugin again'
}

@test "a link that leads nowhere is a failure, with or without root" {
    versioned gone
    manifest gone 'command = python3'
    rm -r /opt/plugins/.versions/gone
    undo rm /opt/plugins/stray
    ln -s /opt/nowhere /opt/plugins/stray
    for user in root lab-member; do
        run -1 as_user $user mcp-admin doctor
        named 'plugin gone: the link /opt/plugins/gone leads nowhere' 'add the plugin again'
        named 'plugin stray: the link /opt/plugins/stray leads nowhere' 'mcp-admin remove stray'
        has "${lines[-1]}" '2 failed'
    done
}

@test "each of 300 plugins gets its own line, in order" {
    undo sh -c 'rm /opt/plugins/many*'
    expected=$(for name in many{100..199}; do
        cp /opt/plugins/weather.so "/opt/plugins/$name-a.so"
        echo "ok    plugin $name-a: accepted under disconnected local external"
        printf 'profiles = local\ncommand = python3\n' >"/opt/plugins/$name-b.conf"
        echo "ok    plugin $name-b: accepted under local"
        echo 'command = python3' >"/opt/plugins/$name-c.conf"
        echo "ok    plugin $name-c: accepted under disconnected local external"
    done)
    run -0 mcp-admin doctor
    same "$(grep 'plugin many' <<<"$output")" "$expected"
}

@test "a plugin that one profile cannot use is not taken for its sound neighbours" {
    for name in like{1..9} shut-acl shut-group; do
        folder "/opt/plugins/$name"
        mkdir "/opt/plugins/$name/lib"
        manifest "$name" 'command = python3'
    done
    setfacl -m u:mcp-local:- /opt/plugins/shut-acl/lib
    chgrp mcp-external /opt/plugins/shut-group/lib && chmod 705 /opt/plugins/shut-group/lib
    run -0 mcp-admin doctor
    has "$output" $'plugin like9: accepted under disconnected local external\n'
    has "$output" $'plugin shut-acl: accepted under disconnected external\n'
    has "$output" $'plugin shut-group: accepted under disconnected local\n'
}
