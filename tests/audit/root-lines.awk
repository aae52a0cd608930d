# Reads `objdump -dl` of an unoptimised launcher. Counts the source lines that have machine code in
# main above the line `last`, and in all that those call. refuse() is counted up to its own drop.
# What only read_request() calls runs with root set aside, and is summed apart.
/^[0-9a-f]+ <.*>:$/ {
    name = substr($2, 2, length($2) - 3)
    counting = dropped = 0
}
/^\/.*\.c:[0-9]+/ {
    line = $1
    sub(/.*:/, "", line)
    counting = !dropped && (name != "main" || line + 0 < last)
    if (counting && !seen[name, $1]++)
        lines[name]++
}
counting && /\t(call|bl|jal)/ && match($0, /<[^>]*>/) {
    callee = substr($0, RSTART + 1, RLENGTH - 2)
    calls[name] = calls[name] " " callee
    dropped = name == "refuse" && callee ~ /^setreuid/
}
function visit(function_name,    callees, count, i) {
    if (!(function_name in lines) || function_name == skipped || visited[function_name]++)
        return
    if (!quiet)
        printf "  %-20s%3d\n", function_name, lines[function_name]
    total += lines[function_name]
    count = split(calls[function_name], callees, " ")
    for (i = 1; i <= count; i++)
        visit(callees[i])
}
END {
    skipped = "read_request"
    visit("main")
    as_root = total
    total = skipped = 0
    quiet = 1
    visit("read_request")
    printf "  (%d more run with the caller's effective uid, while root is still the saved one)\n", total
    printf "  %-20s%3d\n", "in all", as_root
}
