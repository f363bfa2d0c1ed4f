/* Any bytes as Exif. Marking it upright must touch only one entry, and no edit may stray. */
#include "src/codec/exif.h"
#include "tests/fuzz/fuzz.h"

static void copy_parts(const Buffer *exif)
{
    for (ExifPart part = EXIF_ALL_BUT_GPS; part <= EXIF_GPS; part++) {
        Buffer copy = {0};
        if (!exif_copy_part(exif, part, &copy) && part == EXIF_ALL_BUT_GPS && copy.size) {
            Buffer gps = {0};
            REQUIRE(!exif_copy_part(&copy, EXIF_GPS, &gps) && !gps.size);
            buffer_free(&gps);
        }
        buffer_free(&copy);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { TYPE_COUNT_AND_VALUE = 10 };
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
    REQUIRE(changed <= TYPE_COUNT_AND_VALUE);

    double x_dpi = 0, y_dpi = 0;
    exif_resolution(&copy, &x_dpi, &y_dpi);
    REQUIRE((x_dpi > 0) == (y_dpi > 0));
    exif_mark_srgb(&copy);
    exif_set_size(&copy, 70000, 1);
    exif_erase_thumbnails(&copy);
    REQUIRE(copy.size <= size);
    copy_parts(&copy);
    REQUIRE(!exif_add_resolution(&copy));
    exif_set_resolution(&copy, 1e9, 0.5);
    buffer_free(&copy);
    return 0;
}
