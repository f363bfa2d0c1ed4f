#include "src/codec/gpu.h"

#include "kernels/png/filter.h"

bool gpu_suits_decoding(const CodecOptions *options, const Header *header)
{
    return !options->only_opencv && header->is_plain_jpeg;
}

bool gpu_suits_encoding(const CodecOptions *options, imgpipe_shape shape, FileType type)
{
    if (options->only_opencv || imax(shape.width, shape.height) > filetype_traits(type)->max_side)
        return false;
    if (type == FILE_PNG)
        return png_line_size(shape, false) * (size_t)shape.height <= INT32_MAX;
    return type == FILE_JPEG && !format_has_alpha(shape.format) && !format_is_16bit(shape.format);
}

const char *gpu_codec_name(FileType type)
{
    return type == FILE_PNG ? "cuda-png" : "cuda-jpeg";
}
