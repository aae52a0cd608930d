# shellcheck shell=bash disable=SC2207
# Completion for mcp-admin and mcp-launcher. Commands and their options come from --help.

_mcp_plugins() {
    local file
    for file in '@PLUGIN_DIR@'/*; do
        file=${file##*/}
        [[ ! $file =~ ^[a-z0-9_-]+(\.so|\.conf)?$ ]] || echo "${file%.*}"
    done | sort -u
}

_mcp_complete() {
    local word=$2 previous=$3 choices='' subcommand=${COMP_WORDS[1]}
    # bash splits --flag=value into three words.
    [[ $word != = ]] || word=''
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $previous == --profile ]]; then
        choices='disconnected local external'
    elif [[ $previous == --client ]]; then
        choices='claude codex cursor gemini librechat vscode zed'
    elif [[ $previous == --callers || $previous == --user ]]; then
        choices=$(compgen -u)
    elif [[ $previous == --plugin ]]; then
        choices=$(_mcp_plugins)
    elif [[ $1 == *launcher ]]; then
        choices='--profile --plugin --instance --dry-run --homes --erase --json --help --version'
    elif ((COMP_CWORD == 1)); then
        choices="$("$1" --help | awk '/^  / { print $1 }') --help --version"
    elif [[ $word == -* ]]; then
        choices="$("$1" "$subcommand" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u) --help"
    elif [[ $subcommand =~ ^(remove|client-config|hosts|serve|set|status|stop|upgrade|rollback|call|exec)$ ]]; then
        choices=$(_mcp_plugins)
    fi
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
}

complete -o default -F _mcp_complete mcp-admin mcp-launcher
