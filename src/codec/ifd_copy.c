#include "src/codec/ifd_copy.h"

#include <string.h>
#include <tiff.h>

#include "src/base/error.h"

imgpipe_status ifd_add_space(Buffer *bytes, size_t size, uint64_t *at)
{
    *at = round_up(bytes->size, 2);
    size += *at - bytes->size;
    TRY(buffer_reserve(bytes, size));
    memset(bytes->data + bytes->size, 0, size);
    bytes->size += size;
    return IMGPIPE_OK;
}

imgpipe_status ifd_add_directory(IfdCopy *copy, size_t entries, uint64_t *directory)
{
    return ifd_add_space(copy->bytes, ifd_entry_offset(&copy->to, 0, entries) + copy->to.word,
                         directory);
}

/* Gives the offset of the new entry's last field, which is zeroed. */
static uint64_t insert_entry(const IfdFile *to, uint64_t directory, IfdEntry entry)
{
    size_t index = ifd_count(to, directory);
    uint64_t at = ifd_entry_offset(to, directory, index);
    ifd_put(to, directory, to->count_size, index + 1);
    for (; index && ifd_get(to, at - to->entry_size, 2) > entry.tag; index--, at -= to->entry_size)
        memcpy(to->bytes->data + at, to->bytes->data + at - to->entry_size, to->entry_size);
    ifd_put(to, at, 2, entry.tag);
    ifd_put(to, at + 2, 2, entry.type);
    ifd_put(to, at + 4, to->word, entry.count);
    ifd_put(to, at + 4 + to->word, to->word, 0);
    return at + 4 + to->word;
}

void ifd_add_entry(const IfdFile *to, uint64_t directory, IfdEntry entry, uint64_t value)
{
    ifd_put(to, insert_entry(to, directory, entry), to->word, value);
}

imgpipe_status ifd_copy_entry(IfdCopy *copy, IfdEntry entry, uint64_t directory)
{
    if (!entry.size || entry.size > copy->budget || !ifd_holds(&copy->from, entry.at, entry.size) ||
        (entry.type > TIFF_DOUBLE && entry.type != IFD_UTF8) ||
        entry.tag == TIFFTAG_INTEROPERABILITYIFD)
        return IMGPIPE_OK;
    copy->budget -= entry.size;
    const uint64_t field = insert_entry(&copy->to, directory, entry);
    uint64_t at = field;
    if (entry.size > copy->to.word) {
        TRY(ifd_add_space(copy->bytes, entry.size, &at));
        ifd_put(&copy->to, field, copy->to.word, at);
    }
    const bool is_fraction = entry.type == TIFF_RATIONAL || entry.type == TIFF_SRATIONAL;
    const size_t step = is_fraction ? 4 : entry.size / entry.count;
    for (size_t i = 0; i < entry.size; i += step)
        ifd_put(&copy->to, at + i, step, ifd_get(&copy->from, entry.at + i, step));
    return IMGPIPE_OK;
}

imgpipe_status ifd_copy_subdirectory(IfdCopy *copy, uint64_t parent, unsigned tag, uint64_t *offset)
{
    const uint64_t from = ifd_number(&copy->from, ifd_find(&copy->from, parent, tag));
    const size_t count = size_min(ifd_count(&copy->from, from), IFD_MOST_COPIED);
    *offset = 0;
    if (count)
        TRY(ifd_add_directory(copy, count, offset));
    for (size_t i = 0; i < count; i++)
        TRY(ifd_copy_entry(copy, ifd_entry(&copy->from, from, i), *offset));
    return IMGPIPE_OK;
}

imgpipe_status ifd_copy_link(IfdCopy *copy, uint64_t parent, unsigned tag, uint64_t directory)
{
    uint64_t offset;
    TRY(ifd_copy_subdirectory(copy, parent, tag, &offset));
    if (offset)
        ifd_add_entry(&copy->to, directory, (IfdEntry){tag, TIFF_LONG, .count = 1}, offset);
    return IMGPIPE_OK;
}
