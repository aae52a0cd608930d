#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# What the helpers outside the jail give up. That each of them does is tested beside its job.
load helpers

@test "a helper that has confined itself can do what it needs, and nothing else" {
    folder /srv/probe && install -o lab-member /dev/null /srv/probe/file
    cc -D_GNU_SOURCE -I"$SOURCE" -o /srv/probe/run "$SOURCE"/{tests/probes/self-confined.c,lib/confine.c} -lseccomp
    works() { as_member --no-new-privs /srv/probe/run "$1" /srv/probe/file | xargs; }
    same "$(works none)" 'dumpable unlisted-call fork thread other-ioctl read-etc read-file write-file tcp other-socket'
    same "$(works nothing-more)" ''
    same "$(works threads)" thread
    same "$(works resolver)" 'thread read-etc tcp'
}

@test "the relay's maker of sockets, which is in the jail's user namespace, is confined too" {
    manifest stubborn 'host = *.lab.test'
    start external stubborn
    heard 00
    same "$(grep ^Seccomp: "/proc/$(pgrep -u mcp-external -x relay-sockets)/status" | xargs)" 'Seccomp: 2'
    same "$(grep ^Seccomp: "/proc/$launcher/status" | xargs)" 'Seccomp: 0'
}
