#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# `make audit` passes on the source as it is, and fails on each thing that it is there to catch.
load ../helpers

setup() {
    cp -a "$SOURCE"/{*.[ch],Makefile,admin,helpers,iptables,man,packaging,plugins,relay,tools} "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR" && mkdir -p tests/fuzz build || return
    cp -a "$SOURCE"/tests/{audit,checks.mk} tests && touch tests/fuzz/fuzz.mk
    cp -a "$SOURCE"/build/{objects,config.h,mkfilter,filters.h} build
}

# repeated COUNT TEXT: that many lines, with a number in place of each &.
repeated() { seq "$1" | sed "s/.*/$2/"; }

@test "make audit prints the three sizes, the lines with root and the tokens" {
    run -0 make -s audit
    same "$(grep -c 'in all .* tokens a line' <<<"$output")" 3
    grep -E 'in all +[0-9]+ of 150$' <<<"$output"
}

@test "make audit fails past each budget, and on a circle" {
    repeated 1000 '#define SPARE_& 1' >>profiles.h
    repeated 300 '#define SPARE_& 1' >>syscalls.h
    sed -i "/^static void drop_root/r "<(repeated 150 '    umask(022);') launcher.c
    echo 'void upwards(struct plan *plan) { make_plan(plan); }' >>validate.c
    run -2 make -s audit
    has "$output" 'The setuid program: more than 1000 lines'
    has "$output" 'Inside the jail: more than 300 lines'
    has "$output" 'more than 150 lines can run while root can be had'
    has "$output" 'a circle: validate.c uses make_plan of plan.c'
}
