/* XMP, rewritten for an output. */
#ifndef CODEC_METADATA_XMP_H
#define CODEC_METADATA_XMP_H

#include "src/base/image.h"

enum { XMP_SIZE_LIMIT = 16 << 20, XMP_NAMESPACE_LIMIT = 128, XMP_ID_SIZE = 32 };

/* What is true of the output. Where a number is 0, the packet's own stays. */
typedef struct XmpFacts {
    imgpipe_shape shape;
    int orientation;
    double x_dpi, y_dpi;
    bool keeps_gps;
} XmpFacts;

/*
 * Copies the properties of a packet and its extension into the empty `xmp` of `to`, less embedded
 * pictures, comments and unwanted positions. If that would have more than `capacity` bytes, some or
 * all go to `extended_xmp`.
 */
imgpipe_status xmp_rewrite(const Metadata *from, const XmpFacts *facts, size_t capacity,
                           Metadata *to);

/* The XMP_ID_SIZE digits by which a packet names its extension, or NULL. */
const uint8_t *xmp_extension_id(const Buffer *packet);

#endif
