#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The delegated subtree: who can touch it, and that it stays tidy.
load helpers

@test "setup enables and starts the units, and the cgroups lie below the delegated one" {
    for unit in mcp-launcher-{cgroup.service,firewall.service,resolvers.path}; do
        same "$(systemctl is-enabled "$unit") $(systemctl is-active "$unit")" 'enabled active'
    done
    same "$(systemctl show --value -p Delegate mcp-launcher-cgroup)" yes
    has "$(readlink "$CGROUPS")" "$(systemctl show --value -p ControlGroup mcp-launcher-cgroup)/"
}

@test "a sandbox keeps its cgroup and limits when setup runs again" {
    running local
    run -0 mcp-admin setup
    finish true
    same "$(sort "$cgroup/cgroup.procs")" "$(pgrep -U mcp-local | sort)"
    same "$(cat "$cgroup"/{memory.max,memory.swap.max,pids.max} | xargs)" "$((512 << 20)) 0 258"
    [[ -e $cgroup/cpu.max && -e $cgroup/io.max ]]
}

@test "the plugin cannot see, leave or edit its cgroup" {
    running disconnected
    path=$(realpath "$cgroup")
    finish 'cat /proc/self/cgroup; grep -c cgroup /proc/self/mounts; ls -m /proc/$$/fd'
    same "$(grep -v done- "$out")" $'0::/\n0\n0, 1, 2'

    edit="echo 300 >$path/pids.max"
    finish "$edit || echo no edit"
    finish "echo 0 >${path%/*}/../keeper/cgroup.procs || echo no exit"
    finish 'mkdir /tmp/c && mount -t cgroup2 none /tmp/c || echo no mount'
    same "$(grep '^no ' "$out" | xargs) $(<"$path/pids.max")" 'no edit no exit no mount 258'
    sh -c "$edit"
    same "$(<"$path/pids.max")" 300
}

@test "neither a member nor a profile's account can write in the subtree" {
    running local
    all=$(realpath "$CGROUPS")
    attempts="for action in 'mkdir $all/new' 'mkdir ${all%/*}/new' 'echo 300 >$all/$launcher/pids.max' \
        'echo 300 >$all/pids.max && echo max >$all/pids.max'; do
        if (eval \"\$action\") 2>/dev/null; then echo yes; else echo no; fi; done"
    for user in lab-member "${PROFILES[@]/#/mcp-}"; do
        same "$user $(as_user "$user" sh -c "$attempts" | xargs)" "$user no no no no"
    done
    undo rmdir "$all/new" "${all%/*}/new"
    same "$(sh -c "$attempts" | xargs)" 'yes yes yes yes'
}

@test "no cgroup is left after an exit, and refusals pile none up" {
    running disconnected
    same "$(cgroups)" "$launcher"
    quit
    same "$(cgroups)" ''
    run -127 launch external absent
    same "$(cgroups)" ''
    # The supervisor's own refusal may leave its cgroup to the next launch, as a kill does.
    refused 125 'descriptor 0' sh -c 'mcp-launcher --profile=local --plugin=sh </'
    run -0 jailed external true
    same "$(cgroups)" ''
}

@test "a killed launcher's cgroup is removed by the next, of another profile" {
    running local
    kill -KILL "$launcher"
    ended 137
    eventually no_sandbox
    same "$(cgroups)" "$launcher"
    run -0 jailed external true
    same "$(cgroups)" ''
}
