#include "src/codec/exif.h"

#include <libexif/exif-tag.h>
#include <libexif/exif-utils.h>
#include <stdbool.h>
#include <string.h>

enum { TIFF_HEADER_SIZE = 8, ENTRY_SIZE = 12 };

typedef struct Field {
    size_t offset; /* of its value; 0 if there is no such field */
    ExifByteOrder order;
    bool is_long;
} Field;

/*
 * libexif's own loader can't tell where a value lies, and saving through it moves the maker's
 * notes, which hold offsets. So the first directory is searched here, and changed in place.
 */
static Field find_orientation(const uint8_t *exif, size_t size)
{
    if (size < TIFF_HEADER_SIZE || (memcmp(exif, "II", 2) != 0 && memcmp(exif, "MM", 2) != 0))
        return (Field){0};
    const ExifByteOrder order = *exif == 'I' ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA;
    size_t at = exif_get_long(exif + 4, order);
    int entries = at <= size - 2 ? exif_get_short(exif + at, order) : 0;
    for (at += 2; entries && size - at >= ENTRY_SIZE; entries--, at += ENTRY_SIZE)
        if (exif_get_short(exif + at, order) == EXIF_TAG_ORIENTATION)
            return (Field){at + 8, order, exif_get_short(exif + at + 2, order) == EXIF_FORMAT_LONG};
    return (Field){0};
}

int exif_orientation(const uint8_t *exif, size_t size)
{
    const Field field = find_orientation(exif, size);
    const uint32_t value = !field.offset   ? 1
                           : field.is_long ? exif_get_long(exif + field.offset, field.order)
                                           : exif_get_short(exif + field.offset, field.order);
    return value >= 1 && value <= 8 ? (int)value : 1;
}

void exif_mark_upright(Buffer *exif)
{
    const Field field = find_orientation(exif->data, exif->size);
    if (field.offset && field.is_long)
        exif_set_long(exif->data + field.offset, field.order, 1);
    else if (field.offset)
        exif_set_short(exif->data + field.offset, field.order, 1);
}
