/* Any bytes as Exif. Marking it upright must do so, and touch only one field. */
#include "src/codec/exif.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int orientation = exif_orientation(data, size);
    REQUIRE(orientation >= 1 && orientation <= 8);
    if (!size)
        return 0;
    Buffer copy = {malloc(size), size, size};
    REQUIRE(copy.data);
    memcpy(copy.data, data, size);
    exif_mark_upright(&copy);
    REQUIRE(exif_orientation(copy.data, size) == 1);
    size_t changed = 0;
    for (size_t i = 0; i < size; i++)
        changed += copy.data[i] != data[i];
    REQUIRE(changed <= sizeof(uint32_t));
    buffer_free(&copy);
    return 0;
}
