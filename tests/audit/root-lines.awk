# Counts the code lines that can run while root can still be had, in the effective or the saved uid.
# The input is `objdump -dl` of an unoptimised launcher, which gives each function's lines and calls.
# From main on, every function that is called counts whole, braces too, up to a comment that says
# "Root ends here" if it has one.
/^[0-9a-f]+ <.*>:$/ { name = substr($2, 2, length($2) - 3) }

/^\/.*\.[ch]:[0-9]+/ {
    split($1, place, ":")
    line = place[2] + 0
    if (!(name in file)) {
        file[name] = place[1]
        first[name] = line
    }
}

/\t(call|bl|jal)/ && match($0, /<[^>]*>/) {
    calls[name] = calls[name] " " line ":" substr($0, RSTART + 1, RLENGTH - 2)
}

# Sets end[name] to the last line that counts, and returns how many of them are code.
function measure(name,    number, text, count, in_comment) {
    while ((getline text < file[name]) > 0) {
        if (++number < first[name])
            continue
        if (text ~ /Root ends here/)
            break
        in_comment = in_comment || text ~ /^ *\/\*/
        if (!in_comment && text != "")
            count++
        in_comment = in_comment && text !~ /\*\//
        if (text == "}")
            break
    }
    close(file[name])
    end[name] = number
    return count
}

function visit(name,    count, list, call, i, size) {
    if (!(name in file) || visited[name]++)
        return
    count = measure(name)
    printf "  %-22s%5d\n", name, count
    total += count
    size = split(calls[name], list, " ")
    for (i = 1; i <= size; i++) {
        split(list[i], call, ":")
        if (call[1] + 0 <= end[name])
            visit(call[2])
    }
}

END {
    visit("main")
    printf "  %-22s%5d\n", "in all", total
}
