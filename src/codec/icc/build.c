/* Asks lcms2 what a profile means, and writes the answers down as tables for the kernels. */
#include "src/codec/icc/builder.h"

static imgpipe_status build_curve(const IccBuilder *self)
{
    const bool is_16bit = self->is_16bit;
    void *curve = builder_new_tables(self, ICC_CURVE, (size_t)icc_levels(is_16bit) << is_16bit);
    if (!curve)
        return fail_memory();
    cmsHTRANSFORM lcms = builder_to_srgb(self, PT_GRAY, 1, cmsFLAGS_NOOPTIMIZE);
    if (!lcms)
        return builder_give_up(self);
    bool is_idle = true;
    for (int level = 0; level < icc_levels(is_16bit); level++) {
        uint16_t gray, rgb[3];
        sample_set(&gray, 0, is_16bit, level);
        cmsDoTransform(lcms, &gray, rgb, 1);
        sample_set(curve, (size_t)level, is_16bit, sample_get(rgb, 1, is_16bit));
        is_idle &= sample_get(rgb, 1, is_16bit) == level;
    }
    cmsDeleteTransform(lcms);
    if (is_idle)
        self->transform->tables.kind = ICC_IDLE;
    return IMGPIPE_OK;
}

static imgpipe_status build(const IccBuilder *self, IccSpace space)
{
    if (space == ICC_GRAY)
        return build_curve(self);
    if (space == ICC_RGB)
        return icc_needs_grid(self) ? icc_build_grid(self) : icc_build_matrix(self);
    /* Most of Lab lies outside sRGB, so a grid would bend even mild colours. */
    self->transform->lcms =
        space == ICC_CMYK
            ? builder_to_srgb(self, PT_CMYK, 4, cmsFLAGS_NOCACHE)
            : builder_to_srgb(self, PT_Lab, 3, cmsFLAGS_NOCACHE | cmsFLAGS_NOOPTIMIZE);
    return self->transform->lcms ? IMGPIPE_OK : builder_give_up(self);
}

/* lcms2 takes a profile whose numbers were wiped, and then makes every picture black or blank. */
static bool tells_black_from_white(const IccBuilder *self, IccSpace space)
{
    const IccTransform *transform = self->transform;
    const bool is_16bit = self->is_16bit;
    const int max = icc_levels(is_16bit) - 1, colours = space == ICC_GRAY ? 1 : 3;
    if (!transform->lcms && transform->tables.kind == ICC_IDLE)
        return true;
    int ends[2][3] = {{0, 0, 0}, {max, max, max}};
    for (int end = 0; end < 2 && !transform->lcms; end++)
        icc_pixel(ends[end], transform->tables, colours, is_16bit);
    for (int end = 0; end < 2 && transform->lcms; end++) {
        uint16_t from[4], to[3];
        for (size_t c = 0; c < 4; c++)
            sample_set(from, c, is_16bit, space == ICC_LAB && c ? max / 255 * 128 : end * max);
        icc_convert(transform, to, from, 1);
        for (size_t c = 0; c < 3; c++)
            ends[end][c] = sample_get(to, c, is_16bit);
    }
    for (int c = 0; c < colours; c++)
        if (abs(ends[1][c] - ends[0][c]) < max / 4)
            return false;
    return true;
}

static const char *find_fault(cmsHPROFILE profile, IccSpace space)
{
    static const struct {
        cmsColorSpaceSignature signature;
        const char *mismatch;
    } spaces[] = {[ICC_GRAY] = {cmsSigGrayData, "is not for gray pixels"},
                  [ICC_RGB] = {cmsSigRgbData, "is not for RGB pixels"},
                  [ICC_CMYK] = {cmsSigCmykData, "is not for CMYK pixels"},
                  [ICC_LAB] = {cmsSigLabData, "is not for Lab pixels"}};
    if (!profile)
        return ICC_DAMAGED;
    const cmsProfileClassSignature class = cmsGetDeviceClass(profile);
    if (class == cmsSigLinkClass || class == cmsSigNamedColorClass)
        return "is of a kind that describes no picture";
    return cmsGetColorSpace(profile) == spaces[space].signature ? NULL : spaces[space].mismatch;
}

/* Closes the profile, which is NULL if lcms2 could not read it. */
static imgpipe_status build_from(IccTransform *transform, cmsHPROFILE profile, IccSpace space,
                                 bool is_16bit)
{
    const IccBuilder self = {transform, profile, cmsCreate_sRGBProfile(), is_16bit};
    imgpipe_status status = self.srgb ? IMGPIPE_OK : fail_memory();
    if (!status && !(transform->fault = find_fault(self.profile, space)))
        status = build(&self, space);
    if (!status && !transform->fault && !tells_black_from_white(&self, space))
        transform->fault = ICC_DAMAGED;
    if (self.profile)
        cmsCloseProfile(self.profile);
    if (self.srgb)
        cmsCloseProfile(self.srgb);
    return status;
}

imgpipe_status icc_build(IccTransform *transform, const Buffer *profile, IccSpace space,
                         bool is_16bit)
{
    const cmsUInt32Number size = (cmsUInt32Number)size_min(profile->size, UINT32_MAX);
    return build_from(transform, cmsOpenProfileFromMem(profile->data, size), space, is_16bit);
}

imgpipe_status icc_build_cicp(IccTransform *transform, const uint8_t *cicp, IccSpace space,
                              bool is_16bit)
{
    cmsHPROFILE profile = cicp_new_profile(cicp, space);
    return profile ? build_from(transform, profile, space, is_16bit) : fail_memory();
}

void icc_release(IccTransform *transform)
{
    free((void *)transform->tables.data);
    if (transform->lcms)
        cmsDeleteTransform(transform->lcms);
}

void icc_convert(const IccTransform *transform, void *to, const void *from, size_t count)
{
    cmsDoTransform(transform->lcms, from, to, (cmsUInt32Number)count);
}
