# shellcheck shell=bash disable=SC2154
# The steps for Node. A published package is installed as the one dependency of an empty project.

export npm_config_audit=false npm_config_fund=false npm_config_progress=false HUSKY=0

npm_settings() {
    grep -v '^pypi-' <<<"$registry" || true
}

node_download() {
    command -v npm >/dev/null || fail 'npm is not in /usr; install it, or give --runtime=PREFIX'
    local flags=(--ignore-scripts --include=dev)
    if [[ $1 ]]; then
        echo '{"private": true}' >package.json
        flags+=(--save-exact -- "$1")
    fi
    if [[ $credentials ]]; then
        # Despite --ignore-scripts, npm builds a git dependency, and a project's own settings could
        # name a program to run or send the credential to a proxy.
        export npm_config_script_shell=/bin/false npm_config_git=/bin/false
        rm -rf .npmrc
    fi
    # A pipe can be read only once, and not by a process that npm starts.
    npm --userconfig=<(npm_settings) install "${flags[@]}"
    [[ ! $1 ]] || node /mcp-add/node-project.js version >&3
}

node_install() {
    npm_settings >/tmp/npmrc
    use_proxies
    npm_config_userconfig=/tmp/npmrc npm_config_dangerously_allow_all_scripts=true \
        npm rebuild --foreground-scripts
}

node_has_entry() {
    command -v node >/dev/null && node /mcp-add/node-project.js has-entry
}

# node_build PACKAGE ENTRY
node_build() {
    local script file
    if [[ ! $1 ]]; then
        script=$(node /mcp-add/node-project.js build-script)
        [[ ! $script ]] || npm run "$script"
        npm prune --omit=dev --ignore-scripts --offline || echo 'the development packages stay'
    fi
    file=$(node /mcp-add/node-project.js entry "${1:+published}" "$2")
    # Some packages' bin is a program or a shell script.
    if [[ $(head -c 4 "$file" | tr -d '\0') == $'\x7fELF' ]] || head -1 "$file" | grep -qaE '^#!.*\b(ba)?sh\b'; then
        chmod +x "$file" && write_start "$file"
    else
        write_start node "$file"
    fi
}
