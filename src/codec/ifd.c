#include "src/codec/ifd.h"

#include <tiffio.h>

IfdFile ifd_file(const Buffer *bytes)
{
    const IfdFile classic = ifd_classic_file(bytes);
    return ifd_get(&classic, 2, 2) == TIFF_VERSION_BIG
               ? (IfdFile){bytes, classic.big_endian, 8, 8, 20}
               : classic;
}

void ifd_put(const IfdFile *in, uint64_t at, size_t size, uint64_t value)
{
    store_number(in->bytes->data + at, size, in->big_endian, value);
}

size_t ifd_count(const IfdFile *in, uint64_t directory)
{
    return directory ? size_min(ifd_get(in, directory, in->count_size), UINT16_MAX) : 0;
}

uint64_t ifd_link(const IfdFile *in, uint64_t directory)
{
    return ifd_entry_offset(in, directory, ifd_count(in, directory));
}

static IfdEntry read_entry(const IfdFile *in, uint64_t at)
{
    const uint64_t field = at + 4 + in->word;
    IfdEntry entry = {ifd_get(in, at, 2), ifd_get(in, at + 2, 2), ifd_get(in, at + 4, in->word),
                      field, 0};
    entry.size = size_min(entry.count, UINT64_MAX / 8) *
                 (entry.type == IFD_UTF8 ? 1 : TIFFDataWidth(entry.type));
    if (entry.size > in->word)
        entry.at = ifd_get(in, field, in->word);
    return entry;
}

IfdEntry ifd_entry(const IfdFile *in, uint64_t directory, size_t index)
{
    return read_entry(in, ifd_entry_offset(in, directory, index));
}

uint64_t ifd_seek(const IfdFile *in, uint64_t directory, unsigned tag)
{
    for (size_t i = 0, count = ifd_count(in, directory); i < count; i++) {
        const uint64_t at = ifd_entry_offset(in, directory, i);
        if (!ifd_holds(in, at, in->entry_size))
            break;
        if (ifd_get(in, at, 2) == tag)
            return at;
    }
    return 0;
}

IfdEntry ifd_find(const IfdFile *in, uint64_t directory, unsigned tag)
{
    const uint64_t at = ifd_seek(in, directory, tag);
    const IfdEntry entry = read_entry(in, at);
    return at && ifd_holds(in, entry.at, entry.size) ? entry : (IfdEntry){0};
}

uint64_t ifd_number(const IfdFile *in, IfdEntry entry)
{
    return entry.count == 1 ? ifd_get(in, entry.at, entry.size) : 0;
}
