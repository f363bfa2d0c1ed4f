# Prints the public declarations of the OpenCV headers, each on one line, with its defaults.
# They are header only, so their text is all the interface that they have.

/^namespace detail/, /^} \/\/ namespace detail/ { next }
/^class / { scope = $2 ":" }
/^  private:|^};/ { scope = "" }

# A declaration begins at the left edge, or one level into a class, and ends ahead of its body.
text || /^(using|inline|static inline) / || (scope && /^    [a-z]/) {
    text = text " " $0
    if (!/(\)|\) const|;)$/)
        next
    gsub(/ +/, " ", text)
    if (text !~ /_\(/)
        print "opencv" (scope ? " in " scope : "") text
    text = ""
}
