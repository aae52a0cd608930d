# shellcheck shell=bash disable=SC2154
# The manifest that `mcp-admin add` writes: a new one, or the operator's with only what the command
# line asks for changed. The command is always the same script, so that an upgrade leaves it alone.

START=/app/.mcp-start

# setting KEY VALUE: the manifest line that means just that.
setting() {
    [[ $2 != [[:blank:]]* && $2 != *[[:blank:]] ]] ||
        misuse "a manifest cannot hold a value that starts or ends with a space ($1)"
    if [[ $2 == *[\"\'#]* ]]; then echo "$1 := $2"; else echo "$1 = $2"; fi
}

check_upgrade() {
    local other=$PLUGIN_DIR/$name.so fault
    fault=$(manifest_fault "$PLUGIN_DIR/$name.conf")
    [[ ! $fault ]] || die "the manifest would be refused: $fault"
    [[ $kind != library ]] || other=$PLUGIN_DIR/$name
    [[ ! -e $other ]] || die "$other is another kind of plugin; run 'mcp-admin remove $name' first"
    [[ $runtime ]] || runtime=$(ask_manifest "$PLUGIN_DIR/$name.conf" '.workspaces[] | select(.path == "/runtime") | .source')
}

is_native() {
    [[ $kind == library ]] || [[ $kind == folder && -f $location/plugin.so ]]
}

new_manifest() {
    echo "profiles = disconnected"
    is_native || echo "command = $START"
    echo 'state = yes'
    # A published package cannot count on its working directory, but some write there.
    [[ $kind != npm && $kind != pypi ]] || echo 'env = PWD=/tmp'
    awk -v package="${origin%[@=]=*}" -v bare="${origin%@*}" \
        '$1 == package || $1 == bare { $1 = ""; print substr($0, 2) }' "$SHARE_DIR/add/known-servers"
}

# replace FILE JQ-CONDITION TEXT LINE...: takes out the settings that meet the condition, in which
# $text is TEXT, and puts these lines where the first was.
replace() {
    local json old lines kept=() new=("${@:4}") number
    json=$("$HELPER_DIR/plan" --manifest "$1" 2>&1) || die "the manifest would be refused: ${json#*: }"
    old=" $(jq -r --arg text "$3" "[.settings[] | select($2) | .line] | join(\" \")" <<<"$json") "
    mapfile -t lines <"$1"
    for number in "${!lines[@]}"; do
        if [[ $old == *" $((number + 1)) "* ]]; then
            kept+=("${new[@]}") new=()
        else
            kept+=("${lines[number]}")
        fi
    done
    printf '%s\n' "${kept[@]}" "${new[@]}" >"$1"
}

# shellcheck disable=SC2016 # $text is jq's
write_manifest() {
    local line value place='def place: split(":")[-1] | rtrimstr("/");'
    local at_place="$place"' (.key | IN("bind", "ro-bind", "socket")) and (.value | place) == ($text | place)'
    (umask 077 && : >"$1")
    if [[ -e $PLUGIN_DIR/$name.conf ]]; then
        sed -e '1s/^\xef\xbb\xbf//' -e "/^$ORIGIN_MARK/d" -e "\$a\\" "$PLUGIN_DIR/$name.conf" >"$1"
    else
        new_manifest >"$1"
    fi
    [[ ! $profile ]] || replace "$1" '.key == "profiles"' '' "profiles = $profile"
    [[ ! $has_arguments ]] || replace "$1" '.key == "arg"' '' "${arguments[@]}"
    [[ ! $runtime ]] || replace "$1" "$at_place" /runtime "$(setting ro-bind "$runtime:/runtime")"
    for line in "${settings[@]}"; do
        value=${line#*= }
        case $line in
        env*) replace "$1" '.key == "env" and .value == $text' "${value%%=*}" "$line" ;;
        host*) replace "$1" '.key == "host" and .value == $text' "$value" "$line" ;;
        *) replace "$1" "$at_place" "$value" "$line" ;;
        esac
    done
    printf '%s\n' "$ORIGIN_MARK$origin $version" >>"$1"
}

# in_private FOLDER COMMAND...: there, and only there, the folder is the plugin folder.
in_private() {
    # shellcheck disable=SC2016
    exec unshare --mount sh -c 'mount --bind "$1" "$2" && shift 2 && exec "$@"' - "$1" "$PLUGIN_DIR" "${@:2}" 9>&-
}

check_manifest() {
    local status=0 errors
    errors=$(in_private "$1" "$LAUNCHER" --profile="$(profile_of "$1/$name.conf")" --plugin="$name" \
        --instance=add-trial --dry-run 2>&1 >/dev/null </dev/null) || status=$?
    # 127: a native plugin's file is not there yet.
    ((status == 0 || status == 127)) || die "the manifest would be refused: ${errors#*: }"
}
