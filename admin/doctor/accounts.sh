# shellcheck shell=bash disable=SC2154
# The profiles' accounts and folders, and who may launch.

# check_id PROFILE DATABASE KIND
check_id() {
    local name=mcp-$1 id=${UID_OF[$1]} number others
    number=$(getent "$2" "$name" | cut -d: -f3) || true
    # A look-up by number finds only the first holder, and a directory service may not list at all.
    others=$({ getent "$2" || true; getent "$2" "$id" || true; } |
        awk -F: -v name="$name" -v id="$id" '$3 == id && $1 != name { print $1 }' | sort -u)
    if [[ $others ]]; then
        fail "accounts: $3 $id, meant for $name alone, belongs to ${others//$'\n'/, }" \
            "give that account another $3, or rebuild with 'make UID_${1^^}=N' and a free number"
    elif [[ ! $number ]]; then
        fail "accounts: $name is missing from $2" "$SETUP"
    elif [[ $number != "$id" ]]; then
        fail "accounts: $name has $3 $number, not $id" \
            "remove it and $SETUP, or rebuild with 'make UID_${1^^}=$number'"
    fi
}

check_accounts() {
    local profile before=$failures
    for profile in "${PROFILES[@]}"; do
        check_id "$profile" passwd uid
        check_id "$profile" group gid
    done
    ((failures > before)) || pass "accounts: ${PROFILES[*]/#/mcp-}"
}

# in_group [USER]: with no user, this very process.
in_group() {
    [[ " $(id -nG -- "$@" 2>/dev/null) " == *" $LAUNCHER_GROUP "* ]]
}

check_group() {
    local entry gid members join="run 'sudo usermod -aG $LAUNCHER_GROUP ${1:-USER}', then log in again"
    if everyone_may_launch; then
        note 'group: a dpkg-statoverride lets every user launch plugins'
        return
    fi
    entry=$(getent group "$LAUNCHER_GROUP") || { fail "group: $LAUNCHER_GROUP is missing" "$SETUP" && return; }
    IFS=: read -r _ _ gid members <<<"$entry"
    if [[ ! $1 || $(id -u -- "$1" 2>/dev/null) == 0 ]]; then
        members+=$(getent passwd | awk -F: -v gid="$gid" '$4 == gid { printf ",%s", $1 }')
        if [[ $members ]]; then
            pass "group: $LAUNCHER_GROUP has ${members#,}"
        else
            note "group: $LAUNCHER_GROUP has no members, so only root can launch; ${join/ root\'/ USER\'}"
        fi
    elif ! in_group "$1"; then
        fail "group: $1 is not in $LAUNCHER_GROUP" "$join"
    elif [[ $(id -u -- "$1") == "$EUID" ]] && ! in_group; then
        fail "group: $1 joined $LAUNCHER_GROUP after this login" 'log in again, and restart the MCP client'
    else
        pass "group: $1 is in $LAUNCHER_GROUP"
    fi
}

# --dry-run makes no home, so it would not notice these.
check_folders() {
    local profile before=$failures
    [[ -d $PLUGIN_DIR ]] || fail "folders: $PLUGIN_DIR is missing" "$SETUP"
    for profile in "${PROFILES[@]}"; do
        [[ $(stat -Lc '%u %a' "$STATE_DIR/$profile" 2>/dev/null) == "${UID_OF[$profile]} 700" ]] ||
            fail "folders: $STATE_DIR/$profile is missing, or is not mcp-$profile's alone" "$SETUP"
    done
    ((failures > before)) || pass "folders: $PLUGIN_DIR and $STATE_DIR"
}
