#include "src/codec/jpeg/jpeg.h"

#include <jerror.h>

#include "src/base/error.h"

void jpeg_escape(j_common_ptr info, imgpipe_status status)
{
    JpegTrap *trap = (JpegTrap *)info->err;
    trap->status = status;
    longjmp(trap->escape, 1);
}

static void on_error(j_common_ptr info)
{
    const int code = info->err->msg_code;
    if (code == JERR_OUT_OF_MEMORY)
        jpeg_escape(info, fail_memory());
    char reason[JMSG_LENGTH_MAX];
    info->err->format_message(info, reason);
    const bool unsupported =
        !info->is_decompressor || code == JERR_FRACT_SAMPLE_NOTIMPL || code == JERR_IMAGE_TOO_BIG;
    jpeg_escape(info,
                fail(unsupported ? IMGPIPE_ERROR_UNSUPPORTED : IMGPIPE_ERROR_DAMAGED,
                     "can't %s this JPEG: %s", info->is_decompressor ? "read" : "write", reason));
}

static void print_nothing(j_common_ptr info)
{
    (void)info;
}

struct jpeg_error_mgr *jpeg_trap_init(JpegTrap *trap)
{
    jpeg_std_error(&trap->manager);
    trap->manager.error_exit = on_error;
    trap->manager.output_message = print_nothing;
    return &trap->manager;
}

static bool gpu_encodes(imgpipe_shape shape)
{
    return !format_has_alpha(shape.format) && !format_is_16bit(shape.format);
}

const Codec jpeg_codec = {
    .name = "libjpeg-turbo",
    .reads = 1U << FILE_JPEG,
    .writes = 1U << FILE_JPEG,
    .inspect = jpeg_inspect,
    .decode_portion = jpeg_decode,
    .encode = jpeg_encode,
    .gpu_name = "cuda-jpeg",
    .gpu_encodes = gpu_encodes,
};
