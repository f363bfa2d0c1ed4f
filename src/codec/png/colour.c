#include "src/codec/png/colour.h"

#include <stdlib.h>
#include <string.h>

#include "src/codec/png/read.h"

const PngColourChunk PNG_COLOUR_CHUNKS[COLOUR_TAG_COUNT] = {
    [COLOUR_CICP] = {"cICP", 4},  [COLOUR_SRGB] = {"sRGB", 1},  [COLOUR_GAMA] = {"gAMA", 4},
    [COLOUR_CHRM] = {"cHRM", 32}, [COLOUR_MDCV] = {"mDCV", 24}, [COLOUR_CLLI] = {"cLLI", 8},
};

/* The numbers are in units of 1/100000, and writers round them in their own ways. */
static bool differs(const ColourTags *tags, ColourTag tag, const int64_t *usual, size_t count)
{
    enum { TOLERANCE = 500 };
    for (size_t i = 0; tags->has[tag] && i < count; i++)
        if (llabs(load_be32(tags->data[tag] + 4 * i) - usual[i]) > TOLERANCE)
            return true;
    return false;
}

/* A viewer goes by the first that it finds of cICP, a profile, sRGB, and gAMA with cHRM. */
const char *png_colour_that_matters(const ColourTags *tags, bool has_profile)
{
    static const uint8_t srgb_code_points[] = {1, 13, 0, 1};
    static const int64_t srgb_gamma[] = {45455};
    static const int64_t srgb_primaries[] = {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000};
    if (tags->has[COLOUR_CICP])
        return memcmp(tags->data[COLOUR_CICP], srgb_code_points, 4) != 0 ? "cICP" : NULL;
    if (has_profile || tags->has[COLOUR_SRGB])
        return NULL;
    return differs(tags, COLOUR_GAMA, srgb_gamma, COUNT_OF(srgb_gamma))           ? "gAMA"
           : differs(tags, COLOUR_CHRM, srgb_primaries, COUNT_OF(srgb_primaries)) ? "cHRM"
                                                                                  : NULL;
}
