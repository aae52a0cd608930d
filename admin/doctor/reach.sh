# shellcheck shell=bash
# What the rules keep from a profile that an operator may not expect: a tunnel, whose outer packet
# still belongs to the plugin, and DNS under local. Either may be meant, so these are only notes.

OPEN_IT="at the top of $CONFIG_DIR/site.conf and $SETUP"

# The filter table with our chains alone, as it is in force.
our_filter_table() {
    "$1-save" -t filter | grep -E '^(\*|COMMIT$|:MCP-|-A MCP-|-A OUTPUT -j MCP-LAUNCHER$)'
}

# try_in_empty_network TOOL UID ADDRESS PORT IS-OURS: run in a new network namespace, with the rules
# on stdin. Both ends of the veth stay in there, so no packet can leave.
try_in_empty_network() {
    # The sources are addresses that are reserved for no host to have.
    local family=-4 source=(192.0.0.8) address=$3
    [[ $1 == iptables ]] || family=-6 source=(100::1 nodad)
    "$1-restore" -w
    ip link add near type veth peer name far
    for link in lo near far; do ip link set "$link" up; done
    ip address add dev near "${source[@]}"
    ip "$family" route add default dev near
    [[ ! $5 ]] || ip "$family" route add local "$address" dev lo
    [[ ! $address =~ ^(fe[89ab].|ff.[12]): ]] || address+=%near
    setpriv --reuid="$2" --regid="$2" --clear-groups env -i "$BASH" --norc -c "echo >/dev/udp/$address/$4"
}

# verdict PROFILE ADDRESS [PORT]: prints open, refused, or why the rules could not be asked.
verdict() {
    local tool=iptables port=${3-} rules is_ours errors
    [[ $2 != *:* ]] || tool=ip6tables
    rules=$(our_filter_table $tool 2>/dev/null) || true
    [[ $rules == *'-A OUTPUT'* ]] || { echo "our rules are not loaded in $tool" && return; }
    # A protocol without ports fares as a port that no rule names.
    if [[ ! $port ]]; then
        for ((port = 65535; port > 1; port--)); do [[ $rules == *"--dport $port "* ]] || break; done
    fi
    is_ours=$(ip route get "$2" 2>/dev/null | grep '^local ') || true
    if errors=$(unshare --net "$BASH" --norc -ec "$(declare -f try_in_empty_network)"$'\ntry_in_empty_network "$@"' \
        - $tool "${UID_OF[$1]}" "$2" "$port" "$is_ours" 2>&1 <<<"$rules"); then
        echo open
    elif [[ $errors == *'write error: Operation not permitted'* ]]; then
        echo refused
    else
        echo "the trial in an empty network failed (${errors##*$'\n'})"
    fi
}

# Without its zone, and as IPv4 if it is mapped, which is how site.conf takes it.
plain_address() {
    local address=${1%\%*}
    address=${address,,}
    [[ $address != ::ffff:*.* ]] || address=${address#::ffff:}
    echo "$address"
}

# interfaces KIND: the names of the interfaces of that kind.
interfaces() {
    ip -o link show type "$1" | awk -F '[:@] ?' '{ print $2 }'
}

# These three print 'INTERFACE ADDRESS [PORT]' for each endpoint.
fixed_endpoints() {
    local line name kinds='vxlan|geneve|(ip6)?(gre|gretap|erspan)|ipip|sit|ip6tnl'
    while read -r _ name line; do
        [[ $line =~ \ ($kinds)\ (.*) ]] || continue
        line=" ${BASH_REMATCH[-1]}"
        [[ $line =~ \ (remote|group)\ ([0-9a-f]+[.:][0-9a-f.:]+|::[0-9a-f.:]+) ]] || continue
        echo "${name%%[:@]*} ${BASH_REMATCH[2]} $(word_after dstport "$line")"
    done < <(ip -d -o link show)
}

# A VXLAN with several peers has them in its forwarding table.
vxlan_peers() {
    local name entry port usual_port
    for name in $(interfaces vxlan); do
        usual_port=$(word_after dstport "$(ip -d -o link show dev "$name")")
        while read -r entry; do
            port=$(word_after port "$entry")
            echo "$name $(word_after dst "$entry") ${port:-$usual_port}"
        done < <(bridge fdb show dev "$name" | grep -P ' dst (?!0\.0\.0\.0 |:: )')
    done
}

wireguard_peers() {
    local words name='' in_user_space
    # A daemon behind a tun device sends the outer packet as its own.
    in_user_space=$(interfaces tun)
    while read -ra words; do
        # Some versions name the interface only before its first peer.
        ((${#words[@]} < 3)) || name=${words[-3]}
        [[ ${words[*]: -1} =~ ^\[?([^]]+)\]?:([0-9]+)$ ]] || continue
        grep -qxF -- "$name" <<<"$in_user_space" ||
            echo "$name $(plain_address "${BASH_REMATCH[1]}") ${BASH_REMATCH[2]}"
    done < <(wg show all endpoints)
}

# word_after WORD TEXT
word_after() {
    if [[ $2 =~ \ $1\ ([^ ]+) ]]; then echo "${BASH_REMATCH[1]}"; fi
}

# check_endpoint INTERFACE ADDRESS [PORT]
check_endpoint() {
    local profile answer endpoint=$2${3:+ $3}
    for profile in local external; do
        answer=$(verdict "$profile" "$2" "$3")
        case $answer in
        open) ;;
        refused)
            note "tunnel $1: $profile cannot use it, as its endpoint $2 is closed to that profile; to open it, put 'allow $profile $endpoint' $OPEN_IT"
            ;;
        *) skip "tunnel $1 to $2" "$answer" && return ;;
        esac
    done
}

check_tunnels() {
    local sources=(fixed_endpoints) source name address port
    if command -v bridge >/dev/null; then
        sources+=(vxlan_peers)
    elif [[ $(interfaces vxlan) ]]; then
        skip 'VXLAN peers' 'bridge is missing, so install iproute2'
    fi
    if command -v wg >/dev/null; then
        sources+=(wireguard_peers)
    elif [[ $(interfaces wireguard) ]]; then
        skip 'WireGuard peers' 'wg is missing, so install wireguard-tools'
    fi
    while read -r name address port; do
        check_endpoint "$name" "$address" "$port"
    done < <(for source in "${sources[@]}"; do "$source" || true; done | sort -u)
}

check_local_dns() {
    local resolvers resolver answer closed=() unknown=''
    # libc asks only the first three, or this host if there is none.
    resolvers=$(sed -n 's/^nameserver[[:blank:]]\+\([0-9a-fA-F:.]\+\).*/\1/p' /etc/resolv.conf 2>/dev/null |
        head -n 3) || true
    for resolver in ${resolvers:-127.0.0.1}; do
        resolver=$(plain_address "$resolver")
        answer=$(verdict local "$resolver" 53)
        case $answer in
        open) pass "DNS: local may ask $resolver" && return ;;
        refused) closed+=("$resolver") ;;
        *) unknown=$answer ;;
        esac
    done
    [[ ! $unknown ]] || { skip 'DNS under local' "$unknown" && return; }
    note "DNS: local has none, as every resolver is closed to it (${closed[*]}). That may be right, since DNS is a way out; to open it, put 'allow local ${closed[0]} 53' $OPEN_IT"
}

check_reach() {
    local topic='tunnels and DNS'
    ((EUID == 0)) || { skip "$topic" && return; }
    command -v ip >/dev/null || { skip "$topic" 'ip is missing, so install iproute2' && return; }
    unshare --net true 2>/dev/null || { skip "$topic" 'root cannot make a network namespace here' && return; }
    check_tunnels
    check_local_dns
}
