# shellcheck shell=bash disable=SC2034,SC2154
# What the tests on the crowded machine share.
load ../helpers

# A container of this image borrows the machine's /usr, and so needs no registry.
IMAGE=(--volume=/usr:/usr:ro borrowed)

make_image() {
    local root=$BATS_SUITE_TMPDIR/image
    mkdir -p "$root"/{opt,run,var/lib} && mkdir -m 1777 "$root/tmp"
    cp -a /etc /bin /lib /lib64 /sbin "$root"
    tar -C "$root" -c . | docker import - borrowed
}

# reached COMMAND...: which of this host, the LAN and the Internet that command can connect to.
reached() {
    "$@" <<<"$REACH tcp,127.0.0.1,7000 tcp,10.77.0.1,7000 tcp,203.0.113.10,7000 tcp,fd77::1,7000 tcp,2001:db8:2::10,7000" |
        awk -F, '/ open$/ { print $2 }' | sort | xargs
}

policy_holds() {
    same "$(reached as_member sh)" '10.77.0.1 127.0.0.1 2001:db8:2::10 203.0.113.10 fd77::1' &&
        same "$(reached launch local sh)" '10.77.0.1 127.0.0.1 fd77::1' &&
        same "$(reached launch external sh)" '2001:db8:2::10 203.0.113.10'
}
