/* A plan as text. */
#ifndef OPS_EXPLAIN_H
#define OPS_EXPLAIN_H

#include "src/base/buffer.h"
#include "src/plan/executor.h"

/* The formats that cross the bus in place of pixels, if a GPU codes them. */
typedef struct CodedEnds {
    const char *up, *down; /* or NULL */
} CodedEnds;

imgpipe_status plan_explain(Buffer *text, Device device, bool fuse,
                            const imgpipe_pipeline *pipeline, imgpipe_shape input,
                            imgpipe_memory memory, CodedEnds coded);

#endif
