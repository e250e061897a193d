# Turns docs/commands.md, which holds each command's --help, into a man page for each, in `folder`.

function escaped(text,    parts, count, at, joined) {
    count = split(text, parts, "\\")
    joined = parts[1]
    for (at = 2; at <= count; at++)
        joined = joined "\\e" parts[at]
    gsub(/-/, "\\-", joined)
    gsub(/'/, "\\(aq", joined)
    return "\\&" joined
}

function section(title) {
    print ".SH " title > page
    verbatim = title == "SYNOPSIS" || title == "EXAMPLE"
    print (verbatim ? ".nf" : ".fi") > page
    current = title
}

/^## / {
    name = $3 == "" ? $2 : $2 "-" $3
    page = folder "/" name ".1"
    first = 1
    next
}

/^```/ {
    if (inside) {
        section("SEE ALSO")
        print (name == "ranktrace" ? "ranktrace\\-COMMAND(1)" : "ranktrace(1)") \
            ", and the manual in share/doc/ranktrace." > page
        close(page)
    }
    inside = !inside
    next
}

!inside || /^$/ { next }

first {
    summary = $0
    sub(/^ranktrace( [a-z]+:)? /, "", summary)
    print ".TH " toupper(name) " 1 \"\" \"ranktrace " version "\"\n.nh\n.ad l" > page
    print ".SH NAME\n" name " \\- " escaped(summary) > page
    first = 0
    next
}

/^Usage:$/ { section("SYNOPSIS"); next }
/^Options:$/ { section("OPTIONS"); next }
/^Example:$/ { section("EXAMPLE"); next }
/^[A-Z][a-z]+:$/ && current != "DESCRIPTION" { section(toupper(substr($1, 1, length($1) - 1))); next }

# Descriptions keep their lines, as some are tables.
/^[^ ]/ && current != "DESCRIPTION" {
    section(current == "EXAMPLE" ? "NOTES" : "DESCRIPTION")
    current = "DESCRIPTION"
    print ".nf" > page
}
current == "DESCRIPTION" { print escaped($0) > page; next }
verbatim { print escaped(substr($0, 3)) > page; next }

# An option or a command, and what it does.
/^  [^ ]/ {
    line = substr($0, 3)
    gap = index(line, "  ")
    print (current == "OPTIONS" ? ".TP" : ".TP 11") > page
    print "\\fB" escaped(gap ? substr(line, 1, gap - 1) : line) "\\fR" > page
    $0 = gap ? substr(line, gap) : ""
}

/[^ ]/ {
    sub(/^ +/, "")
    print escaped($0) > page
}
