#include "tests/harness/profiles.h"

#include <lcms2.h>
#include <math.h>

#include "src/engine/options.h"
#include "tests/harness/files.h"

static const cmsCIExyY D65 = {0.3127, 0.3290, 1};

static cmsHPROFILE with_curve(const cmsCIExyY *white, const cmsCIExyYTRIPLE *primaries,
                              cmsToneCurve *curve)
{
    cmsHPROFILE profile =
        primaries ? cmsCreateRGBProfile(white, primaries, (cmsToneCurve *[]){curve, curve, curve})
                  : cmsCreateGrayProfile(white, curve);
    cmsFreeToneCurve(curve);
    return profile;
}

static cmsHPROFILE monitor(void)
{
    static const cmsCIExyYTRIPLE p3 = {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}};
    uint16_t table[64];
    for (size_t i = 0; i < COUNT_OF(table); i++)
        table[i] = (uint16_t)(300 + 65235 * pow((double)i / 63, 2.4));
    cmsHPROFILE profile = with_curve(&D65, &p3, cmsBuildTabulatedToneCurve16(NULL, 64, table));
    cmsSetProfileVersion(profile, 2.1);
    return profile;
}

/* Inks and lights that mix as no matrix does. */
static int sample_device(const uint16_t *in, uint16_t *out, void *is_press)
{
    double rgb[3];
    for (int c = 0; c < 3; c++)
        rgb[c] = is_press ? (1 - 0.9 * in[c] / 65535) * (1 - 0.9 * in[3] / 65535) : in[c] / 65535.0;
    const cmsCIELab lab = {100 * pow(0.3 * rgb[0] + 0.6 * rgb[1] + 0.1 * rgb[2], 0.8),
                           70 * (rgb[0] - rgb[1]), 60 * (rgb[0] * rgb[1] - rgb[2] * rgb[2])};
    cmsFloat2LabEncoded(out, &lab);
    return true;
}

static cmsHPROFILE with_grid(bool is_press)
{
    const unsigned channels = 3 + is_press;
    cmsHPROFILE profile = cmsCreateProfilePlaceholder(NULL);
    cmsSetProfileVersion(profile, 4.3);
    cmsSetDeviceClass(profile, is_press ? cmsSigOutputClass : cmsSigInputClass);
    cmsSetColorSpace(profile, is_press ? cmsSigCmykData : cmsSigRgbData);
    cmsSetPCS(profile, cmsSigLabData);
    cmsStage *grid = cmsStageAllocCLut16bit(NULL, 7, channels, 3, NULL);
    cmsStageSampleCLut16bit(grid, sample_device, is_press ? profile : NULL, 0);
    cmsPipeline *stages = cmsPipelineAlloc(NULL, channels, 3);
    cmsPipelineInsertStage(stages, cmsAT_END, cmsStageAllocToneCurves(NULL, channels, NULL));
    cmsPipelineInsertStage(stages, cmsAT_END, grid);
    cmsPipelineInsertStage(stages, cmsAT_END, cmsStageAllocToneCurves(NULL, 3, NULL));
    ck_assert(cmsWriteTag(profile, cmsSigAToB0Tag, stages));
    cmsPipelineFree(stages);
    return profile;
}

static cmsHPROFILE make(TestProfile which)
{
    static const cmsCIExyYTRIPLE adobe = {{0.64, 0.33, 1}, {0.21, 0.71, 1}, {0.15, 0.06, 1}};
    static const cmsCIExyYTRIPLE prophoto = {
        {0.7347, 0.2653, 1}, {0.1596, 0.8404, 1}, {0.0366, 0.0001, 1}};
    switch (which) {
    case PROFILE_SRGB:
        return cmsCreate_sRGBProfile();
    case PROFILE_ADOBE:
        return with_curve(&D65, &adobe, cmsBuildGamma(NULL, 563.0 / 256));
    case PROFILE_PROPHOTO:
        return with_curve(cmsD50_xyY(), &prophoto, cmsBuildGamma(NULL, 1.8));
    case PROFILE_MONITOR:
        return monitor();
    case PROFILE_GRAY:
        return with_curve(cmsD50_xyY(), NULL, cmsBuildGamma(NULL, 1.8));
    case PROFILE_LAB:
        return cmsCreateLab4Profile(NULL);
    default:
        return with_grid(which == PROFILE_PRESS);
    }
}

Buffer test_profile(TestProfile which)
{
    cmsHPROFILE profile = make(which);
    cmsUInt32Number size = 0;
    ck_assert(cmsSaveProfileToMem(profile, NULL, &size));
    const Buffer bytes = {test_alloc(size), size, 0};
    ck_assert(cmsSaveProfileToMem(profile, bytes.data, &size));
    cmsCloseProfile(profile);
    return bytes;
}

void lcms_to_srgb(const Buffer *profile, unsigned format, unsigned flags, void *to,
                  const void *from, size_t count)
{
    cmsHPROFILE source = cmsOpenProfileFromMem(profile->data, (cmsUInt32Number)profile->size);
    cmsHPROFILE srgb = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform =
        cmsCreateTransform(source, format, srgb, T_BYTES(format) == 2 ? TYPE_RGB_16 : TYPE_RGB_8,
                           INTENT_PERCEPTUAL, flags);
    ck_assert_ptr_nonnull(transform);
    cmsDoTransform(transform, from, to, (cmsUInt32Number)count);
    cmsDeleteTransform(transform);
    cmsCloseProfile(srgb);
    cmsCloseProfile(source);
}

void put_profiled(const char *name, const imgpipe_view *pixels, Buffer profile, FileType type)
{
    const CodecOptions options = options_default().codec;
    const imgpipe_image image = {*pixels, .metadata.profile = profile};
    const char *encoder;
    Buffer bytes = {0};
    ASSERT_OK(codec_encode(&options, &image, type, &bytes, &encoder));
    put_bytes(name, bytes.data, bytes.size);
    buffer_free(&bytes);
}
