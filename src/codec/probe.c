#include "src/codec/probe.h"

#include <string.h>

#include "src/core/error.h"

enum { MAX_PAGES = 65535 };

uint64_t probe_field(const Probe *probe, uint64_t at, size_t width, bool big_endian)
{
    if (at > probe->size || width > probe->size - at)
        return 0;
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | probe->bytes[at + (big_endian ? i : width - 1 - i)];
    return value;
}

/* Skips the segments before the first scan, as a thumbnail among them has its own end marker. */
static void probe_jpeg(Probe *probe)
{
    enum { FIRST_SEGMENT = 0xc0, FIRST_BARE = 0xd0, START_OF_SCAN = 0xda };
    size_t at = 2;
    while (at + 4 <= probe->size) {
        const uint8_t marker = probe->bytes[at] == 0xff ? probe->bytes[at + 1] : 0;
        if (marker == START_OF_SCAN)
            break;
        const bool has_length = (marker >= FIRST_SEGMENT && marker < FIRST_BARE) ||
                                (marker > START_OF_SCAN && marker != 0xff);
        at += has_length ? 2 + probe_field(probe, at + 2, 2, true) : 1;
    }
    size_t end = probe->size;
    while (end > at + 4 && probe_field(probe, end - 2, 2, true) != 0xffd9)
        end--;
    probe->lacks_end = end <= at + 4;
    probe->is_opaque = true;
}

static void probe_png(Probe *probe)
{
    enum { FIRST_CHUNK = 8, CHUNK_FRAME = 12, DEPTH = 24, KIND = 25, COLOUR = 2, ALPHA = 4 };
    const uint64_t kind = probe_field(probe, KIND, 1, true);
    probe->is_gray = !(kind & COLOUR);
    probe->is_opaque = !(kind & ALPHA);
    probe->lacks_end = true;
    for (uint64_t at = FIRST_CHUNK; probe->lacks_end && at + CHUNK_FRAME <= probe->size;
         at += CHUNK_FRAME + probe_field(probe, at, 4, true)) {
        const uint8_t *name = probe->bytes + at + 4;
        if (!memcmp(name, "tRNS", 4))
            probe->is_opaque = false;
        probe->lacks_end = memcmp(name, "IEND", 4) != 0;
    }
    probe->is_mask = probe->is_gray && probe->is_opaque && probe_field(probe, DEPTH, 1, true) == 1;
}

/* Each page has a directory: a count, that many entries, and the offset of the next directory. */
static void probe_tiff(Probe *probe)
{
    const bool big_endian = probe->bytes[0] == 'M';
    const bool big_tiff = probe_field(probe, 2, 2, big_endian) == 43;
    const size_t offset_size = big_tiff ? 8 : 4, count_size = big_tiff ? 8 : 2;
    const size_t entry_size = 4 + 2 * offset_size;
    uint64_t at = probe_field(probe, offset_size, offset_size, big_endian);
    for (; probe->pages < MAX_PAGES; probe->pages++) {
        const uint64_t entries = probe_field(probe, at, count_size, big_endian);
        at = probe_field(probe, at + count_size + entries * entry_size, offset_size, big_endian);
        if (!at || at >= probe->size)
            break;
    }
}

imgpipe_status probe_bytes(const uint8_t *bytes, size_t size, Probe *probe)
{
    *probe = (Probe){bytes, size, filetype_of_content(bytes, size), .pages = 1};
    switch (probe->type) {
    case FILE_UNKNOWN:
        if (size >= 17 && memmem(bytes + 11, 6, "IHDR", 4)) /* line ends may have been converted */
            return fail(IMGPIPE_ERROR_DAMAGED, "can't read this PNG: its signature is damaged");
        return fail(IMGPIPE_ERROR_DAMAGED, "%s",
                    size ? "not an image in any known format" : "the file is empty");
    case FILE_JPEG:
        probe_jpeg(probe);
        break;
    case FILE_PNG:
        probe_png(probe);
        break;
    case FILE_TIFF:
        probe_tiff(probe);
        break;
    case FILE_PNM:
        probe->is_mask = bytes[1] == '1' || bytes[1] == '4';
        break;
    default:
        break;
    }
    return IMGPIPE_OK;
}
