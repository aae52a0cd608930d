#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The network policy beside ufw, firewalld and Docker's rules.
load helpers

settled() { [[ ! $(systemctl list-jobs --no-legend 'mcp-launcher*') ]] && rules_are_in; }

@test "after a boot with ufw and Docker the policy holds, and through ufw's own commands" {
    has "$(ufw status)" 'Status: active'
    has "$(iptables -S)" '-N DOCKER'
    policy_holds
    start external sh && tell 'echo before' && heard before
    ufw allow out to 10.77.0.1 && ufw reload
    policy_holds
    ufw disable && ufw --force enable
    policy_holds
    tell 'echo after' && heard after
}

@test "ufw's refusal of outgoing traffic holds for a plugin too, and is not taken for a loss of our rules" {
    undo ufw default allow outgoing
    ufw default deny outgoing
    same "$(reached launch external sh)" ''
    undo ufw delete allow out to 203.0.113.10
    ufw allow out to 203.0.113.10
    same "$(reached launch external sh)" 203.0.113.10
}

@test "external cannot reach a container, by its own address or by a published port" {
    undo docker rm --force echo
    docker run --detach --name=echo --publish=7001:7000 "${IMAGE[@]}" socat TCP-LISTEN:7000,fork,reuseaddr PIPE
    address=$(docker inspect --format='{{.NetworkSettings.IPAddress}}' echo)
    try="$REACH tcp,$address,7000 tcp,198.51.100.2,7001 tcp,127.0.0.1,7001 | cut -d' ' -f2 | xargs"
    local_reaches() { [[ $(jailed local "$try") == 'open open open' ]]; }
    eventually local_reaches
    same "$(jailed external "$try")" 'refused refused refused'
    systemctl restart docker
    policy_holds
}

# by_firewalld COMMAND...: it empties the tables, which the witness shows, and our rules come back.
by_firewalld() {
    has_no_witness() { [[ $(iptables -w -S) != *WITNESS* ]]; }
    iptables -w -N WITNESS
    "$@"
    PATIENCE=240 eventually has_no_witness
    PATIENCE=240 eventually settled
    policy_holds
}

@test "the rules come back after each start, reload and stop of firewalld; a plugin that was running is killed" {
    ufw disable
    undo systemctl restart docker
    undo systemctl stop firewalld
    by_firewalld systemctl start firewalld
    start external sh && tell 'echo before' && heard before
    by_firewalld firewall-cmd --reload
    ended 137
    has "$(tail -1 "$err")" 'the firewall rules vanished'
    by_firewalld systemctl stop firewalld
}
