#include "tests/harness/patches.h"

imgpipe_view view_patches(imgpipe_shape shape, bool is_mask, Rng *rng)
{
    const imgpipe_view view = view_blank(shape);
    const int longest = 4 << rng_int(rng, 0, 13);
    uint8_t *bytes = view.data;
    for (size_t i = 0, size = shape_size(shape); i < size;) {
        const size_t end = size_min(i + (size_t)rng_int(rng, 1, longest), size);
        const int level = rng_int(rng, 0, 255), slope = rng_int(rng, 0, 3) == 0;
        const int noise = rng_int(rng, 0, 1) ? 0 : (1 << rng_int(rng, 1, 8)) - 1;
        for (; i < end; i++) {
            const uint8_t byte =
                (uint8_t)(level + slope * i / 8 + (noise ? rng_next(rng) & noise : 0));
            bytes[i] = !is_mask ? byte : byte > 127 ? 255 : 0;
        }
    }
    return view;
}
