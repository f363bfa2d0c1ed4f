/* The words of a content stream. */
#ifndef CODEC_PDF_TOKENS_H
#define CODEC_PDF_TOKENS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_OPERANDS = 6, MAX_NAME_SIZE = 129 };

/* An operator with those of its operands that matter here. */
typedef struct Operation {
    char word[4];                 /* empty if it is longer than any operator */
    double numbers[MAX_OPERANDS]; /* the first ones; the rest are 0 */
    int count;
    char name[MAX_NAME_SIZE]; /* the last, with its slash; or empty */
    bool has_text;            /* a string that is not empty */
} Operation;

/* Steps past the next operation, or returns false at the end. */
bool operation_next(const uint8_t **at, const uint8_t *end, Operation *operation);

#endif
