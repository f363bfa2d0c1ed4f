/*
 * 8-bit YUV to RGB, in the arithmetic of libyuv. libavif uses that library where it was built with
 * it, as OpenCV's and Pillow's are, and otherwise floats, which give other pixels.
 */
#include <stdlib.h>

#include "src/base/error.h"
#include "src/codec/avif/avif.h"

/* In 64ths. The gain is for a luma that is stretched to 16 bits, and has 16 more bits itself. */
typedef struct YuvMatrix {
    int luma_gain, luma_offset, u_to_blue, u_to_green, v_to_green, v_to_red;
} YuvMatrix;

/* For limited and for full range. */
static const YuvMatrix bt601[2] = {{18997, -1160, 128, 25, 52, 102}, {16320, 32, 113, 22, 46, 90}};
static const YuvMatrix bt709[2] = {{18997, -1160, 128, 14, 34, 115}, {16320, 32, 119, 12, 30, 101}};
static const YuvMatrix bt2020[2] = {{19003, -1160, 128, 12, 42, 107}, {16320, 32, 120, 11, 37, 94}};

static const YuvMatrix *matrices_of_primaries(int primaries)
{
    switch (primaries) {
    case AVIF_COLOR_PRIMARIES_BT470BG:
    case AVIF_COLOR_PRIMARIES_BT601:
        return bt601;
    case AVIF_COLOR_PRIMARIES_BT709:
    case AVIF_COLOR_PRIMARIES_UNSPECIFIED:
        return bt709;
    case AVIF_COLOR_PRIMARIES_BT2020:
        return bt2020;
    default:
        return NULL;
    }
}

static const YuvMatrix *matrices_of(const avifImage *planes)
{
    switch (planes->matrixCoefficients) {
    case AVIF_MATRIX_COEFFICIENTS_BT470BG:
    case AVIF_MATRIX_COEFFICIENTS_BT601:
    case AVIF_MATRIX_COEFFICIENTS_UNSPECIFIED:
        return bt601;
    case AVIF_MATRIX_COEFFICIENTS_BT709:
        return bt709;
    case AVIF_MATRIX_COEFFICIENTS_BT2020_NCL:
        return bt2020;
    case AVIF_MATRIX_COEFFICIENTS_CHROMA_DERIVED_NCL:
        return matrices_of_primaries(planes->colorPrimaries);
    default:
        return NULL;
    }
}

/* One row of a chroma plane at full size: bilinear, with the samples between the luma's. */
static const uint8_t *chroma_row(const avifImage *planes, int plane, int y, uint8_t *restrict row)
{
    const uint8_t *samples = planes->yuvPlanes[plane];
    const size_t stride = planes->yuvRowBytes[plane];
    if (planes->yuvFormat == AVIF_PIXEL_FORMAT_YUV444)
        return samples + y * stride;

    int nearer = y, farther = y;
    if (planes->yuvFormat == AVIF_PIXEL_FORMAT_YUV420) {
        nearer = y / 2;
        farther = iclamp(y % 2 ? nearer + 1 : nearer - 1, 0, ((int)planes->height - 1) / 2);
    }
    const uint8_t *near = samples + nearer * stride, *far = samples + farther * stride;
    const int last = ((int)planes->width - 1) / 2;
    for (int x = 0; x < last; x++) {
        const int left = 3 * near[x] + far[x], right = 3 * near[x + 1] + far[x + 1];
        row[2 * x + 1] = (3 * left + right + 8) >> 4;
        row[2 * x + 2] = (left + 3 * right + 8) >> 4;
    }
    /* The last column is never mixed with its neighbour, not even where the width is odd. */
    row[0] = (3 * near[0] + far[0] + 2) >> 2;
    row[planes->width - 1] = (3 * near[last] + far[last] + 2) >> 2;
    return row;
}

static void convert_row(YuvMatrix m, const uint8_t *luma, const uint8_t *us, const uint8_t *vs,
                        uint8_t *restrict pixel, imgpipe_shape shape)
{
    const int channels = format_channels(shape.format), red = format_is_bgr(shape.format) ? 2 : 0;
    for (int x = 0; x < shape.width; x++, pixel += channels) {
        const int y = (luma[x] * 257 * m.luma_gain >> 16) + m.luma_offset;
        const int u = us[x] - 128, v = vs[x] - 128;
        pixel[red] = iclamp((y + v * m.v_to_red) >> 6, 0, 255);
        pixel[1] = iclamp((y - u * m.u_to_green - v * m.v_to_green) >> 6, 0, 255);
        pixel[2 - red] = iclamp((y + u * m.u_to_blue) >> 6, 0, 255);
    }
}

imgpipe_status avif_planes_to_pixels(const avifImage *planes, const imgpipe_view *view)
{
    const imgpipe_shape shape = view->shape;
    const YuvMatrix *matrices = matrices_of(planes);
    if (!matrices || planes->depth != 8 || format_is_16bit(shape.format) ||
        planes->yuvFormat == AVIF_PIXEL_FORMAT_YUV400 || planes->alphaPremultiplied) {
        avifRGBImage rgb = avif_rgb_of(planes, view);
        return avif_status(avif_module()->ImageYUVToRGB(planes, &rgb), "read", NULL);
    }

    uint8_t *chroma = malloc(2 * (size_t)shape.width);
    if (!chroma)
        return fail_memory();
    for (int y = 0; y < shape.height; y++) {
        uint8_t *row = view_row(view, y);
        convert_row(matrices[planes->yuvRange == AVIF_RANGE_FULL],
                    planes->yuvPlanes[AVIF_CHAN_Y] + (size_t)y * planes->yuvRowBytes[AVIF_CHAN_Y],
                    chroma_row(planes, AVIF_CHAN_U, y, chroma),
                    chroma_row(planes, AVIF_CHAN_V, y, chroma + shape.width), row, shape);
        if (!format_has_alpha(shape.format))
            continue;
        const uint8_t *alpha = planes->alphaPlane;
        for (int x = 0; x < shape.width; x++)
            row[4 * x + 3] = alpha ? alpha[(size_t)y * planes->alphaRowBytes + x] : 255;
    }
    free(chroma);
    return IMGPIPE_OK;
}
