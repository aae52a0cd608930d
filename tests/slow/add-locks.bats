#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# mcp-admin add, for Python: each package comes from where the project and the site say.
load ../add-helpers

INDEX=$REGISTRY/index
BUILT=('[build-system]' 'requires = ["setuptools", "wheel"]' 'build-backend = "setuptools.build_meta"')

uv() { SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt UV_PYTHON=/usr/bin/python3 /opt/python/bin/uv -q "$@"; }

# needs_kit LINE...: a project whose server is its dependency `kit`.
needs_kit() {
    echo 'import kit; kit.main()' >server.py
    printf '%s\n' '[project]' 'name = "top"' 'version = "1"' 'requires-python = ">=3.11"' 'dependencies = ["kit"]' "$@" >pyproject.toml
}

own_kit() {
    mkdir -p "$1" && { echo 'WHO = "its own"' && cat "$SOURCE/tests/servers/who.py"; } >"$1/kit.py"
    printf '%s\n' '[project]' 'name = "kit"' 'version = "1"' "${BUILT[@]}" >"$1/pyproject.toml"
}

@test "uv.lock and poetry.lock are followed, and a file with another hash is refused" {
    echo "pypi-index-url = $INDEX/public/" >$REGISTRIES
    wheel $SHELF/index/public kit 1.0 && needs_kit
    uv lock --default-index $INDEX/public/
    wheel $SHELF/index/public kit 2.0
    run -0 add .
    same "$(call tell)" 'kit 1.0 from public'
    wheel $SHELF/index/public kit 1.0 py3-none-any 'Summary: replaced'
    run -1 add .
    has "${lines[-1]}" 'not the one that the lock file names'
    sed -i 's/"kit"/"kit>=2"/' pyproject.toml
    run -0 add .
    has "$output" 'out of date for kit'
    rm uv.lock && needs_kit
    run -0 add .
    same "$(call tell)" 'kit 2.0 from public'
    printf '[[package]]\nname = "kit"\nversion = "1.0"\n' >poetry.lock
    run -0 add .
    same "$(call tell)" 'kit 1.0 from public'
    wheel $SHELF/index/ours kit 1.0
    printf '%s\n' '[tool.poetry]' 'package-mode = false' 'dependencies = { kit = { version = "^1", source = "ours" } }' \
        "source = [{ name = 'ours', url = '$INDEX/ours/', priority = 'explicit' }]" >pyproject.toml
    run -0 add .
    same "$(call tell)" 'kit 1.0 from ours'
}

@test "a path, a workspace member and an editable requirement are the project's own, even beside a password" {
    echo "pypi-index-url = https://user:sesame@www.lab.test:8443/private/pypi/" >$REGISTRIES
    wheel $SHELF/pypi kit 9.0 && own_kit libs/kit
    needs_kit
    run -0 add .
    same "$(call tell)" 'kit 9.0 from pypi'
    needs_kit '[tool.uv.sources]' 'kit = { path = "libs/kit", editable = true }'
    run -0 add .
    same "$(call tell)" 'its own'
    mkdir apps && (cd apps && needs_kit)
    printf '%s\n' '[tool.uv.workspace]' 'members = ["apps", "libs/*"]' '[tool.uv.sources]' 'kit = { workspace = true }' >pyproject.toml
    commit first
    run -0 add 'git:.#subdirectory=apps'
    same "$(call tell)" 'its own'
    run -0 add apps --no-trial
    has "$output" "#subdirectory=apps' instead"
    rm pyproject.toml && printf -- '-r more.txt\n' >requirements.txt && echo '-e ./libs/kit # ours' | iconv -t UTF-16 >more.txt
    run -0 add .
    same "$(call tell)" 'its own'
    lacks "$output" 'trying again'
    cd apps && needs_kit '[tool.uv.sources]' 'kit = { path = "../libs/kit" }'
    run -1 add .
    has "$output" "'../libs/kit' is not among the project's files"
}

@test "a package that is pinned to an index or to git comes from there, and from nowhere else" {
    wheel $SHELF/pypi kit 9.0 && wheel $SHELF/index/ours kit 1.0
    echo "pypi-index-url = https://user:sesame@www.lab.test:8443/private/pypi/" >$REGISTRIES
    needs_kit '[tool.uv.sources]' 'kit = { index = "ours" }' '[[tool.uv.index]]' 'name = "ours"' \
        "url = \"$REGISTRY/private/index/ours/\"" 'explicit = true'
    run -0 add .
    same "$(call tell)" 'kit 1.0 from ours'
    rm $SHELF/index/ours/*
    run -1 add .
    has "$output" 404
    echo "pypi-index-url = $REGISTRY/pypi/" >$REGISTRIES
    own_kit "$BATS_TEST_TMPDIR/kit" && (cd "$BATS_TEST_TMPDIR/kit" && commit first && git clone -q --bare . $SHELF/git/kit)
    git -C $SHELF/git/kit update-server-info
    needs_kit '[tool.uv.sources]' "kit = { git = \"$REGISTRY/git/kit\", branch = \"main\" }"
    run -0 add .
    same "$(call tell)" 'its own'
}

@test "what a build back end asks for is fetched; uv's own back end needs nothing" {
    wheel $SHELF/pypi kit 1.0
    printf '%s\n' '[build-system]' 'requires = ["setuptools", "wheel"]' 'build-backend = "ours"' 'backend-path = ["."]' >pyproject.toml
    printf '%s\n' 'from setuptools.build_meta import *' 'def get_requires_for_build_wheel(_=None): return ["kit"]' >ours.py
    printf '%s\n' 'import setuptools, kit' 'setuptools.setup(name="top", version="1", py_modules=[], install_requires=["kit"])' >setup.py
    run -0 add . --entry=kit
    rm ./* && mkdir -p src/top && touch src/top/__init__.py
    needs_kit '[build-system]' 'requires = ["uv_build"]' 'build-backend = "uv_build"'
    run -0 add .
}

@test "the Python is one for which there are wheels, and an older release is told" {
    for part in bin lib; do ln -s /usr/local/new/$part/python3.14 /usr/local/$part; done
    mount --mkdir --bind /opt/python /usr/local/new
    undo sh -c 'rm /usr/local/bin/python3.14 /usr/local/lib/python3.14; umount /usr/local/new; rmdir /usr/local/new'
    wheel $SHELF/index/all kit 1.0
    echo "pypi-index-url = $INDEX/all/" >$REGISTRIES
    run -0 add pypi:kit
    has "$output" 'using /usr/local/bin/python3.14'
    wheel $SHELF/index/all kit 2.0 cp311-none-any
    wheel $SHELF/index/all kit 3.0 py3-none-any 'Requires-Python: >=3.50'
    run -0 add pypi:kit
    same "$(call tell)" 'kit 2.0 from all'
    has "$output" 'uv took 2.0, not the latest, 3.0'
}

@test "a private index is used however it is named, and never passed over for the next" {
    wheel $SHELF/index/public kit 9.0 && wheel $SHELF/index/ours kit 1.0
    undo rm -rf /etc/pip.conf /etc/uv && rm $REGISTRIES && mkdir -p /etc/uv
    printf '[global]\nindex_url: %s/public/\n' $INDEX >/etc/pip.conf
    PIP_EXTRA_INDEX_URL=$INDEX/ours/ run -0 add pypi:kit
    same "$(call tell)" 'kit 1.0 from ours'
    printf '[[index]]\nurl = "https://user:sesame@www.lab.test:8443/private/index/ours/" # ours\n' >/etc/uv/uv.toml
    run -0 add pypi:kit
    same "$(call tell)" 'kit 1.0 from ours'
    rm $SHELF/index/ours/* && own_kit kit-1.0 && tar -czf $SHELF/index/ours/kit-1.0.tar.gz kit-1.0
    run -1 add pypi:kit
    has "$output" 'another index might answer for yours'
    echo 'PyPI-Index-URL = https://${ABSENT}/simple' >$REGISTRIES
    run -1 add pypi:kit
    has "$output" "$REGISTRIES:1: "
}
