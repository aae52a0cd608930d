# shellcheck shell=bash
# The site's registry settings, as one text of `key=value` lines in npmrc's form. npm reads it as it
# is; the keys that start with pypi- are for uv, and the proxies are for all.

# npm's ${NAME}, which is how tokens are usually kept out of the file.
expand_variables() {
    local line
    while IFS= read -r line; do
        while [[ $line =~ ^([^$]*)\$\{([A-Za-z_][A-Za-z0-9_]*)\??\}(.*)$ ]]; do
            printf '%s%s' "${BASH_REMATCH[1]}" "$(printenv "${BASH_REMATCH[2]}")"
            line=${BASH_REMATCH[3]}
        done
        printf '%s\n' "$line"
    done
}

# Files as editors leave them, with no space around the first = and no quotes around the value.
tidy() {
    local file
    for file; do
        [[ ! -f $file ]] || sed -E -e '1s/^\xef\xbb\xbf//' -e 's/^[[:blank:]]+|[[:space:]]+$//g' -e '/^[^#;=][^=]*=/!d' \
            -e 's/[[:blank:]]*=[[:blank:]]*/=/' -e "s/=[\"'](.*)[\"']$/=\\1/" -e "\$a\\" "$file"
    done
}

from_environment() {
    local variable
    for variable in "${@:2}"; do
        [[ ! ${!variable-} ]] || echo "$1=${!variable}"
    done
}

# Of two lines with one key, the later stands.
registry_settings() {
    tidy /etc/npmrc /usr/etc/npmrc /usr/local/etc/npmrc "$HOME/.npmrc" | expand_variables
    tidy /etc/pip.conf "$HOME"/{.pip,.config/pip}/pip.conf /etc/uv/uv.toml "$HOME/.config/uv/uv.toml" |
        sed -nE 's/^((extra-)?index-url=[^[])/pypi-\1/p'
    from_environment registry NPM_CONFIG_REGISTRY npm_config_registry
    from_environment pypi-index-url PIP_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX
    from_environment proxy HTTP_PROXY http_proxy
    from_environment https-proxy HTTPS_PROXY https_proxy
    from_environment noproxy NO_PROXY no_proxy
    tidy "$CONFIG_DIR/registries" | expand_variables
}

# Both pass only keys that they know: the rest may name the operator's files, or a program to run.
PUBLIC_KEYS='(@[^=]*:)?registry|(https-)?proxy|noproxy|strict-ssl|nodedir|disturl|[a-z0-9_-]*mirror|pypi-[a-z-]*'

public_settings() {
    registry_settings | { grep -E "^($PUBLIC_KEYS)=" || true; } | without_password
}

private_settings() {
    registry_settings | grep -E "^($PUBLIC_KEYS|//[^=]*:(_auth|_authToken|username|_password))=" || true
}

without_password() {
    sed -E 's|://[^/[:space:]]*@|://|g'
}
