# shellcheck shell=bash disable=SC2154
# The steps for Python. Each download makes a new environment and calls uv to fill it just once:
# uv starts the environment's Python, which would run what an earlier step had left there.

export UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy UV_NO_PROGRESS=1
BUILD=/app/.mcp-build

# Newest first, after the runtime that the operator named.
stable_pythons() {
    local python
    for python in /runtime/bin/python[3] /usr/{local/,}bin/python3{,.[0-9],.[0-9][0-9]}; do
        [[ -x $python ]] || continue
        "$python" -ISc 'import sys; v = sys.version_info
if v.releaselevel == "final": print(sys.argv[1].startswith("/runtime") * 100 + v.minor, sys.argv[1])' "$python"
    done | sort -s -k1,1rn | cut -d' ' -f2
}

ask_project() {
    local python
    for python in $(stable_pythons); do
        if "$python" -ISc 'import tomllib' 2>/dev/null; then
            "$python" -IS /mcp-add/python-project.py "$@"
            return
        fi
    done
    echo 'there is no Python 3.11 or later in /usr; install one, or give --runtime=PREFIX' >&2
    return 1
}

python_choose() {
    local wanted python uv
    wanted=$(ask_project requires-python) uv=$(command -v uv)
    mkdir /tmp/candidate
    for python in $(stable_pythons); do
        ln -sf "$python" /tmp/candidate/python3
        if PATH=/tmp/candidate "$uv" python find --no-project --system "$wanted" &>/dev/null; then
            echo "using $python"
            echo "$python" >&3
            return
        fi
    done
    fail "no Python here satisfies '$wanted'; install one, or give --runtime=PREFIX"
}

# A file, not variables: a requirement's URL can quote those.
write_uv_settings() {
    local index extra
    index=$(registry_value pypi-index-url) extra=$(registry_value pypi-extra-index-url)
    [[ ! $index ]] || echo "index-url = '$index'"
    [[ ! $extra ]] || echo "extra-index-url = ['$(sed -E "s/[[:blank:]]+/', '/g" <<<"$extra")']"
} >/tmp/uv.toml

# Despite --no-build, uv builds an editable requirement, so with a credential no option gets through.
check_requirements() {
    if tr '\r' '\n' <"$1" | grep -avE $'^(\xef\xbb\xbf)?[[:blank:]]*([A-Za-z0-9#]|--hash=|$)' >/dev/null; then
        fail "$1 has more than plain requirements"
    fi
}

# fill PYTHON FOLDER PACKAGE, or fill PYTHON FOLDER -r FILE
fill() {
    # The path came back from a step that only read the project, but it decides what runs here.
    grep -qFx -- "$1" <<<"$(stable_pythons)" || fail "'$1' is not one of this host's Pythons"
    [[ ! $credentials || $3 != -r ]] || check_requirements "$4"
    write_uv_settings
    use_proxies
    rm -rf "$2"
    uv venv --quiet --no-project --python "$1" "$2"
    env -u UV_NO_CONFIG uv pip install --config-file /tmp/uv.toml --python "$2" \
        ${credentials:+--no-build --no-sources} "${@:3}"
}

python_build_tools() {
    rm -rf "$BUILD"
    ask_project build-requires >/tmp/requirements.txt
    [[ ! -s /tmp/requirements.txt ]] || fill "$1" "$BUILD/tools" -r /tmp/requirements.txt
}

python_build() {
    [[ -d $BUILD ]] || return 0
    [[ -d .git ]] || export SETUPTOOLS_SCM_PRETEND_VERSION=0
    PATH=$BUILD/tools/bin:$PATH uv build --wheel --offline --no-build-isolation \
        --python "$BUILD/tools/bin/python" --out-dir "$BUILD/wheel" .
}

# python_install PYTHON PACKAGE
python_install() {
    local wanted=("$BUILD"/wheel/*.whl)
    if [[ $2 ]]; then
        wanted=("$2")
    elif ((${#wanted[@]} == 0)); then
        ask_project dependencies >/tmp/requirements.txt
        wanted=(-r /tmp/requirements.txt)
        [[ -s /tmp/requirements.txt || ! -f requirements.txt ]] || wanted=(-r requirements.txt)
    fi
    fill "$1" /app/.venv "${wanted[@]}"
}

# python_entry PYTHON PACKAGE ENTRY
python_entry() {
    local found
    ask_project entry "$2" "$3" >/tmp/found
    mapfile -t found </tmp/found
    write_start /app/.venv/bin/python "${found[@]:1}"
    # /app will be read-only, so this is the only chance. A file that does not compile is no matter.
    "$1" -IS -m compileall -q --invalidation-mode unchecked-hash .venv/lib >/dev/null || true
    echo "${found[0]}" >&3
}
