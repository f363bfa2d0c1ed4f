/* The tables for a profile that is three curves and a matrix. */
#include <math.h>

#include "src/base/srgb.h"
#include "src/codec/icc/builder.h"

/* In floats, lcms2 leaves colours outside the gamut unclipped, so the channels' lights add up. */
static cmsHTRANSFORM to_linear_srgb(cmsHPROFILE profile)
{
    static const cmsCIExyY d65 = {0.3127, 0.3290, 1};
    static const cmsCIExyYTRIPLE primaries = {{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
    cmsToneCurve *line = cmsBuildGamma(NULL, 1);
    if (!line)
        return NULL;
    cmsHPROFILE linear =
        cmsCreateRGBProfile(&d65, &primaries, (cmsToneCurve *[]){line, line, line});
    cmsFreeToneCurve(line);
    if (!linear)
        return NULL;
    cmsHTRANSFORM lcms = cmsCreateTransform(profile, TYPE_RGB_FLT, linear, TYPE_RGB_FLT,
                                            INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE);
    cmsCloseProfile(linear);
    return lcms;
}

/* Black's own light goes with red. Returns false if three lights could overflow their sum. */
static bool measure_lights(IccLight *lights, cmsHTRANSFORM lcms, int levels)
{
    enum { BRIGHTEST = INT32_MAX / 3 >> ICC_LINEAR_BITS };
    float black[3];
    cmsDoTransform(lcms, (const float[3]){0}, black, 1);
    for (int channel = 0; channel < 3; channel++)
        for (int level = 0; level < levels; level++, lights++) {
            float colour[3] = {0}, light[3];
            colour[channel] = (float)level / (float)(levels - 1);
            cmsDoTransform(lcms, colour, light, 1);
            *lights = (IccLight){0};
            for (int c = 0; c < 3; c++) {
                const double own = (double)light[c] - (channel ? black[c] : 0);
                if (!(fabs(own) < BRIGHTEST))
                    return false;
                lights->of[c] = (int32_t)lrint(ldexp(own, ICC_LINEAR_BITS));
            }
        }
    return true;
}

/* Whether no colour would move by a whole level. sRGB's many profiles differ by less in 8 bits. */
static bool is_srgb(const IccLight *lights, int levels)
{
    for (int c = 0; c < 3; c++) {
        int32_t least[3] = {0}, most[3] = {0};
        for (int i = 0; i < 3 * levels; i++) {
            const int channel = i / levels;
            if (channel == c)
                continue;
            least[channel] = imin(least[channel], lights[i].of[c]);
            most[channel] = imax(most[channel], lights[i].of[c]);
        }
        const int32_t others[] = {least[0] + least[1] + least[2], most[0] + most[1] + most[2]};
        for (int i = 0; i < 2 * levels; i++) {
            const int level = i / 2;
            const double light =
                ldexp(lights[c * levels + level].of[c] + others[i % 2], -ICC_LINEAR_BITS);
            if (fabs(srgb_of_linear(fmin(fmax(light, 0), 1)) * (levels - 1) - level) >= 1)
                return false;
        }
    }
    return true;
}

imgpipe_status icc_build_matrix(const IccBuilder *self)
{
    const bool is_16bit = self->is_16bit;
    const int levels = icc_levels(is_16bit);
    const size_t count = (size_t)3 * levels;
    IccLight *lights = builder_new_tables(
        self, ICC_MATRIX, count * sizeof(IccLight) + ((size_t)ICC_ENCODED << is_16bit));
    if (!lights)
        return fail_memory();
    cmsHTRANSFORM lcms = to_linear_srgb(self->profile);
    if (!lcms)
        return builder_give_up(self);
    const bool is_sound = measure_lights(lights, lcms, levels);
    cmsDeleteTransform(lcms);
    if (!is_sound)
        return builder_give_up(self);
    for (int i = 0; i < ICC_ENCODED; i++)
        sample_set(lights + count, (size_t)i, is_16bit,
                   (int)lrint(srgb_of_linear(fmin(ldexp(i, -ICC_ENCODED_BITS), 1)) * (levels - 1)));
    if (is_srgb(lights, levels))
        self->transform->tables.kind = ICC_IDLE;
    return IMGPIPE_OK;
}
