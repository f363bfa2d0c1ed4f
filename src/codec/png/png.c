#include "kernels/png/filter.h"
#include "src/codec/png/read.h"
#include "src/codec/png/write.h"

static bool gpu_encodes(imgpipe_shape shape)
{
    return png_line_size(shape, false) * (size_t)shape.height <= INT32_MAX;
}

const Codec png_codec = {
    .name = "png",
    .reads = 1U << FILE_PNG,
    .writes = 1U << FILE_PNG,
    .inspect = png_inspect,
    .decode = png_decode,
    .layout = format_as_rgb,
    .encode = png_encode,
    .gpu_name = "cuda-png",
    .gpu_encodes = gpu_encodes,
};
