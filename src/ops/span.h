/* Pieces of a chain's text. */
#ifndef OPS_SPAN_H
#define OPS_SPAN_H

typedef struct Span {
    const char *start;
    int length;
} Span;

Span span_trim(Span span);

/* The first of this letter outside all brackets and quotes, or NULL. */
const char *span_find(Span text, char letter);

/* Takes what stands before the next such separator. After the last field, `rest` has no start. */
Span span_next(Span *rest, char separator);

#endif
