/* What the makers of a transform's tables share. A bad profile is a fault, and no failure. */
#ifndef CODEC_ICC_BUILDER_H
#define CODEC_ICC_BUILDER_H

#include <lcms2.h>
#include <stdlib.h>

#include "src/base/error.h"
#include "src/codec/icc/icc.h"

#define ICC_DAMAGED "is damaged"

typedef struct IccBuilder {
    IccTransform *transform;
    cmsHPROFILE profile, srgb;
    bool is_16bit;
} IccBuilder;

static inline imgpipe_status builder_give_up(const IccBuilder *self)
{
    self->transform->fault = ICC_DAMAGED;
    return IMGPIPE_OK;
}

static inline void *builder_new_tables(const IccBuilder *self, IccKind kind, size_t size)
{
    void *data = aligned_alloc(sizeof(IccLight), round_up(size, sizeof(IccLight)));
    self->transform->tables = (IccTables){kind, .data = data, .size = size};
    return data;
}

static inline cmsHTRANSFORM builder_to_srgb(const IccBuilder *self, cmsUInt32Number space,
                                            int channels, cmsUInt32Number flags)
{
    const cmsUInt32Number depth = BYTES_SH(1U + self->is_16bit);
    return cmsCreateTransform(self->profile, COLORSPACE_SH(space) | CHANNELS_SH(channels) | depth,
                              self->srgb, COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3) | depth,
                              INTENT_PERCEPTUAL, flags);
}

/* For an RGB profile. */
bool icc_needs_grid(const IccBuilder *self);
imgpipe_status icc_build_grid(const IccBuilder *self);
imgpipe_status icc_build_matrix(const IccBuilder *self);

/* The profile for code points that cicp_is_known takes; or NULL if memory is short. */
cmsHPROFILE cicp_new_profile(const uint8_t *cicp, IccSpace space);

#endif
