/* Netpbm's PBM, PGM and PPM: P1 to P3 hold samples as text, and P4 to P6 as bytes. */
#include <limits.h>
#include <string.h>

#include "src/base/error.h"
#include "src/codec/codec.h"

#define refuse(...) fail(IMGPIPE_ERROR_DAMAGED, "can't read this PNM: " __VA_ARGS__)
#define CUT_SHORT "the file is cut short"

typedef struct PnmReader {
    const uint8_t *at, *end;
    imgpipe_shape shape;
    int maxval;
    bool is_text, is_bitmap;
} PnmReader;

/* ---- Text ---- */

/* Takes one blank, or one comment with the end of its line. */
static bool take_separator(PnmReader *reader)
{
    if (reader->at < reader->end && *reader->at == '#')
        while (reader->at < reader->end && *reader->at != '\n' && *reader->at != '\r')
            reader->at++;
    if (reader->at == reader->end || !pnm_is_blank(*reader->at))
        return false;
    reader->at++;
    return true;
}

static bool at_digit(const PnmReader *reader)
{
    return reader->at < reader->end && *reader->at >= '0' && *reader->at <= '9';
}

static imgpipe_status unexpected(const PnmReader *reader)
{
    return refuse("%s", reader->at == reader->end ? CUT_SHORT : "it has text that is not a number");
}

static imgpipe_status take_digit(PnmReader *reader, int *digit)
{
    while (take_separator(reader))
        continue;
    if (!at_digit(reader))
        return unexpected(reader);
    *digit = *reader->at++ - '0';
    return IMGPIPE_OK;
}

/* Takes the separator after the number too, without which it might have lost digits. */
static imgpipe_status take_number(PnmReader *reader, int *number)
{
    TRY(take_digit(reader, number));
    while (at_digit(reader)) {
        const int digit = *reader->at++ - '0';
        if (*number > (INT_MAX - digit) / 10)
            return refuse("it has a number that is too large");
        *number = *number * 10 + digit;
    }
    const bool is_whole_sample = reader->maxval && (!*number || *number > reader->maxval / 10);
    return take_separator(reader) || (reader->at == reader->end && is_whole_sample)
               ? IMGPIPE_OK
               : unexpected(reader);
}

static imgpipe_status read_header(PnmReader *reader, const Probe *probe)
{
    const int kind = probe->bytes[1] - '1';
    *reader = (PnmReader){probe->bytes + 2, probe->bytes + probe->size, .is_text = kind < 3,
                          .is_bitmap = kind % 3 == 0};
    int maxval = 1;
    TRY(take_number(reader, &reader->shape.width));
    TRY(take_number(reader, &reader->shape.height));
    if (!reader->is_bitmap)
        TRY(take_number(reader, &maxval));
    if (maxval < 1 || maxval > UINT16_MAX)
        return refuse("its maxval is %d, and must be from 1 to 65535", maxval);
    reader->maxval = maxval;
    reader->shape.format = format_make(kind % 3 == 2 ? 3 : 1, maxval > UINT8_MAX);
    return IMGPIPE_OK;
}

static imgpipe_status inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    PnmReader reader;
    TRY(read_header(&reader, probe));
    header->shape = reader.shape;
    return IMGPIPE_OK;
}

/* ---- Samples ---- */

static size_t count_samples(imgpipe_shape shape)
{
    return shape_pixels(shape) * format_channels(shape.format);
}

/* Exact for bytes. Text takes a byte a sample or more. */
static size_t least_size(const PnmReader *reader)
{
    const imgpipe_shape shape = reader->shape;
    if (reader->is_text)
        return count_samples(shape);
    return reader->is_bitmap ? ceil_div(shape.width, 8) * shape.height : shape_size(shape);
}

static imgpipe_status take_sample(PnmReader *reader, int *sample)
{
    if (reader->is_text)
        return reader->is_bitmap ? take_digit(reader, sample) : take_number(reader, sample);
    *sample = *reader->at++;
    if (reader->maxval > UINT8_MAX)
        *sample = *sample << 8 | *reader->at++;
    return IMGPIPE_OK;
}

static imgpipe_status read_samples(PnmReader *reader, void *pixels)
{
    const uint32_t maxval = reader->maxval, full = format_max(reader->shape.format);
    const size_t count = count_samples(reader->shape);
    for (size_t i = 0; i < count; i++) {
        int sample;
        TRY(take_sample(reader, &sample));
        if (sample > reader->maxval)
            return refuse("a sample is %d, which is above its maxval of %d", sample,
                          reader->maxval);
        const uint32_t level = reader->is_bitmap ? !sample : sample; /* a bitmap's 1 is ink */
        const uint32_t scaled = maxval == full ? level : (level * full + maxval / 2) / maxval;
        if (full > UINT8_MAX)
            ((uint16_t *)pixels)[i] = (uint16_t)scaled;
        else
            ((uint8_t *)pixels)[i] = (uint8_t)scaled;
    }
    return IMGPIPE_OK;
}

static void read_bits(PnmReader *reader, uint8_t *pixels)
{
    const int width = reader->shape.width;
    for (int y = 0; y < reader->shape.height; y++, reader->at += ceil_div(width, 8))
        for (int x = 0; x < width; x++)
            *pixels++ = reader->at[x / 8] & 0x80 >> x % 8 ? 0 : 255;
}

static imgpipe_status decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    (void)page;
    PnmReader reader;
    TRY(read_header(&reader, probe));
    if (least_size(&reader) > (size_t)(reader.end - reader.at))
        return refuse(CUT_SHORT);
    TRY(image_reset(image, reader.shape));
    image->is_mask = reader.is_bitmap;
    remarks->stored_max = reader.maxval;
    if (!reader.is_text && reader.is_bitmap) {
        read_bits(&reader, image->pixels.data);
    } else if (!reader.is_text && reader.maxval == UINT8_MAX) {
        memcpy(image->pixels.data, reader.at, image->pixels.size);
        reader.at += image->pixels.size;
    } else {
        TRY(read_samples(&reader, image->pixels.data));
    }
    while (take_separator(&reader))
        continue;
    remarks->is_partial = reader.at < reader.end;
    if (remarks->is_partial)
        warnings_add(&remarks->warnings, "what follows the first image was not read");
    return IMGPIPE_OK;
}

/* ---- Writing ---- */

/* A mask is a PGM too: its output may keep a name that ends in .pgm or .ppm. */
static imgpipe_status encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    (void)encoding;
    const imgpipe_shape shape = image->view.shape;
    TRY(buffer_printf(bytes, "P%d\n%d %d\n%d\n", format_channels(shape.format) == 1 ? 5 : 6,
                      shape.width, shape.height, format_max(shape.format)));
    if (!format_is_16bit(shape.format))
        return buffer_append(bytes, image->view.data, shape_size(shape));
    TRY(buffer_reserve(bytes, shape_size(shape)));
    const uint16_t *samples = image->view.data;
    uint8_t *to = bytes->data + bytes->size;
    for (size_t i = 0; i < count_samples(shape); i++) {
        *to++ = (uint8_t)(samples[i] >> 8);
        *to++ = (uint8_t)samples[i];
    }
    bytes->size += shape_size(shape);
    return IMGPIPE_OK;
}

const Codec pnm_codec = {
    .name = "pnm",
    .reads = 1U << FILE_PNM,
    .writes = 1U << FILE_PNM,
    .inspect = inspect,
    .decode = decode,
    .layout = format_as_rgb,
    .encode = encode,
};
