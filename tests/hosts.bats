#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The host key: an external plugin that reaches only what its manifest names.
load helpers

TRAFFIC=/usr/local/lib/lab/traffic.py
FORECAST='https://api.open-meteo.com/v1/forecast?latitude=1&longitude=2'

results() { jailed external "$REACH $*" | cut -d' ' -f2 | xargs; }
relay() { pgrep -u mcp-external -x relay; }

@test "libcurl, Node's fetch and Python's urllib reach an allowed host, with certificates checked" {
    manifest weather 'host = api.open-meteo.com'
    run -0 client --call get_weather '{"latitude": 1, "longitude": 2}' -- mcp-launcher --profile=external --plugin=weather
    has "$output" temperature_2m
    manifest tool 'host = API.Open-Meteo.com' 'command = node' 'arg = -e' "arg = fetch('$FORECAST').then((reply) => console.log(reply.status))"
    same "$(launch external tool)" 200
    manifest tool 'host = api.open-meteo.com' 'command = python3' 'arg = -c' \
        "arg = import urllib.request; print(urllib.request.urlopen('$FORECAST').status)"
    same "$(launch external tool)" 200
    echo 'env = SSL_CERT_FILE=/dev/null' >>/opt/plugins/tool.conf
    echo 'env = SSL_CERT_DIR=/tmp' >>/opt/plugins/tool.conf
    run -1 launch external tool
    has "$output" CERTIFICATE_VERIFY_FAILED
}

@test "another name, another port, any literal address and UDP fail at once" {
    others=('tcp,other.lab.test,7000' 'connect,www.lab.test,443' 'udp,www.lab.test,7000'
        {tcp,udp}','{203.0.113.10,2001:db8:2::10,203.0.113.11}',7000' 'connect,127.0.0.53,53')
    same "$(results "${others[@]}")" 'open open open open open open open open open open'
    manifest sh 'host = www.lab.test:7000'
    same "$(results tcp,www.lab.test,7000)" open
    run -0 --separate-stderr results "${others[@]}"
    # A datagram to the name's loopback address leaves, but only into the jail's own network.
    same "$output" 'unknown refused sent refused refused refused refused refused refused refused'
}

@test "the resolver sees only the allowed names, without a search domain" {
    undo sh -c 'echo nameserver 127.0.0.53 >/etc/resolv.conf'
    echo 'search corp.test' >>/etc/resolv.conf
    asked() { : >/run/lab/dns.log && results "$@" >/dev/null && grep -aoP 'query\[\w+\] \K\S+' /run/lab/dns.log | sort -u | xargs; }
    names=("tcp,"{www,absent,secret}.lab.test",7000")
    has "$(asked "${names[@]}")" secret.lab.test.corp.test
    manifest sh host\ =\ {www,absent}.lab.test:7000
    same "$(asked "${names[@]}")" 'absent.lab.test www.lab.test'
}

@test "an allowed name that resolves to a forbidden address stays unreachable" {
    names=("tcp,"{lan,loopback,link-local}.lab.test",7000")
    same "$(as_member "$REACH" "${names[@]}" | grep -c open)" 3
    manifest sh host\ =\ {lan,loopback,link-local}.lab.test:7000
    same "$(results "${names[@]}")" 'refused refused refused'
}

@test "both families are tried, one name may have two ports, and each connection looks it up anew" {
    manifest sh host\ =\ {v4,v6,www,www}.lab.test:7000 'host = www.lab.test'
    same "$(results tcp,{v4,v6,www}.lab.test,7000 tls,www.lab.test,443)" 'open open open open'
    : >/run/lab/dns.log
    results tcp,v4.lab.test,7000 tcp,v4.lab.test,7000
    same "$(grep -ac 'query\[A\] v4' /run/lab/dns.log)" 2
    for tool in iptables ip6tables; do
        undo ip netns exec world $tool -F
        ip netns exec world $tool -A INPUT -p tcp --dport 7000 -j DROP
        same "$(jailed external "$TRAFFIC many 1")" '1 then True'
        ip netns exec world $tool -F
    done
}

@test "200 connections at once work; past 256, new ones are refused until one closes" {
    manifest sh 'host = www.lab.test:7000'
    same "$(jailed external "$TRAFFIC many 200")" '200 then True'
    same "$(jailed external "$TRAFFIC many 300")" '256 then True'
}

@test "1 GB arrives intact after a half-close, and the relay's memory stays flat" {
    peak() { awk '/^VmHWM/ { print $2 }' "/proc/$(relay)/status"; }
    manifest sh 'host = www.lab.test:7000'
    start external sh
    tell "$TRAFFIC bulk 10" && heard '^10 True'
    before=$(peak)
    tell "$TRAFFIC bulk 1024"
    timeout 120 sh -c "until grep -q ^1024 $out; do sleep 0.2; done"
    heard '^1024 True'
    (($(peak) - before < 500))
}

@test "a stalled connection and a slow look-up delay no other" {
    manifest sh host\ =\ {www,slow}.lab.test:7000
    same "$(jailed external "$TRAFFIC beside_stalls")" 'True still waiting'
}

@test "a server's early answer is not lost, and an aborted upload frees its place" {
    manifest sh 'host = www.lab.test:7000'
    same "$(jailed external "$TRAFFIC early_replies 20")" 20
    start external sh
    tell "$TRAFFIC abort_stalled 3" && heard aborted
    eventually grep -qx 'Threads:.1' "/proc/$(relay)/status"
}

@test "the relay is confined, runs only for a plugin with hosts, and goes with the sandbox" {
    start external stubborn
    heard 00
    run ! relay
    kill -KILL "$launcher"
    manifest stubborn 'host = www.lab.test'
    start external stubborn
    heard 00
    run -0 grep -E '^(Uid|CapPrm|NoNewPrivs|Seccomp):' "/proc/$(relay)/status"
    same "$(xargs <<<"$output")" 'Uid: 65522 65522 65522 65522 CapPrm: 0000000000000000 NoNewPrivs: 1 Seccomp: 2'
    kill -KILL "$launcher"
    eventually no_sandbox
    manifest sh 'host = www.lab.test'
    run -0 jailed external true
    no_sandbox
}

@test "if the relay cannot start, the plugin does not; if it dies, the plugin has no way out" {
    manifest sh 'host = www.lab.test:7000'
    refused 125 "the relay cannot enter the jail's network" traced external sh -f -e inject=setns:error=EPERM <<<'echo ran'
    start external sh
    tell 'echo up' && heard up
    kill -KILL "$(relay)"
    tell "$REACH tcp,www.lab.test,7000"
    heard refused
}

@test "the keys are refused without a network, and so is anything but a name, a wildcard or an address" {
    for line in 'host = www.lab.test' 'proxy = lan.lab.test:3128' 'listen = 3334'; do
        manifest sh "$line"
        refused 125 "sh.conf:1: ${line%% *} is only for external and local" launch disconnected sh
    done
    for pair in 'a*.lab.test|bad wildcard' '*lab.test|bad wildcard' '*.|bad wildcard' '*.*.test|bad wildcard' \
        '0x7f.1|no host name' '2001:db8::1|in brackets' '[lab.test]:1|no host name' '[::1]x|no host name' 'a b|no host name' \
        '|no host name' 'lab.test/path|no host name' "https://lab.test/|write 'host = lab.test'" \
        "http://a:b@lab.test|write 'host = lab.test:80'" 'lab.test:0|port has a bad number'; do
        manifest sh "host = ${pair%|*}"
        refused 125 "${pair#*|}" launch external sh
    done
    for pair in 'listen = 1023|from 1024' 'proxy = lan.lab.test|HOST:PORT' 'proxy = *:1|HOST:PORT'; do
        manifest sh "${pair%|*}"
        refused 125 "${pair#*|}" launch external sh
    done
}

@test "--dry-run shows the list, and add takes --host" {
    undo mcp-admin remove --purge narrow
    for _ in 1 2; do
        run -0 mcp-admin add narrow /opt/plugins/weather.so --profile=external --host=api.open-meteo.com --host www.lab.test:7000
    done
    same "$(launch external narrow --dry-run | grep '^host ' | xargs)" 'host api.open-meteo.com:443 host www.lab.test:7000'
}

@test "a wildcard matches every name below it, and no look-up leaves for any other" {
    undo sh -c 'sed -i /deep/d /run/lab/names; kill -HUP $(pgrep -x dnsmasq)'
    echo '203.0.113.10 lab.test evil-lab.test very.deep.lab.test' >>/run/lab/names
    # shellcheck disable=SC2046 # the lab's own two
    kill -HUP $(pgrep -x dnsmasq)
    names=("tcp,"{www.,very.deep.,,evil-}lab.test",7000" 'tls,www.lab.test,443' 'tcp,203.0.113.10,7000')
    same "$(results "${names[@]}")" 'open open open open open open'
    manifest sh 'host = *.Lab.Test.:7000'
    : >/run/lab/dns.log
    same "$(results "${names[@]}" udp,www.lab.test,7000)" 'open open unknown unknown refused refused refused'
    same "$(grep -aoP 'query\[\w+\] \K\S+' /run/lab/dns.log | sort -u | xargs)" 'very.deep.lab.test www.lab.test'
    manifest sh 'host = *:7000'
    same "$(results "${names[@]}")" 'open open open open refused refused'
    manifest sh 'host = *' 'host = www.lab.test:1'
    same "$(results "${names[@]}" tcp,lan.lab.test,7000)" 'open open open open open refused refused'
    same "$(jailed external "$TRAFFIC many 200")" '200 then True'
}

@test "under local, a plugin gets the one port of localhost or of an address that it lists" {
    targets=("tcp,"{localhost,127.0.0.1,::1,10.77.0.1,fd77::1,lan.lab.test,172.16.7.7}",7000")
    under_local() { jailed local "$REACH ${targets[*]}" | cut -d' ' -f2 | xargs; }
    same "$(under_local)" 'open open open open open open open'
    manifest sh 'host = localhost:7000'
    same "$(under_local)" 'open open open refused refused unknown refused'
    manifest sh 'host = 10.77.0.1:7000' 'host = [FD77:0::1]:7000' 'host = localhost:7001'
    run -0 --separate-stderr under_local
    same "$output" 'refused refused refused open open unknown refused'
    has "$stderr" --host=localhost:7000
    has "$stderr" --host=172.16.7.7:7000
}

@test "a host that has hung leaves the others their connections, and one too many is told" {
    manifest sh host\ =\ {www,other}.lab.test:7000
    run -0 --separate-stderr python_as external 'import socket, os
held = [socket.create_connection(("www.lab.test", 7000)) for _ in range(256)]
os.system("'"$REACH"' tcp,www.lab.test,7000 tcp,other.lab.test,7000")'
    same "${lines[*]}" 'tcp,www.lab.test,7000 refused tcp,other.lab.test,7000 open'
    has "$stderr" 'denied www.lab.test:7000, as too many connections are open'
}
