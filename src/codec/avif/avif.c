#include "src/codec/avif/avif.h"

#include "src/base/module.h"

const AvifModule *avif_module(void)
{
    static Module module = {"avif", .library = "libavif"};
    return module_load(&module);
}

imgpipe_status avif_status(avifResult result, const char *verb, const avifDiagnostics *diagnostics)
{
    if (result == AVIF_RESULT_OK)
        return IMGPIPE_OK;
    if (result == AVIF_RESULT_OUT_OF_MEMORY)
        return fail_memory();
    const bool is_unsupported = *verb == 'w' || result == AVIF_RESULT_NO_CODEC_AVAILABLE ||
                                result == AVIF_RESULT_NOT_IMPLEMENTED ||
                                result == AVIF_RESULT_REFORMAT_FAILED ||
                                result == AVIF_RESULT_UNSUPPORTED_DEPTH;
    const char *detail = diagnostics ? diagnostics->error : "";
    return fail(is_unsupported ? IMGPIPE_ERROR_UNSUPPORTED : IMGPIPE_ERROR_DAMAGED,
                "can't %s this AVIF: %s%s%s", verb, avif_module()->ResultToString(result),
                *detail ? ": " : "", detail);
}

avifRGBImage avif_rgb_of(const avifImage *planes, const imgpipe_view *view)
{
    static const avifRGBFormat by_order_and_alpha[2][2] = {
        {AVIF_RGB_FORMAT_RGB, AVIF_RGB_FORMAT_RGBA}, {AVIF_RGB_FORMAT_BGR, AVIF_RGB_FORMAT_BGRA}};
    const imgpipe_format format = view->shape.format;
    avifRGBImage rgb;
    avif_module()->RGBImageSetDefaults(&rgb, planes);
    rgb.depth = 8 * (uint32_t)format_sample_size(format);
    rgb.format = by_order_and_alpha[format_is_bgr(format)][format_has_alpha(format)];
    rgb.pixels = view->data;
    rgb.rowBytes = (uint32_t)view->stride;
    return rgb;
}

const Codec avif_codec = {
    .name = "libavif",
    .reads = 1U << FILE_AVIF,
    .writes = 1U << FILE_AVIF,
    .inspect = avif_inspect,
    .decode = avif_decode,
    .encode = avif_encode,
};
