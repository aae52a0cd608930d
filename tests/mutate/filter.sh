# shellcheck shell=bash
# The mutants of the system-call filter. Those of its tables are made from syscalls.h.
in_file scripts/mkfilter.c
caught_by jail "another architecture's calls"
[[ $HOSTTYPE != x86_64 ]] || mutant 'filter: other architectures' SCMP_ACT_KILL_PROCESS SCMP_ACT_ALLOW

caught_by lifetime 'a plugin cannot hold the lock'
mutant 'filter: splicing with no offset' 'SCMP_ACT_ERRNO(EINVAL)' SCMP_ACT_ALLOW

in_file loader.c
caught_by jail 'dangerous and unlisted'
mutant 'filter: all of it' 'prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter, 0, 0) == 0' true

in_file syscalls.h
rows=$(sed -n '/^} RULES\[\]/,/^};/p' syscalls.h | grep -oP '\{"\w+", \{.*?\}\}')
while read -r row; do
    # The other architectures lack these calls.
    [[ $HOSTTYPE == x86_64 || ! $row =~ \"(chmod|creat|open)\" ]] || continue
    mutant "filter: $row" "$row" "${row%%,*}, {0}, {0}}"
done <<<"$rows"

# Each list of values is given one that it leaves out.
for pair in F_DUPFD:F_SETSIG TCGETS:TIOCSTI PR_SET_CHILD_SUBREAPER:PR_SET_MM SO_REUSEADDR:SO_BINDTODEVICE \
    IP_TOS:IP_OPTIONS IPV6_V6ONLY:IPV6_FREEBIND TCP_NODELAY:TCP_ULP UDP_CORK:UDP_ENCAP; do
    mutant "filter: ${pair#*:}" "${pair%:*}," "${pair%:*}, ${pair#*:},"
done
for call in socket socketpair; do
    row="{\"$call\", {ALL}, {AF_UNIX}}"
    mutant "filter: $row" "$row" "{\"$call\", {0}, {0}}"
done

flags=$(grep -o 'CLONE_NEW[A-Z]*' syscalls.h)
for flag in $flags; do mutant "filter: $flag" "$flag" 0; done
