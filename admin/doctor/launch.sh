# shellcheck shell=bash
# A real launch under each profile. Only that tests user namespaces: AppArmor grants them to the
# launcher's path, so running bwrap by itself would prove nothing.

APPARMOR_PROFILE=$APPARMORDIR/mcp-launcher
launch_error=''

sysctl_is() {
    [[ $(cat "/proc/sys/${1//.//}" 2>/dev/null) == "$2" ]]
}

# with_our_weather COMMAND...: in a plugin folder that only it sees, and that vanishes with it.
with_our_weather() {
    # shellcheck disable=SC2016
    unshare --mount sh -c 'mount -t tmpfs -o mode=755 doctor "$1" && install -m 644 "$2" "$1" &&
        shift 2 && exec "$@"' - "$PLUGIN_DIR" "$HELPER_DIR/weather.so" "$@"
}

installed_weather_is_ours() {
    [[ ! -e $PLUGIN_DIR/weather.conf && ! -e $PLUGIN_DIR/weather ]] &&
        cmp -s "$PLUGIN_DIR/weather.so" "$HELPER_DIR/weather.so"
}

explain_namespaces() {
    local cause="user namespaces: denied ($1)" keep='and keep that in /etc/sysctl.d'
    if sysctl_is user.max_user_namespaces 0; then
        fail "$cause" "run 'sudo sysctl user.max_user_namespaces=10000', $keep"
    elif sysctl_is kernel.unprivileged_userns_clone 0; then
        fail "$cause" "run 'sudo sysctl kernel.unprivileged_userns_clone=1', $keep"
    elif ! sysctl_is kernel.apparmor_restrict_unprivileged_userns 1; then
        fail "$cause" "allow them in the container's system-call filter or the host's security policy"
    elif [[ -e $APPARMOR_PROFILE ]]; then
        fail "AppArmor: it restricts user namespaces, and $APPARMOR_PROFILE is not in force ($1)" \
            "$SETUP, which loads it; it must name $LAUNCHER"
    else
        fail "AppArmor: it restricts user namespaces, and $APPARMOR_PROFILE is missing ($1)" \
            "$SETUP, which installs and loads it"
    fi
}

# explain_launch PROFILE ERROR
explain_launch() {
    local words=${2#*'did not start ('}
    words=${words%'); '*}
    case $2 in
    *"Can't mount proc"*)
        fail "launch: the sandbox cannot have its own /proc ($words)" \
            'unmask /proc in this container (Docker: --security-opt systempaths=unconfined)'
        ;;
    *'uid map'* | *RTM_NEWADDR* | *'did not start ('*namespace*) explain_namespaces "$words" ;;
    *'; '*) fail "launch: under $1, $2" ;;
    *) fail "launch: under $1, $2" 'mend any fault above, or see DIAGNOSTICS in mcp-launcher(1)' ;;
    esac
}

check_launch() {
    local profile errors status through=() caller
    caller=$(id -un 2>/dev/null) || true
    [[ -x $LAUNCHER ]] || { skip launch "$caller cannot run the launcher" && return; }
    if ((EUID == 0)) && with_our_weather true 2>/dev/null; then
        through=(with_our_weather)
    elif ! installed_weather_is_ours; then
        skip launch "without our own weather plugin this needs sudo, and the right to mount"
        return
    fi
    # As the user where we can, since root would not need the setuid bit.
    if ((EUID == 0)) && [[ $1 ]] && { everyone_may_launch || in_group "$1"; }; then
        caller=$1
        through+=(setpriv --reuid="$1" --regid="$(id -g -- "$1")" --init-groups)
    fi

    for profile in "${PROFILES[@]}"; do
        status=0
        errors=$("${through[@]}" timeout -k 3 10 "$LAUNCHER" --profile="$profile" --plugin=weather \
            --instance=doctor 2>&1 >/dev/null </dev/null) || status=$?
        ((status)) || continue
        launch_error=${errors#mcp-launcher: }
        explain_launch "$profile" "${launch_error:-it ended with status $status}"
        return
    done
    pass "launch: weather runs under each profile, called by $caller"
    if sysctl_is kernel.apparmor_restrict_unprivileged_userns 1; then
        pass 'user namespaces: AppArmor restricts them, but lets the launcher through'
    else
        pass 'user namespaces: allowed'
    fi
}
