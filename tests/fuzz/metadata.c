/* Any bytes as XMP, as IPTC and as HEIF's boxes. What was rewritten can be rewritten again. */
#include "src/codec/heif/boxes.h"
#include "src/codec/metadata/iptc.h"
#include "src/codec/metadata/keep.h"
#include "src/codec/metadata/xmp.h"
#include "tests/fuzz/fuzz.h"

static const imgpipe_shape shape = {3, 2, IMGPIPE_RGB8};

static void try_xmp(Buffer bytes)
{
    enum { SMALL_CAPACITY = 600 };
    const XmpFacts facts = {shape, 1, 72, 1e12, bytes.size % 2};
    Metadata once = {0}, twice = {0};
    if (!xmp_rewrite(&(Metadata){.xmp = bytes}, &facts, SMALL_CAPACITY, &once)) {
        REQUIRE(once.xmp.size <= SMALL_CAPACITY);
        REQUIRE(!once.extended_xmp.size || xmp_extension_id(&once.xmp));
        REQUIRE(xmp_rewrite(&once, &facts, SIZE_MAX, &twice) != IMGPIPE_ERROR_DAMAGED);
    }
    (void)xmp_extension_id(&bytes);
    keep_release(&once);
    keep_release(&twice);
}

static void try_iptc(Buffer bytes)
{
    Buffer copy = {0}, sets = {0}, wrapped = {0};
    REQUIRE(!buffer_append(&copy, bytes.data, bytes.size));
    iptc_unwrap(&copy);
    if (!iptc_rewrite(&copy, shape, &sets) && sets.size) {
        REQUIRE(sets.size <= copy.size && !iptc_wrap(&sets, &wrapped));
        iptc_unwrap(&wrapped);
        REQUIRE(wrapped.size == sets.size && !memcmp(wrapped.data, sets.data, sets.size));
    }
    buffer_free(&copy);
    buffer_free(&sets);
    buffer_free(&wrapped);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    try_xmp((Buffer){(uint8_t *)data, size, 0});
    try_iptc((Buffer){(uint8_t *)data, size, 0});
    const Probe file = {data, size, .type = FILE_HEIF};
    (void)boxes_check_whole(&file);
    boxes_warn_of_others(&file, &(Remarks){0});
    return 0;
}
