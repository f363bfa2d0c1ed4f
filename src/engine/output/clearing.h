/* What becomes of a file that is in an output's way. */
#ifndef ENGINE_CLEARING_H
#define ENGINE_CLEARING_H

#include "src/engine/output/destination.h"

/* Whether release 0.1 recorded a delivery's files. Asked once, before any of them is replaced. */
typedef struct Voucher {
    bool is_asked, vouches;
} Voucher;

/* For the files of one delivery. The voucher begins zeroed. */
typedef struct Clearing {
    const Destination *destination;
    Delivery *delivery;
    Voucher *voucher;
} Clearing;

/* Fails if the file at `path` must stay. Moves nothing. */
imgpipe_status clearing_check(const Clearing *clearing, const char *path);

/* The same, and moves the file aside if it is not to be replaced. A guard for a Writing. */
imgpipe_status clearing_clear(const void *clearing, const char *path);

#endif
