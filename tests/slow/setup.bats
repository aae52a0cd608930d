#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2153,SC2154
# mcp-admin setup on a host that is already in use, and that its operator has changed.
load ../helpers

UNITS=(mcp-launcher-{firewall.service,resolvers.path,cgroup.service})
KNOWN_UNITS=/var/lib/mcp-launcher/known-units
WEATHER=/opt/plugins/weather.so

setup() { undo set_up_afresh; }

set_up_afresh() {
    mcp-admin teardown --keep-accounts && mcp-admin setup
    for user in lab-member lab-colleague; do usermod -aG mcp-launch $user; done
} 2>/dev/null

permissions() { stat -c '%U:%G %a' "$LAUNCHER"; }
states() { for unit in "${UNITS[@]}"; do systemctl is-enabled "$unit" || true; done | xargs; }

# override OWNER GROUP MODE
override() {
    undo dpkg-statoverride --quiet --force-all --remove "$LAUNCHER"
    dpkg-statoverride --quiet --force-all --add "$@" "$LAUNCHER"
}

# Prints the units that setup starts, where systemd seems to be running.
started_by_setup() {
    install /dev/stdin /usr/local/sbin/systemctl <<'END'
#!/bin/sh
case $1 in
start) echo "$2" ;;
daemon-reload) ;;
*) exec /usr/bin/systemctl --root=/ "$@" ;;
esac
END
    mkdir -p /run/systemd/system
    mcp-admin setup | xargs
    rm -r /usr/local/sbin/systemctl /run/systemd/system
}

@test "setup touches no file that is already right, and mends one that is not" {
    stamps() { stat -c '%n %i %z' "$LAUNCHER" $WEATHER /etc/init.d/mcp-launcher; }
    before=$(stamps)
    run -0 mcp-admin setup
    same "$(stamps)" "$before"
    chmod 600 $WEATHER
    for damage in 'chmod 755' 'chgrp root'; do
        $damage "$LAUNCHER"
        run -0 mcp-admin setup
        same "$(permissions) $(stat -c %a $WEATHER)" 'root:mcp-launch 4750 644'
    done
}

@test "no launch fails while setup runs again" {
    # A pause after each of these calls holds open any gap that it makes.
    calls=fchownat,fchmodat,unlinkat
    strace -qq -f -o /dev/null -e trace=$calls -e inject=$calls:delay_exit=300ms \
        sh -c 'mcp-admin setup && mcp-admin setup' 3>&- &
    launcher=$!
    started+=("$launcher")
    launches=0
    while kill -0 "$launcher" 2>/dev/null; do
        launch "${PROFILES[launches++ % 3]}" weather </dev/null
    done
    ended 0
    ((launches >= 3))
}

@test "a newer weather takes the old one's place in one step" {
    cp /opt/plugins/pong.so $WEATHER
    sha256sum $WEATHER >/var/lib/mcp-launcher/weather.sha256
    run -0 strace -qq -f -o "$BATS_TEST_TMPDIR/trace" -e trace=%file mcp-admin setup
    cmp "$HELPERS/weather.so" $WEATHER
    changes=$(grep -F "\"$WEATHER\"" "$BATS_TEST_TMPDIR/trace" | grep -oE 'unlink|rename|O_WRONLY|O_RDWR' | sort -u)
    same "$changes" rename
    same "$(find /opt/plugins -name '.weather*')" ''
    # As after a kill while the checksum was written.
    : >/var/lib/mcp-launcher/weather.sha256 && mcp-admin setup
    sha256sum --check /var/lib/mcp-launcher/weather.sha256
}

@test "a dpkg-statoverride decides who may launch, and doctor goes by it" {
    run -1 mcp-admin doctor lab-stranger
    override root lab-stranger 4710
    run -1 mcp-admin doctor lab-stranger
    has "$output" 'is root:mcp-launch 4750, not root:lab-stranger 4710'
    run -0 mcp-admin setup
    has "$output" 'usermod -aG lab-stranger'
    same "$(permissions)" 'root:lab-stranger 4710'
    run -0 mcp-admin doctor lab-stranger
    has "$output" 'called by lab-stranger'
    run -1 mcp-admin doctor lab-member
    has "$output" 'lab-member is not in lab-stranger'

    override root '#64123' 4755
    run -0 mcp-admin setup
    same "$(stat -c '%g %a' "$LAUNCHER")" '64123 4755'
    run -0 mcp-admin doctor lab-stranger
    has "$output" 'called by lab-stranger'
}

@test "nobody is advised to join root's group, or one that may not launch" {
    for permissions in 'root 4750' 'mcp-launch 4700'; do
        # shellcheck disable=SC2086
        override root $permissions
        run -0 mcp-admin setup
        has "$output" 'lets only root launch'
        run -1 mcp-admin doctor lab-stranger
        lacks "$output" usermod
        has "$output" "dpkg-statoverride --remove $LAUNCHER"
    done
}

@test "doctor says which plugins' callers leave a user out" {
    manifest sh "callers = $(id -u lab-member)"
    lacks "$(mcp-admin doctor lab-member)" 'left out'
    has "$(mcp-admin doctor lab-colleague)" 'plugin sh: lab-colleague is left out of its callers'
}

@test "a dpkg-statoverride without setuid is obeyed, and doctor names it as the fault" {
    override root mcp-launch 0750
    run -0 mcp-admin setup
    has "$output" 'users cannot launch plugins'
    same "$(permissions)" 'root:mcp-launch 750'
    run -1 mcp-admin doctor lab-member
    has "$output" 'lacks the setuid bit'
    has "$output" "dpkg-statoverride --remove $LAUNCHER"
}

@test "teardown keeps a group that dpkg needs" {
    override root mcp-launch 4710
    run -0 mcp-admin teardown
    getent group mcp-launch
    dpkg-statoverride --remove "$LAUNCHER"
    run -0 mcp-admin teardown
    run ! getent group mcp-launch
}

@test "a unit that the operator disabled or masked is neither enabled nor started" {
    same "$(states)" 'enabled enabled enabled'
    same "$(started_by_setup)" "${UNITS[*]}"
    undo systemctl --quiet unmask "${UNITS[2]}"
    systemctl disable "${UNITS[1]}" mcp-launcher-after-firewall.service
    systemctl mask "${UNITS[2]}"
    same "$(started_by_setup)" "${UNITS[0]}"
    same "$(states)" 'enabled disabled masked'
    run -1 systemctl is-enabled mcp-launcher-after-firewall.service
    run -0 mcp-admin teardown --keep-accounts
    run -0 mcp-admin setup
    same "$(states)" 'enabled enabled masked'
}

@test "the init script stays disabled too" {
    compgen -G '/etc/rc2.d/S*mcp-launcher'
    update-rc.d mcp-launcher disable
    run -0 mcp-admin setup
    run ! compgen -G '/etc/rc2.d/S*mcp-launcher'
}

@test "after teardown every unit is enabled, even if the first try fails halfway" {
    systemctl disable "${UNITS[@]}"
    run -0 mcp-admin setup
    same "$(states)" 'disabled disabled disabled'
    run -0 mcp-admin teardown --keep-accounts
    echo nonsense >/tmp/rules
    run -1 unshare --mount sh -c 'mount --bind /tmp/rules /usr/local/share/mcp-launcher/rules.v6 && mcp-admin setup'
    iptables -S MCP-LAUNCHER
    run -0 mcp-admin setup
    same "$(states)" 'enabled enabled enabled'
}

@test "a unit that is new in an upgrade is enabled, with or without a list from before" {
    common=/usr/local/share/mcp-launcher/boot/common.sh new=mcp-launcher-new.service
    undo rm "/usr/local/lib/systemd/system/$new"
    undo cp "$SOURCE/build/admin/boot/common.sh" $common
    undo systemctl --quiet disable $new
    cp /usr/local/lib/systemd/system/{"${UNITS[2]}",$new}
    echo "UNITS+=($new)" >>$common
    systemctl disable "${UNITS[1]}"
    for forget in true "rm $KNOWN_UNITS"; do
        systemctl disable $new && $forget
        run -0 mcp-admin setup
        same "$(states) $(systemctl is-enabled $new)" 'enabled disabled enabled enabled'
    done
}

@test "on a host with no list, any trace of an earlier setup keeps its units as they are" {
    for pair in unit:'disabled disabled enabled' rules:'disabled disabled disabled' \
        script:'disabled disabled disabled' nothing:'enabled enabled enabled'; do
        run -0 mcp-admin teardown --keep-accounts
        [[ ! -e $KNOWN_UNITS ]]
        case ${pair%:*} in
        unit) systemctl enable "${UNITS[2]}" ;;
        rules) "$HELPERS/firewall" load ;;
        script) install /usr/local/share/mcp-launcher/init-script /etc/init.d/mcp-launcher ;;
        esac
        run -0 mcp-admin setup
        same "$(states)" "${pair#*:}"
    done
}

@test "setup reads nothing through a link in the place of weather" {
    undo sh -c "rm -f $WEATHER; mcp-admin setup"
    mkfifo "$BATS_TEST_TMPDIR/pipe" && ln -sf "$BATS_TEST_TMPDIR/pipe" $WEATHER
    run -0 timeout 60 mcp-admin setup
    [[ -L $WEATHER ]]
}
