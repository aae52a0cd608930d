# shellcheck shell=bash
# The mutants of the firewall: each rule of each family is deleted, from both tables at once.
for family in v4 v6; do
    in_file iptables/rules.$family
    rules=$(grep '^-[AI] ' iptables/rules.$family)
    while read -r rule; do
        case $rule in
        *mcp-disconnected* | *'-j REJECT'*) caught_by network 'disconnected reaches nothing' ;;
        '-A MCP-SITE-'*'--dport 9 '*) caught_by network 'no site.conf hides the probe' ;;
        *) caught_by network 'the profile table holds' ;;
        esac
        # The launcher's probe passes through these, and so misses them.
        case $family$rule in
        *'-I OUTPUT'* | *mcp-external* | *mcp-local* | *'-j DROP' | *'-A MCP-LOCAL '*'--dport 9 '* | \
            *'-A MCP-RESOLVERS -g'* | 'v4-A MCP-EXTERNAL -o lo'*)
            guarded "$family: $rule" $'\n'"$rule"$'\n' $'\n' "IP$family firewall rules are not in force"
            ;;
        *) mutant "$family: $rule" $'\n'"$rule"$'\n' $'\n' ;;
        esac
    done <<<"$rules"

    in_file build/rules.$family
    caught_by network "another firewall's earlier ACCEPT"
    mutant "$family: the mangle copy" '-I POSTROUTING 1 -j MCP-LAUNCHER' ''
done
