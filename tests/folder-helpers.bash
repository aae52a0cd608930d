# shellcheck shell=bash disable=SC2034,SC2154
# For the tests of a user's folders: the plugin `tool`, which is a shell, and two projects in a closed home.
load "$(dirname "${BASH_SOURCE[0]}")/helpers"

H=/home/lab-member
WORK=$H/work
POINTS=/var/lib/mcp-launcher/disconnected/.shares
KEPT_HOME=/var/lib/mcp-launcher/disconnected/$(id -u lab-member).tool.default

setup() {
    undo sh -c "cd /; mcp-admin remove --purge tool 2>/dev/null; find /home/lab-*/ -mindepth 1 -delete"
    chmod 700 $H
    member "mkdir -p $H/.ssh $WORK/a $WORK/b && echo key >$H/.ssh/key && echo of-a >$WORK/a/file && echo of-b >$WORK/b/file"
    cp /opt/plugins/sh.so /opt/plugins/tool.so
    echo 'profiles = disconnected' >/opt/plugins/tool.conf
}

member() { as_member env HOME=$H bash -ec "$1"; }

# grant LINE...: as an operator would by hand, which is quicker than mcp-admin set.
grant() {
    printf '%s\n' 'profiles = disconnected' "callers = $(id -u lab-member)" "$@" >/opt/plugins/tool.conf
    "$HELPERS/shares" sync tool
}

# from FOLDER SCRIPT [FLAG...]: a launch by a client that is in that folder.
from() (cd "$1" && launch disconnected tool "${@:3}" <<<"$2")
in_jail() { from / "$1"; }

# repository FOLDER...: each gets one commit, called "one".
repository() {
    local folder
    for folder; do
        member "mkdir -p '$folder' && cd '$folder' && git init -q -b main && touch file && git add -A &&
            git -c user.name=lab -c user.email=lab@lab.test commit -qm one"
    done
}

# advised TEXT: the command in the line of $stderr that has the text.
advised() { grep -F -- "$1" <<<"$stderr" | sed "s/.* run 'sudo //; s/'[^']*\$//"; }
