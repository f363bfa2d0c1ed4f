/* Numbers in text, without sign or space, whatever the locale. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "src/base/common.h"

enum { MILLION = 1000000 };

/* Takes a whole number from the text, and the letter `end` that must follow it. */
bool take_integer(const char **text, char end, int lo, int hi, int *field);
bool parse_integer(const char *value, int lo, int hi, int *field);

/* A number from 0 to `most` that may have a point, and then exactly `unit`. */
bool parse_millionths(const char *value, const char *unit, int most, uint64_t *field);

#endif
