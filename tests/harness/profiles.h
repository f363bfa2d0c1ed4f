/* Colour profiles made with lcms2, and its answers for them. All is released when the test ends. */
#ifndef TESTS_HARNESS_PROFILES_H
#define TESTS_HARNESS_PROFILES_H

#include "src/base/buffer.h"
#include "src/codec/filetype.h"

typedef enum TestProfile {
    PROFILE_SRGB,
    PROFILE_ADOBE,
    PROFILE_PROPHOTO,
    PROFILE_MONITOR, /* version 2, with a table for its curve, and a black that is not 0 */
    PROFILE_SCANNER, /* a grid from RGB to Lab */
    PROFILE_GRAY,
    PROFILE_PRESS, /* CMYK */
    PROFILE_LAB,
} TestProfile;

Buffer test_profile(TestProfile which);

/* lcms2's perceptual transform to packed sRGB, from pixels in one of its formats. */
void lcms_to_srgb(const Buffer *profile, unsigned format, unsigned flags, void *to,
                  const void *from, size_t count);

/* As put_view. */
void put_profiled(const char *name, const imgpipe_view *pixels, Buffer profile, FileType type);

#endif
