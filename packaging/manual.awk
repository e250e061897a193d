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
        print (name == "ranktrace" ? others : "ranktrace(1), ") \
            "and the manual in share/doc/ranktrace of the installation." > page
        close(page)
    }
    inside = !inside
    next
}

!inside { next }
/^$/ { after_gap = 1; next }

first {
    summary = $0
    sub(/^ranktrace( [a-z]+:)? /, "", summary)
    sub(/\.$/, "", summary)
    print ".TH " toupper(name) " 1 \"\" \"ranktrace " version "\"\n.nh\n.ad l" > page
    print ".SH NAME\n" name " \\- " escaped(summary) > page
    first = 0
    next
}

/^Usage:$/ { section("SYNOPSIS"); next }
/^Options:$/ { section("OPTIONS"); next }
/^Example:$/ { section("EXAMPLE"); next }
/^[A-Z][a-z]+:$/ && current != "DESCRIPTION" { section(toupper(substr($1, 1, length($1) - 1))); next }

/^[^ ]/ && current != "DESCRIPTION" {
    section(current == "EXAMPLE" ? "NOTES" : "DESCRIPTION")
    current = "DESCRIPTION"
    after_gap = 0
}

# A line with two blanks in a row belongs to a table, and stays as it is. Others are filled.
current == "DESCRIPTION" {
    if (after_gap)
        print ".PP" > page
    is_row = $0 ~ /  /
    if (verbatim != is_row)
        print (verbatim ? ".fi" : ".nf") > page
    verbatim = is_row
    after_gap = 0
    print escaped($0) > page
    next
}
verbatim { print escaped(substr($0, 3)) > page; next }

# An option or a command, and what it does.
/^  [^ ]/ {
    line = substr($0, 3)
    gap = index(line, "  ")
    print (current == "OPTIONS" ? ".TP" : ".TP 11") > page
    print "\\fB" escaped(gap ? substr(line, 1, gap - 1) : line) "\\fR" > page
    if (name == "ranktrace")
        others = others "ranktrace\\-" $1 "(1), "
    $0 = gap ? substr(line, gap) : ""
}

/[^ ]/ {
    sub(/^ +/, "")
    print escaped($0) > page
}
