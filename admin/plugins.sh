# shellcheck shell=bash disable=SC2034
# The installed plugins and their manifests, as mcp-admin reads them. The launcher is the judge of
# whether a manifest is right; this only picks values out of one.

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

# manifest_values PLUGIN KEY: one to a line. Here and below, the plugin - is a manifest on stdin.
manifest_values() {
    local file=$PLUGIN_DIR/$1.conf
    [[ $1 != - ]] || file=-
    [[ $file == - || -f $file ]] || return 0
    sed -nE -e '1s/^\xef\xbb\xbf//' -e 's/[[:space:]]+$//' -e "s/^[[:blank:]]*$2[[:blank:]]*:?=[[:blank:]]*//Ip" "$file" |
        grep . || true
}

# The first that the manifest allows. weather has no manifest, and needs the Internet.
profile_of() {
    local profiles fallback=disconnected
    [[ $1 != weather ]] || fallback=external
    profiles=$(manifest_values "$1" profiles)
    profiles=${profiles%%[, $'\t\n']*}
    echo "${profiles:-$fallback}"
}

# The variables that it takes from its caller.
passed_variables() {
    manifest_values "$1" env | grep -E '^[A-Za-z_][A-Za-z0-9_]*$' || true
}
