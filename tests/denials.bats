#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# What a plugin with host lines is denied: it is told, recorded, and can be learnt from.
load helpers

RECORD=/var/lib/mcp-launcher/external/.hosts/sh

setup() { rm -f /var/lib/mcp-launcher/*/.hosts/sh; }
tries() { run -0 --separate-stderr jailed external "$REACH $*"; }
recorded() { mcp-admin hosts sh --json | jq -r '.[] | "\(.name):\(.port) \(.result) \(.count)"' | xargs; }

# asks PYTHON: `ask(LABEL...)` sends a raw query to the jail's resolver.
asks() {
    python_as external 'import socket
link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM); link.connect(("127.0.0.53", 53))
def ask(*labels, kind=1):
    link.send(bytes([0, 0, 1, 0, 0, 1] + [0] * 6) + b"".join(bytes([len(one)]) + one for one in labels) + bytes([0, 0, kind, 0, 1]))
    return link.recv(512)[3] & 15
'"$1"
}

@test "each denial is told once, on stderr and in the audit log, with a command that allows it" {
    listen_to_syslog
    manifest sh '# mine' 'host = www.lab.test' 'host = lan.lab.test:7000' 'host = link-local.lab.test:7000' 'host = v4.lab.test:1'
    tries "tcp,"{other,other,www,www,lan,link-local}".lab.test,7000" tcp,v4.lab.test,1 tls,www.lab.test,443
    same "${#stderr_lines[@]}" 4
    has "${stderr_lines[0]}" "denied other.lab.test, which is not among its hosts; to allow it on port 443, run 'sudo mcp-admin set sh --host=other.lab.test'"
    has "${stderr_lines[2]}" "as external may not reach 10.77.0.1; if the plugin belongs on that network, run 'sudo mcp-admin set sh --profile=local'"
    lacks "${stderr_lines[3]}" mcp-admin
    audited '.operation == "host_denied" and .code == "host-denied" and .plugin == "sh" and (.cause | test("www.lab.test:7000"))'
    has "${stderr_lines[2]}" "' [address-denied]"
    command=${stderr_lines[1]#*\'sudo }
    ${command%\' \[host-denied\]}
    tries tcp,www.lab.test,7000
    same "$output$stderr" 'tcp,www.lab.test,7000 open'
    same "$(head -1 /opt/plugins/sh.conf)" '# mine'
    same "$(recorded)" 'www.lab.test:443 reached 1 www.lab.test:7000 reached 1 lan.lab.test:7000 forbidden 1 link-local.lab.test:7000 forbidden 1 other.lab.test:null denied 2 v4.lab.test:1 failed 1 www.lab.test:7000 denied 2'
}

@test "another profile is not advised beside a wildcard, nor one that a socket rules out" {
    manifest sh 'host = *'
    tries tcp,lan.lab.test,7000
    has "$stderr" 'may not reach 10.77.0.1; see mcp-launcher-site(5)'
    folder /srv/sockets
    manifest sh 'profiles = local' 'host = www.lab.test:7000' 'socket = /srv/sockets'
    run -0 jailed local "$REACH tcp,www.lab.test,7000"
    has "$output" '; see mcp-launcher-site(5)'
    mcp-admin set sh --unset=socket
    run -0 jailed local "$REACH tcp,www.lab.test,7000"
    eval "$(grep -oP "(?<='sudo ).*(?=')" <<<"$output")"
    tries tcp,www.lab.test,7000
    same "$output$stderr" 'tcp,www.lab.test,7000 open'
}

@test "a plugin that exits on a refusal still has it told, and a stuck relay does not hold the exit for good" {
    manifest sh 'profiles = local' 'host = localhost:7000'
    refused_while_relay_sleeps() {
        start local sh
        tell 'echo ready' && heard ready
        relay=$(pgrep -u mcp-local -x relay)
        kill -STOP "$relay"
        tell "$REACH tcp,localhost,7008 tcp,localhost,7009; exit 3"
    }
    bwrap_has_ended() { ! pgrep -r R,S,D -u mcp-local -x bwrap; }
    refused_while_relay_sleeps
    eventually bwrap_has_ended
    kill -CONT "$relay"
    ended 3
    same "$(grep -o -- '--host=[a-z0-9:]*' "$err" | xargs)" '--host=localhost:7008 --host=localhost:7009'
    same "$(recorded)" 'localhost:7008 denied 1 localhost:7009 denied 1'
    refused_while_relay_sleeps
    eventually no_sandbox
    ended 3
}

@test "the relay is not awaited while the plugin still runs, as when bwrap alone is killed" {
    manifest sh 'host = www.lab.test'
    waits_for_hang_up() { grep -E 'events=0}\], 1, (2000|\{tv_sec=2,)' "$BATS_TEST_TMPDIR/trace"; }
    run -0 traced external sh <<<true
    run -0 waits_for_hang_up
    # shellcheck disable=SC2034 # for start
    MEMBER=(strace -D -qq -o "$BATS_TEST_TMPDIR/trace" -u lab-member)
    start external sh
    tell 'echo up' && heard up
    kill -KILL "$(pgrep -P "$launcher" -x bwrap)"
    ended 137
    eventually grep -q '^exit_group(137)' "$BATS_TEST_TMPDIR/trace"
    run -1 waits_for_hang_up
}

@test "a name with odd bytes is neither shown nor recorded, and a dot inside a label fools no wildcard" {
    manifest sh 'host = *.lab.test'
    run -0 --separate-stderr asks 'print(ask(b"a", b"lab", b"test"), ask(b"a.lab", b"test"), ask(b"\x1b[2J$(id)", b"lab", b"test"),
    ask(b"a", b"lab", b"test\0"), ask(b"--yes"), ask(b"2130706433"))'
    same "$output" '0 3 3 3 3 3'
    same "$stderr" 'mcp-launcher: denied a look-up of something that is no host name; no line can allow that [lookup-denied]'
    same "$(recorded)" ''
}

@test "a look-up of SRV or TXT records is told, and one of an address is not" {
    manifest sh 'host = *.lab.test'
    for kind in 16 33; do
        run -0 asks "ask(b'_db', b'_tcp', b'lab', b'test', kind=$kind)"
        has "$output" 'denied a look-up of SRV or TXT records'
    done
    run -0 asks "ask(b'www', b'lab', b'test')"
    same "$output" ''
}

@test "no wildcard matches localhost, --keep revives no line that was taken out, and a held record stalls nothing" {
    manifest sh 'profiles = local' 'host = localhost:7000' 'host = 10.77.0.1:7000'
    jailed local "$REACH tcp,localhost,7000 tcp,10.77.0.1,7000"
    manifest sh 'host = *'
    same "$(asks 'print(ask(b"localhost"), ask(b"a", b"localhost"), ask(b"other"))' 2>/dev/null)" '3 3 0'
    exec {held}<$RECORD && flock $held
    tries tcp,203.0.113.10,7000 tcp,other.lab.test,7000
    has "$output" 'other.lab.test,7000 open'
    exec {held}<&-
    tries tcp,www.lab.test,7000
    run -0 mcp-admin hosts sh --keep --yes
    same "$(</opt/plugins/sh.conf)" 'host = www.lab.test:7000'
}

@test "the resolver answers even if bwrap is slow to bring loopback up" {
    manifest sh 'host = *'
    same "$(traced external sh -f -e trace=sendto -e inject=sendto:delay_enter=300ms:when=1 <<<"$REACH tcp,www.lab.test,7000" 2>/dev/null)" \
        'tcp,www.lab.test,7000 open'
}

@test "100,000 names leave the relay's memory, the record and the log bounded, and a reached host on record" {
    peak() { awk '/^VmHWM/ { print $2 }' "/proc/$(pgrep -u mcp-external -x relay)/status"; }
    python_as() { tell "python3 -c '$2'"; }
    manifest sh 'host = *.lab.test:7000'
    start external sh
    tell "$REACH tcp,www.lab.test,7000" && heard open
    before=$(peak)
    asks 'for i in range(100000): ask(b"n%d" % i, b"x" * 60, *[b"lab"] * (i % 2), b"test")
print("done")'
    timeout 120 sh -c "until grep -q ^done $out; do sleep 0.2; done"
    (($(peak) - before < 2000))
    (($(stat -c %s $RECORD) < 100000 && $(wc -l <"$err") < 60))
    has "$(<"$err")" 'too many denials'
    has "$(recorded)" 'www.lab.test:7000 reached 1'
    tell "$REACH tcp,other.lab.test,7000" && heard 'other.lab.test,7000 open'
}

@test "a server is added with any host, used, and narrowed to what it reached" {
    undo mcp-admin remove --purge learner
    forecast() { client --call get_weather '{"latitude": 1, "longitude": 2}' -- mcp-launcher --profile=external --plugin=learner; }
    mcp-admin add learner /opt/plugins/weather.so --host='*'
    run -1 mcp-admin hosts learner --keep --yes
    has "$output" 'has reached no host yet'
    has "$(forecast)" temperature_2m
    mcp-admin hosts learner | grep -E '^api.open-meteo.com:443 +reached +1  20[0-9T:-]+Z$'
    run -1 mcp-admin hosts learner --keep <<<n
    run -1 mcp-admin hosts learner --keep </dev/null
    same "$(grep '^host' /opt/plugins/learner.conf)" 'host = *'
    run -0 mcp-admin hosts learner --keep <<<y
    same "$(grep '^host' /opt/plugins/learner.conf)" 'host = api.open-meteo.com'
    has "$(forecast)" temperature_2m
    mcp-admin add learner /opt/plugins/sh.so --no-trial
    has "$(launch external learner <<<"$REACH connect,www.lab.test,443" 2>&1)" 'denied www.lab.test'
    mcp-admin remove learner
    [[ ! -e ${RECORD%/*}/learner ]]
}

@test "the record is out of the plugin's reach; root follows no link to it and checks each name" {
    manifest sh 'host = *' 'host = *.open-meteo.com' 'state = yes'
    tries tcp,www.lab.test,7000 tls,api.open-meteo.com,443
    run ! jailed external "cat $RECORD ~/../.hosts/sh"
    run -1 as_member mcp-admin hosts sh
    as_user mcp-external /usr/bin/python3 -c 'import struct, sys
with open(sys.argv[1], "ab") as file:
    for name in b"a\nbind = /home", b"*", b"*.test", b"\x1b[2J", b"-x": file.write(struct.pack("=QqHH260s", 1, 1, 443, 1, name))
    file.write(b"cut")' $RECORD
    cp $RECORD "$BATS_TEST_TMPDIR/copy"
    run -0 mcp-admin hosts sh --keep --yes
    same "$(</opt/plugins/sh.conf)" $'host = www.lab.test:7000\nhost = *.open-meteo.com\nstate = yes'
    ln -sf "$BATS_TEST_TMPDIR/copy" $RECORD
    same "$(recorded)" ''
}

@test "add, set and doctor warn of a host that the profile can never reach, unless the site allows it" {
    undo mcp-admin remove --purge far
    run -0 mcp-admin add far /opt/plugins/weather.so --profile=external --host=localhost:5432 --host=lan.lab.test --host=www.lab.test
    same "$(grep -c 'can never reach' <<<"$output")" 2
    has "$output" 'external can never reach lan.lab.test:443, which is at 10.77.0.1; that needs --profile=local'
    run -0 mcp-admin set far --profile=local
    has "$output" 'local can never reach www.lab.test:443'
    run -0 mcp-admin doctor
    has "$output" 'note  plugin far: local can never reach www.lab.test:443'
    undo sh -c 'sed -i /^allow/d /etc/mcp-launcher/site.conf; mcp-admin setup'
    echo 'allow local 203.0.113.10 443' >>/etc/mcp-launcher/site.conf && mcp-admin setup
    run -0 mcp-admin doctor
    lacks "$output" 'can never reach'
}

@test "with a proxy the relay looks no name up, still keeps to the list, and tells what stands in the way" {
    ip netns exec world /usr/bin/python3 "$SOURCE/tests/lab/proxy.py" 10.77.0.1 3128 3>&- &
    started+=($!)
    eventually sh -c "$REACH connect,10.77.0.1,3128 | grep -q open"
    manifest sh 'proxy = lan.lab.test:3128' host\ =\ {far,www}.lab.test:7000
    tries tcp,far.lab.test,7000
    has "$stderr" "put 'allow external 10.77.0.1 3128' in /etc/mcp-launcher/site.conf"
    undo sh -c 'sed -i /^allow/d /etc/mcp-launcher/site.conf; mcp-admin setup'
    echo 'allow external 10.77.0.1 3128' >>/etc/mcp-launcher/site.conf && mcp-admin setup
    : >/run/lab/dns.log
    tries tcp,{far,www,lan}.lab.test,7000 connect,far.lab.test,443 connect,10.77.0.1,3128
    same "$(cut -d' ' -f2 <<<"$output" | xargs)" 'open refused unknown refused refused'
    has "$stderr" 'denied www.lab.test:7000, as the proxy answered with status 403'
    same "$(grep -aoP 'query\[\w+\] \K\S+' /run/lab/dns.log | sort -u)" lan.lab.test
    manifest sh 'proxy = 10.77.0.1:3128'
    tries tcp,far.lab.test,7000
    has "$output" open
}
