/* What a comparison lets pass, and the options "tolerance", "allow" and "ignore" that say so. */
#ifndef COMPARE_LENIENCY_H
#define COMPARE_LENIENCY_H

#include <stdbool.h>

#include "src/base/box.h"
#include "src/base/buffer.h"

enum { MAX_IGNORED = 256 };

typedef struct Ignored {
    int count;
    Box boxes[MAX_IGNORED];
} Ignored;

/* A share is in millionths of a percent. */
enum { WHOLE_SHARE = 100000000 };

typedef struct Allowance {
    uint64_t pixels, share; /* one of them is 0 */
} Allowance;

/* Zeroed, it is exact. */
typedef struct Leniency {
    int tolerance; /* on the scale of 16 bits */
    Allowance allowed;
    Ignored ignored;
} Leniency;

bool leniency_has_option(const char *name);

/* For such an option. A bad value changes nothing. */
imgpipe_status leniency_set(Leniency *leniency, const char *name, const char *value);

/* The tolerance on the scale of 0 to 255, in the fewest digits that would set it. */
double leniency_levels(const Leniency *leniency);

/* Appends the values of those two options. Line feeds part the boxes. */
imgpipe_status leniency_spell(const Leniency *leniency, Buffer *allow, Buffer *ignore);

#endif
