# shellcheck shell=bash disable=SC2154
# Each plugin and manifest, as the launcher's --dry-run judges it, so that no plugin's code runs.

# on_host JAIL-PATH: prints the file that the jail would find there, by way of $binds and $links.
# Links are followed here, because on the host one to /app or /runtime would lead astray.
on_host() {
    local rest=$1/ at='' part target hops=0
    local -A host=()
    while [[ $rest ]]; do
        part=${rest%%/*} rest=${rest#*/}
        [[ $part && $part != . ]] || continue
        [[ $part != .. ]] || { at=${at%/*} && continue; }
        target=${links[$at/$part]-}
        if [[ ${binds[$at/$part]-} ]]; then
            host[$at/$part]=${binds[$at/$part]}
        elif [[ $at && ${host[$at]-} ]]; then
            host[$at/$part]=${host[$at]}/$part
            [[ ! -L ${host[$at]}/$part ]] || target=$(readlink "${host[$at]}/$part")
        fi
        [[ $target ]] || { at+=/$part && continue; }
        ((++hops <= 40)) || return 0
        [[ $target != /* ]] || at=''
        rest=$target/$rest
    done
    echo "${host[${at:-/}]-}"
}

# others_may BIT JAIL-PATH: it is a file, and a profile may read (4) or execute (1) it.
others_may() {
    local file
    file=$(on_host "$2")
    [[ -f $file ]] && ((8#$(stat -Lc %a "$file") & $1))
}

# missing_program JSON-PLAN: prints the cause and fix if the jail would have nothing to run.
missing_program() {
    local kind path source command folder
    local -A binds=() links=()
    command=$(jq -r '.command // empty' <<<"$1")
    while IFS= read -r kind && IFS= read -r path && IFS= read -r source; do
        case $kind in
        bind | ro-bind) binds[$path]=$source ;;
        symlink) links[$path]=$source ;;
        esac
    done < <(jq -r '.mounts[] | .kind, .path, .source' <<<"$1")
    if [[ ! $command ]]; then
        others_may 4 /app/plugin.so ||
            echo "it has no command, and no library that all can read; add one, or run 'chmod o+r' on it"
    elif [[ $command == /* ]]; then
        others_may 1 "$command" ||
            echo "its command $command is missing or not executable; mend the manifest, or add the plugin again"
    else
        for folder in /runtime/bin /usr/local/bin /usr/bin /bin; do
            if others_may 1 "$folder/$command"; then return; fi
        done
        echo "its command $command is not in the jail; install it under /usr, or see RUNTIMES in mcp-manifest(5)"
    fi
}

check_secrets() {
    local file=$PLUGIN_DIR/$1.conf mode gid
    [[ $(ask_manifest "$file" '.set_env[]') ]] || return 0
    read -r mode gid < <(stat -Lc '%a %g' "$file")
    if ((8#$mode & 4 || (8#$mode & 8#40 && gid != 0))); then
        fail "plugin $1: its manifest holds a value in env, and others can read it" \
            "run 'sudo chmod 600 $file', and replace any secret that it holds"
    fi
}

dry_run() {
    "$LAUNCHER" --profile="$1" --plugin="$2" --dry-run --json </dev/null
}

check_plugin() {
    local file=$PLUGIN_DIR/$1.conf named='' profile plan problem first='' working='' before=$failures
    local tried=()
    if [[ -e $file && ! -r $file ]]; then
        skip "plugin $1: the profiles and env of its manifest"
    else
        check_secrets "$1"
        named=$(ask_manifest "$file" '.profiles | join(" ")')
    fi
    for profile in "${PROFILES[@]}"; do
        [[ " $named " != *" $profile "* ]] || tried+=("$profile")
    done
    ((${#tried[@]})) || tried=("${PROFILES[@]}")

    for profile in "${tried[@]}"; do
        if plan=$(dry_run "$profile" "$1" 2>/dev/null); then
            problem=$(missing_program "$plan")
        else
            problem=$(dry_run "$profile" "$1" 2>&1 >/dev/null | tail -n 1) || true
            problem=${problem#mcp-launcher: } problem=${problem:-the launcher failed}
        fi
        if [[ ! $problem ]]; then
            working+=" $profile"
        elif [[ $problem == "$launch_error" ]]; then
            skip "plugin $1" 'mend the launch first'
            return
        elif [[ ! $first || $first == *'is not among its profiles'* ]]; then
            first="under $profile, $problem"
        fi
    done
    # A manifest that names no profile promises only that one of them works.
    if [[ $first && ($named || ! $working) ]]; then fail "plugin $1: $first"; fi
    ((failures > before)) || pass "plugin $1: accepted under$working"
}

check_plugins() {
    local name
    [[ -x $LAUNCHER ]] || { skip plugins 'they need the launcher' && return; }
    for name in $(plugin_names); do check_plugin "$name"; done
}
