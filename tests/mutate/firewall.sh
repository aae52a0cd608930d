# shellcheck shell=bash
# The mutants of the firewall: each rule of each family is deleted, from both tables at once.
for family in v4 v6; do
    in_file iptables/rules.$family
    rules=$(grep '^-[AI] ' iptables/rules.$family)
    while read -r rule; do
        case $rule in
        *mcp-disconnected* | *'-j REJECT'*) caught_by network 'disconnected reaches nothing' ;;
        *--src-type*) caught_by packets 'a forged source' ;;
        *'--dst-type LOCAL'* | '-A MCP-EXTERNAL -o lo'*) caught_by packets 'external cannot reach this host' ;;
        *168.63.129.16*) caught_by packets "Azure's service" ;;
        *'-j ACCEPT') caught_by watch "only the probe's own" ;;
        *'--length 48'*) caught_by watch 'the IPv6 probe is dropped' ;;
        '-A MCP-SITE-'*'--dport 9 '*) caught_by network 'no site.conf hides the probe' ;;
        *) caught_by network 'the profile table holds' ;;
        esac
        # The launcher's probe passes through these, and so misses them.
        case $family$rule in
        *'-I OUTPUT'* | *'mcp-external -g'* | *'mcp-local -g'* | *'REFUSE -j DROP' | \
            *'-A MCP-LOCAL '*'--dport 9 '* | *'-A MCP-RESOLVERS -g'* | *'-j ACCEPT')
            guarded "$family: $rule" $'\n'"$rule"$'\n' $'\n' "IP$family firewall rules are not in force"
            ;;
        *) mutant "$family: $rule" $'\n'"$rule"$'\n' $'\n' ;;
        esac
    done <<<"$rules"

    in_file build/rules.$family
    caught_by network "another firewall's earlier ACCEPT"
    mutant "$family: the mangle copy" '-I POSTROUTING 1 -j MCP-LAUNCHER' ''
done
