#include "src/codec/png/read.h"
#include "src/codec/png/write.h"

const Codec png_codec = {
    .name = "png",
    .reads = 1U << FILE_PNG,
    .writes = 1U << FILE_PNG,
    .inspect = png_inspect,
    .decode = png_decode,
    .layout = png_layout,
    .encode = png_encode,
};
