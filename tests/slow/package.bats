#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The Debian package, an install from a clone, and the files in packaging/.
load ../helpers

# copy_source FOLDER: without what the lab has built.
copy_source() {
    tar -C "$SOURCE" -c --exclude={./build,./launcher,./loader,node_modules} . |
        as_user lab-stranger tar -C "$1" -x
}

setup_file() {
    WORK=$(as_user lab-stranger mktemp -d)
    copy_source "$WORK"
    as_user lab-stranger make -C "$WORK" -j2 deb
    DEB=$(echo "$WORK"/build/mcp-launcher_*.deb)
    export WORK DEB
}

teardown_file() { rm -rf "$WORK"; }

# Takes the lab's own installation away until the test ends, with its plugins and state.
clean_host() {
    local folder
    undo admit lab-member lab-colleague
    undo quietly make -C "$SOURCE" install
    quietly make -C "$SOURCE" uninstall
    for folder in /opt/plugins /var/lib/mcp-launcher /etc/mcp-launcher; do
        mv "$folder" "$folder.kept"
        undo mv "$folder.kept" "$folder"
        undo rm -rf "$folder"
    done
    hash -r
}

install_deb() {
    undo quietly dpkg --purge mcp-launcher
    run -0 dpkg --install "$DEB"
    has "$output" 'ready. '
    admit lab-member
    install -m 644 "$SOURCE"/build/probes/{sh,stubborn}.so /opt/plugins
}

admit() { for user; do usermod -aG mcp-launch "$user"; done; }
quietly() { "$@" &>"$BATS_TEST_TMPDIR/log" || { cat "$BATS_TEST_TMPDIR/log" && false; }; }

# variant FILE SED-SCRIPT: makes $variant, the package with that control file edited.
variant() {
    local tree
    tree=$(mktemp -u -p "$BATS_TEST_TMPDIR")
    dpkg-deb --raw-extract "$DEB" "$tree"
    sed -i "$2" "$tree/DEBIAN/$1"
    dpkg-deb --build -Znone "$tree"
    variant=$tree.deb
}

only_members_launch() {
    same "$(jailed external 'echo in')" in || return
    run -126 as_user lab-stranger env mcp-launcher --profile=external --plugin=sh </dev/null
}

nothing_left_over() {
    same "$(dpkg-divert --list '*mcp-launcher*'; find /usr/bin -name 'mcp-launcher?*')" ''
}

weather_answers() {
    run -0 client --list -- mcp-launcher --profile=external --plugin=weather
    run -0 client --call "$(jq -r '.tools[0].name' <<<"$output")" '{"latitude":52.52,"longitude":13.41}' \
        -- mcp-launcher --profile=external --plugin=weather
    has "$output" temperature_2m
}

@test "the package builds without root, and lintian finds nothing" {
    run -0 as_user lab-stranger env HOME="$WORK" lintian --fail-on error,warning "$WORK"/build/deb/*.changes
    same "$output" ''
}

@test "a unit test that fails stops the package's build, except under nocheck" {
    as_user lab-stranger cp -a "$WORK/build/deb/source" "$WORK/broken"
    cd "$WORK/broken"
    rm debian/debhelper-build-stamp
    printf '#!/bin/sh\necho a unit test fails; exit 1\n' >build/validate-test
    run -2 as_user lab-stranger debian/rules build-arch
    has "$output" 'a unit test fails'
    run -0 as_user lab-stranger env DEB_BUILD_OPTIONS=nocheck debian/rules build-arch
}

@test "the package's example builds from the package's files alone, and runs" {
    clean_host
    install_deb
    cd "$BATS_TEST_TMPDIR"
    # Not from /usr/share/doc itself, which dpkg leaves out in many images.
    dpkg-deb --extract "$DEB" files
    cp files/usr/share/doc/mcp-launcher/examples/* .
    rm /opt/plugins/weather.so
    run -127 launch external weather
    cc -shared -fPIC -o mine.so weather.c rpc.c -lcurl -ljansson
    install -m 644 mine.so /opt/plugins/weather.so
    weather_answers
}

@test "members alone can launch at each step of a reinstall, which leaves only the new launcher" {
    clean_host
    install_deb
    ln /usr/bin/mcp-launcher /usr/bin/lab-link
    undo rm /usr/bin/lab-link
    # dpkg runs postrm as soon as the new files are in place.
    held_at execve 1 '(only_members_launch)' -P /var/lib/dpkg/info/mcp-launcher.postrm dpkg --unpack "$DEB"
    only_members_launch
    [[ ! -u /usr/bin/lab-link ]]
    run -0 dpkg --configure mcp-launcher
    only_members_launch
    nothing_left_over

    # The control: the same package, but for what prerm does.
    variant prerm '/= upgrade/s/upgrade/never/'
    run -0 dpkg --install "$variant"
    run -0 dpkg --unpack "$DEB"
    refused 125 setuid launch external sh
}

@test "an upgrade that fails leaves the launcher working, and a purge leaves nothing of it" {
    clean_host
    install_deb
    # Cut short, so that dpkg fails while it unpacks.
    variant control ''
    truncate -s -100K "$variant"
    run -1 dpkg --install "$variant"
    has "$output" Unpacking
    only_members_launch
    nothing_left_over

    # At the last moment at which dpkg still rolls back.
    variant postrm '1a case $1 in upgrade | failed-upgrade) exit 1 ;; esac'
    run -0 dpkg --install "$variant"
    run -1 dpkg --install "$variant"
    only_members_launch
    nothing_left_over

    # The new launcher stays beside the old, as if the power had failed before postrm.
    variant postrm '1a exit 0'
    run -0 dpkg --install "$variant"
    run -0 dpkg --unpack "$DEB"
    run ! nothing_left_over
    run -0 dpkg --purge mcp-launcher
    nothing_left_over
    [[ ! -e /usr/bin/mcp-launcher ]]
}

@test "an upgrade keeps the operator's override, and does not arm a launcher that was torn down" {
    clean_host
    install_deb
    undo dpkg-statoverride --quiet --force-all --remove /usr/bin/mcp-launcher
    for mode in 750 4750; do
        dpkg-statoverride --quiet --force-all --add root mcp-launch $mode /usr/bin/mcp-launcher
        run -0 dpkg --install "$DEB"
        same "$(dpkg-statoverride --list /usr/bin/mcp-launcher)" "root mcp-launch $mode /usr/bin/mcp-launcher"
        same "$(stat -c %a /usr/bin/mcp-launcher)" $mode
    done
    dpkg-statoverride --remove /usr/bin/mcp-launcher
    mcp-admin teardown --keep-accounts
    run -0 dpkg --unpack "$DEB"
    [[ ! -u /usr/bin/mcp-launcher ]]
    run -0 dpkg --configure mcp-launcher
    only_members_launch
}

@test "installed from the package weather runs, and an upgrade disturbs nothing" {
    clean_host
    install_deb
    weather_answers
    echo 'deny local 10.9.9.9' >>/etc/mcp-launcher/site.conf
    start external sh
    tell 'echo before' && heard before

    variant control 's/^Version: .*/&+next/'
    run -0 dpkg --install "$variant"
    tell 'echo after' && heard after
    same "$(stat -c '%U:%G %a' /usr/bin/mcp-launcher)" 'root:mcp-launch 4750'
    has "$(iptables -S)" 10.9.9.9
    weather_answers
}

@test "removing the package ends plugins, leaves no rule or setuid file, and keeps state" {
    clean_host
    install_deb
    manifest sh 'state = yes'
    jailed local 'echo token >~/kept'
    start external stubborn
    heard 00
    # A link that outlives the package must not keep the bit.
    ln /usr/bin/mcp-launcher /usr/bin/lab-link
    undo rm /usr/bin/lab-link

    run -0 dpkg --remove mcp-launcher
    no_sandbox
    lacks "$(iptables-save; ip6tables-save)" MCP
    [[ ! -u /usr/bin/lab-link ]]
    same "$(find /usr/{bin,sbin,libexec,lib/{systemd,*.d}} /etc/{init.d,rc?.d,systemd} -name 'mcp-*')" ''

    run -0 dpkg --purge mcp-launcher
    [[ ! -e /etc/mcp-launcher ]]
    run -0 dpkg --install "$DEB"
    same "$(jailed local 'cat ~/kept')" token
}

@test "where no rule can be loaded the package installs, says so, and can be removed" {
    clean_host
    undo quietly dpkg --purge mcp-launcher
    run -0 setpriv --bounding-set=-net_admin dpkg --install "$DEB"
    has "$output" 'needs CAP_NET_ADMIN'
    has "$output" 'installed but not ready'
    [[ ! -u /usr/bin/mcp-launcher ]]
    run -0 setpriv --bounding-set=-net_admin dpkg --remove mcp-launcher
}

@test "installed from a clone that is then deleted, weather runs" {
    origin=$(as_user lab-stranger mktemp -d)
    undo rm -rf "$origin"
    copy_source "$origin"
    chown -R root: "$origin"
    git -C "$origin" init -q && git -C "$origin" add .
    git -C "$origin" -c user.name=lab -c user.email=lab@lab.test commit -qm 'Take a copy'
    git clone -q "file://$origin" "$BATS_TEST_TMPDIR/clone"
    clean_host
    run -0 make -C "$BATS_TEST_TMPDIR/clone" -j2 install
    rm -rf "$BATS_TEST_TMPDIR/clone" "$origin"
    admit lab-member
    weather_answers
}

@test "sysusers and tmpfiles make the accounts and folders that setup makes" {
    root=$BATS_TEST_TMPDIR/root
    mkdir -p "$root/etc"
    systemd-sysusers --root="$root" /usr/local/lib/sysusers.d/mcp-launcher.conf
    systemd-tmpfiles --root="$root" --create /usr/local/lib/tmpfiles.d/mcp-launcher.conf
    same "$(grep ^mcp- "$root/etc/passwd" | sort)" "$(grep ^mcp- /etc/passwd | sort)"
    grep -q ^mcp-launch: "$root/etc/group"
    folders() { cd "$1" && stat -c '%n %u:%g %a' opt/plugins var/lib/mcp-launcher/{,disconnected,local,external}; }
    same "$(folders "$root")" "$(folders /)"
}

# restricted PARSER-SCRIPT ACTION: our AppArmor helper, with stand-ins for Ubuntu's switch and parser.
restricted() {
    printf '#!/bin/sh\n%s\n' "$1" | install /dev/stdin /usr/local/lib/lab/parser
    unshare --mount sh -ec 'mount -t tmpfs lab /proc/sys/kernel
        echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
        mount --bind /usr/local/lib/lab/parser /usr/sbin/apparmor_parser
        exec "$@"' - "$HELPERS/apparmor" "$2"
}

@test "the AppArmor profile is installed only where it is needed and the parser knows it" {
    profile=/etc/apparmor.d/mcp-launcher
    undo rm -f "$profile" /usr/local/lib/lab/parser
    if [[ ! -e /usr/sbin/apparmor_parser ]]; then
        touch /usr/sbin/apparmor_parser && undo rm /usr/sbin/apparmor_parser
    fi
    grep -qsx 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns || [[ ! -e $profile ]]
    rm -f "$profile"
    run -1 restricted false load
    [[ ! -e $profile ]]
    run -0 restricted 'echo "$*"' load
    has "$output" "--replace --skip-cache $profile"
    has "$(<"$profile")" "profile mcp-launcher \"$LAUNCHER\""
    run -0 restricted 'echo "$*"' unload
    same "$output" "--remove $profile"
    [[ ! -e $profile ]]
}
