/* Any bytes as a colour profile. It has a fault, or else tables that no pixel leads out of. */
#include "src/codec/icc/icc.h"
#include "tests/fuzz/fuzz.h"

static void try_as(const Buffer *profile, IccSpace space, bool is_16bit)
{
    IccTransform transform = {0};
    REQUIRE(!icc_build(&transform, profile, space, is_16bit));
    const int max = icc_levels(is_16bit) - 1, colours = space == ICC_GRAY ? 1 : 3;
    for (int i = 0; i < 64 && !transform.fault && transform.tables.kind != ICC_IDLE; i++) {
        int levels[3] = {i % 4 * max / 3, i / 4 % 4 * max / 3, i / 16 * max / 3};
        icc_pixel(levels, transform.tables, colours, is_16bit);
        for (int c = 0; c < colours; c++)
            REQUIRE(levels[c] >= 0 && levels[c] <= max);
    }
    icc_release(&transform);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { RESERVED_BYTE = 127 };
    const bool is_16bit = size > RESERVED_BYTE && data[RESERVED_BYTE] == 16; /* which is slow */
    for (IccSpace space = ICC_GRAY; size && space <= ICC_LAB; space++)
        try_as(&(Buffer){(uint8_t *)data, size, 0}, space, is_16bit);
    return 0;
}
