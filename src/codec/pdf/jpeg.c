/* In a PDF a JPEG's own metadata counts for nothing, so it is changed on the way in and out. */
#include <endian.h>
#include <math.h>
#include <string.h>

#include "src/codec/exif.h"
#include "src/codec/pdf/image.h"

enum { SOF0 = 0xc0, SOF15 = 0xcf, APP0 = 0xe0, APP1, APP2, APP14 = 0xee, SOS = 0xda };
enum { MARKER_SIZE = 2, SEGMENT_HEADER = 4, MAX_SEGMENT = 65533 };

/* Steps over fill bytes. 0 where the segments end, or something else begins. */
static size_t segment_size(const Buffer *jpeg, size_t *at)
{
    const uint8_t *bytes = jpeg->data;
    while (*at + 1 < jpeg->size && bytes[*at] == 0xff && bytes[*at + 1] == 0xff)
        ++*at;
    if (*at + SEGMENT_HEADER > jpeg->size || bytes[*at] != 0xff || bytes[*at + 1] < SOF0 ||
        (bytes[*at + 1] >= 0xd0 && bytes[*at + 1] <= SOS))
        return 0;
    const size_t size = MARKER_SIZE + (size_t)(bytes[*at + 2] << 8 | bytes[*at + 3]);
    return size >= SEGMENT_HEADER && size <= jpeg->size - *at ? size : 0;
}

void pdf_jpeg_reconcile(Buffer *jpeg, PdfImage *image)
{
    for (size_t at = MARKER_SIZE, size; (size = segment_size(jpeg, &at)); at += size) {
        uint8_t *frame = jpeg->data + at;
        const bool is_frame = frame[1] <= SOF15 && (frame[1] == SOF0 || frame[1] % 4);
        if (!is_frame || size < 10)
            continue;
        if (!frame[5] && !frame[6]) { /* a scanner has left it to a DNL marker */
            frame[5] = (uint8_t)(image->height >> 8);
            frame[6] = (uint8_t)image->height;
        }
        image->height = imax(frame[5] << 8 | frame[6], 1);
        image->width = imax(frame[7] << 8 | frame[8], 1);
        if (!image->palette_size && (frame[9] == 1 || frame[9] == 3 || frame[9] == 4))
            image->components = frame[9];
        return;
    }
}

/* JFIF's and Adobe's segments tell how the colours are coded, so they stay. */
static imgpipe_status append_body(const Buffer *jpeg, Buffer *to)
{
    enum { JFIF_UNIT = 11 };
    size_t at = MARKER_SIZE;
    for (size_t size; (size = segment_size(jpeg, &at)); at += size) {
        const uint8_t *segment = jpeg->data + at;
        const bool is_jfif =
            segment[1] == APP0 && size > JFIF_UNIT && !memcmp(segment + 4, "JFIF", 5);
        if (segment[1] < APP0 || segment[1] == APP14 || is_jfif)
            TRY(buffer_append(to, segment, size));
        if (is_jfif)
            to->data[to->size - size + JFIF_UNIT] = 0;
    }
    return buffer_append(to, jpeg->data + at, jpeg->size - at);
}

imgpipe_status pdf_jpeg_strip(const Buffer *jpeg, Buffer *to)
{
    TRY(buffer_append(to, jpeg->data, MARKER_SIZE));
    return append_body(jpeg, to);
}

static imgpipe_status append_segment(Buffer *to, uint8_t marker, const void *prefix,
                                     size_t prefix_size, const void *bytes, size_t size)
{
    const size_t length = MARKER_SIZE + prefix_size + size;
    TRY(buffer_append(to, (uint8_t[]){0xff, marker, (uint8_t)(length >> 8), (uint8_t)length},
                      SEGMENT_HEADER));
    TRY(buffer_append(to, prefix, prefix_size));
    return buffer_append(to, bytes, size);
}

/* Unlike JFIF, Exif can give a resolution that is no whole number. */
static imgpipe_status append_exif(const PdfImage *image, Buffer *to)
{
    enum { SHORT = 3, RATIONAL = 5, VALUES = 50, PARTS = 10000 };
    const uint32_t x = (uint32_t)lround(image->x_dpi * PARTS);
    const uint32_t y = (uint32_t)lround(image->y_dpi * PARTS);
    /* clang-format off */
    uint16_t words[] = {0x4d4d, 42, 0, 8, 3,
                        0x112, SHORT, 0, 1, (uint16_t)image->orientation, 0,
                        0x11a, RATIONAL, 0, 1, 0, VALUES,
                        0x11b, RATIONAL, 0, 1, 0, VALUES + 8,
                        0, 0,
                        x >> 16, (uint16_t)x, 0, PARTS, y >> 16, (uint16_t)y, 0, PARTS};
    /* clang-format on */
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = htobe16(words[i]);
    return append_segment(to, APP1, JPEG_EXIF_PREFIX, sizeof(JPEG_EXIF_PREFIX), words,
                          sizeof(words));
}

imgpipe_status pdf_jpeg_dress(const PdfPage *page, Buffer *to)
{
    uint8_t prefix[] = "ICC_PROFILE\0\0"; /* and then which segment of how many */
    const size_t most = MAX_SEGMENT - sizeof(prefix), size = page->profile.size;
    TRY(buffer_append(to, page->data.data, MARKER_SIZE));
    TRY(append_exif(page->image, to));
    prefix[sizeof(prefix) - 1] = (uint8_t)ceil_div(size, most);
    for (size_t at = 0; at < size; at += most) {
        prefix[sizeof(prefix) - 2]++;
        TRY(append_segment(to, APP2, prefix, sizeof(prefix), page->profile.data + at,
                           size_min(most, size - at)));
    }
    return append_body(&page->data, to);
}
