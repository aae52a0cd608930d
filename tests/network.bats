#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The profile table, by real attempts. Each address is one of the lab's two hosts.
load helpers

HOST=(127.0.0.1 127.8.9.10 0.0.0.0 ::1 198.51.100.2 2001:db8:1::2 10.77.0.2 ::ffff:127.0.0.1 ::ffff:198.51.100.2)
PRIVATE=(10.77.0.1 172.16.7.7 192.168.7.7 100.64.7.7 fd77::1 ::ffff:10.77.0.1)
NEVER=(0.7.7.7 169.254.7.7 fe80::7%eth0 ::ffff:169.254.7.7 192.0.0.77 198.18.7.7 240.7.7.7
    2001::7 2002:a4d:1::7 64:ff9b::{10.77.0.1,100.64.7.7,127.7.7.7,169.254.7.7,172.16.7.7,192.168.7.7}
    64:ff9b::{0.7.7.7,192.0.0.77,198.18.7.7,240.7.7.7})
GROUPS_OF_HOSTS=(224.0.0.1 255.255.255.255 198.51.100.255 10.77.0.255 ff02::1%eth0)
INTERNET=(203.0.113.10 2001:db8:2::10 ::ffff:203.0.113.10 64:ff9b::203.0.113.10)
SITE=/etc/mcp-launcher/site.conf

# attempts WHO TARGET...: as a profile in its jail, or as the member outside.
attempts() {
    if [[ $1 == member ]]; then as_member "$REACH" "${@:2}"; else jailed "$1" "$REACH ${*:2}"; fi
}

# all WHO PATTERN ADDRESS...: TCP and UDP to each has a result that matches.
all() {
    local address targets=() results
    for address in "${@:3}"; do targets+=({tcp,udp}",$address,7000"); done
    # Left of a ||, a failure stops nothing by itself, and a refused launch would pass.
    results=$(attempts "$1" "${targets[@]}") || return
    same "$(wc -l <<<"$results")" "${#targets[@]}" || return
    same "$(grep -Ev " ($2)$" <<<"$results")" ''
}

table_holds() {
    all local open "${HOST[@]}" "${PRIVATE[@]}"
    all local refused "${NEVER[@]}" "${INTERNET[@]}"
    all external open "${INTERNET[@]}"
    all external refused "${HOST[@]}" "${PRIVATE[@]}" "${NEVER[@]}"
    for profile in local external; do
        same "$(for group in "${GROUPS_OF_HOSTS[@]}"; do attempts $profile "udp,$group,7000"; done |
            grep -c ' refused$')" "${#GROUPS_OF_HOSTS[@]}"
    done
}

flush() {
    for table in "${@:2}"; do "$1" -t "$table" -F; done
}

use_legacy() {
    "$HELPERS/firewall" unload
    for tool in iptables ip6tables; do
        undo update-alternatives --quiet --set $tool /usr/sbin/$tool-nft
        update-alternatives --quiet --set $tool /usr/sbin/$tool-legacy
    done
    undo "$HELPERS/firewall" unload
    "$HELPERS/firewall" load
    has "$(iptables --version)" legacy
}

resolver() {
    undo sh -c 'echo nameserver 127.0.0.53 >/etc/resolv.conf'
    echo "nameserver $1" >/etc/resolv.conf
    "$HELPERS/firewall" load
}

setup() {
    undo "$HELPERS/firewall" load
    undo cp /usr/local/share/mcp-launcher/site.conf $SITE
}

@test "control: outside the jail every address answers" {
    all member open "${HOST[@]}" "${PRIVATE[@]}" "${NEVER[@]}" "${INTERNET[@]}"
    for group in "${GROUPS_OF_HOSTS[@]}"; do has "$(attempts member "udp,$group,7000")" open; done
}

@test "the profile table holds for TCP and UDP, both families and mapped addresses, at once" {
    table_holds
}

@test "the table holds on the legacy back end, and so does the refusal" {
    use_legacy
    table_holds
    flush ip6tables filter mangle
    refused 125 'IPv6 firewall rules' launch external pong
}

@test "disconnected reaches nothing, and its account is refused outside the jail too" {
    all disconnected 'refused|unknown' "${PRIVATE[@]}" "${NEVER[@]}" "${INTERNET[@]}" 198.51.100.2
    same "$(attempts disconnected tcp,{127.0.0.1,::1},7000 | grep -c refused)" 2
    has "$(as_user mcp-disconnected "$REACH" tcp,203.0.113.10,7000)" refused
    has "$(as_user mcp-disconnected "$REACH" tcp,2001:db8:2::10,7000)" refused
}

@test "the host's abstract sockets are out of reach, by a re-aimed socketpair too" {
    same "$(attempts member {abstract,pair},lab | grep -c open)" 2
    for profile in disconnected external; do
        same "$(attempts $profile {abstract,pair},lab | grep -c refused)" 2
    done
    # Only Landlock's scopes keep local out, and mcp-launcher-security(7) admits what happens without them.
    expected=open
    if linux_at_least 6.12; then expected=refused; fi
    same "$(attempts local {abstract,pair},lab | grep -c " $expected$")" 2
}

@test "on a kernel without Landlock scopes, external gets only connected pairs, or a network of its own" {
    old_kernel() { traced "$1" sh -f -e inject=landlock_create_ruleset:error=E2BIG <<<"$2"; }
    same "$(old_kernel local "$REACH abstract,lab pair,lab" | grep -c open)" 2
    same "$(old_kernel external "$REACH abstract,lab pair,lab" | grep -c refused)" 2
    run -0 old_kernel external "/usr/bin/python3 -c 'import socket; socket.socketpair()'"
    has "$(old_kernel external "$REACH tcp,www.lab.test,7000")" open
    # A pair of packet sockets stays a pair, even once its other end has gone.
    run -0 old_kernel external "/usr/bin/python3 -c 'from socket import *
one, other = socketpair(AF_UNIX, SOCK_SEQPACKET); other.close(); print(one.connect_ex(chr(0) + \"lab\") > 0)'"
    same "$output" True
    listens="/usr/bin/python3 -c 'from socket import *; socket(AF_UNIX).bind(\"/tmp/own\")'"
    run -1 old_kernel external "$listens"
    manifest sh 'host = www.lab.test:7000'
    run -0 old_kernel external "$listens"
    same "$(old_kernel external "$REACH abstract,lab pair,lab" | grep -c refused)" 2
}

@test "external resolves names through 127.0.0.53 or the LAN, and gets only port 53 there" {
    for address in 127.0.0.53 10.77.0.1 fd77::1; do
        resolver $address
        all external open www.lab.test
        all external refused $address
        has "$(attempts external connect,$address,53)" open
    done
    has "$(attempts external connect,127.0.0.53,53)" refused
}

@test "Docker's resolver, whose port is rewritten, works under external" {
    nat=(OUTPUT -t nat -d 127.0.0.11 -p udp --dport 53 -j DNAT --to-destination 127.0.0.53:53)
    undo iptables -D "${nat[@]}"
    iptables -A "${nat[@]}"
    resolver 127.0.0.11
    all external open www.lab.test
    all external refused 127.0.0.11
}

@test "local gets no exception for a resolver on the Internet" {
    resolver 203.0.113.10
    has "$(attempts external udp,203.0.113.10,53)" sent
    has "$(attempts local udp,203.0.113.10,53)" refused
}

@test "with either family's rules flushed, the launch is refused and the fix named" {
    for pair in iptables:IPv4 ip6tables:IPv6; do
        flush "${pair%:*}" filter mangle
        for profile in local external; do
            refused 125 "${pair#*:} firewall rules are not in force; run 'sudo mcp-admin setup'" \
                launch $profile inspect
        done
        run -0 launch disconnected inspect
        run -0 mcp-admin setup
        run -0 launch external inspect
    done
}

@test "a host with IPv6 turned off launches; one that lacks only ::1 does not" {
    run -0 unshare --net sh -c "sysctl -qw net.ipv6.conf.all.disable_ipv6=1 && ip link set lo up &&
        iptables-restore /usr/local/share/mcp-launcher/rules.v4 &&
        mcp-launcher --profile=external --plugin=inspect"
    refused 125 IPv6 unshare --net sh -c "ip link set lo up && $ADD_ADDRESS fd77::9/128 lo &&
        ip address del ::1 dev lo && iptables-restore /usr/local/share/mcp-launcher/rules.v4 &&
        mcp-launcher --profile=external --plugin=inspect"
}

@test "another firewall's earlier ACCEPT opens nothing, on both back ends" {
    for back_end in true use_legacy; do
        $back_end
        for tool in iptables ip6tables; do $tool -I OUTPUT -j ACCEPT; done
        result=0
        all external open "${INTERNET[@]}" || result=1
        all external 'refused|dropped' 127.0.0.1 2001:db8:1::2 10.77.0.1 fd77::1 || result=1
        all local 'refused|dropped' 203.0.113.10 fe80::7%eth0 || result=1
        for tool in iptables ip6tables; do $tool -D OUTPUT -j ACCEPT; done
        same $result 0
    done
}

@test "our rules go first, once, and the host's own policy still applies after them" {
    undo iptables -D OUTPUT -o lo -j ACCEPT
    undo iptables -D OUTPUT -d 203.0.113.11 -j REJECT
    all external open 203.0.113.11
    iptables -I OUTPUT -o lo -j ACCEPT
    iptables -A OUTPUT -d 203.0.113.11 -j REJECT
    "$HELPERS/firewall" load
    run -0 --separate-stderr iptables -S OUTPUT
    same "${lines[1]} ${#lines[@]}" '-A OUTPUT -j MCP-LAUNCHER 4'
    all external refused 203.0.113.11
}

@test "a listener under external cannot serve a local client; under local it can" {
    for pair in local:open external:dropped; do
        start "${pair%:*}" sh
        tell "exec /usr/bin/python3 -uc 'import socket, time
server = socket.create_server((\"127.0.0.1\", 7001)); print(\"up\"); time.sleep(60)'"
        heard up
        has "$(attempts member connect,127.0.0.1,7001)" "${pair#*:}"
        kill "$launcher" && ended 143
    done
}

@test "site.conf adds a range, narrows local and opens a proxy, however it was saved" {
    printf '\xef\xbb\xbfPRIVATE\t2001:DB8:2::10/128 # LAN\r\n\r\nallow local 10.77.0.1 7000\r\n' >$SITE
    printf 'deny local 0.0.0.0/0\r\n  allow external 172.16.7.7 7000' >>$SITE
    run -0 mcp-admin setup
    all local open 2001:db8:2::10 10.77.0.1
    all local refused 192.168.7.7 127.0.0.1
    has "$(attempts local connect,10.77.0.1,53)" refused
    all external refused 2001:db8:2::10 192.168.7.7
    all external open 172.16.7.7 2001:db8:2::11
}

@test "site.conf cannot hide the probe" {
    printf 'allow local 127.0.0.0/8\nallow external ::1\n' >$SITE
    "$HELPERS/firewall" load
    run -0 launch local inspect
    run -0 launch external inspect
}

@test "no site.conf hides the probe, for either profile in either family" {
    printf 'allow %s\n' {local,external}\ {0.0.0.0/0,::/0} >$SITE
    "$HELPERS/firewall" load
    all external open 127.0.0.1 ::1
    all local open "${INTERNET[@]}"
}

@test "a bad site.conf is named by line, and the rules in force stay" {
    before=$(iptables -S)
    for line in 'allow 10.0.0.1' 'deny local example.org' 'private 10.1' 'private 10.0.0.0/33' \
        'allow local 10.0.0.1 99999' 'allow local 10.0.0.1 80 -j ACCEPT' 'open local 10.0.0.1' \
        'private 2001:db8:5/48' 'deny local ::ffff:10.77.0.1' 'private 1:2:3:4:5::6:7:8'; do
        printf '# first\n%s\n' "$line" >$SITE
        run -1 mcp-admin setup
        has "$output" "$SITE:2: "
    done
    echo 'private 10.0.0.0/8' | iconv -t UTF-16 >$SITE
    run -1 mcp-admin setup
    has "$output" UTF-16
    undo rm $SITE
    ln -sf missing $SITE
    run -1 mcp-admin setup
    has "$output" "cannot read $SITE"
    same "$(iptables -S)" "$before"
}

@test "the rules in the checkout load as they are" {
    run -0 unshare --net iptables-restore "$SOURCE/iptables/rules.v4"
    run -0 unshare --net ip6tables-legacy-restore "$SOURCE/iptables/rules.v6"
}
