# shellcheck shell=bash
# What the launcher needs of the host: setuid that works, a kernel, bwrap and cgroups.

# at_least MINIMUM VERSION
at_least() {
    printf '%s\n' "$1" "$2" | sort -CV
}

check_launcher() {
    local found wanted="$LAUNCHER_OWNER:$LAUNCHER_GROUP $LAUNCHER_MODE" options place
    found=$(permissions_of "$LAUNCHER" 2>/dev/null) ||
        { fail "launcher: $LAUNCHER is missing" 'install mcp-launcher again' && return; }
    if override_disables_launcher; then
        fail "launcher: $LAUNCHER lacks the setuid bit for root: a dpkg-statoverride says $wanted" \
            "run 'sudo dpkg-statoverride --remove $LAUNCHER', then $SETUP"
    elif [[ $found == "$wanted" ]]; then
        pass "launcher: $LAUNCHER is $found"
    elif [[ -u $LAUNCHER ]]; then
        fail "launcher: $LAUNCHER is $found, not $wanted" "$SETUP"
    else
        fail "launcher: $LAUNCHER lacks the setuid bit: it is $found, not $wanted" "$SETUP"
    fi

    # Of mounts stacked on one place, the last is in force.
    read -r options place < <(findmnt -no VFS-OPTIONS,TARGET -T "$LAUNCHER" | tail -n 1) ||
        { skip mount 'findmnt cannot place the launcher' && return; }
    if [[ ,$options, == *,nosuid,* ]]; then
        fail "mount: $place is nosuid, which disables the launcher's setuid bit" \
            "run 'sudo mount -o remount,suid $place' and mend /etc/fstab, or install under another PREFIX"
    else
        pass "mount: $place honours setuid"
    fi
}

check_no_new_privs() {
    if grep -q '^NoNewPrivs:[[:blank:]]*1' /proc/self/status; then
        fail 'no_new_privs: set here, which disables setuid for all that this process starts' \
            "start the client elsewhere, or drop NoNewPrivileges= or the container's no-new-privileges"
    else
        pass 'no_new_privs: not set here (a client may still set its own)'
    fi
}

check_kernel() {
    local release
    release=$(uname -r)
    if at_least 5.14 "$release"; then
        pass "kernel: $release"
    else
        fail "kernel: $release is too old" 'boot Linux 5.14 or later'
    fi
}

check_bwrap() {
    local version
    version=$("$BWRAP" --version 2>/dev/null) ||
        { fail "bwrap: $BWRAP is missing or does not run" 'install bubblewrap 0.8 or later' && return; }
    version=${version##* }
    if ! at_least 0.8 "$version"; then
        fail "bwrap: $version is too old" 'install bubblewrap 0.8 or later'
    elif [[ $("$BWRAP" --help 2>&1) == *--ro-bind-fd* ]]; then
        pass "bwrap: $version, with --ro-bind-fd"
    else
        fail "bwrap: $version lacks --ro-bind-fd, which workspaces and 'mcp-admin add' need" \
            "install your distribution's update of bubblewrap, or 0.10 or later"
    fi
}

check_cgroups() {
    local controllers=/sys/fs/cgroup/cgroup.controllers
    local fix="$SETUP; if that makes no link, see CGROUPS in mcp-admin(8)"
    if systemd_is_running; then fix="run 'sudo systemctl restart mcp-launcher-cgroup.service'"; fi
    if [[ -d $CGROUPS ]]; then
        pass "cgroups: $CGROUPS leads to $(readlink -f "$CGROUPS")"
    elif ! grep -qsw memory $controllers || ! grep -qsw pids $controllers; then
        note 'cgroups: no cgroup v2 with memory and pids, so limits are weaker; see LIMITS in mcp-manifest(5)'
    elif [[ ! -L $CGROUPS ]]; then
        fail "cgroups: this host has cgroup v2, but $CGROUPS is missing" "$fix"
    elif ((EUID != 0)); then
        skip cgroups
    else
        fail "cgroups: $CGROUPS leads nowhere" "$fix"
    fi
}
