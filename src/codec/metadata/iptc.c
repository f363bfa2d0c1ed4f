#include "src/codec/metadata/iptc.h"

#include <endian.h>
#include <string.h>

#include "src/base/common.h"
#include "src/base/error.h"
#include "src/codec/probe.h"

enum { RESOURCE_IPTC = 0x404, DATASET_MARK = 0x1c };

static size_t number_at(const Buffer *bytes, size_t at, size_t width)
{
    return probe_field(&(Probe){bytes->data, .size = bytes->size}, at, width, true);
}

/* A resource has a signature, a number, a name, a size and its data. Both are padded to be even. */
void iptc_unwrap(Buffer *bytes)
{
    enum { NUMBER = 4, NAME = 6 };
    if (!bytes->size || *bytes->data == DATASET_MARK)
        return;
    for (size_t at = 0; at + NAME < bytes->size;) {
        const size_t start = at + NAME + round_up(1 + (size_t)bytes->data[at + NAME], 2) + 4;
        if (start > bytes->size)
            break;
        const size_t size = size_min(number_at(bytes, start - 4, 4), bytes->size - start);
        if (!memcmp(bytes->data + at, "8BIM", 4) &&
            number_at(bytes, at + NUMBER, 2) == RESOURCE_IPTC) {
            memmove(bytes->data, bytes->data + start, size);
            bytes->size = size;
            return;
        }
        at = start + round_up(size, 2);
    }
    bytes->size = 0;
}

imgpipe_status iptc_wrap(const Buffer *iptc, Buffer *to)
{
    TRY(buffer_append(to, "8BIM\4\4\0\0", 8));
    TRY(buffer_append(to, &(uint32_t){htobe32((uint32_t)iptc->size)}, 4));
    TRY(buffer_append(to, iptc->data, iptc->size));
    return buffer_append(to, "", iptc->size % 2);
}

imgpipe_status iptc_rewrite(const Buffer *iptc, imgpipe_shape shape, Buffer *to)
{
    enum { RECORD = 1, NUMBER, SIZE, HEAD_SIZE = 5, HAS_LONG_SIZE = 0x8000, LIMIT = 16 << 20 };
    enum { ENVELOPE = 1, APPLICATION };
    enum { CAPTION_BITMAP = 125, ORIENTATION = 131, FIRST_PREVIEW = 200, LAST_PREVIEW = 202 };
    if (iptc->size > LIMIT)
        return fail(IMGPIPE_ERROR_LIMIT, "it is larger than %d MiB", LIMIT >> 20);
    for (size_t at = 0, end; at < iptc->size && iptc->data[at]; at = end) { /* zeros pad it */
        const size_t stated = number_at(iptc, at + SIZE, 2);
        const size_t width = stated & HAS_LONG_SIZE ? stated - HAS_LONG_SIZE : 0;
        if (iptc->data[at] != DATASET_MARK || width > 4)
            return fail(IMGPIPE_ERROR_DAMAGED, "it is damaged");
        const size_t size = width ? number_at(iptc, at + HEAD_SIZE, width) : stated;
        end = at + HEAD_SIZE + width + size;
        if (end > iptc->size)
            return fail(IMGPIPE_ERROR_DAMAGED, "it is cut short");
        const int record = iptc->data[at + RECORD], number = iptc->data[at + NUMBER];
        const bool is_picture =
            number == CAPTION_BITMAP || (number >= FIRST_PREVIEW && number <= LAST_PREVIEW);
        if (record != ENVELOPE && (record != APPLICATION || is_picture))
            continue;
        TRY(buffer_append(to, iptc->data + at, end - at));
        if (record == APPLICATION && number == ORIENTATION && size == 1)
            to->data[to->size - 1] = shape.width > shape.height   ? 'L'
                                     : shape.width < shape.height ? 'P'
                                                                  : 'S';
    }
    return IMGPIPE_OK;
}
