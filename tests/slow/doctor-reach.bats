#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# doctor's notes on tunnels and DNS. VXLAN and the resolvers are real. Not every kernel has the
# other tunnels, so stand-ins for ip and wg describe those.
load ../helpers

SITE=/etc/mcp-launcher/site.conf

# The lab's other plugins would only slow each run down.
setup_file() {
    mount -t tmpfs -o mode=755 doctor /opt/plugins
    install -m 644 "$HELPERS/weather.so" "$SOURCE/build/probes/sh.so" /opt/plugins
}

teardown_file() { umount /opt/plugins; }

setup() {
    undo "$HELPERS/firewall" load
    undo cp /usr/local/share/mcp-launcher/site.conf $SITE
    undo sh -c 'echo nameserver 127.0.0.53 >/etc/resolv.conf'
}

world() { ip netns exec world "$@"; }

# suggests LINE...: doctor finds no fault, and offers exactly these lines for site.conf.
suggests() {
    run -0 mcp-admin doctor
    same "${lines[-1]}" 'No fault found.'
    suggested=$(sed -n "s/^note .* put '\([^']*\)' at the top of .*/\1/p" <<<"$output" | sort)
    same "$suggested" "$(printf '%s\n' "$@" | sort)"
}

follow_the_advice() {
    printf '%s\n' "$suggested" "$(<$SITE)" >$SITE
    mcp-admin setup
}

resolvers() {
    printf 'nameserver %s\n' "$@" >/etc/resolv.conf
    "$HELPERS/firewall" load
}

# vxlan OUR-END THEIR-END NETWORK: a tunnel to the neighbour, which is NETWORK.1 inside it.
vxlan() {
    undo ip link delete vpn
    undo world ip link delete vpn
    ip link add vpn type vxlan id 7 local "$1" remote "$2" dstport 4789
    world ip link add vpn type vxlan id 7 local "$2" remote "$1" dstport 4789
    ip address add "$3.2/24" dev vpn && ip link set vpn up
    world ip address add "$3.1/24" dev vpn && world ip link set vpn up
}

# stand_in PROGRAM SCRIPT
stand_in() {
    undo rm -f "/usr/local/sbin/$1"
    printf '#!/bin/bash\n%s\n' "$2" | install /dev/stdin "/usr/local/sbin/$1"
}

# more_links 'NAME KIND [REMOTE]'...: a stand-in for ip lists these after the real ones.
more_links() {
    local more=$BATS_TEST_TMPDIR/links
    printf '%s\n' "$@" | jq -Rn '[inputs | split(" ") |
        {ifname: .[0], linkinfo: {info_kind: .[1], info_data: {remote: .[2]}}}]' >"$more"
    stand_in ip '[[ $* == "-j -d link show" ]] || exec /usr/sbin/ip "$@"
        /usr/sbin/ip "$@" | jq -s add - '"$more"
}

# hide PROGRAM: from every folder that has it.
hide() {
    local file
    for file in /usr/{sbin,bin}/"$1"; do
        [[ -e $file || -L $file ]] || continue
        undo mv "$file.away" "$file"
        mv "$file" "$file.away"
    done
}

@test "the suggested line lets local through a VXLAN with a public endpoint" {
    suggests
    vxlan 198.51.100.2 203.0.113.10 10.88.0
    has "$(as_member "$REACH" tcp,10.88.0.1,7000)" open
    same "$(jailed local "$REACH tcp,10.88.0.1,7000")" 'tcp,10.88.0.1,7000 dropped'
    suggests 'allow local 203.0.113.10 4789'
    has "$output" 'note  tunnel vpn: local cannot use it'
    echo "$suggested" >$SITE
    run -1 mcp-admin doctor
    has "$output" "$suggested"
    mcp-admin setup
    suggests
    lacks "$output" tunnel
    has "$(jailed local "$REACH tcp,10.88.0.1,7000")" open
    has "$(jailed local "$REACH tcp,203.0.113.10,7000")" refused
}

@test "the suggested line lets external through a VXLAN with a private IPv6 endpoint" {
    vxlan fd77::2 fd77::1 192.0.2
    has "$(as_member "$REACH" tcp,192.0.2.1,7000)" open
    has "$(jailed external "$REACH tcp,192.0.2.1,7000")" dropped
    suggests 'allow external fd77::1 4789'
    follow_the_advice
    suggests
    has "$(jailed external "$REACH tcp,192.0.2.1,7000")" open
}

@test "every peer and group of a VXLAN is named, and the site's own rules count" {
    undo ip link delete mesh
    ip link add mesh type vxlan id 8 group 239.7.7.7 dev eth0 dstport 8472
    bridge fdb append 00:00:00:00:00:00 dev mesh dst 203.0.113.11 port 4790
    bridge fdb append 02:00:00:00:00:01 dev mesh dst 10.77.0.1
    echo 'deny local 10.77.0.0/24' >$SITE && mcp-admin setup
    suggests 'allow '{local,external}' '{239.7.7.7,10.77.0.1}' 8472' 'allow local 203.0.113.11 4790'
    follow_the_advice
    suggests
}

@test "WireGuard's peers are named, unless a daemon sends for them" {
    stand_in wg 'printf "%s\t%s\t%s\n" wg0 a= 203.0.113.10:51820 wg0 b= "(none)" wg0 c= "[fd77::1]:7" \
        wg1 d= "[fe80::7%eth0]:8" go e= 203.0.113.11:9'
    more_links 'go tun'
    suggests 'allow local 203.0.113.10 51820' 'allow external fd77::1 7' 'allow '{local,external}' fe80::7 8'
    follow_the_advice
    suggests
}

@test "GRE, ipip and sit need the whole address, which a rule for one port does not give" {
    more_links 'a gre 203.0.113.10' 'b ipip 10.77.0.1' 'c sit 203.0.113.11' 'd ip6gre 2001:db8:2::10' \
        'sit0 sit any' 'ip6tnl0 ip6tnl ::'
    echo 'allow local 203.0.113.10 65535' >$SITE && mcp-admin setup
    suggests 'allow local '{203.0.113.{10,11},2001:db8:2::10} 'allow external 10.77.0.1'
    follow_the_advice
    suggests
}

@test "an open IPv6 endpoint is not called closed when the kernel is late with the trial's own address" {
    stand_in wg 'printf "wg0\ta=\t[2001:db8:2::10]:7\n"'
    stand_in ip '[[ $* == "address add dev near 100::1 "* ]] || exec /usr/sbin/ip "$@"
        /usr/sbin/ip "$@" && touch '"$BATS_TEST_TMPDIR/late"'
        until /usr/sbin/ip -6 route delete local 100::1 dev near table local; do sleep 0.02; done'
    suggests 'allow local 2001:db8:2::10 7'
    [[ -e $BATS_TEST_TMPDIR/late ]]
}

@test "the suggested line gives local DNS from a public or link-local resolver" {
    ip netns exec world dnsmasq --keep-in-foreground --conf-file=/dev/null --pid-file= --user=root \
        --no-resolv --no-hosts --addn-hosts=/run/lab/names '--local=/#/' --bind-interfaces \
        --listen-address=203.0.113.10,169.254.7.7,fe80::7 3>&- &
    started+=($!)
    for address in 203.0.113.10 169.254.7.7 fe80::7%eth0; do
        resolvers $address
        eventually getent hosts lan.lab.test
        has "$(jailed local "$REACH tcp,lan.lab.test,7000")" unknown
        suggests "allow local ${address%\%*} 53"
        has "$output" 'DNS is a way out'
        follow_the_advice
        suggests
        has "$(jailed local "$REACH tcp,lan.lab.test,7000")" open
    done
}

@test "one resolver that local may ask is enough, if libc would get to it" {
    for address in 10.77.0.1 198.51.100.2 2001:db8:1::2; do
        resolvers 203.0.113.10 $address
        suggests
        has "$output" "ok    DNS: local may ask $address"
    done
    resolvers 203.0.113.{10,11} 2001:db8:2::10 10.77.0.1
    suggests 'allow local 203.0.113.10 53'
}

@test "doctor sends nothing to an endpoint or a resolver, whether it is open or closed" {
    stand_in wg 'printf "wg0\ta=\t203.0.113.10:7000\n"'
    resolvers 203.0.113.10
    undo iptables -t mangle -D OUTPUT -d 203.0.113.10
    iptables -t mangle -A OUTPUT -d 203.0.113.10
    packets() { iptables -t mangle -nvxL OUTPUT | awk '/203.0.113.10/ { print $1 }'; }
    suggests 'allow local 203.0.113.10 '{53,7000}
    follow_the_advice
    suggests
    same "$(packets)" 0
    as_member "$REACH" udp,203.0.113.10,7000
    same "$(packets)" 1
}

@test "a missing tool or a failed trial is a reason to skip, and no failure" {
    vxlan 198.51.100.2 203.0.113.10 10.88.0
    stand_in ip 'case $* in
        *"link show") /usr/sbin/ip "$@" | jq ". + [{ifname: \"wg0\", linkinfo: {info_kind: \"wireguard\"}}]" ;;
        *veth*) echo "Error: Unknown device type." >&2 && exit 2 ;;
        *) exec /usr/sbin/ip "$@" ;;
        esac'
    hide wg && hide bridge
    run -0 mcp-admin doctor
    has "$output" 'WireGuard peers: not checked; wg is missing'
    has "$output" 'VXLAN peers: not checked; bridge is missing'
    has "$output" 'tunnel vpn to 203.0.113.10: not checked; the trial in an empty network failed (Error: Unknown'
    has "$output" 'DNS under local: not checked; '
    rm /usr/local/sbin/ip && hash -r && hide ip
    run -0 mcp-admin doctor
    has "$output" 'tunnels and DNS: not checked; ip is missing'
    run -0 as_member mcp-admin doctor
    has "$output" 'tunnels and DNS: not checked; this needs sudo'
}
