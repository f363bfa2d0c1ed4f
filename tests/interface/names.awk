# Turns preprocessed headers into a call of one of facts.cpp's macros for each name that they declare.

# The first match of a pattern, less `before` and `after` characters at its ends.
function part(text, pattern, before, after) {
    return match(text, pattern) ? substr(text, RSTART + before, RLENGTH - before - after) : ""
}

function member(name) {
    print "MEMBER(" struct ", " members++ ", " name ")"
}

function declare_members(text,    names, count, i) {
    if (text ~ /\(\*/)
        return member(part(text, "\\(\\*[a-z0-9_]+", 2, 0))
    gsub(/\[[^]]*\]/, "", text)
    count = split(text, names, ",")
    for (i = 1; i <= count; i++)
        member(part(names[i], "[a-z0-9_]+ *$", 0, 0))
}

BEGIN { RS = ";" }

{
    gsub(/__attribute__\(\(visibility\("default"\)\)\)|extern "C" \{/, "")
    gsub(/[ \n]+/, " ")
}

/(^| )enum[ a-z0-9_]*\{/ {
    count = split(part($0, "\\{.*\\}", 1, 1), items, ",")
    for (i = 1; i <= count; i++)
        if (items[i] ~ /[A-Z]/)
            print "CONSTANT(" part(items[i], "[A-Z][A-Z0-9_]*", 0, 0) ")"
    if (/typedef/)
        print "SIZE(" part($0, "[a-z0-9_]+ *$", 0, 0) ")"
    next
}

/struct [a-z0-9_]+ \{/ {
    struct = part($0, "struct [a-z0-9_]+", 7, 0)
    members = 0
    sub(/.*\{/, "")
}

# The count shows up a new member that fits in the padding at the end.
struct && /\}/ {
    print "SIZE(" struct ")"
    print "MEMBER_COUNT(" struct ", " members ")"
    struct = ""
    next
}

struct { declare_members($0); next }
/typedef/ { print "TYPE(" part($0, "imgpipe_[a-z0-9_]+ *(\\(|$)", 0, $0 ~ /\(/) ")"; next }
/static inline/ { print "OBJECT(inline, " part($0, "imgpipe_[a-z0-9_]+\\(", 0, 1) ")"; next }
/extern/ { print "OBJECT(variable, " part($0, "imgpipe_[a-z0-9_]+ *$", 0, 0) ")"; next }
/^[ }]*return/ { next }
/imgpipe_[a-z0-9_]+\(/ { print "OBJECT(function, " part($0, "imgpipe_[a-z0-9_]+\\(", 0, 1) ")" }
