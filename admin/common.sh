# shellcheck shell=bash disable=SC2034
# The build's settings, and what every subcommand of mcp-admin uses.
OPERATOR_PATH=$PATH
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C
umask 022

VERSION='@VERSION@'
LAUNCHER='@BINDIR@/mcp-launcher'
HELPER_DIR='@HELPER_DIR@'
SHARE_DIR='@SHARE_DIR@'
CONFIG_DIR='@SYSCONFDIR@/mcp-launcher'
PLUGIN_DIR='@PLUGIN_DIR@'
STATE_DIR='@STATE_DIR@'
RUN_DIR='@RUN_DIR@'
CGROUPS='@CGROUPS@'
APPARMORDIR='@APPARMORDIR@'
BWRAP='@BWRAP@'
GROUP=mcp-launch
PROFILES=(disconnected local external)
declare -A UID_OF=([disconnected]='@UID_DISCONNECTED@' [local]='@UID_LOCAL@' [external]='@UID_EXTERNAL@')
UNITS=(mcp-launcher-firewall.service mcp-launcher-resolvers.path mcp-launcher-cgroup.service)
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

need_setup() {
    getent passwd "mcp-${PROFILES[0]}" >/dev/null || die "this host is not set up; run 'sudo mcp-admin setup'"
}

systemd_is_running() {
    [[ -d /run/systemd/system ]]
}
