/* Asks lcms2 what a profile means, and writes the answers down as tables for the kernels. */
#include <lcms2.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/srgb.h"
#include "src/codec/icc/icc.h"

#define DAMAGED "is damaged"

typedef struct IccBuilder {
    IccTransform *transform;
    cmsHPROFILE profile, srgb;
    bool is_16bit;
} IccBuilder;

static imgpipe_status give_up(const IccBuilder *self)
{
    self->transform->fault = DAMAGED;
    return IMGPIPE_OK;
}

static void *new_tables(const IccBuilder *self, IccKind kind, size_t size)
{
    void *data = aligned_alloc(sizeof(IccLight), round_up(size, sizeof(IccLight)));
    self->transform->tables = (IccTables){kind, .data = data, .size = size};
    return data;
}

static cmsHTRANSFORM to_srgb(const IccBuilder *self, cmsUInt32Number space, int channels,
                             cmsUInt32Number flags)
{
    const cmsUInt32Number depth = BYTES_SH(1U + self->is_16bit);
    return cmsCreateTransform(self->profile, COLORSPACE_SH(space) | CHANNELS_SH(channels) | depth,
                              self->srgb, COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3) | depth,
                              INTENT_PERCEPTUAL, flags);
}

/* ---- Gray ---- */

static imgpipe_status build_curve(const IccBuilder *self)
{
    const bool is_16bit = self->is_16bit;
    void *curve = new_tables(self, ICC_CURVE, (size_t)icc_levels(is_16bit) << is_16bit);
    if (!curve)
        return fail_memory();
    cmsHTRANSFORM lcms = to_srgb(self, PT_GRAY, 1, cmsFLAGS_NOOPTIMIZE);
    if (!lcms)
        return give_up(self);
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

/* ---- Curves and a matrix ---- */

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

static imgpipe_status build_matrix(const IccBuilder *self)
{
    const bool is_16bit = self->is_16bit;
    const int levels = icc_levels(is_16bit);
    const size_t count = (size_t)3 * levels;
    IccLight *lights =
        new_tables(self, ICC_MATRIX, count * sizeof(IccLight) + ((size_t)ICC_ENCODED << is_16bit));
    if (!lights)
        return fail_memory();
    cmsHTRANSFORM lcms = to_linear_srgb(self->profile);
    if (!lcms)
        return give_up(self);
    const bool is_sound = measure_lights(lights, lcms, levels);
    cmsDeleteTransform(lcms);
    if (!is_sound)
        return give_up(self);
    for (int i = 0; i < ICC_ENCODED; i++)
        sample_set(lights + count, (size_t)i, is_16bit,
                   (int)lrint(srgb_of_linear(fmin(ldexp(i, -ICC_ENCODED_BITS), 1)) * (levels - 1)));
    if (is_srgb(lights, levels))
        self->transform->tables.kind = ICC_IDLE;
    return IMGPIPE_OK;
}

/* ---- Any other ---- */

typedef struct NodeList {
    IccNode *nodes; /* NULL only to count them */
    size_t count;
} NodeList;

static cmsInt32Number take_node(const cmsUInt16Number in[], cmsUInt16Number rgb[], void *user)
{
    (void)in;
    NodeList *list = user;
    if (list->nodes)
        list->nodes[list->count] = (IccNode){{rgb[0], rgb[1], rgb[2]}};
    list->count++;
    return TRUE;
}

/* Where the curves put each level of each channel, between the nodes of a grid. */
static imgpipe_status place_levels(int32_t *places, cmsStage *curves, int levels, int side)
{
    cmsPipeline *alone = cmsPipelineAlloc(NULL, 3, 3);
    const bool is_made = alone && cmsPipelineInsertStage(alone, cmsAT_END, cmsStageDup(curves));
    for (int level = 0; level < levels && is_made; level++) {
        const uint16_t gray = (uint16_t)(level * (65535 / (levels - 1)));
        uint16_t bent[3];
        cmsPipelineEval16((const uint16_t[]){gray, gray, gray}, bent, alone);
        for (int c = 0; c < 3; c++)
            places[c * levels + level] =
                (int32_t)((((int64_t)bent[c] * (side - 1) << ICC_PLACE_BITS) + 32767) / 65535);
    }
    cmsPipelineFree(alone);
    return is_made ? IMGPIPE_OK : fail_memory();
}

/* A device link of version 2 has curves, a grid, and perhaps curves that do nothing. */
static imgpipe_status copy_link(const IccBuilder *self, const cmsPipeline *link)
{
    cmsStage *before, *middle;
    if (!link ||
        !(cmsPipelineCheckAndRetreiveStages(link, 2, cmsSigCurveSetElemType, cmsSigCLutElemType,
                                            &before, &middle) ||
          cmsPipelineCheckAndRetreiveStages(link, 3, cmsSigCurveSetElemType, cmsSigCLutElemType,
                                            cmsSigCurveSetElemType, &before, &middle, NULL)))
        return give_up(self);
    NodeList list = {0};
    if (!cmsStageSampleCLut16bit(middle, take_node, &list, SAMPLER_INSPECT))
        return give_up(self);
    const int side = (int)lrint(cbrt((double)list.count)), levels = icc_levels(self->is_16bit);
    const size_t count = list.count, place_count = (size_t)3 * levels;
    if (side < 2 || count != (size_t)side * side * side)
        return give_up(self);
    int32_t *places =
        new_tables(self, ICC_GRID, place_count * sizeof(int32_t) + count * sizeof(IccNode));
    if (!places)
        return fail_memory();
    self->transform->tables.side = side;
    list = (NodeList){.nodes = (IccNode *)(places + place_count)};
    if (!cmsStageSampleCLut16bit(middle, take_node, &list, SAMPLER_INSPECT))
        return give_up(self);
    return place_levels(places, before, levels, side);
}

/* What lcms2 runs by default, written down as a device link. NULL if it can't be. */
static cmsHPROFILE new_link(const IccBuilder *self, double version)
{
    cmsHTRANSFORM lcms = to_srgb(self, PT_RGB, 3, 0);
    if (!lcms)
        return NULL;
    cmsHPROFILE link = cmsTransform2DeviceLink(lcms, version, 0);
    cmsDeleteTransform(lcms);
    return link;
}

/* A grid of 16 bits has no curves, and its link is then a sample of a sample. White stays white. */
static imgpipe_status sample_nodes_anew(const IccBuilder *self)
{
    cmsHTRANSFORM lcms = to_srgb(self, PT_RGB, 3, cmsFLAGS_NOOPTIMIZE);
    if (!lcms)
        return give_up(self);
    const IccTables *tables = &self->transform->tables;
    const int side = tables->side, count = side * side * side;
    IccNode *nodes = (IccNode *)(tables->data + tables->size) - count;
    for (int i = 0; i < count - 1; i++) {
        const int place[3] = {i / side / side, i / side % side, i % side};
        uint16_t rgb[3];
        for (int c = 0; c < 3; c++)
            rgb[c] = (uint16_t)((place[c] * 65535 + (side - 1) / 2) / (side - 1));
        cmsDoTransform(lcms, rgb, nodes[i].of, 1);
    }
    cmsDeleteTransform(lcms);
    return IMGPIPE_OK;
}

static imgpipe_status build_grid(const IccBuilder *self)
{
    cmsHPROFILE link = new_link(self, 2.4);
    if (!link)
        return give_up(self);
    const imgpipe_status status = copy_link(self, cmsReadTag(link, cmsSigAToB0Tag));
    cmsCloseProfile(link);
    return !status && !self->transform->fault && self->is_16bit ? sample_nodes_anew(self) : status;
}

/* In 8 bits, lcms2 also makes a grid of a matrix whose black point it has to move. */
static bool needs_grid(const IccBuilder *self)
{
    if (cmsIsTag(self->profile, cmsSigAToB0Tag) || cmsIsTag(self->profile, cmsSigDToB0Tag) ||
        cmsGetPCS(self->profile) != cmsSigXYZData)
        return true;
    cmsHPROFILE link = self->is_16bit ? NULL : new_link(self, 4.3);
    if (!link)
        return false;
    const cmsPipeline *stages = cmsReadTag(link, cmsSigAToB0Tag);
    cmsStage *stage = stages ? cmsPipelineGetPtrToFirstStage(stages) : NULL;
    while (stage && cmsStageType(stage) != cmsSigCLutElemType)
        stage = cmsStageNext(stage);
    const bool has_grid = stage != NULL;
    cmsCloseProfile(link);
    return has_grid;
}

/* ---- Profiles ---- */

static imgpipe_status build(const IccBuilder *self, IccSpace space)
{
    if (space == ICC_GRAY)
        return build_curve(self);
    if (space == ICC_RGB)
        return needs_grid(self) ? build_grid(self) : build_matrix(self);
    /* Most of Lab lies outside sRGB, so a grid would bend even mild colours. */
    self->transform->lcms = space == ICC_CMYK
                                ? to_srgb(self, PT_CMYK, 4, cmsFLAGS_NOCACHE)
                                : to_srgb(self, PT_Lab, 3, cmsFLAGS_NOCACHE | cmsFLAGS_NOOPTIMIZE);
    return self->transform->lcms ? IMGPIPE_OK : give_up(self);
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
        return DAMAGED;
    const cmsProfileClassSignature class = cmsGetDeviceClass(profile);
    if (class == cmsSigLinkClass || class == cmsSigNamedColorClass)
        return "is of a kind that describes no picture";
    return cmsGetColorSpace(profile) == spaces[space].signature ? NULL : spaces[space].mismatch;
}

imgpipe_status icc_build(IccTransform *transform, const Buffer *profile, IccSpace space,
                         bool is_16bit)
{
    const IccBuilder self = {
        transform,
        cmsOpenProfileFromMem(profile->data, (cmsUInt32Number)size_min(profile->size, UINT32_MAX)),
        cmsCreate_sRGBProfile(), is_16bit};
    imgpipe_status status = self.srgb ? IMGPIPE_OK : fail_memory();
    if (!status && !(transform->fault = find_fault(self.profile, space)))
        status = build(&self, space);
    if (!status && !transform->fault && !tells_black_from_white(&self, space))
        transform->fault = DAMAGED;
    if (self.profile)
        cmsCloseProfile(self.profile);
    if (self.srgb)
        cmsCloseProfile(self.srgb);
    return status;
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
