/* BMP as a Codec, and its writer. */
#include "src/codec/bmp/bmp.h"

#include <string.h>

#include "src/base/error.h"
#include "src/codec/density.h"

static imgpipe_format layout(imgpipe_format format)
{
    return format_colours(format) == 1 ? format : IMGPIPE_BGR8;
}

static void put32(uint8_t *to, uint32_t value)
{
    store_number(to, 4, false, value);
}

static uint32_t per_metre(double dpi)
{
    const double density = per_metre_of(dpi);
    return density > 0 && density <= INT32_MAX ? (uint32_t)density : 0;
}

/* As OpenCV writes it: 24 bits, or 8 with a palette, which is gray unless it has its own. */
static imgpipe_status encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    const imgpipe_shape shape = image->view.shape;
    const Palette *palette = &encoding->metadata->palette;
    const int bits = 8 * format_channels(shape.format);
    const int levels = palette->count ? palette->count : bits == 8 ? PALETTE_SIZE : 0;
    const size_t start = BMP_MASKS + 4 * levels, row_size = bmp_row_size(shape.width, bits);
    const size_t size = start + row_size * shape.height;
    if (size > UINT32_MAX)
        return fail(IMGPIPE_ERROR_UNSUPPORTED, "%dx%d is too large for BMP, which allows 4 GiB",
                    shape.width, shape.height);
    TRY(buffer_reset(bytes, size));
    uint8_t *file = memset(bytes->data, 0, start);
    file[0] = 'B';
    file[1] = 'M';
    put32(file + BMP_FILE_SIZE, size);
    put32(file + BMP_DATA_START, start);
    put32(file + BMP_HEADER, BMP_MASKS - BMP_HEADER);
    put32(file + BMP_WIDTH, shape.width);
    put32(file + BMP_HEIGHT, shape.height);
    file[BMP_PLANES] = 1;
    file[BMP_BITS] = (uint8_t)bits;
    put32(file + BMP_X_DENSITY, per_metre(encoding->metadata->x_dpi));
    put32(file + BMP_Y_DENSITY, per_metre(encoding->metadata->y_dpi));
    put32(file + BMP_COLOURS, palette->count);
    for (int level = 0; level < levels; level++)
        for (int c = 0; c < 3; c++)
            file[BMP_MASKS + 4 * level + c] =
                palette->count ? palette->rgb[level][2 - c] : (uint8_t)level;
    for (int y = 0; y < shape.height; y++) {
        uint8_t *row = file + size - row_size * (y + 1);
        put32(row + row_size - 4, 0); /* the padding */
        memcpy(row, view_row(&image->view, y), shape_row_size(shape));
    }
    return IMGPIPE_OK;
}

const Codec bmp_codec = {
    .name = "bmp",
    .reads = 1U << FILE_BMP,
    .writes = 1U << FILE_BMP,
    .inspect = bmp_inspect,
    .decode = bmp_decode,
    .layout = layout,
    .encode = encode,
};
