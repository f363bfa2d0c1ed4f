#include "src/codec/probe.h"

#include <string.h>

#include "src/base/error.h"

imgpipe_status probe_bytes(const uint8_t *bytes, size_t size, Probe *probe)
{
    *probe = (Probe){bytes, size, .type = filetype_of_content(bytes, size)};
    if (probe->type)
        return IMGPIPE_OK;
    if (size >= 17 && memmem(bytes + 11, 6, "IHDR", 4)) /* line ends may have been converted */
        return fail(IMGPIPE_ERROR_DAMAGED, "can't read this PNG: its signature is damaged");
    return fail(IMGPIPE_ERROR_DAMAGED, "%s",
                size ? "not an image in any known format" : "the file is empty");
}

uint64_t probe_field(const Probe *probe, uint64_t at, size_t width, bool big_endian)
{

    const bool is_inside = at <= probe->size && width <= probe->size - at;
    return is_inside ? load_number(probe->bytes + at, width, big_endian) : 0;
}
