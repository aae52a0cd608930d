# shellcheck shell=bash disable=SC2154,SC2034
# Turns a source into a tree that belongs to root. Root only copies; every step that reads or runs
# the package is a launch, with the tree on a capped tmpfs at /app, where the plugin will find it.

WORK=$RUN_DIR/add
TREE=$WORK/tree
TOOLS=$WORK/tools

prepare_work() {
    mkdir -p "$WORK"
    mount -t tmpfs -o mode=755,nosuid,nodev mcp-add "$WORK"
    mkdir "$TREE" "$TOOLS" "$WORK/plugins"
    mount -t tmpfs -o "mode=755,nosuid,nodev,size=${size_limit}m,nr_inodes=$((size_limit * 1000))" mcp-add "$TREE"
    cp "$SHARE_DIR"/add/jail/* "$TOOLS"
    chmod a+rx "$TOOLS"/*
}

step_manifest() {
    setting command /app/.mcp-step
    setting bind "$TREE:/app"
    setting ro-bind "$TOOLS:/mcp-add"
    [[ ! $runtime ]] || setting ro-bind "$runtime:/runtime"
    # Files in memory count against the memory limit: the tree, and the caches in /tmp and the home.
    printf '%s\n' 'env = CI=true' "timeout-seconds = $time_limit" "tmp-mb = $((2 * size_limit))" \
        "file-size-mb = $size_limit" "memory-mb = $((4096 + 3 * size_limit))" 'open-files = 8192' \
        'processes = 1024' 'log-lines-per-second = 200'
    local word
    for word; do setting arg "$word"; done
}

# step PROFILE WORD...: runs jail/step with those words. Registry settings go in on stdin, and any
# result comes back on stdout.
step() {
    local status=0
    { step_manifest "${@:2}" >"$WORK/plugins/$name.conf" && rm -rf "$TREE/.mcp-step" &&
        ln -sT /mcp-add/step "$TREE/.mcp-step" && chown -hR "mcp-$1:" "$TREE" && chmod u+rwx "$TREE"; } ||
        failed 'preparing a step'
    # Through pipes, so that the package never holds the terminal. The launcher's advice to edit the
    # manifest does not apply to this one.
    { cat | (in_private "$WORK/plugins" "$LAUNCHER" --profile="$1" --plugin="$name") 2>&1 >&3 3>&- |
        sed -u -e 's|; raise [a-z-]* in /.*\.conf$||' -e 's/^/    /' >&2; } 3>&1 | head -c 4096 || status=$?
    ((status != 124)) || die "that took more than $time_limit seconds; raise --time-limit"
    return "$status"
}

failed() {
    die "$1 failed, see above; nothing was changed. If space ran out, raise --size-limit from $size_limit MB"
}

download_failed() {
    say 'a registry on the LAN needs --local-registry'
    failed 'the download'
}

# offline WORD...
offline() {
    step disconnected "$@" </dev/null
}

# online WORD...: a step in which package code may run, so it gets no credential.
online() {
    step "$download_profile" "$@" <<<"$(public_settings)"
}

# download WORD...: a step that runs no package code while it has a credential.
download() {
    local private
    private=$(private_settings)
    if [[ $private != "$(public_settings)" ]]; then
        step "$download_profile" --credentials "$@" <<<"$private" && return
        [[ $1 != git ]] || return
        say 'trying again without the registry credential, which lets packages build from source'
    fi
    online "$@"
}

# What is private to the operator, or was made for another path, stays behind.
copy_folder() {
    tar -C "$1" -c --exclude={.git,./.venv,.env,'.env.*',.npmrc,.netrc,.pypirc} . |
        tar -C "$2" -x --no-same-owner --no-same-permissions || failed "copying $1"
}

get_source() {
    case $kind in
    folder) copy_folder "$location" "$TREE" && version=$(date -u +%FT%TZ) ;;
    git) version=$(step "$download_profile" clone - "$reference" <<<"$(public_settings)"$'\n'"git-url=$location") ;;
    local-git)
        [[ ! -f $location/.git ]] || die "$location is a worktree or submodule; name its main repository"
        [[ ! -d $location/.git ]] || location+=/.git
        mkdir "$TOOLS/repository"
        tar -C "$location" -c --exclude=./{config,hooks} . | tar -C "$TOOLS/repository" -x --no-same-owner
        chmod -R a+rX "$TOOLS/repository"
        version=$(offline clone /mcp-add/repository "$reference") && rm -rf "$TOOLS/repository"
        ;;
    esac || failed 'getting the source'
}

# uv is only ever run in the jail, so it may come from the operator's own PATH.
provide_uv() {
    local home uv
    home=$(getent passwd "${SUDO_USER:-root}" | cut -d: -f6) || true
    uv=$(PATH=${runtime:+$runtime/bin:}$OPERATOR_PATH:$PATH:$home/.local/bin command -v uv) ||
        die "a Python server needs uv; install it, for instance with 'pipx install uv'"
    [[ $uv == "$runtime/bin/uv" ]] || install -m 755 "$uv" "$TOOLS/uv"
}

review_scripts() {
    local status=0
    offline review || status=$?
    ((status == 0 || status == 3)) || failed "reading the project's scripts"
    [[ $status == 0 || $allow_scripts ]] ||
        die 'the scripts above fetch and run code; if you accept that, add --allow-scripts'
}

build_node() {
    say 'downloading packages'
    local found
    found=$(download node-download "$package") || download_failed
    version=${version:-$found}
    review_scripts
    say 'running install scripts, with a network'
    online node-install >/dev/null || failed 'an install script'
    say 'building, with no network'
    offline node-build "$package" "$entry" >/dev/null || failed 'the build'
}

build_python() {
    local python found
    provide_uv
    review_scripts
    python=$(offline python-choose) || failed 'choosing a Python'
    if [[ ! $package ]]; then
        say 'downloading build tools'
        download python-build-tools "$python" >/dev/null || download_failed
        say 'building, with no network'
        offline python-build >/dev/null || failed 'the build'
    fi
    say 'downloading packages'
    download python-install "$python" "$package" >/dev/null || download_failed
    found=$(offline python-entry "$python" "$package" "$entry") || failed 'finding what to start'
    version=${version:-$found}
}

# stays_inside LINK TARGET. A .. after a name might follow another link, so it could lead anywhere.
stays_inside() {
    local depth=${1//[^\/]/} target=$2
    while [[ $target/ == ../* && $depth ]]; do
        target=${target:3} depth=${depth:1}
    done
    [[ /$target/ != */../* ]] && [[ $2 != /* || $2 =~ ^/(app|usr|bin|runtime)(/|$) ]]
}

# No process of the build is left, and nothing here follows a link. tar leaves ACLs and attributes behind.
take_ownership() {
    local link target
    rm -rf "$TREE"/.mcp-{step,build} "$TREE/.git"
    find "$TREE" ! -type f ! -type d ! -type l -delete
    while IFS= read -rd '' link && IFS= read -rd '' target; do
        ! stays_inside "$link" "$target" || continue
        say "removed the link $link, which leads out of the plugin"
        rm -- "$TREE/$link"
    done < <(find "$TREE" -type l -printf '%P\0%l\0')
    mkdir "$1"
    tar -C "$TREE" -c --sparse --owner=0 --group=0 --mode=u+rwX,go+rX,go-w,a-st . | tar -C "$1" -x --touch ||
        failed "copying to $PLUGIN_DIR"
}

has_file() {
    local file
    for file; do [[ ! -f $TREE/$file ]] || return 0; done
    return 1
}

# Either kind of project may have the other's file, just for its tools.
is_python() {
    has_file pyproject.toml setup.py requirements.txt || return
    [[ ! -f $TREE/package.json ]] || ! offline node-has-entry >/dev/null
}

build_tree() {
    local package=''
    [[ $kind != npm && $kind != pypi ]] || package=$location
    prepare_work
    [[ $package ]] || { say "getting $origin" && get_source; }
    if is_native; then
        :
    elif [[ $kind == pypi ]] || is_python; then
        build_python
    elif [[ $kind == npm || -f $TREE/package.json ]]; then
        build_node
    else
        die "$origin has no package.json, pyproject.toml or requirements.txt at its top"
    fi
    version=${version//[^A-Za-z0-9.:+!_-]/}
    take_ownership "$1"
}
