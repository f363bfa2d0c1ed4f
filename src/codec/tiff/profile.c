/* CMYK and Lab through their profile. */
#include "src/codec/tiff/tiff.h"

enum { CHUNK_PIXELS = 1024 };

imgpipe_status tiff_take_profile(TiffReader *reader, imgpipe_image *image)
{
    const bool is_cmyk = reader->photometric == PHOTOMETRIC_SEPARATED;
    if (!is_cmyk && !(tiff_is_lab(reader) && reader->colours == 3))
        return IMGPIPE_OK;
    const imgpipe_shape shape = image->view.shape;
    TRY(icc_consume(&image->metadata.profile, is_cmyk ? ICC_CMYK : ICC_LAB,
                    format_is_16bit(shape.format), reader->warnings, &reader->icc));
    reader->pixels = image->view.data;
    return is_cmyk && reader->icc
               ? buffer_reset(&reader->black, shape_pixels(shape) * sizeof(uint16_t))
               : IMGPIPE_OK;
}

/* CIELab's a and b are signed. ICCLab's are offset already, but in 16 bits its white is 0xff00. */
static int as_icc_has_it(const TiffReader *reader, int sample, int channel, bool is_16bit)
{
    if (reader->photometric == PHOTOMETRIC_CIELAB && channel)
        sample ^= is_16bit ? 0x8000 : 0x80;
    const bool is_short =
        reader->photometric == PHOTOMETRIC_ICCLAB || (tiff_is_lab(reader) && channel);
    return is_16bit && is_short ? imin(sample + ((sample + 128) >> 8), UINT16_MAX) : sample;
}

void tiff_apply_profile(const TiffReader *reader, const imgpipe_view *image)
{
    const bool is_16bit = format_is_16bit(image->shape.format);
    const size_t channels = (size_t)format_channels(image->shape.format);
    const size_t total = shape_pixels(image->shape), colours = (size_t)reader->colours;
    const uint16_t *black = (const uint16_t *)reader->black.data;
    uint16_t stored[4 * CHUNK_PIXELS], rgb[3 * CHUNK_PIXELS];
    for (size_t first = 0; first < total; first += CHUNK_PIXELS) {
        const size_t count = size_min(CHUNK_PIXELS, total - first);
        for (size_t i = 0; i < count; i++) {
            for (int c = 0; c < 3; c++) {
                const int sample = sample_get(image->data, (first + i) * channels + c, is_16bit);
                sample_set(stored, i * colours + c, is_16bit,
                           as_icc_has_it(reader, sample, c, is_16bit));
            }
            if (black)
                sample_set(stored, i * colours + 3, is_16bit, black[first + i]);
        }
        icc_convert(reader->icc, rgb, stored, count);
        for (size_t i = 0; i < count; i++)
            for (size_t c = 0; c < 3; c++)
                sample_set(image->data, (first + i) * channels + c, is_16bit,
                           sample_get(rgb, 3 * i + c, is_16bit));
    }
}
