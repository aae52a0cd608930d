# shellcheck shell=bash disable=SC2154
# Each family's rules: that they stop a packet, come first, and are those that a load would give.

# The launcher's own probe. It shows that our rules exist, but not that they are whole or first.
check_probe() {
    local profile id result open=''
    for profile in "${PROFILES[@]}"; do
        id=${UID_OF[$profile]}
        result=$(setpriv --reuid="$id" --regid="$id" --clear-groups \
            env -i "$BASH" --norc -c "echo >/dev/udp/$1/9" 2>&1 </dev/null) || true
        [[ $result == *'write error: Operation not permitted'* ]] || open+=" $profile"
    done
    [[ $open ]] || { pass "$family probe: refused under each profile" && return; }
    fail "$family probe: the firewall does not refuse it under$open" \
        "$SETUP, and see that the loopback interface is up with $1"
}

# Keeps our chains' rules from `iptables-save`, each after its table's name. Only the order within
# a chain matters, and the back ends differ in the rest.
our_rules() {
    awk '/^\*/ { table = substr($0, 2) }
        table ~ /^(filter|mangle)$/ && /^-A MCP-/ { print table, $2, $0 }' | sort -s -k1,2
}

# differ PATTERN [GREP-OPTION]: whether the chains so named differ between $wanted and $found.
differ() {
    [[ $(grep -E "${@:2}" "^\w+ ($1) " <<<"$wanted") != "$(grep -E "${@:2}" "^\w+ ($1) " <<<"$found")" ]]
}

# check_order TABLE CHAIN: only a rule that cannot let a packet past ours may come before it.
check_order() {
    local rule earlier=''
    while read -r rule; do
        if [[ $rule == "-A $2 -j MCP-LAUNCHER" ]]; then
            [[ ! $earlier ]] || fail "$family rules: '$earlier' comes before ours in $1" \
                "$SETUP, and have whatever adds that rule run '$HELPER_DIR/firewall load' after it"
            return
        fi
        [[ $earlier || ! $rule =~ \ -[jg]\  || $rule =~ \ -j\ (DROP|REJECT|LOG|NFLOG)(\ |$) ]] || earlier=$rule
    done < <("$tool" -w -t "$1" -S "$2" 2>/dev/null)
    fail "$family rules: $2 in $1 does not lead to our chains" "$SETUP"
}

compare_rules() {
    local text wanted found before=$failures
    text=$("$HELPER_DIR/firewall" "print-${family#IP}" 2>&1) || return 0 # check_site has said why
    unshare --net true 2>/dev/null ||
        { skip "$family rules and resolvers" 'root cannot make a network namespace here' && return; }
    # iptables respells what it loads, so the wanted rules go through it too, in an empty network.
    wanted=$(unshare --net sh -c "$tool-restore -w && $tool-save" <<<"$text" 2>/dev/null | our_rules) || {
        fail "$family rules: $tool-restore refuses them" "$SETUP to see why"
        return
    }
    found=$("$tool-save" 2>/dev/null | our_rules) || true
    [[ $found ]] || { fail "$family rules: not loaded" "$SETUP" && return; }

    check_order filter OUTPUT
    check_order mangle POSTROUTING
    if differ 'MCP-RESOLVERS|MCP-SITE-\w+' -v; then
        fail "$family rules: those in force have been changed" "$SETUP"
        return
    fi
    if differ 'MCP-SITE-\w+'; then
        fail "$family rules: those in force are not what $CONFIG_DIR/site.conf says" "$SETUP"
    fi
    ((failures > before)) || pass "$family rules: whole and first, in filter and mangle"
    if differ MCP-RESOLVERS; then
        fail "$family resolvers: stale, the rules do not match /etc/resolv.conf" \
            "$SETUP, and have whatever changes that file run '$HELPER_DIR/firewall load'"
    else
        pass "$family resolvers: as in /etc/resolv.conf"
    fi
}

check_site() {
    local errors site=$CONFIG_DIR/site.conf
    if [[ -e $site && ! -r $site ]]; then
        skip site.conf
    elif errors=$("$HELPER_DIR/firewall" print-v4 2>&1 >/dev/null); then
        pass 'site.conf: valid'
    else
        fail "site.conf: ${errors#*firewall: }"
        skip 'rules and resolvers' 'mend site.conf first'
    fi
}

# check_family FAMILY TOOL LOOPBACK
check_family() {
    local family=$1 tool=$2
    command -v "$tool-restore" >/dev/null ||
        { fail "$family rules: $tool is missing" "install iptables, then $SETUP" && return; }
    check_probe "$3"
    compare_rules
}

check_firewall() {
    check_site
    ((EUID == 0)) || { skip 'rules and resolvers' && return; }
    check_family IPv4 iptables 127.0.0.1
    if grep -qs . /proc/net/if_inet6; then
        check_family IPv6 ip6tables ::1
    else
        note 'IPv6: turned off on this host'
    fi
}
