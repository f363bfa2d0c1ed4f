#include "src/base/error.h"
#include "src/codec/avif/avif.h"
#include "src/codec/heif/stack.h"

enum { DEFAULT_QUALITY = 80, LOSSLESS = 100, SPEED = 6 };

/* Before 1.0, libavif aborts if it has no memory, and its functions may return nothing. */
#if AVIF_VERSION_MAJOR
#define RESULT_OF(call) (call)
#else
#define RESULT_OF(call) ((call), AVIF_RESULT_OK)
#endif

static imgpipe_status check(avifResult result)
{
    return avif_status(result, "write", NULL);
}

static avifPixelFormat choose_planes(imgpipe_format format, int chroma)
{
    return format_colours(format) == 1 ? AVIF_PIXEL_FORMAT_YUV400
           : chroma == 420             ? AVIF_PIXEL_FORMAT_YUV420
           : chroma == 422             ? AVIF_PIXEL_FORMAT_YUV422
                                       : AVIF_PIXEL_FORMAT_YUV444;
}

static void describe_colour(avifImage *planes, const Encoding *encoding)
{
    const Metadata *metadata = encoding->metadata;
    if (metadata->colour.has[COLOUR_CICP]) {
        planes->colorPrimaries = metadata->colour.data[COLOUR_CICP][0];
        planes->transferCharacteristics = metadata->colour.data[COLOUR_CICP][1];
    } else if (!metadata->profile.size) {
        planes->colorPrimaries = AVIF_COLOR_PRIMARIES_BT709;
        planes->transferCharacteristics = AVIF_TRANSFER_CHARACTERISTICS_SRGB;
    }
    planes->matrixCoefficients =
        encoding->quality == LOSSLESS && planes->yuvFormat == AVIF_PIXEL_FORMAT_YUV444
            ? AVIF_MATRIX_COEFFICIENTS_IDENTITY
            : AVIF_MATRIX_COEFFICIENTS_BT601;
}

/* libavif turns Exif's orientation into the boxes that count in AVIF. */
static imgpipe_status add_metadata(const AvifModule *avif, avifImage *to, const Metadata *metadata)
{
    const Buffer *profile = &metadata->profile, *exif = &metadata->exif, *xmp = &metadata->xmp;
    if (profile->size)
        TRY(check(RESULT_OF(avif->ImageSetProfileICC(to, profile->data, profile->size))));
    if (exif->size)
        TRY(check(RESULT_OF(avif->ImageSetMetadataExif(to, exif->data, exif->size))));
    return xmp->size ? check(RESULT_OF(avif->ImageSetMetadataXMP(to, xmp->data, xmp->size)))
                     : IMGPIPE_OK;
}

static void fill_plane(const imgpipe_view *view, int channel, uint32_t depth, uint8_t *row,
                       size_t stride)
{
    const uint32_t most = (1U << depth) - 1;
    for (int y = 0; y < view->shape.height; y++, row += stride)
        for (int x = 0; x < view->shape.width; x++) {
            const uint32_t level = (uint32_t)view_get(view, x, y, channel);
            if (depth == 8)
                row[x] = (uint8_t)level;
            else
                ((uint16_t *)row)[x] = (uint16_t)((level * most + UINT16_MAX / 2) / UINT16_MAX);
        }
}

static imgpipe_status fill_planes(const AvifModule *avif, avifImage *to, const imgpipe_view *view)
{
    if (to->yuvFormat != AVIF_PIXEL_FORMAT_YUV400) {
        const avifRGBImage rgb = avif_rgb_of(to, view);
        return check(avif->ImageRGBToYUV(to, &rgb));
    }
    const bool has_alpha = format_has_alpha(view->shape.format);
    TRY(check(
        RESULT_OF(avif->ImageAllocatePlanes(to, has_alpha ? AVIF_PLANES_ALL : AVIF_PLANES_YUV))));
    fill_plane(view, 0, to->depth, to->yuvPlanes[AVIF_CHAN_Y], to->yuvRowBytes[AVIF_CHAN_Y]);
    if (has_alpha)
        fill_plane(view, 1, to->depth, to->alphaPlane, to->alphaRowBytes);
    return IMGPIPE_OK;
}

/* Alpha loses nothing. */
static void set_quality(avifEncoder *encoder, int quality)
{
#if AVIF_VERSION_MAJOR
    encoder->quality = quality;
    encoder->qualityAlpha = AVIF_QUALITY_LOSSLESS;
#else
    encoder->minQuantizer = ((100 - quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    encoder->maxQuantizer = encoder->minQuantizer;
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
#endif
}

typedef struct AvifWriting {
    avifEncoder *encoder;
    const avifImage *planes;
    avifRWData file;
    avifResult result;
} AvifWriting;

static void *write_file(void *writing)
{
    AvifWriting *self = writing;
    self->result = avif_module()->EncoderWrite(self->encoder, self->planes, &self->file);
    return NULL;
}

/* On one thread, so that the bytes don't depend on --jobs. */
static imgpipe_status compress(const AvifModule *avif, const avifImage *planes, int quality,
                               Buffer *bytes)
{
    avifEncoder *encoder = avif->EncoderCreate();
    if (!encoder)
        return fail_memory();
    encoder->speed = SPEED;
    set_quality(encoder, quality ? quality : DEFAULT_QUALITY);
    AvifWriting writing = {encoder, .planes = planes};
    imgpipe_status status = call_on_large_stack(write_file, &writing);
    if (!status)
        status = avif_status(writing.result, "write", &encoder->diag);
    avif->EncoderDestroy(encoder);
    if (!status)
        status = buffer_append(bytes, writing.file.data, writing.file.size);
    avif->RWDataFree(&writing.file);
    return status;
}

imgpipe_status avif_encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    const AvifModule *avif = avif_module();
    if (!avif)
        return IMGPIPE_ERROR_UNSUPPORTED;
    const imgpipe_shape shape = image->view.shape;
    /* Fewer devices show 12 bits than 10. */
    const uint32_t depth = !format_is_16bit(shape.format)  ? 8
                           : encoding->quality == LOSSLESS ? 12
                                                           : 10;
    avifImage *planes = avif->ImageCreate((uint32_t)shape.width, (uint32_t)shape.height, depth,
                                          choose_planes(shape.format, encoding->chroma));
    if (!planes)
        return fail_memory();
    describe_colour(planes, encoding);
    imgpipe_status status = add_metadata(avif, planes, encoding->metadata);
    if (!status)
        status = fill_planes(avif, planes, &image->view);
    if (!status)
        status = compress(avif, planes, encoding->quality, bytes);
    avif->ImageDestroy(planes);
    return status;
}
