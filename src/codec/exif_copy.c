/* New Exif from old. What is not copied is gone, even if no entry led to it. */
#include <string.h>
#include <tiff.h>

#include "src/base/error.h"
#include "src/codec/exif.h"
#include "src/codec/ifd_copy.h"

enum { HEADER_SIZE = 8, FIRST_DIRECTORY = 4 };

/* Any of these may hold a position, or leads to something that may, or to a picture. */
static bool is_opaque(unsigned tag)
{
    enum { PADDING = 0xea1c, MAKER_NOTE_SHIFT };
    static const uint16_t tags[] = {TIFFTAG_STRIPOFFSETS,    TIFFTAG_STRIPBYTECOUNTS,
                                    TIFFTAG_SUBIFD,          TIFFTAG_JPEGIFOFFSET,
                                    TIFFTAG_JPEGIFBYTECOUNT, TIFFTAG_XMLPACKET,
                                    TIFFTAG_PHOTOSHOP,       TIFFTAG_RICHTIFFIPTC,
                                    TIFFTAG_EXIFIFD,         TIFFTAG_GPSIFD,
                                    EXIFTAG_MAKERNOTE,       TIFFTAG_DNGPRIVATEDATA,
                                    TIFFTAG_IMAGESOURCEDATA, PADDING,
                                    MAKER_NOTE_SHIFT};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (tags[i] == tag)
            return true;
    return false;
}

/* The new directory has room for one entry more. */
static imgpipe_status copy_plain_entries(IfdCopy *copy, uint64_t from, uint64_t *to)
{
    const size_t count = size_min(ifd_count(&copy->from, from), IFD_MOST_COPIED);
    TRY(ifd_add_directory(copy, count + 1, to));
    for (size_t i = 0; i < count; i++) {
        const IfdEntry entry = ifd_entry(&copy->from, from, i);
        if (!is_opaque(entry.tag))
            TRY(ifd_copy_entry(copy, entry, *to));
    }
    return IMGPIPE_OK;
}

static imgpipe_status copy_all_but_gps(IfdCopy *copy, uint64_t from, uint64_t *first)
{
    TRY(copy_plain_entries(copy, from, first));
    const uint64_t photo = ifd_number(&copy->from, ifd_find(&copy->from, from, TIFFTAG_EXIFIFD));
    if (!ifd_count(&copy->from, photo))
        return IMGPIPE_OK;
    uint64_t second;
    TRY(copy_plain_entries(copy, photo, &second));
    ifd_add_entry(&copy->to, *first, (IfdEntry){TIFFTAG_EXIFIFD, TIFF_LONG, .count = 1}, second);
    return ifd_copy_link(copy, photo, TIFFTAG_INTEROPERABILITYIFD, second);
}

static bool has_header(const uint8_t *bytes, size_t size)
{
    return size >= HEADER_SIZE && (!memcmp(bytes, "II*\0", 4) || !memcmp(bytes, "MM\0*", 4));
}

imgpipe_status exif_take(const uint8_t *bytes, size_t size, Buffer *exif)
{
    size_t at = 0;
    while (at < size && !has_header(bytes + at, size - at))
        at++;
    return at < size ? buffer_append(exif, bytes + at, size - at) : IMGPIPE_OK;
}

imgpipe_status exif_copy_part(const Buffer *exif, ExifPart part, Buffer *to)
{
    const IfdFile in = ifd_classic_file(exif);
    const uint64_t from = ifd_first(&in);
    if (!has_header(exif->data, exif->size) || !ifd_holds(&in, from, in.count_size))
        return fail(IMGPIPE_ERROR_DAMAGED, "it is damaged");
    TRY(buffer_append(to, exif->data, HEADER_SIZE));
    IfdCopy copy = {in, ifd_classic_file(to), to, exif->size};
    uint64_t first;
    if (part == EXIF_GPS) {
        TRY(ifd_add_directory(&copy, 1, &first));
        TRY(ifd_copy_link(&copy, from, TIFFTAG_GPSIFD, first));
    } else {
        TRY(copy_all_but_gps(&copy, from, &first));
    }
    ifd_put(&copy.to, FIRST_DIRECTORY, 4, first);
    if (!ifd_count(&copy.to, first))
        to->size = 0;
    return IMGPIPE_OK;
}

/* The first directory moves to the end, to grow there. All values stay where they are. */
imgpipe_status exif_add_resolution(Buffer *exif)
{
    enum { RATIONAL_SIZE = 8 };
    static const IfdEntry wanted[] = {{TIFFTAG_XRESOLUTION, TIFF_RATIONAL, .count = 1},
                                      {TIFFTAG_YRESOLUTION, TIFF_RATIONAL, .count = 1},
                                      {TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, .count = 1}};
    if (!has_header(exif->data, exif->size)) {
        exif->size = 0;
        TRY(buffer_append(exif, "II*\0\0\0\0\0", HEADER_SIZE));
    }
    const IfdFile file = ifd_classic_file(exif);
    const uint64_t old = ifd_first(&file);
    size_t count = size_min(ifd_count(&file, old), IFD_MOST_COPIED);
    while (count && !ifd_holds(&file, old, ifd_entry_offset(&file, 0, count)))
        count--;
    uint64_t first, value;
    TRY(ifd_add_directory(&(IfdCopy){file, file, .bytes = exif}, count + COUNT_OF(wanted), &first));
    if (count)
        memcpy(exif->data + first, exif->data + old, ifd_entry_offset(&file, 0, count));
    ifd_put(&file, first, file.count_size, count);
    ifd_put(&file, FIRST_DIRECTORY, 4, first);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (ifd_seek(&file, first, wanted[i].tag))
            continue;
        value = 0;
        if (wanted[i].type == TIFF_RATIONAL)
            TRY(ifd_add_space(exif, RATIONAL_SIZE, &value));
        ifd_add_entry(&file, first, wanted[i], value);
    }
    return IMGPIPE_OK;
}
