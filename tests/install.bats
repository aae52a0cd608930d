#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# make install, make uninstall, and what a packager does.
load helpers

fresh_source() {
    work=$(as_user lab-stranger mktemp -d)
    undo rm -rf "$work"
    tar -C "$SOURCE" -c --exclude={./build,./launcher,./loader,node_modules} . | as_user lab-stranger tar -C "$work" -x
    cd "$work" || return
}

reinstall() {
    cd "$SOURCE" && make uninstall install >/dev/null 2>&1
    for user in lab-member lab-colleague; do usermod -aG mcp-launch $user; done
}

@test "the launcher is the only setuid file, root:mcp-launch 4750, and hardened" {
    same "$(stat -c '%U:%G %a' "$LAUNCHER")" 'root:mcp-launch 4750'
    same "$(find "$HELPERS" /usr/local/{bin,sbin,share/mcp-launcher} -type f -perm /6000 -path '*mcp*')" "$LAUNCHER"
    for program in "$LAUNCHER" "$HELPERS/loader"; do
        run -0 readelf -Wdls "$program"
        for mark in 'NOW PIE' GNU_RELRO __stack_chk_fail printf_chk; do has "$output" "$mark"; done
    done
}

@test "a packager stages it without root, with clang, other folders, uids and flags" {
    fresh_source
    run -0 as_user lab-stranger make -j2 install DESTDIR="$work/stage" PREFIX=/usr CC=clang UID_EXTERNAL=60999 \
        CPPFLAGS=-D_FORTIFY_SOURCE=2 CFLAGS='-O1 -Werror' LDFLAGS=-Wl,--build-id=0xfeedface BWRAP=/bin/bwrap
    same "$(ls stage)" usr
    has "$(readelf -n stage/usr/bin/mcp-launcher)" feedface
    has "$(strings stage/usr/bin/mcp-launcher)" /usr/libexec/mcp-launcher/jail-builder
    has "$(strings stage/usr/libexec/mcp-launcher/jail-builder)" /usr/libexec/mcp-launcher/loader
    has "$(cat stage/usr/share/mcp-launcher/rules.v6)" 'uid-owner 60999'
    run ! grep -rIlE "65522|/usr/local/libexec|$work|@[A-Z_]+_(DIR|EXTERNAL)@" stage
    run -0 as_user lab-stranger make uninstall DESTDIR="$work/stage" PREFIX=/usr
    same "$(find stage -type f)" ''
}

@test "setup is safe to repeat, keeps an operator's weather, and arranges the next boot" {
    undo cp "$HELPERS/weather.so" /opt/plugins
    before=$(iptables -S; ip6tables -t mangle -S; cat /etc/passwd /etc/group)
    cp /opt/plugins/pong.so /opt/plugins/weather.so
    run -0 mcp-admin setup
    same "$(iptables -S; ip6tables -t mangle -S; cat /etc/passwd /etc/group)" "$before"
    cmp /opt/plugins/pong.so /opt/plugins/weather.so
    "$HELPERS/firewall" unload
    sh /etc/rc2.d/S*mcp-launcher start
    run -0 launch external pong <<<ping
}

# Puts stand-ins in $spies that run the real tool, and then note in $statuses how a member's launch and
# a stranger's end. Each install is first cut short, which is how a launch would find it half-way.
launch_at_every_step() {
    spies=$BATS_TEST_TMPDIR/spies statuses=$BATS_TEST_TMPDIR/statuses
    install -D /dev/stdin "$spies/install" <<EOF
#!/bin/bash
PATH=$PATH
try() {
    for user in lab-member lab-stranger; do
        setpriv --reuid=\$user --regid=\$user --init-groups env $LAUNCHER --profile=external --plugin=pong <<<ping
        echo \$user \$? >>$statuses
    done
}
[[ \$0 != */install ]] || { prlimit --core=0 --fsize=1 install "\$@"; try; } &>/dev/null
"\${0##*/}" "\$@" && try &>/dev/null
EOF
    for tool in mv chown chmod rm; do ln -s install "$spies/$tool"; done
}

@test "at every step of an install over itself a member can launch, and a stranger cannot" {
    undo reinstall
    launch_at_every_step
    PATH=$spies:$PATH run -0 make -C "$SOURCE" install
    same "$(sort -u "$statuses")" $'lab-member 0\nlab-stranger 126'
    same "$(find "$HELPERS" "${LAUNCHER%/*}" -name '.*new')" ''
    # The controls: a helper, and then the launcher, written in place.
    "$spies/install" "$SOURCE/loader" "$HELPERS"
    grep -q 'lab-member [^0]' "$statuses"
    "$spies/install" -m 4750 "$SOURCE/launcher" "$LAUNCHER"
    has "$(tail -n 2 "$statuses")" 'lab-member 126'
}

@test "the manual's Rust example builds and runs under editions 2021 and 2024" {
    # The lab's PATH and HOME hide a compiler that rustup installed.
    rust() { HOME=~root PATH=$PATH:~root/.cargo/bin rustc --crate-type=cdylib -o /opt/plugins/example.so "$@" -; }
    undo rm -f /opt/plugins/example.so
    rust --edition=2024 </dev/null || skip 'edition 2024 needs rustc 1.85'
    example=$(sed -n '/^\.Bd/,/^\.Ed/{/^\./!p}' /usr/local/share/man/man3/mcp_main.3)
    for edition in 2021 2024; do
        rust --edition=$edition -Dwarnings <<<"$example"
        run -0 launch disconnected example
    done
    run -1 rust --edition=2024 <<<"${example/'unsafe(no_mangle)'/no_mangle}"
    has "$output" 'unsafe attribute'
}

@test "setup needs root, and names a folder that others can write" {
    run -1 as_member mcp-admin setup
    has "$output" sudo
    undo chmod 755 /opt
    chmod 777 /opt
    run -1 mcp-admin setup
    has "$output" "can change /opt;"
}

@test "uninstall leaves no rule, account or program, and keeps plugins and state" {
    undo reinstall
    cd "$SOURCE"
    start local stubborn
    heard 00
    run -2 make uninstall
    has "$output" 'a plugin is running'
    kill -KILL "$launcher" && eventually no_sandbox
    run -0 make uninstall
    lacks "$(iptables-save; ip6tables-save)" MCP
    run ! grep mcp- /etc/passwd /etc/group
    same "$(find /usr/local/{bin,sbin,libexec,include,share/man,lib/systemd} /etc/{init.d,rc?.d,systemd} -iname '*mcp[-_]*')" ''
    [[ -f /opt/plugins/weather.so && -d /var/lib/mcp-launcher ]]
}

@test "setup refuses a uid that another account has, and another uid works" {
    undo reinstall
    undo userdel squatter
    cd "$SOURCE" && make uninstall
    useradd --uid 65522 --no-user-group squatter
    run -2 make install
    has "$output" "id 65522 belongs to 'squatter'; rebuild with 'make UID_EXTERNAL=N'"
    run -0 make install UID_EXTERNAL=60999
    run -0 mcp-launcher --profile=external --plugin=sh <<<"id -u; $REACH tcp,10.77.0.1,7000"
    same "${lines[*]}" '60999 tcp,10.77.0.1,7000 refused'
}

@test "the demo calls weather and shows the table" {
    run -0 "$SOURCE/tests/demo"
    has "$output" stand-in
    has "$output" temperature_2m
    grep -Eq '^the Internet +yes +no +no +yes$' <<<"$output"
    grep -Eq '^the LAN +yes +no +yes +no$' <<<"$output"
    grep -Eq "^the caller's files +yes +no +no +no$" <<<"$output"
}

@test "a kernel, bwrap or iptables that is too old is refused by name" {
    echo 5.10.0-30 >/tmp/release
    refused 125 'use Linux 5.14 or later' unshare --mount sh -c \
        'mount --bind /tmp/release /proc/sys/kernel/osrelease && mcp-launcher --profile=local --plugin=pong'
    printf '#!/bin/sh\necho 0.6.1\n' | install /dev/stdin /tmp/old
    for pair in bwrap:'bubblewrap 0.8' iptables:'iptables 1.8'; do
        run -1 unshare --mount sh -c "mount --bind /tmp/old $(command -v "${pair%:*}") && mcp-admin setup"
        has "$output" "too old; install ${pair#*:} or later"
    done
}
