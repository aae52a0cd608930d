# shellcheck shell=bash disable=SC2034
# The build's settings, and what the commands that are written in shell use.
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C
umask 022

LAUNCHER='@BINDIR@/mcp-launcher'
HELPER_DIR='@HELPER_DIR@'
SHARE_DIR='@SHARE_DIR@'
CONFIG_DIR='@SYSCONFDIR@/mcp-launcher'
PLUGIN_DIR='@PLUGIN_DIR@'
STATE_DIR='@STATE_DIR@'
RUN_DIR='@RUN_DIR@'
BWRAP='@BWRAP@'
GROUP=mcp-launch
PROFILES=(disconnected local external)
declare -A UID_OF=([disconnected]='@UID_DISCONNECTED@' [local]='@UID_LOCAL@' [external]='@UID_EXTERNAL@')
# Setup enables each of these once, and then lists it in KNOWN_UNITS.
UNITS=(mcp-launcher-firewall.service mcp-launcher-resolvers.path mcp-launcher-cgroup.service)
KNOWN_UNITS=$STATE_DIR/known-units
INIT_SCRIPT=/etc/init.d/mcp-launcher
RESOLVCONF_HOOK=/etc/resolvconf/update-libc.d/mcp-launcher

say() {
    printf 'mcp-admin: %s\n' "${1//[[:cntrl:]]/?}" >&2
}

die() {
    say "$1"
    exit 1
}

misuse() {
    say "$1; see mcp-admin ${subcommand:+$subcommand }--help"
    exit 2
}

need_root() {
    ((EUID == 0)) || die 'this needs root; run it with sudo'
}

has_net_admin() {
    local CAP_NET_ADMIN=12
    ((0x$(sed -n 's/^CapEff:\t//p' /proc/self/status) >> CAP_NET_ADMIN & 1))
}

systemd_is_running() {
    [[ -d /run/systemd/system ]]
}

# permissions_of FILE: prints 'OWNER:GROUP MODE', with a number for an id that has no name.
permissions_of() {
    find -L "$1" -maxdepth 0 -printf '%u:%g %m\n'
}

# Prints what the operator has told dpkg about the launcher, if anything, in that same form.
launcher_override() {
    local owner group mode
    read -r owner group mode _ < <(dpkg-statoverride --list "$LAUNCHER" 2>/dev/null) || return 0
    echo "${owner#\#}:${group#\#} $mode"
}

# Sets LAUNCHER_OWNER, LAUNCHER_GROUP and LAUNCHER_MODE to what the launcher should have.
choose_launcher_permissions() {
    local override
    override=$(launcher_override)
    IFS=': ' read -r LAUNCHER_OWNER LAUNCHER_GROUP LAUNCHER_MODE <<<"${override:-root:$GROUP 4750}"
}

override_disables_launcher() {
    [[ $LAUNCHER_OWNER != root ]] || ((!(8#$LAUNCHER_MODE & 8#4000)))
}

everyone_may_launch() {
    ((8#$LAUNCHER_MODE & 1))
}
