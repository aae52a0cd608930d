#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# `make audit` passes on the source as it is, and fails on each thing that it is there to catch.
load ../helpers

setup() {
    cp -a "$SOURCE"/{*.[ch],Makefile,admin,helpers,iptables,lib,man,packaging,plugins,scripts} "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR" && mkdir -p tests/fuzz build || return
    cp -a "$SOURCE"/tests/{audit,checks.mk} tests && touch tests/fuzz/fuzz.mk
    cp -a "$SOURCE"/build/{objects,config.h,mkfilter,filters.h} build
}

# repeated COUNT TEXT: that many lines, with a number in place of each &.
repeated() { seq "$1" | sed "s/.*/$2/"; }

@test "make audit prints the five sizes, the lines with root and the tokens" {
    run -0 make -s audit
    same "$(grep -c 'in all .* tokens a line' <<<"$output")" 4
    same "$(grep -c 'in code lines' <<<"$output")" 5
    grep -E '^  mcp-admin +[0-9]{4}' <<<"$output"
    grep -E 'in all +[0-9]+ of 150$' <<<"$output"
}

@test "make audit fails past each budget, and on a circle" {
    repeated 550 '#define SPARE_& 1' >>profiles.h
    repeated 350 '#define SPARE_& 1' >>syscalls.h
    sed -i "/^static void drop_root/r "<(repeated 150 '    umask(022);') launcher.c
    echo 'void say(const char *line); void upwards(void) { say(""); }' >>lib/audit.c
    run -2 make -s -j2 audit
    has "$output" 'The setuid program: more than 550 lines'
    has "$output" 'Inside the jail: more than 350 lines'
    has "$output" 'more than 150 lines can run while root can be had'
    has "$output" 'a circle: lib/audit.c lib/refuse.c'
}
