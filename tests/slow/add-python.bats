#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2086,SC2153,SC2154
# mcp-admin add, for servers in Python.
load ../add-helpers

python_project() { cp "$SOURCE/tests/servers/tiny.py" "$1"; }
pyproject() { printf '%s\n' '[project]' 'name = "tiny-server"' 'version = "2.5"' 'dependencies = ["idna"]' "$@" >pyproject.toml; }

@test "Python: an installable pyproject.toml" {
    mkdir -p src/tiny_server && python_project src/tiny_server/__init__.py
    pyproject '[project.gui-scripts]' 'other = "absent:main"' '[project.scripts]' 'serve = "tiny_server:main"' \
        '[build-system]' 'requires = ["setuptools", "wheel"]' 'build-backend = "setuptools.build_meta"'
    run -0 add .
    same "$(call tell)" '/app/.venv/bin/serve xn--bcher-kva'
}

@test "Python: a plain script with a pyproject.toml" {
    python_project main.py && touch app.py && pyproject 'requires-python = ">=3.9"'
    run -0 add .
    same "$(call tell)" '/app/main.py xn--bcher-kva'
}

@test "Python: requirements.txt, and the order of the entry files" {
    printf '\xef\xbb\xbfidna\r\n' >requirements.txt && mkdir src
    run -1 add .
    has "$output" --entry
    for file in run.py app.py main.py server.py src/__main__.py __main__.py; do
        python_project $file
        run -0 add .
        has "$(cat /opt/plugins/new/.mcp-start)" "'/app/$file'"
    done
    same "$(call tell)" '/app/__main__.py xn--bcher-kva'
}

@test "Python: the interpreter must satisfy requires-python; a server on the real SDK works" {
    cp "$SOURCE/tests/servers/python-sdk.py" server.py
    printf '[project]\nname = "x"\nversion = "1"\nrequires-python = ">=3.99"\n' >pyproject.toml
    run -1 add .
    has "$output" "no Python here satisfies '>=3.99'"
    printf '[project]\nname = "x"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["mcp"]\n' >pyproject.toml
    run -0 add . --runtime=/opt/python
    has "$output" 'using /runtime/bin/python3'
    same "$(call greet '{"name": "you"}')" 'hello you, from mcp-disconnected'
}

@test "pypi: a package's version is recorded, and two programs need --entry" {
    python_project tiny_server.py && mkdir tiny_server-2.5.dist-info && cd tiny_server-2.5.dist-info
    printf 'Metadata-Version: 2.1\nName: tiny-server\nVersion: 2.5\nRequires-Dist: idna\n' >METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >WHEEL
    printf '[console_scripts]\none = absent:main\ntwo = tiny_server:main\n' >entry_points.txt
    touch RECORD && cd .. && /usr/bin/python3 -m zipfile -c $SHELF/pypi/tiny_server-2.5-py3-none-any.whl ./*
    run -1 add pypi:tiny-server
    has "$output" 'several programs (one, two); choose one with --entry'
    run -0 add pypi:Tiny_Server==2.5 --entry=two
    has "$(call tell)" /app/.venv/bin/two
    has "$(mcp-admin list)" 'pypi:Tiny_Server==2.5 2.5'
}

@test "a project's language is not decided by the other's tooling files" {
    node_project && echo '[tool.ruff]' >pyproject.toml
    run -0 add .
    has "$(call tell)" first
    rm ./* && python_project server.py && echo idna >requirements.txt && echo '{"private": true}' >package.json
    run -0 add .
    has "$(call tell)" /app/server.py
}
