/* The option "variant". */
#ifndef API_VARIANTS_H
#define API_VARIANTS_H

#include "src/engine/output/naming.h"
#include "src/ops/pipeline.h"

typedef struct Variants {
    int count;
    Variant of[PIPELINE_MAX_OUTPUTS]; /* each chain lies in its name's memory */
} Variants;

/* NAME[:FORMAT][:QUALITY]=CHAIN. An empty value clears the list. */
imgpipe_status variants_add(Variants *variants, const char *value);
void variants_clear(Variants *variants);

#endif
