/* Carries Exif between a TIFF's page and the bytes that other formats keep it in. */
#include <string.h>

#include "src/codec/ifd.h"
#include "src/codec/tiff/directory.h"
#include "src/codec/tiff/tiff.h"

const uint16_t TIFF_TEXT_TAGS[TIFF_TEXT_TAG_COUNT] = {
    TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,   TIFFTAG_MODEL,    TIFFTAG_SOFTWARE,
    TIFFTAG_DATETIME,         TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT};

typedef struct ExifCopy {
    IfdFile from, to;
    Buffer *bytes; /* of `to` */
    size_t budget; /* for more values; entries that exceed it are left out */
} ExifCopy;

/* Zeros, at an even offset. */
static imgpipe_status add_space(Buffer *bytes, size_t size, uint64_t *at)
{
    *at = round_up(bytes->size, 2);
    size += *at - bytes->size;
    TRY(buffer_reserve(bytes, size));
    memset(bytes->data + bytes->size, 0, size);
    bytes->size += size;
    return IMGPIPE_OK;
}

static imgpipe_status add_directory(ExifCopy *copy, size_t entries, uint64_t *directory)
{
    return add_space(copy->bytes, ifd_entry_offset(&copy->to, 0, entries) + copy->to.word,
                     directory);
}

/* Gives the offset of the new entry's last field, which holds its values or their offset. */
static uint64_t add_entry(const IfdFile *to, uint64_t directory, IfdEntry entry)
{
    const size_t index = ifd_count(to, directory);
    const uint64_t at = ifd_entry_offset(to, directory, index);
    ifd_put(to, directory, to->count_size, index + 1);
    ifd_put(to, at, 2, entry.tag);
    ifd_put(to, at + 2, 2, entry.type);
    ifd_put(to, at + 4, to->word, entry.count);
    return at + 4 + to->word;
}

static imgpipe_status copy_entry(ExifCopy *copy, IfdEntry entry, uint64_t directory)
{
    if (!entry.size || entry.size > copy->budget || !ifd_holds(&copy->from, entry.at, entry.size) ||
        entry.type > TIFF_DOUBLE || entry.tag == TIFFTAG_INTEROPERABILITYIFD)
        return IMGPIPE_OK;
    copy->budget -= entry.size;
    const uint64_t field = add_entry(&copy->to, directory, entry);
    uint64_t at = field;
    if (entry.size > copy->to.word) {
        TRY(add_space(copy->bytes, entry.size, &at));
        ifd_put(&copy->to, field, copy->to.word, at);
    }
    const bool is_fraction = entry.type == TIFF_RATIONAL || entry.type == TIFF_SRATIONAL;
    const size_t step = is_fraction ? 4 : (size_t)TIFFDataWidth(entry.type);
    for (size_t i = 0; i < entry.size; i += step)
        ifd_put(&copy->to, at + i, step, ifd_get(&copy->from, entry.at + i, step));
    return IMGPIPE_OK;
}

static imgpipe_status copy_subdirectory(ExifCopy *copy, uint64_t parent, unsigned tag,
                                        uint64_t *offset)
{
    enum { MOST_ENTRIES = 200 }; /* Exif defines fewer */
    const uint64_t from = ifd_number(&copy->from, ifd_find(&copy->from, parent, tag));
    const size_t count = size_min(ifd_count(&copy->from, from), MOST_ENTRIES);
    *offset = 0;
    if (count)
        TRY(add_directory(copy, count, offset));
    for (size_t i = 0; i < count; i++)
        TRY(copy_entry(copy, ifd_entry(&copy->from, from, i), *offset));
    return IMGPIPE_OK;
}

imgpipe_status tiff_extract_exif(const Buffer *file, uint64_t directory, Buffer *exif)
{
    enum { MOST_IN_A_JPEG = 60000 };
    static const uint16_t links[] = {TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD};
    TRY(buffer_append(exif, "II*\0\x08\0\0\0", 8));
    ExifCopy copy = {ifd_file(file), ifd_file(exif), exif, MOST_IN_A_JPEG};
    uint64_t first, offset;
    TRY(add_directory(&copy, TIFF_TEXT_TAG_COUNT + COUNT_OF(links), &first));
    for (size_t i = 0; i < TIFF_TEXT_TAG_COUNT; i++)
        TRY(copy_entry(&copy, ifd_find(&copy.from, directory, TIFF_TEXT_TAGS[i]), first));
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        TRY(copy_subdirectory(&copy, directory, links[i], &offset));
        const IfdEntry link = {.tag = links[i], .type = TIFF_LONG, .count = 1};
        if (offset)
            ifd_put(&copy.to, add_entry(&copy.to, first, link), 4, offset);
    }
    if (!ifd_count(&copy.to, first))
        exif->size = 0;
    return IMGPIPE_OK;
}

const char *tiff_exif_text(const Buffer *exif, unsigned tag)
{
    const IfdFile in = ifd_file(exif);
    const IfdEntry entry = ifd_find(&in, ifd_first(&in), tag);
    return entry.type == TIFF_ASCII && memchr(exif->data + entry.at, 0, entry.size)
               ? (const char *)exif->data + entry.at
               : NULL;
}

imgpipe_status tiff_embed_exif(Buffer *file, const Buffer *exif, unsigned tag, uint64_t *offset)
{
    ExifCopy copy = {ifd_file(exif), ifd_file(file), file, exif->size};
    return copy_subdirectory(&copy, ifd_first(&copy.from), tag, offset);
}
