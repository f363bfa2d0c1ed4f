/* ICC profiles and CICP, through lcms2. Any number of threads may use these. */
#ifndef CODEC_ICC_ICC_H
#define CODEC_ICC_ICC_H

#include "kernels/icc.h"
#include "src/base/image.h"
#include "src/base/warnings.h"

/* The samples that a profile is to describe. In CMYK, 0 is no ink. Lab is as ICC 4 encodes it. */
typedef enum IccSpace { ICC_GRAY, ICC_RGB, ICC_CMYK, ICC_LAB } IccSpace;

/* From a profile to sRGB, with perceptual intent, at one depth. */
typedef struct IccTransform {
    const char *fault; /* if it can't be done: what follows "the colour profile" in a warning */
    IccTables tables;  /* for gray and RGB, which the executors convert */
    void *lcms;        /* for CMYK and Lab, which the decoders convert */
} IccTransform;

/* The process keeps the latest transforms, so files with one profile share one. */
imgpipe_status icc_open(const Buffer *profile, IccSpace space, bool is_16bit,
                        const IccTransform **transform);
imgpipe_status icc_open_cicp(const uint8_t *cicp, IccSpace space, bool is_16bit,
                             const IccTransform **transform);
void icc_close(const IccTransform *transform); /* accepts NULL */

/*
 * For a decoder of CMYK or Lab. Empties the profile, which won't describe the pixels. Gives NULL if
 * the plain formula must do, and warns where that is a guess.
 */
imgpipe_status icc_consume(Buffer *profile, IccSpace space, bool is_16bit, Warnings *warnings,
                           const IccTransform **transform);

/* From packed CMYK or Lab to packed RGB. */
void icc_convert(const IccTransform *transform, void *to, const void *from, size_t count);

/* ---- Code points: the four bytes of PNG's cICP ---- */

/* Whether a transform can be made for them. */
bool cicp_is_known(const uint8_t *cicp);
bool cicp_is_hdr(const uint8_t *cicp);
bool cicp_is_srgb(const uint8_t *cicp, IccSpace space); /* they must be known */

/* ---- An image's own colour space ---- */

/* Whether it has a profile, or code points that are known. */
bool space_is_described(const Metadata *metadata);

/* Whether both say the same of their colours. */
bool space_is_same(const Metadata *a, const Metadata *b);

/* Opens the transform for its own pixels, at either depth. Gives NULL if it needs or has none. */
imgpipe_status space_open(const imgpipe_image *image, bool is_16bit,
                          const IccTransform **transform);

/* An image that says nothing of its colours is taken for sRGB. */
imgpipe_status space_is_srgb(const imgpipe_image *image, bool *is_srgb);

/* ---- For the cache ---- */

/* The transform begins zeroed, and is to be released even after a failure. */
imgpipe_status icc_build(IccTransform *transform, const Buffer *profile, IccSpace space,
                         bool is_16bit);
imgpipe_status icc_build_cicp(IccTransform *transform, const uint8_t *cicp, IccSpace space,
                              bool is_16bit);
void icc_release(IccTransform *transform);

#endif
