#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2154
# The advice that needs systemd, cgroup v2 or Debian's kernel. Each test meets a fault, does as it is
# told, and sees it gone.
load helpers

HELPERS=/usr/libexec/mcp-launcher

sudo() { "$@"; }

# advised TEXT: the first command that $output quotes after that text.
advised() { has "$output" "$1" && grep -oP -m1 "(run|see) '\K[^']*" <<<"${output#*"$1"}"; }

has_cgroup() { running local && test -e "$cgroup/memory.max" && quit; }

# By this folder programs tell that systemd runs. Without it setup leaves an init script and a cgroup.
hide_systemd() {
    mv /run/systemd/system{,.away} && undo mv /run/systemd/system{.away,}
    undo sh -c "rm -f /etc/init.d/mcp-launcher /etc/rc?.d/???mcp-launcher; $HELPERS/cgroup remove"
}

@test "the commands that doctor advises for a missing cgroup and for Debian's switch for user namespaces" {
    undo sh -c "test -d $CGROUPS || systemctl restart mcp-launcher-cgroup"
    undo sysctl -q kernel.unprivileged_userns_clone=1
    # The unit stays active, so to start it would not be enough.
    rm "$CGROUPS" && sysctl -q kernel.unprivileged_userns_clone=0
    run -1 mcp-admin doctor
    for fault in 'user namespaces: denied' "$CGROUPS is missing"; do
        mend=$(advised "$fault")
        $mend
    done
    has_cgroup
}

# bats test_tags=thorough
@test "the commands that doctor advises for a cgroup that is gone, with systemd and without" {
    undo systemctl restart mcp-launcher-cgroup
    rmdir "$(readlink "$CGROUPS")"
    run -1 mcp-admin doctor
    mend=$(advised "$CGROUPS leads nowhere")
    $mend
    run -0 mcp-admin doctor
    has_cgroup

    systemctl stop mcp-launcher-cgroup && hide_systemd
    run -1 mcp-admin doctor
    mend=$(advised "$CGROUPS is missing")
    $mend
    run -0 mcp-admin doctor
    has_cgroup
}

# bats test_tags=thorough
@test "the status that setup points to says why a unit did not start" {
    undo systemctl start mcp-launcher-resolvers.path
    undo systemctl unmask mcp-launcher-resolvers.service
    systemctl stop mcp-launcher-resolvers.path && systemctl mask --no-reload mcp-launcher-resolvers.service
    run -0 mcp-admin setup
    look=$(advised 'did not start')
    says_why() { [[ $($look --full) == *'mcp-launcher-resolvers.service to trigger not loaded'* ]]; }
    eventually says_why
    systemctl unmask --no-reload mcp-launcher-resolvers.service
    run -0 mcp-admin setup
    lacks "$output" 'did not start'
    $look
}

# bats test_tags=thorough
@test "the command that setup gives an unknown init system brings the rules back" {
    undo systemctl restart mcp-launcher-{cgroup,firewall}
    hide_systemd
    for program in /usr/bin/systemctl /usr/sbin/update-rc.d; do mv $program{,.away} && undo mv $program{.away,}; done
    run -0 mcp-admin setup
    at_boot=$(advised 'unknown init system')
    $HELPERS/firewall unload
    refused 125 'rules are not in force' launch external pong
    env -i $at_boot
    run -0 launch external pong <<<ping
}

# bats test_tags=thorough
@test "the UNITDIR that setup advises lets systemd see the units" {
    # The package's own build, so that nothing is compiled in here.
    install_with() { make -C "$SOURCE/build/deb/source" install PREFIX=/usr CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt "$1"; }
    units=(mcp-launcher-{cgroup.service,firewall.service,resolvers.path})
    mcp-admin teardown --keep-accounts
    mkdir "$BATS_TEST_TMPDIR/units" && mv /usr/lib/systemd/system/mcp-launcher-* "$BATS_TEST_TMPDIR/units"
    undo sh -c 'mcp-admin teardown --keep-accounts; rm -rf /opt/units /etc/systemd/system/mcp-launcher-*
        mv "$0"/* /usr/lib/systemd/system; mcp-admin setup' "$BATS_TEST_TMPDIR/units"
    run install_with UNITDIR=/opt/units
    setting=$(grep -oP -m1 'systemd does not see .*; reinstall with \K\S+' <<<"$output")
    run -0 install_with "$setting"
    lacks "$output" 'does not see'
    for unit in "${units[@]}"; do same "$(systemctl is-enabled $unit) $(systemctl is-active $unit)" 'enabled active'; done
}
