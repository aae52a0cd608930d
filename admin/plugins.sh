# shellcheck shell=bash disable=SC2034
# The installed plugins. What a manifest means comes from the plan helper.

NAME_PATTERN='^[a-z0-9][a-z0-9_-]{0,47}$'
ORIGIN_MARK='# Added from '

check_name() {
    [[ $1 =~ $NAME_PATTERN ]] || misuse "bad plugin name '$1'; match [a-z0-9][a-z0-9_-]{0,47}"
}

check_profile() {
    [[ $1 =~ ^(disconnected|local|external)$ ]] || misuse "no profile '$1'; use disconnected, local or external"
}

plugin_names() {
    local file
    for file in "$PLUGIN_DIR"/*/ "$PLUGIN_DIR"/*.{so,conf}; do
        file=${file%/} && file=${file##*/} && file=${file%.so} && file=${file%.conf}
        [[ ! $file =~ $NAME_PATTERN ]] || echo "$file"
    done | sort -u
}

plugin_exists() {
    [[ -e $PLUGIN_DIR/$1 || -e $PLUGIN_DIR/$1.so || -e $PLUGIN_DIR/$1.conf ]]
}

need_manifest() {
    [[ ! -e $PLUGIN_DIR/$1.conf || -r $PLUGIN_DIR/$1.conf ]] || die "only root can read $1's manifest; use sudo"
}

# Holds descriptor 9 until the next call, or the end.
lock_plugin() {
    mkdir -p "$RUN_DIR"
    (umask 077 && touch "$RUN_DIR/$1.lock")
    exec 9<"$RUN_DIR/$1.lock"
    flock -n 9 || die "another mcp-admin is working on $1; try again when it is done"
}

# ask_manifest FILE JQ-FILTER: what the launcher's own parser makes of it, a value to a line. One
# that is missing, or that the launcher would refuse, says nothing.
ask_manifest() {
    [[ -f $1 ]] || return 0
    { "$HELPER_DIR/plan" --manifest "$1" 2>/dev/null || true; } | jq -r "$2"
}

# Prints why the launcher would refuse the manifest's text, if it would.
manifest_fault() {
    [[ ! -f $1 ]] || { "$HELPER_DIR/plan" --manifest "$1" 2>&1 >/dev/null || true; } | sed 's/^mcp-launcher: //'
}

warn_of_fault() {
    local fault
    fault=$(manifest_fault "$1")
    [[ ! $fault ]] || say "$fault"
}

# profile_of FILE: the first that it allows. weather has no manifest, and needs the Internet.
profile_of() {
    local profile fallback=disconnected
    [[ $1 != "$PLUGIN_DIR/weather.conf" ]] || fallback=external
    profile=$(ask_manifest "$1" '.profiles[0] // empty')
    echo "${profile:-$fallback}"
}

# passed_variables FILE: those that it takes from its caller.
passed_variables() {
    ask_manifest "$1" '.passed_env[]'
}
