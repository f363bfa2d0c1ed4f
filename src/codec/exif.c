/* libexif can't tell where a value lies, and saving through it moves the maker's notes. */
#include "src/codec/exif.h"

#include <math.h>
#include <string.h>
#include <tiff.h>

#include "src/codec/ifd.h"
#include "src/codec/jpeg/segments.h"

enum { HEADER_SIZE = 8 };
enum { ENTRY_TYPE = 2, ENTRY_COUNT = 4, ENTRY_VALUE = 8 };
enum { TAG_RULES = 1, TAG_RELATED_WIDTH = 0x1001 }; /* of interoperability */

/* ---- Fields ---- */

static size_t first_directory(const IfdFile *in)
{
    const Buffer *exif = in->bytes;
    const bool has_order =
        exif->size >= HEADER_SIZE && (!memcmp(exif->data, "II", 2) || !memcmp(exif->data, "MM", 2));
    return has_order ? ifd_first(in) : 0;
}

static size_t find(const IfdFile *in, size_t directory, unsigned tag)
{
    return directory < HEADER_SIZE ? 0 : ifd_seek(in, directory, tag);
}

/* Cameras give wrong types and counts, so integers are read more leniently than by ifd_number. */
static size_t integer_width(const IfdFile *in, size_t entry)
{
    const uint32_t type = ifd_get(in, entry + ENTRY_TYPE, 2);
    return type == TIFF_LONG || type == TIFF_IFD ? 4 : 2;
}

static uint32_t integer_at(const IfdFile *in, size_t entry, size_t index)
{
    if (!entry)
        return 0;
    const size_t width = integer_width(in, entry), field = entry + ENTRY_VALUE;
    const bool is_inline = ifd_get(in, entry + ENTRY_COUNT, 4) * width <= 4;
    return ifd_get(in, (is_inline ? field : ifd_get(in, field, 4)) + index * width, width);
}

static uint32_t integer(const IfdFile *in, size_t directory, unsigned tag)
{
    return integer_at(in, find(in, directory, tag), 0);
}

static double real(const IfdFile *in, size_t directory, unsigned tag)
{
    const size_t entry = find(in, directory, tag);
    const uint32_t type = entry ? ifd_get(in, entry + ENTRY_TYPE, 2) : 0;
    if (type != TIFF_RATIONAL)
        return type == TIFF_SHORT || type == TIFF_LONG ? integer_at(in, entry, 0) : 0;
    const uint64_t at = ifd_get(in, entry + ENTRY_VALUE, 4);
    const uint32_t denominator = ifd_get(in, at + 4, 4);
    return denominator ? (double)ifd_get(in, at, 4) / denominator : 0;
}

static void set_integer(const IfdFile *in, size_t directory, unsigned tag, uint32_t value)
{
    const size_t entry = find(in, directory, tag);
    if (!entry)
        return;
    const size_t width = value > UINT16_MAX ? 4 : integer_width(in, entry);
    ifd_put(in, entry + ENTRY_TYPE, 2, width == 4 ? TIFF_LONG : TIFF_SHORT);
    ifd_put(in, entry + ENTRY_COUNT, 4, 1);
    ifd_put(in, entry + ENTRY_VALUE, width, value);
}

/* ---- What they mean ---- */

size_t exif_prefix_size(const uint8_t *bytes, size_t size)
{
    enum { SIZE = sizeof(JPEG_EXIF_PREFIX) };
    return size > SIZE && !memcmp(bytes, JPEG_EXIF_PREFIX, SIZE - 1) ? SIZE : 0;
}

int exif_orientation(const uint8_t *exif, size_t size)
{
    const Buffer bytes = {(uint8_t *)exif, size, 0};
    const IfdFile file = ifd_classic_file(&bytes);
    const uint32_t value = integer(&file, first_directory(&file), TIFFTAG_ORIENTATION);
    return value >= 1 && value <= 8 ? (int)value : 1;
}

void exif_resolution(const Buffer *exif, double *x_dpi, double *y_dpi)
{
    const IfdFile file = ifd_classic_file(exif), *in = &file;

    const size_t first = first_directory(in);
    const uint32_t unit = integer(in, first, TIFFTAG_RESOLUTIONUNIT);
    const double x = real(in, first, TIFFTAG_XRESOLUTION), y = real(in, first, TIFFTAG_YRESOLUTION);
    if (x > 0 && y > 0 && (!unit || unit == RESUNIT_INCH || unit == RESUNIT_CENTIMETER)) {
        *x_dpi = unit == RESUNIT_CENTIMETER ? x * 2.54 : x;
        *y_dpi = unit == RESUNIT_CENTIMETER ? y * 2.54 : y;
    }
}

void exif_mark_upright(Buffer *exif)
{
    const IfdFile file = ifd_classic_file(exif), *in = &file;
    set_integer(in, first_directory(in), TIFFTAG_ORIENTATION, 1);
}

/* Cameras mark Adobe RGB as an uncalibrated space under the rules "R03". sRGB's are "R98". */
void exif_mark_srgb(Buffer *exif)
{
    enum { SRGB = 1 };
    const IfdFile file = ifd_classic_file(exif), *in = &file;
    const size_t photo = integer(in, first_directory(in), TIFFTAG_EXIFIFD);
    set_integer(in, photo, EXIFTAG_COLORSPACE, SRGB);
    const size_t rules = find(in, integer(in, photo, TIFFTAG_INTEROPERABILITYIFD), TAG_RULES);
    if (rules && rules + ENTRY_VALUE + 4 <= exif->size &&
        !memcmp(exif->data + rules + ENTRY_VALUE, "R03", 4))
        memcpy(exif->data + rules + ENTRY_VALUE, "R98", 4);
}

void exif_set_size(Buffer *exif, int width, int height)
{
    const IfdFile file = ifd_classic_file(exif), *in = &file;
    const size_t first = first_directory(in), photo = integer(in, first, TIFFTAG_EXIFIFD);
    const size_t related = integer(in, photo, TIFFTAG_INTEROPERABILITYIFD);
    for (unsigned axis = 0; axis < 2; axis++) { /* each height's tag follows its width's */
        const uint32_t side = (uint32_t)(axis ? height : width);
        set_integer(in, first, TIFFTAG_IMAGEWIDTH + axis, side);
        set_integer(in, photo, EXIFTAG_PIXELXDIMENSION + axis, side);
        set_integer(in, related, TAG_RELATED_WIDTH + axis, side);
    }
}

void exif_set_resolution(Buffer *exif, double x_dpi, double y_dpi)
{
    enum { PARTS = 1000 };
    const IfdFile file = ifd_classic_file(exif), *in = &file;
    const size_t first = first_directory(in);
    set_integer(in, first, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    for (unsigned axis = 0; axis < 2; axis++) {
        const double dpi = fmin(axis ? y_dpi : x_dpi, (double)INT32_MAX / PARTS);
        const size_t entry = find(in, first, TIFFTAG_XRESOLUTION + axis);
        const uint64_t at = ifd_get(in, entry + ENTRY_VALUE, 4);
        if (entry && ifd_get(in, entry + ENTRY_TYPE, 2) == TIFF_RATIONAL && at >= HEADER_SIZE &&
            ifd_holds(in, at, 8)) {
            ifd_put(in, at, 4, (uint64_t)lround(dpi * PARTS));
            ifd_put(in, at + 4, 4, PARTS);
        } else {
            set_integer(in, first, TIFFTAG_XRESOLUTION + axis, (uint32_t)lround(dpi));
        }
    }
}

/* ---- Thumbnails ---- */

/* Returns how many bytes of the range were there. Those at the end are cut off. */
static size_t erase(Buffer *exif, size_t at, size_t size)
{
    if (at < HEADER_SIZE || at >= exif->size)
        return 0;
    size = size_min(size, exif->size - at);
    memset(exif->data + at, 0, size);
    if (at + size == exif->size)
        exif->size = at;
    return size;
}

static void erase_listed(Buffer *exif, size_t directory)
{
    const IfdFile file = ifd_classic_file(exif), *in = &file;
    /* Editors leave stale offsets, which may lead into other fields. */
    const size_t jpeg = integer(in, directory, TIFFTAG_JPEGIFOFFSET);
    if (ifd_get(in, jpeg, 1) == 0xff && ifd_get(in, jpeg + 1, 1) == 0xd8)
        erase(exif, jpeg, integer(in, directory, TIFFTAG_JPEGIFBYTECOUNT));

    const size_t offsets = find(in, directory, TIFFTAG_STRIPOFFSETS);
    const size_t sizes = find(in, directory, TIFFTAG_STRIPBYTECOUNTS), whole = exif->size;
    const size_t count = offsets ? size_min(ifd_get(in, offsets + ENTRY_COUNT, 4), whole) : 0;
    for (size_t i = 0, erased = 0; i < count && erased < whole; i++)
        erased += erase(exif, integer_at(in, offsets, i), integer_at(in, sizes, i));
}

/* The offset of the first scan, if a JPEG's segments lead from `at` to one; or 0. */
static size_t find_scan(const Buffer *exif, size_t at)
{
    enum { MOST_SEGMENTS = 32 };
    for (int i = 0; i < MOST_SEGMENTS && at + 4 <= exif->size && exif->data[at] == 0xff; i++) {
        if (exif->data[at + 1] == JPEG_MARKER_SOS)
            return at;
        at += 2 + (size_t)load_be16(exif->data + at + 2);
    }
    return 0;
}

static void erase_jpegs(Buffer *exif)
{
    for (size_t at = HEADER_SIZE; at < exif->size; at++) {
        const uint8_t *start = memmem(exif->data + at, exif->size - at, "\xff\xd8\xff", 3);
        if (!start)
            return;
        at = (size_t)(start - exif->data);
        const size_t scan = find_scan(exif, at + 2);
        if (!scan)
            continue;
        const uint8_t *end = memmem(exif->data + scan, exif->size - scan, "\xff\xd9", 2);
        erase(exif, at, end ? (size_t)(end + 2 - start) : SIZE_MAX);
    }
}

void exif_erase_thumbnails(Buffer *exif)
{
    const IfdFile file = ifd_classic_file(exif), *in = &file;
    const size_t first = first_directory(in), link = ifd_link(in, first);
    const size_t second = first >= HEADER_SIZE ? ifd_get(in, link, 4) : 0;
    if (second)
        ifd_put(in, link, 4, 0);
    if (second != first)
        erase_listed(exif, second);
    erase_jpegs(exif);
}
