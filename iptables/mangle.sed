# Turns a filter table into its copy in mangle POSTROUTING, which an ACCEPT that another firewall
# puts first in OUTPUT does not skip. REJECT is not allowed there, so the copy only drops.
1,/^\*filter/c\
\
# The same policy again, where an earlier ACCEPT in OUTPUT cannot skip it.\
*mangle
/-j REJECT/d
/^# [^@]/d
s/^-I OUTPUT /-I POSTROUTING /
