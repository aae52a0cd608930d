#!/usr/bin/env bats
# shellcheck disable=SC2154
# Each system call of a launch fails in turn; faults.py tells how. The tests after the first try
# only the calls that they add. To try them all:
#   tests/lab/enter env FAULTS=all bats tests/slow/faults.bats
load ../helpers

# plugin PROFILE [LINE...]
plugin() {
    folder /srv/work "$1"
    folder /srv/reference
    undo rm -rf "/var/lib/mcp-launcher/$1/$(id -u lab-member).confinement.default"
    manifest confinement 'state = yes' 'bind = /srv/work:/project' 'ro-bind = /srv/reference' \
        'memory-mb = 64' 'processes = 9' 'open-files = 99' 'cpu-seconds = 50' 'tmp-mb = 3' \
        'nice = 1' 'env = COLOUR=green' "${@:2}"
}

faults() {
    run -0 "$SOURCE/tests/slow/faults.py" "$@"
    echo "# $output" >&3
}

@test "under external, whichever call fails, the plugin is fully confined or does not run" {
    plugin external
    faults sweep external "$BATS_FILE_TMPDIR/known"
}

@test "so it is for the calls that disconnected adds" {
    plugin disconnected
    faults sweep disconnected "$BATS_FILE_TMPDIR/known"
}

@test "so it is for the calls that a host line adds, the relay's too" {
    plugin external 'host = www.lab.test:7000'
    faults sweep external "$BATS_FILE_TMPDIR/known"
}

@test "so it is for the calls that a project adds, with what is protected in it" {
    tree=/home/lab-member/work
    folder $tree/shop/.git && mkdir -p $tree/shop/lib/docs && chown -R lab-member: $tree
    undo "$HELPERS/shares" drop
    # With no folder it cannot start, so each launch that does must be the same.
    plugin disconnected "callers = $(id -u lab-member)" "project = $tree" 'protect = .git' \
        "ro-share = $tree/shop/lib/docs" 'env = PWD=/nowhere'
    "$HELPERS/shares" sync
    cd $tree/shop
    faults sweep disconnected "$BATS_FILE_TMPDIR/known"
}

@test "so it is for the calls that an instance's folder, the site's limits and state-mb add" {
    tree=/home/lab-member/uploads
    folder $tree && chown lab-member: $tree
    undo "$HELPERS/shares" drop
    undo rm /etc/mcp-launcher/defaults.conf
    printf '%s\n' 'state-mb = 9' 'file-size-mb = 7' >/etc/mcp-launcher/defaults.conf
    plugin disconnected "callers = $(id -u lab-member)" "ro-instance-share = $tree:/uploads"
    "$HELPERS/shares" sync
    faults sweep disconnected "$BATS_FILE_TMPDIR/known"
}

@test "with either family's rules flushed, no failing call lets the plugin start" {
    plugin external
    undo "$HELPERS/firewall" load
    for tool in iptables ip6tables; do
        "$HELPERS/firewall" load
        for table in filter mangle; do $tool -t $table -F; done
        faults refused external
    done
}
