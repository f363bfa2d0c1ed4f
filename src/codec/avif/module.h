/* The interface of libimgpipe-avif.so, the module that alone links libavif. */
#ifndef CODEC_AVIF_MODULE_H
#define CODEC_AVIF_MODULE_H

#include <avif/avif.h>

#include "imgpipe/imgpipe.h"

/* clang-format off */
#define AVIF_FUNCTIONS(X)                                                                          \
    X(ResultToString) X(RWDataFree) X(RGBImageSetDefaults)                                         \
    X(DecoderCreate) X(DecoderDestroy) X(DecoderSetIOMemory) X(DecoderParse) X(DecoderNextImage)   \
    X(EncoderCreate) X(EncoderDestroy) X(EncoderWrite)                                             \
    X(ImageCreate) X(ImageDestroy) X(ImageAllocatePlanes) X(ImageRGBToYUV) X(ImageYUVToRGB)        \
    X(ImageSetProfileICC) X(ImageSetMetadataExif) X(ImageSetMetadataXMP)
/* clang-format on */

/* libavif's functions, without their prefix. */
typedef struct AvifModule {
    const char *version;
#define X(name) __typeof__(avif##name) *(name);
    AVIF_FUNCTIONS(X)
#undef X
} AvifModule;

IMGPIPE_API const void *imgpipe_avif_open(void);

#endif
