#include "src/codec/tar/module.h"

const void *imgpipe_tar_open(void)
{
#define X(name) archive_##name,
    static const TarModule functions = {IMGPIPE_VERSION, ARCHIVE_FUNCTIONS(X)};
    return &functions;
}
