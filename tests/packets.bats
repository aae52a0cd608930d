#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Packets that an address alone does not describe: forged, steered, or sent by the kernel.
load helpers

# sends WHO FAMILY SOURCE DESTINATION [INTERFACE]: prints sent, or the error.
sends() {
    python_as "$1" "import errno, socket, struct
family = socket.AF_$2; link = socket.socket(family, socket.SOCK_DGRAM); device = socket.if_nametoindex('${5-lo}')
steer = (0, 8, struct.pack('i8x', device)) if family == socket.AF_INET else (41, 50, struct.pack('16xi', device))
try: link.bind(socket.getaddrinfo('$3' or None, 0, family, flags=socket.AI_PASSIVE)[0][4]); link.sendmsg([b'text'], [steer] if '${5-}' else [], 0, ('$4', 7002)); print('sent')
except OSError as error: print(errno.errorcode[error.errno])"
}

set_sysctl() {
    undo sysctl -qw "$1=$(sysctl -n "$1")"
    sysctl -qw "$1=$2"
}

@test "a forged source is dropped, even on a host that lets anybody bind one" {
    set_sysctl net.ipv6.ip_nonlocal_bind 1
    same "$(sends member INET6 2001:db8:2::10 2001:db8:1::2)" sent
    same "$(sends local INET6 2001:db8:1::2 2001:db8:1::2)" sent
    same "$(sends local INET6 2001:db8:2::10 2001:db8:1::2)" EPERM
    same "$(sends member INET6 fe80::7%eth0 fd77::1) $(sends local INET6 fe80::7%eth0 fd77::1)" 'sent EPERM'
    same "$(sends external INET6 2001:db8:1::2 2001:db8:2::10)" sent
    same "$(sends external INET6 fd77::1 2001:db8:2::10)" EPERM

    # IPv4 takes a capability for that, so here the profile's account has one, outside the jail.
    forge='import socket, sys
link = socket.socket(type=socket.SOCK_DGRAM); link.setsockopt(0, socket.IP_TRANSPARENT, 1)
link.bind((sys.argv[1], 0)); link.sendto(b"text", (sys.argv[2], 7002))'
    forges() { as_user "mcp-$1" --{inh,ambient}-caps=+net_raw /usr/bin/python3 -c "$forge" "$2" "$3"; }
    forges local 10.77.0.2 10.77.0.1
    run -1 forges local 203.0.113.10 10.77.0.1
    forges external 198.51.100.2 203.0.113.10
    run -1 forges external 10.77.0.1 203.0.113.10
}

@test "no reset goes to a forged source" {
    set_sysctl net.ipv6.ip_nonlocal_bind 1
    undo world ip6tables -F
    world ip6tables -A INPUT -p tcp --tcp-flags RST RST
    resets() { world ip6tables -nvxL INPUT | awk 'END { print $1 }'; }
    knock='import socket
link = socket.socket(socket.AF_INET6); link.settimeout(0.3); link.bind(("2001:db8:2::10", 0)); link.connect_ex(("2001:db8:1::2", 7002))'
    python_as local "$knock" && python_as external "$knock"
    same "$(resets)" 0
    python_as member "$knock"
    (($(resets) > 0))
}

@test "external cannot reach this host by way of another device, or of a route to loopback" {
    for address in 203.0.113.77/32 2001:db8:2::77/128; do
        undo ip address del $address dev lo
        "$ADD_ADDRESS" $address lo
    done
    same "$(sends member INET '' 203.0.113.77 eth0) $(sends member INET6 :: 2001:db8:2::77 eth0)" 'sent sent'
    same "$(sends external INET '' 203.0.113.77 eth0) $(sends external INET6 :: 2001:db8:2::77 eth0)" 'EPERM EPERM'

    # As a transparent proxy has it.
    for pair in 4:203.0.113.11 6:2001:db8:2::11; do
        undo ip "-${pair%%:*}" rule del dport 7002 lookup 77
        undo ip "-${pair%%:*}" route flush table 77
        ip "-${pair%%:*}" rule add dport 7002 lookup 77
        ip "-${pair%%:*}" route add local "${pair#*:}" dev lo table 77
    done
    same "$(sends external INET '' 203.0.113.10) $(sends external INET6 :: 2001:db8:2::10)" 'sent sent'
    same "$(sends external INET 198.51.100.2 203.0.113.11) $(sends external INET6 2001:db8:1::2 2001:db8:2::11)" 'EPERM EPERM'
}

# By the text of the rules: nothing is ever sent to a cloud's own address.
@test "Azure's service for the host is refused under external, in both tables and through NAT64" {
    for table in filter mangle; do
        has "$(iptables -t $table -S MCP-EXTERNAL)" '-d 168.63.129.16/32 -g MCP-REFUSE'
        has "$(ip6tables -t $table -S MCP-EXTERNAL | sed '\|64:ff9b::/96|q')" '-d 64:ff9b::a83f:8110/128 -g MCP-REFUSE'
    done
}

@test "local knows the names in this host's /etc/hosts, and the other profiles do not" {
    undo sed -i /printer/d /etc/hosts
    echo '10.77.0.1 printer' >>/etc/hosts
    has "$(jailed local "$REACH tcp,printer,7000")" open
    same "$(jailed local 'getent hosts mcp-default | cut -d" " -f1')" 127.0.0.1
    for profile in external disconnected; do lacks "$(jailed $profile 'cat /etc/hosts')" printer; done
}
