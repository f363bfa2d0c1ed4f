/* libexif can't tell where a value lies, and saving through it moves the maker's notes. */
#include "src/codec/exif.h"

#include <string.h>

#include "src/base/common.h"
#include "src/codec/probe.h"

enum { HEADER_SIZE = 8, FIRST_LINK = 4, COUNT_SIZE = 2 };
enum { ENTRY_TYPE = 2, ENTRY_COUNT = 4, ENTRY_VALUE = 8, ENTRY_SIZE = 12 };
enum { SHORT = 3, LONG, RATIONAL, DIRECTORY = 13 };
enum {
    TAG_WIDTH = 0x100,
    TAG_STRIP_OFFSETS = 0x111,
    TAG_ORIENTATION = 0x112,
    TAG_STRIP_SIZES = 0x117,
    TAG_X_RESOLUTION = 0x11a,
    TAG_Y_RESOLUTION = 0x11b,
    TAG_RESOLUTION_UNIT = 0x128,
    TAG_JPEG_OFFSET = 0x201,
    TAG_JPEG_SIZE = 0x202,
    TAG_RELATED_WIDTH = 0x1001,
    TAG_EXIF = 0x8769,
    TAG_PIXEL_WIDTH = 0xa002,
    TAG_INTEROPERABILITY = 0xa005,
};

/* ---- Fields ---- */

/* 0 if it lies outside. */
static uint32_t get(const Buffer *exif, uint64_t at, size_t width)
{
    const Probe bytes = {.bytes = exif->data, .size = exif->size};
    return (uint32_t)probe_field(&bytes, at, width, exif->size && *exif->data == 'M');
}

static void put(Buffer *exif, size_t at, size_t width, uint32_t value)
{
    const bool big_endian = *exif->data == 'M';
    for (size_t i = 0; i < width; i++, value >>= 8)
        exif->data[at + (big_endian ? width - 1 - i : i)] = (uint8_t)value;
}

/* Directories and entries are known by their offsets, and 0 stands for none. */
static size_t first_directory(const Buffer *exif)
{
    const bool has_order =
        exif->size >= HEADER_SIZE && (!memcmp(exif->data, "II", 2) || !memcmp(exif->data, "MM", 2));
    return has_order ? get(exif, FIRST_LINK, 4) : 0;
}

/* Where the offset of the next directory lies. */
static size_t link_of(const Buffer *exif, size_t directory)
{
    return directory + COUNT_SIZE + (size_t)get(exif, directory, COUNT_SIZE) * ENTRY_SIZE;
}

static size_t find(const Buffer *exif, size_t directory, unsigned tag)
{
    if (directory < HEADER_SIZE)
        return 0;
    const size_t end = size_min(link_of(exif, directory), exif->size);
    for (size_t entry = directory + COUNT_SIZE; entry + ENTRY_SIZE <= end; entry += ENTRY_SIZE)
        if (get(exif, entry, 2) == tag)
            return entry;
    return 0;
}

static size_t integer_width(const Buffer *exif, size_t entry)
{
    const uint32_t type = get(exif, entry + ENTRY_TYPE, 2);
    return type == LONG || type == DIRECTORY ? 4 : 2;
}

static uint32_t integer_at(const Buffer *exif, size_t entry, size_t index)
{
    if (!entry)
        return 0;
    const size_t width = integer_width(exif, entry), field = entry + ENTRY_VALUE;
    const bool is_inline = get(exif, entry + ENTRY_COUNT, 4) * width <= 4;
    return get(exif, (is_inline ? field : get(exif, field, 4)) + index * width, width);
}

static uint32_t integer(const Buffer *exif, size_t directory, unsigned tag)
{
    return integer_at(exif, find(exif, directory, tag), 0);
}

static double real(const Buffer *exif, size_t directory, unsigned tag)
{
    const size_t entry = find(exif, directory, tag);
    const uint32_t type = entry ? get(exif, entry + ENTRY_TYPE, 2) : 0;
    if (type != RATIONAL)
        return type == SHORT || type == LONG ? integer_at(exif, entry, 0) : 0;
    const uint64_t at = get(exif, entry + ENTRY_VALUE, 4);
    const uint32_t denominator = get(exif, at + 4, 4);
    return denominator ? (double)get(exif, at, 4) / denominator : 0;
}

static void set_integer(Buffer *exif, size_t directory, unsigned tag, uint32_t value)
{
    const size_t entry = find(exif, directory, tag);
    if (!entry)
        return;
    const size_t width = value > UINT16_MAX ? 4 : integer_width(exif, entry);
    put(exif, entry + ENTRY_TYPE, 2, width == 4 ? LONG : SHORT);
    put(exif, entry + ENTRY_COUNT, 4, 1);
    put(exif, entry + ENTRY_VALUE, width, value);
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
    const uint32_t value = integer(&bytes, first_directory(&bytes), TAG_ORIENTATION);
    return value >= 1 && value <= 8 ? (int)value : 1;
}

void exif_resolution(const Buffer *exif, double *x_dpi, double *y_dpi)
{
    enum { UNSTATED, INCH = 2, CENTIMETRE };
    const size_t first = first_directory(exif);
    const uint32_t unit = integer(exif, first, TAG_RESOLUTION_UNIT);
    const double x = real(exif, first, TAG_X_RESOLUTION), y = real(exif, first, TAG_Y_RESOLUTION);
    if (x > 0 && y > 0 && (unit == UNSTATED || unit == INCH || unit == CENTIMETRE)) {
        *x_dpi = unit == CENTIMETRE ? x * 2.54 : x;
        *y_dpi = unit == CENTIMETRE ? y * 2.54 : y;
    }
}

void exif_mark_upright(Buffer *exif)
{
    set_integer(exif, first_directory(exif), TAG_ORIENTATION, 1);
}

void exif_set_size(Buffer *exif, int width, int height)
{
    const size_t first = first_directory(exif), photo = integer(exif, first, TAG_EXIF);
    const size_t related = integer(exif, photo, TAG_INTEROPERABILITY);
    for (unsigned axis = 0; axis < 2; axis++) { /* each height's tag follows its width's */
        const uint32_t side = (uint32_t)(axis ? height : width);
        set_integer(exif, first, TAG_WIDTH + axis, side);
        set_integer(exif, photo, TAG_PIXEL_WIDTH + axis, side);
        set_integer(exif, related, TAG_RELATED_WIDTH + axis, side);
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
    /* Editors leave stale offsets, which may lead into other fields. */
    const size_t jpeg = integer(exif, directory, TAG_JPEG_OFFSET);
    if (get(exif, jpeg, 1) == 0xff && get(exif, jpeg + 1, 1) == 0xd8)
        erase(exif, jpeg, integer(exif, directory, TAG_JPEG_SIZE));

    const size_t offsets = find(exif, directory, TAG_STRIP_OFFSETS);
    const size_t sizes = find(exif, directory, TAG_STRIP_SIZES), whole = exif->size;
    const size_t count = offsets ? size_min(get(exif, offsets + ENTRY_COUNT, 4), whole) : 0;
    for (size_t i = 0, erased = 0; i < count && erased < whole; i++)
        erased += erase(exif, integer_at(exif, offsets, i), integer_at(exif, sizes, i));
}

/* The offset of the first scan, if a JPEG's segments lead from `at` to one; or 0. */
static size_t find_scan(const Buffer *exif, size_t at)
{
    enum { MOST_SEGMENTS = 32, START_OF_SCAN = 0xda };
    for (int i = 0; i < MOST_SEGMENTS && at + 4 <= exif->size && exif->data[at] == 0xff; i++) {
        if (exif->data[at + 1] == START_OF_SCAN)
            return at;
        at += 2 + (size_t)(exif->data[at + 2] << 8 | exif->data[at + 3]);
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
    const size_t first = first_directory(exif), link = link_of(exif, first);
    const size_t second = first >= HEADER_SIZE ? get(exif, link, 4) : 0;
    if (second)
        put(exif, link, 4, 0);
    if (second != first)
        erase_listed(exif, second);
    erase_jpegs(exif);
}
