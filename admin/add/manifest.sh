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
    local other=$PLUGIN_DIR/$name.so
    [[ $kind != library ]] || other=$PLUGIN_DIR/$name
    [[ ! -e $other ]] || die "$other is another kind of plugin; run 'mcp-admin remove $name' first"
    [[ $runtime ]] || runtime=$(manifest_values "$name" ro-bind | sed -n 's|:/runtime/\?$||p')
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

# replace KEY VALUE-PATTERN LINE...: takes those lines out of $lines, and puts these where the first was.
replace() {
    local line kept=() new=("${@:3}")
    for line in "${lines[@]}"; do
        if [[ ${line,,} =~ ^[[:blank:]]*$1[[:blank:]]*:?= && ${line#*=} =~ ^[[:blank:]]*($2)[[:space:]]*$ ]]; then
            kept+=("${new[@]}") new=()
        else
            kept+=("$line")
        fi
    done
    lines=("${kept[@]}" "${new[@]}")
}

literal() {
    printf '%s\n' "$1" | sed 's/[][\.|(){}?+*^$]/\\&/g'
}

write_manifest() {
    local line lines place
    if [[ -e $PLUGIN_DIR/$name.conf ]]; then
        mapfile -t lines < <(sed -e '1s/^\xef\xbb\xbf//' -e "/^$ORIGIN_MARK/d" "$PLUGIN_DIR/$name.conf")
    else
        mapfile -t lines < <(new_manifest)
    fi
    [[ ! $profile ]] || replace profiles '.*' "profiles = $profile"
    [[ ! $has_arguments ]] || replace arg '.*' "${arguments[@]}"
    [[ ! $runtime ]] || replace ro-bind '.*:/runtime/?' "$(setting ro-bind "$runtime:/runtime")"
    for line in "${settings[@]}"; do
        if [[ $line =~ ^env\ :?=\ ([A-Za-z0-9_]+)(=|$) ]]; then
            replace env "${BASH_REMATCH[1]}(=.*)?" "$line"
        elif [[ $line == host* ]]; then
            replace host "$(literal "${line#*= }")" "$line"
        else
            place=${line#*= } && place=${place##*:}
            replace '(bind|ro-bind|socket)' "(.*:)?$(literal "${place%/}")/?" "$line"
        fi
    done
    (umask 077 && printf '%s\n' "${lines[@]}" "$ORIGIN_MARK$origin $version" >"$1")
}

# in_private FOLDER COMMAND...: there, and only there, the folder is the plugin folder.
in_private() {
    # shellcheck disable=SC2016
    exec unshare --mount sh -c 'mount --bind "$1" "$2" && shift 2 && exec "$@"' - "$1" "$PLUGIN_DIR" "${@:2}" 9>&-
}

check_manifest() {
    local status=0 errors
    errors=$(in_private "$1" "$LAUNCHER" --profile="$(profile_of - <"$1/$name.conf")" --plugin="$name" \
        --instance=add-trial --dry-run 2>&1 >/dev/null </dev/null) || status=$?
    # 127: a native plugin's file is not there yet.
    ((status == 0 || status == 127)) || die "the manifest would be refused: ${errors#*: }"
}
