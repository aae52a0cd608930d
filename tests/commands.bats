#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# What a manifest's command gets beyond a native plugin: /etc, a parent, scratch folders, and a cause.
load helpers

TREE=/opt/plugins/tool

setup() {
    folder $TREE
    printf '#!/bin/sh\nexec sh -s\n' | install /dev/stdin $TREE/start
    tool
}

tool() { manifest tool 'command = /app/start' "$@"; }
runs() { launch "${2-disconnected}" tool "${@:3}" <<<"$1"; }

# replace PATH: sets a file of the host's aside until the test ends.
replace() {
    undo mv -T "$1.kept" "$1"
    mv -T "$1" "$1.kept"
    undo rm -f "$1"
}

@test "a command has the host's fonts and MIME types, and a native plugin does without" {
    ask='for font in sans-serif serif monospace; do fc-match $font; done; grep -c pdf /etc/mime.types'
    has "$(as_member sh -c "$ask")" Mono
    same "$(runs "$ask")" "$(as_member sh -c "$ask")"
    same "$(jailed disconnected 'ls -d /etc/fonts /etc/mime.types /etc/machine-id 2>/dev/null')" ''
    # A manifest that brought its own keeps it.
    folder /srv/fonts && touch /srv/fonts/mine
    tool 'ro-bind = /srv/fonts:/etc/fonts'
    same "$(runs 'ls /etc/fonts')" mine
}

@test "Java's and Chromium's settings come without the secrets beside them" {
    folder /etc/java-99/management && folder /etc/java-99/security && folder /etc/chromium/policies/lab
    undo rm -r /etc/java-99 /etc/chromium.d/lab-keys
    mkdir -p /etc/chromium.d
    secrets=(/etc/java-99/{management/jmxremote.password,security/server.jks,net.properties}
        /etc/chromium/policies/lab/token /etc/chromium.d/lab-keys)
    echo hunter2 | tee "${secrets[@]}" >/dev/null
    echo settings >/etc/java-99/security/java.security
    same "$(as_member cat "${secrets[@]}" | wc -l)" 5
    same "$(runs 'cat /etc/java-99/security/java.security; grep -rs hunter2 /etc' external)" settings
}

@test "the machine id is stable for a home, differs between homes, and is not the host's" {
    id=$(runs 'cat /etc/machine-id')
    [[ $id =~ ^[0-9a-f]{32}$ ]]
    same "$(runs 'cat /etc/machine-id')" "$id"
    others=$(runs 'cat /etc/machine-id' local; runs 'cat /etc/machine-id' disconnected --instance=other
        mcp-launcher --profile=disconnected --plugin=tool <<<'cat /etc/machine-id')
    same "$(sort -u <<<"$others" | wc -l)" 3
    lacks "$others $(cat /etc/machine-id 2>/dev/null)" "$id"
}

@test "the time zone is the host's, however the host names it" {
    replace /etc/localtime
    folder /var/db/zones
    cp /usr/share/zoneinfo/Asia/Tokyo /var/db/zones/copy
    ln -s /usr/share/zoneinfo/Asia/Tokyo /var/db/zones/link
    for make in 'ln -s ../usr/share/zoneinfo/Asia/Tokyo' 'ln -s /var/db/zones/link' 'ln -s /var/db/zones/copy' 'cp /var/db/zones/copy'; do
        rm -f /etc/localtime && $make /etc/localtime
        same "$make $(runs 'date +%Z')" "$make JST"
    done
}

@test "the CA bundle is found at launch, wherever the host keeps it" {
    fetch="/usr/bin/python3 -c 'import os, ssl, socket
ssl.create_default_context(cafile=os.environ[\"SSL_CERT_FILE\"]).wrap_socket(socket.create_connection((\"www.lab.test\", 443)), server_hostname=\"www.lab.test\")
print(os.environ[\"SSL_CERT_FILE\"])'"
    same "$(runs "$fetch" external)" /etc/ssl/certs/ca-certificates.crt
    bundle=/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem
    folder "${bundle%/*}" && cp /etc/ssl/certs/ca-certificates.crt $bundle
    replace /etc/ssl/certs/ca-certificates.crt
    same "$(runs "$fetch" external)" $bundle
    rm $bundle
    same "$(runs 'echo "${SSL_CERT_FILE-none}"' external)" none
}

@test "a command's parent is not pid 1, and signals, exit codes and its count of processes are as before" {
    same "$(jailed disconnected 'echo $PPID') $(runs 'echo $PPID; kill -0 $PPID && echo alive' | xargs)" '1 2 alive'
    run -42 runs 'exit 42'
    run -139 runs 'kill -SEGV $$'
    start local tool
    tell 'sleep 60 & trap "kill -0 $! && echo only me; exit 7" TERM; echo up; wait' && heard up
    kill "$launcher" && ended 7
    heard 'only me'
    tool 'processes = 2'
    same "$(runs '/bin/echo one')" one
    run ! runs 'sleep 1 & /bin/echo two'
}

@test "a command starts with room for 256 descriptors and only stdio open, and still starts under a lower limit" {
    local room='while read -r key size; do [ $key != FDSize: ] || echo $size; done </proc/$$/status'
    same "$(jailed disconnected "$room") $(runs "$room")" '64 256'
    same "$(runs 'exec ls /proc/self/fd' | xargs)" '0 1 2 3' # ls holds the folder
    tool 'open-files = 64'
    same "$(runs "$room")" 64
}

@test "scratch is an empty, capped, writable folder over one of the plugin's" {
    mkdir -p $TREE/lib/logs $TREE/cache && touch $TREE/lib/logs/shipped
    run ! runs 'touch /app/lib/logs/new'
    tool 'scratch = /app/lib/logs' 'scratch = /app/cache/' 'tmp-mb = 2'
    for _ in first second; do
        run -0 runs 'ls -A lib/logs; mkdir lib/logs/a && echo x >lib/logs/a/new && mv lib/logs/a/new lib/logs && touch cache/new &&
            ! touch lib/new 2>/dev/null && ! fallocate -l 3M cache/big 2>/dev/null'
        same "$output" ''
    done
    same "$(ls $TREE/lib/logs)" shipped
    has "$(launch disconnected tool --dry-run)" 'mount /app/lib/logs (tmpfs)'
}

@test "a link in the plugin's folder cannot redirect scratch, and a wrong path is named" {
    mkdir -p $TREE/real/logs && touch $TREE/file
    ln -s /usr/lib $TREE/out && ln -s real $TREE/inner
    for pair in '/app/out|has a link in it' '/app/inner/logs|has a link in it' '/app/file|is no folder' \
        "/app/absent|mkdir -p $TREE/absent" '/usr/lib|not below /app' '/app|not below /app' '/app/../usr|not a plain path'; do
        tool "scratch = ${pair%|*}"
        refused 125 "${pair#*|}" runs true
        has "$stderr" 'tool.conf:2: '
        refused 125 "${pair#*|}" launch disconnected tool --dry-run
    done
    tool 'scratch = /app/real/logs' 'scratch = /app/real'
    refused 125 'overlaps an earlier scratch' runs true
    # The plugin's folder itself may be a link.
    undo rm /opt/plugins/alias && ln -s tool /opt/plugins/alias
    manifest alias 'command = /app/start' 'scratch = /app/real/logs'
    run -0 launch disconnected alias <<<'touch real/logs/new'
}

@test "a plugin that fails at a limit has the key named, and one that fails otherwise does not" {
    blamed() {
        tool "$1"
        run ! --separate-stderr runs "exec /usr/bin/python3 -c '$2'"
        has "${stderr_lines[-1]}" "raise ${1%% *} in /opt/plugins/tool.conf"
    }
    blamed 'open-files = 20' 'import os; [os.dup(0) for _ in range(30)]'
    blamed 'processes = 2' 'import threading, time; [threading.Thread(target=time.sleep, args=[1], daemon=True).start() for _ in range(3)]'
    blamed 'file-size-mb = 1' 'open("/tmp/big", "wb").write(bytes(2 << 20))'
    blamed 'tmp-mb = 1' 'open("/mcp/home/big", "wb").write(bytes(2 << 20))'
    tool
    run -1 runs 'echo needs a key >&2; exit 1'
    same "$output" 'needs a key'
    run -0 runs 'echo Too many open files >&2'
    lacks "$output" raise
}

@test "what cannot reach outside is allowed, and a refused call gets the error that programs fall back on" {
    tool 'ro-bind = /opt/python:/runtime'
    same "$(runs 'python -c "import pathlib; file = pathlib.Path(\"/tmp/a\"); file.write_text(\"x\")
print(file.copy(\"/tmp/b\").move(\"/dev/shm/c\").read_text())"')" x
    run -0 runs 'setpriv --inh-caps=-all grep ^CapEff /proc/self/status; ! setpriv --inh-caps=+chown true 2>/dev/null'
    same "$output" $'CapEff:\t0000000000000000'
}
