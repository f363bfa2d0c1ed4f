/* The tables for any other RGB profile: the grid that lcms2 itself would interpolate in. */
#include <math.h>

#include "src/codec/icc/builder.h"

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
        return builder_give_up(self);
    NodeList list = {0};
    if (!cmsStageSampleCLut16bit(middle, take_node, &list, SAMPLER_INSPECT))
        return builder_give_up(self);
    const int side = (int)lrint(cbrt((double)list.count)), levels = icc_levels(self->is_16bit);
    const size_t count = list.count, place_count = (size_t)3 * levels;
    if (side < 2 || count != (size_t)side * side * side)
        return builder_give_up(self);
    int32_t *places =
        builder_new_tables(self, ICC_GRID, place_count * sizeof(int32_t) + count * sizeof(IccNode));
    if (!places)
        return fail_memory();
    self->transform->tables.side = side;
    list = (NodeList){.nodes = (IccNode *)(places + place_count)};
    if (!cmsStageSampleCLut16bit(middle, take_node, &list, SAMPLER_INSPECT))
        return builder_give_up(self);
    return place_levels(places, before, levels, side);
}

/* What lcms2 runs by default, written down as a device link. NULL if it can't be. */
static cmsHPROFILE new_link(const IccBuilder *self, double version)
{
    cmsHTRANSFORM lcms = builder_to_srgb(self, PT_RGB, 3, 0);
    if (!lcms)
        return NULL;
    cmsHPROFILE link = cmsTransform2DeviceLink(lcms, version, 0);
    cmsDeleteTransform(lcms);
    return link;
}

/* A grid of 16 bits has no curves, and its link is then a sample of a sample. White stays white. */
static imgpipe_status sample_nodes_anew(const IccBuilder *self)
{
    cmsHTRANSFORM lcms = builder_to_srgb(self, PT_RGB, 3, cmsFLAGS_NOOPTIMIZE);
    if (!lcms)
        return builder_give_up(self);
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

imgpipe_status icc_build_grid(const IccBuilder *self)
{
    cmsHPROFILE link = new_link(self, 2.4);
    if (!link)
        return builder_give_up(self);
    const imgpipe_status status = copy_link(self, cmsReadTag(link, cmsSigAToB0Tag));
    cmsCloseProfile(link);
    return !status && !self->transform->fault && self->is_16bit ? sample_nodes_anew(self) : status;
}

/* In 8 bits, lcms2 also makes a grid of a matrix whose black point it has to move. */
bool icc_needs_grid(const IccBuilder *self)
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
