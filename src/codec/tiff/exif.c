/* Carries Exif between a TIFF's page and the bytes that other formats keep it in. */
#include <string.h>

#include "src/codec/ifd_copy.h"
#include "src/codec/tiff/directory.h"
#include "src/codec/tiff/tiff.h"

const uint16_t TIFF_TEXT_TAGS[TIFF_TEXT_TAG_COUNT] = {
    TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,   TIFFTAG_MODEL,    TIFFTAG_SOFTWARE,
    TIFFTAG_DATETIME,         TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT};

imgpipe_status tiff_extract_exif(const Buffer *file, uint64_t directory, Buffer *exif)
{
    enum { MOST_IN_A_JPEG = 60000 };
    static const uint16_t links[] = {TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD};
    TRY(buffer_append(exif, "II*\0\x08\0\0\0", 8));
    IfdCopy copy = {ifd_file(file), ifd_file(exif), exif, MOST_IN_A_JPEG};
    uint64_t first;
    TRY(ifd_add_directory(&copy, TIFF_TEXT_TAG_COUNT + COUNT_OF(links), &first));
    for (size_t i = 0; i < TIFF_TEXT_TAG_COUNT; i++)
        TRY(ifd_copy_entry(&copy, ifd_find(&copy.from, directory, TIFF_TEXT_TAGS[i]), first));
    for (size_t i = 0; i < COUNT_OF(links); i++)
        TRY(ifd_copy_link(&copy, directory, links[i], first));
    if (!ifd_count(&copy.to, first))
        exif->size = 0;
    return IMGPIPE_OK;
}

imgpipe_status tiff_extract_bytes(const Buffer *file, uint64_t directory, unsigned tag, Buffer *to)
{
    const IfdFile in = ifd_file(file);
    const IfdEntry entry = ifd_find(&in, directory, tag);
    return buffer_append(to, file->data + entry.at, entry.size);
}

const char *tiff_exif_text(const Buffer *exif, unsigned tag)
{
    const IfdFile in = ifd_file(exif);
    const IfdEntry entry = ifd_find(&in, ifd_first(&in), tag);
    return (entry.type == TIFF_ASCII || entry.type == IFD_UTF8) &&
                   memchr(exif->data + entry.at, 0, entry.size)
               ? (const char *)exif->data + entry.at
               : NULL;
}

imgpipe_status tiff_embed_exif(Buffer *file, const Buffer *exif, unsigned tag, uint64_t *offset)
{
    IfdCopy copy = {ifd_file(exif), ifd_file(file), file, exif->size};
    return ifd_copy_subdirectory(&copy, ifd_first(&copy.from), tag, offset);
}
