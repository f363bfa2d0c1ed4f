#include "src/codec/avif/module.h"

const void *imgpipe_avif_open(void)
{
#define X(name) avif##name,
    static const AvifModule functions = {IMGPIPE_VERSION, AVIF_FUNCTIONS(X)};
    return &functions;
}
