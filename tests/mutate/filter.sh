# shellcheck shell=bash
# The mutants of the system-call filter. Those of its tables are made from syscalls.h.
in_file tools/mkfilter.c
caught_by jail "another architecture's calls"
[[ $HOSTTYPE != x86_64 ]] || mutant 'filter: other architectures' SCMP_ACT_KILL_PROCESS SCMP_ACT_ALLOW

in_file loader.c
caught_by jail 'dangerous and unlisted'
mutant 'filter: all of it' 'prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter, 0, 0) == 0' true

in_file syscalls.h
rows=$(sed -n '/^} RULES\[\]/,$p' syscalls.h | grep -oP '\{"\w+", \{.*?\}\}')
while read -r row; do
    # The other architectures lack these calls.
    [[ $HOSTTYPE == x86_64 || ! $row =~ \"(chmod|creat|open)\" ]] || continue
    mutant "filter: $row" "$row" "${row%%,*}, {0}, {0}}"
done <<<"$rows"

flags=$(grep -o 'CLONE_NEW[A-Z]*' syscalls.h)
for flag in $flags; do mutant "filter: $flag" "$flag" 0; done
