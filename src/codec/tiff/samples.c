/* From stored samples, of any depth and colour model, to the image's pixels. */
#include "src/codec/convert.h"
#include "src/codec/tiff/tiff.h"

#include <endian.h>
#include <math.h>
#include <string.h>

/* ---- Depths ---- */

/* libtiff gives whole bytes in the host's order. Other depths are packed, high bit first. */
HOST_DEVICE uint64_t stored_sample(const uint8_t *row, size_t index, unsigned bits)
{
    uint64_t value = 0;
    if (bits == 8 || bits == 16 || bits == 24 || bits == 32 || bits == 64) {
        memcpy(&value, row + index * (bits / 8), bits / 8);
        return BYTE_ORDER == BIG_ENDIAN ? value >> (64 - bits) : value;
    }
    const size_t end = (index + 1) * bits;
    for (size_t i = index * bits / 8; i * 8 < end; i++)
        value = value << 8 | row[i];
    return value >> (-end % 8) & ((UINT64_C(1) << bits) - 1);
}

static double real_of(uint64_t stored, unsigned bits)
{
    if (bits == 64)
        return (union {
                   uint64_t bits;
                   double real;
               }){stored}
            .real;
    if (bits == 32)
        return (union {
                   uint32_t bits;
                   float real;
               }){(uint32_t)stored}
            .real;
    const int exponent = (int)(stored >> 10 & 31), fraction = (int)(stored & 1023);
    const double size = ldexp(fraction + (exponent ? 1024 : 0), imax(exponent, 1) - 25);
    return stored >> 15 ? -size : size;
}

/* One sample of each pixel in a stored row. */
typedef struct Series {
    const uint8_t *row;
    size_t first, step, count;
} Series;

static imgpipe_status unpack_reals(uint16_t *to, Series from, unsigned bits)
{
    const double slack = 0.5 / 255; /* what rounding in earlier programs may have left */
    for (size_t x = 0; x < from.count; x++) {
        const double real =
            real_of(stored_sample(from.row, from.first + x * from.step, bits), bits);
        if (!(real >= -slack && real <= 1 + slack))
            return tiff_refuse(IMGPIPE_ERROR_UNSUPPORTED,
                               "floating-point samples must be from 0 to 1, and one is %g", real);
        to[x] = (uint16_t)iclamp((int)lrint(real * UINT16_MAX), 0, UINT16_MAX);
    }
    return IMGPIPE_OK;
}

/* Stretches the whole range, signed or not, to 0..max. */
HOST_DEVICE void unpack_integers(uint16_t *to, Series from, unsigned bits, bool is_signed,
                                 uint64_t max)
{
    const unsigned dropped = bits == 64 ? 32 : 0;
    const uint64_t stored_max = UINT64_MAX >> (64 - bits + dropped);
    const uint64_t sign = is_signed ? stored_max / 2 + 1 : 0;
    for (size_t x = 0; x < from.count; x++) {
        const uint64_t value =
            stored_sample(from.row, from.first + x * from.step, bits) >> dropped ^ sign;
        to[x] = (uint16_t)(max == stored_max ? value : (value * max + stored_max / 2) / stored_max);
    }
}

/* Gives whether any sample has more. */
static bool unpack_16_low_bits(uint16_t *to, Series from, unsigned bits)
{
    uint64_t all = 0;
    for (size_t x = 0; x < from.count; x++) {
        const uint64_t value = stored_sample(from.row, from.first + x * from.step, bits);
        to[x] = (uint16_t)value;
        all |= value;
    }
    return all > UINT16_MAX;
}

static imgpipe_status unpack(TiffReader *reader, uint16_t *to, Series from, bool is_index)
{
    const unsigned bits = reader->bits;
    const bool is_signed =
        reader->sample_format == SAMPLEFORMAT_INT && bits > 1 && !is_index && !tiff_is_lab(reader);
    const uint32_t max = format_max(reader->header.shape.format);
    if (reader->sample_format == SAMPLEFORMAT_IEEEFP)
        return unpack_reals(to, from, bits);
    if (reader->as_16_bits)
        reader->needs_depth |= unpack_16_low_bits(to, from, bits);
    else if (bits == 8) /* the two common depths get loops of their own */
        unpack_integers(to, from, 8, is_signed, UINT8_MAX);
    else if (bits == 16)
        unpack_integers(to, from, 16, is_signed, UINT16_MAX);
    else
        unpack_integers(to, from, bits, is_signed, is_index ? (1U << bits) - 1 : max);
    return IMGPIPE_OK;
}

static void expand_bits(uint8_t *to, const uint8_t *from, size_t count, bool one_is_black)
{
    const uint64_t ones = UINT64_C(0x0101010101010101), flip = one_is_black ? UINT64_MAX : 0;
    for (size_t x = 0; x < count; x += 8) {
        /* The product has a copy of the byte every 9 bits, which puts each bit atop a byte. */
        const uint64_t spread = from[x / 8] * UINT64_C(0x8040201008040201) >> 7 & ones;
        const uint64_t pixels = htole64(spread * 255 ^ flip);
        if (count - x >= 8)
            memcpy(to + x, &pixels, 8);
        else
            memcpy(to + x, &pixels, count - x);
    }
}

/* ---- Colour models ---- */

static void set_channel(imgpipe_view row, int channel, const uint16_t *values)
{
    for (int x = 0; x < row.shape.width; x++)
        view_set(&row, x, 0, channel, values[x]);
}

static void set_from_palette(const TiffReader *reader, imgpipe_view row, const uint16_t *indices)
{
    const bool is_16bit = format_is_16bit(row.shape.format);
    const int shift = is_16bit ? 0 : reader->map_shift,
              gain = is_16bit && !reader->map_shift ? 257 : 1;
    for (int c = 0; c < 3; c++) {
        const uint16_t *map = reader->map[c];
        for (int x = 0; x < row.shape.width; x++)
            view_set(&row, x, 0, c, (map[indices[x]] >> shift) * gain);
    }
}

/* libtiff's formula, and so OpenCV's. The row holds the other three inks. */
static void add_black_ink(imgpipe_view row, const uint16_t *black)
{
    const bool is_16bit = format_is_16bit(row.shape.format);
    const uint32_t max = format_max(row.shape.format);
    for (int x = 0; x < row.shape.width; x++)
        for (int c = 0; c < 3; c++) {
            const uint32_t light = (max - view_get(&row, x, 0, c)) * (max - black[x]);
            view_set(&row, x, 0, c, (int)(is_16bit ? light / UINT16_MAX : light / UINT8_MAX));
        }
}

static void set_black_aside(const TiffReader *reader, imgpipe_view row, const uint16_t *black)
{
    const ptrdiff_t first =
        ((const uint8_t *)row.data - reader->pixels) / format_pixel_size(row.shape.format);
    memcpy((uint16_t *)reader->black.data + first, black, (size_t)row.shape.width * sizeof(*black));
}

static imgpipe_status place_sample(TiffReader *reader, Series from, int sample,
                                   const imgpipe_view *row, uint16_t *values)
{
    const bool is_index = reader->photometric == PHOTOMETRIC_PALETTE && !sample;
    TRY(unpack(reader, values, from, is_index));
    if (sample == reader->alpha)
        set_channel(*row, format_colours(row->shape.format), values);
    else if (is_index)
        set_from_palette(reader, *row, values);
    else if (sample == 3 && reader->icc)
        set_black_aside(reader, *row, values);
    else if (sample == 3)
        add_black_ink(*row, values);
    else
        set_channel(*row, sample, values);
    return IMGPIPE_OK;
}

/* TIFFRGBAImageGet would decode a strip anew for each band, so only its last step is used. */
static void convert_band(TiffReader *reader, uint8_t *stored, imgpipe_view part, uint32_t *rgba)
{
    reader->rgba.put.contig(&reader->rgba, rgba, 0, 0, part.shape.width, part.shape.height, 0, 0,
                            stored);
    for (int y = 0; y < part.shape.height; y++) {
        uint8_t *to = view_row(&part, y);
        for (int x = 0; x < part.shape.width; x++, rgba++) {
            *to++ = TIFFGetR(*rgba);
            *to++ = TIFFGetG(*rgba);
            *to++ = TIFFGetB(*rgba);
        }
    }
}

bool tiff_is_direct(const TiffReader *reader)
{
    const imgpipe_format format = reader->header.shape.format;
    return reader->photometric <= PHOTOMETRIC_RGB && !reader->planar &&
           reader->sample_format == SAMPLEFORMAT_UINT &&
           reader->samples == format_channels(format) &&
           reader->bits == 8 * format_sample_size(format);
}

imgpipe_status tiff_place(TiffReader *reader, uint8_t *stored, int plane, const imgpipe_view *part,
                          Buffer *scratch)
{
    const size_t width = part->shape.width;
    TRY(buffer_reset(scratch, shape_pixels(part->shape) * sizeof(uint32_t)));
    if (tiff_is_direct(reader)) {
        memcpy(part->data, stored, shape_row_size(part->shape));
    } else if (reader->bilevel && reader->samples == 1) {
        expand_bits(part->data, stored, width, reader->photometric == PHOTOMETRIC_MINISWHITE);
    } else if (reader->rgba.tif && !reader->planar) {
        convert_band(reader, stored, *part, (uint32_t *)scratch->data);
    } else {
        const int count = reader->planar ? 1 : reader->samples;
        for (int i = 0; i < count; i++)
            if (plane + i < reader->colours || plane + i == reader->alpha)
                TRY(place_sample(reader, (Series){stored, i, count, width}, plane + i, part,
                                 (uint16_t *)scratch->data));
    }
    return IMGPIPE_OK;
}

/* ---- After the last plane ---- */

static void invert_gray(imgpipe_view image, int y)
{
    for (int x = 0; x < image.shape.width; x++)
        view_set(&image, x, y, 0, format_max(image.shape.format) - view_get(&image, x, y, 0));
}

static void convert_ycbcr(TIFFYCbCrToRGB *tables, uint8_t *pixel, int width)
{
    for (int x = 0; x < width; x++, pixel += 3) {
        uint32_t rgb[3];
        TIFFYCbCrtoRGB(tables, pixel[0], pixel[1], pixel[2], &rgb[0], &rgb[1], &rgb[2]);
        for (int c = 0; c < 3; c++)
            pixel[c] = (uint8_t)rgb[c];
    }
}

void tiff_finish(const TiffReader *reader, const imgpipe_view *image)
{
    const bool is_inverted_already = reader->bilevel && reader->samples == 1;
    if (reader->icc)
        tiff_apply_profile(reader, image);
    else if (tiff_is_lab(reader))
        tiff_convert_lab(reader, *image);
    if (reader->premultiplied)
        view_divide_by_alpha(*image);
    for (int y = 0; y < image->shape.height; y++) {
        if (reader->photometric == PHOTOMETRIC_MINISWHITE && !is_inverted_already)
            invert_gray(*image, y);
        if (reader->rgba.ycbcr && reader->planar)
            convert_ycbcr(reader->rgba.ycbcr, view_row(image, y), image->shape.width);
    }
}
