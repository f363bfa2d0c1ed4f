#include "src/ops/span.h"

#include <stdbool.h>
#include <string.h>

Span span_trim(Span span)
{
    static const char blanks[] = " \t\r\n";
    for (; span.length && strchr(blanks, span.start[0]); span.length--)
        span.start++;
    while (span.length && strchr(blanks, span.start[span.length - 1]))
        span.length--;
    return span;
}

const char *span_find(Span text, char letter)
{
    int depth = 0;
    bool is_quoted = false;
    for (const char *at = text.start; at < text.start + text.length; at++) {
        if (*at == letter && !depth && !is_quoted)
            return at;
        is_quoted ^= *at == '"';
        depth += is_quoted ? 0 : (*at == '(') - (*at == ')');
    }
    return NULL;
}

Span span_next(Span *rest, char separator)
{
    const char *end = span_find(*rest, separator);
    const Span field = {rest->start, end ? (int)(end - rest->start) : rest->length};
    *rest = end ? (Span){end + 1, rest->length - field.length - 1} : (Span){NULL, 0};
    return span_trim(field);
}
