/* From a pipeline's ops to a plan's stages. */
#include <stdatomic.h>

#include "kernels/pixel.h"
#include "src/base/error.h"
#include "src/ops/colour.h"
#include "src/ops/pipeline.h"

typedef struct OpLevels {
    const Op *op;
    int (*level)(const Op *op, int x, int max);
} OpLevels;

static int level_of_op(const void *user, int x, int max)
{
    const OpLevels *levels = user;
    return levels->level(levels->op, x, max);
}

imgpipe_status op_lower_levels(const Op *op, Planner *planner, int (*level)(const Op *, int, int),
                               imgpipe_format out)
{
    const bool is_line = op->type->affine;
    const Affine line =
        is_line ? op->type->affine(op, format_max(planner_format(planner))) : (Affine){0};
    return planner_curve(
        planner, (LevelFunction){level_of_op, &(OpLevels){op, level}, is_line ? &line : NULL}, out);
}

static int narrow_level(const void *user, int x, int max)
{
    (void)user, (void)max;
    return pixel_narrow(x);
}

static imgpipe_status lower_traits(Planner *planner, const Op *op, imgpipe_format origin)
{
    const imgpipe_format format = planner_format(planner);
    const int white = format_max(format);
    if ((op->traits & OP_MAKES_MASK) && format_has_alpha(format))
        TRY(planner_step(planner, (Step){.kind = STEP_FLATTEN,
                                         .out = format_opaque(format),
                                         .k = {white, white, white}}));
    if (op->traits & OP_NEEDS_GRAY)
        TRY(planner_gray(planner, GRAY_WEIGHTS));
    if ((op->traits & OP_NEEDS_8BIT) && format_is_16bit(format))
        TRY(planner_curve(planner, (LevelFunction){.of = narrow_level},
                          format_narrow(planner_format(planner))));
    return planner_convert(planner, op_widened_format(op, planner_format(planner), origin));
}

static imgpipe_status lower_kernel(Planner *planner, const Op *op, int operand, imgpipe_format out)
{
    const imgpipe_format format = planner_format(planner);
    const Kernel kernel = op->type->kernel(op, format);
    if (operand != NO_IMAGE) {
        const int own = planner_keep(planner);
        planner_resume(planner, operand);
        TRY(planner_convert(planner, op_operand_format(op, format, planner_format(planner))));
        operand = planner_keep(planner);
        planner_resume(planner, own);
        return planner_combine(planner, &kernel, operand);
    }
    if (!(op->traits & OP_WEIGHTS_BY_ALPHA) || !format_has_alpha(format))
        return planner_kernel(planner, &kernel, out);
    TRY(planner_kernel(planner, &(Kernel){KERNEL_ALPHA, .divides = false}, format));
    TRY(planner_kernel(planner, &kernel, out));
    return planner_kernel(planner, &(Kernel){KERNEL_ALPHA, .divides = true}, out);
}

static imgpipe_status lower_op(Planner *planner, const Op *op, int operand, imgpipe_format origin)
{
    if (op_measures(op)) {
        const Op *written = op_as_written(op);
        const Kernel kernel = written->type->measure(written, planner_format(planner));
        TRY(planner_measure(planner, &kernel));
    }
    if ((op->traits & OP_APPLIES_PROFILE) && (planner->style & PLAN_NO_PROFILE))
        return IMGPIPE_OK;
    TRY(lower_traits(planner, op, origin));
    const imgpipe_format out = op_output_format(op, planner_format(planner), origin);
    if (op_is_point(op))
        return op_lower_levels(op, planner, op_level, out);
    if (op->type->kernel)
        return lower_kernel(planner, op, operand, out);
    return op->type->lower ? op->type->lower(op, planner) : IMGPIPE_OK;
}

/* Whether only the next op needs a node, so that the two may be fused. */
static bool only_leads_on(const imgpipe_pipeline *pipeline, int node)
{
    for (int i = 0; i < pipeline->output_count; i++)
        if (pipeline->outputs[i] == node)
            return false;
    for (int later = node + 1; later <= pipeline->count; later++) {
        const Op *op = pipeline_op(pipeline, later);
        if (op->other == node || (op->from == node) != (later == node + 1))
            return false;
    }
    return true;
}

static imgpipe_status lower_pipeline(Planner *planner, const imgpipe_pipeline *pipeline,
                                     imgpipe_format input)
{
    NodeTraits traits[PIPELINE_MAX_NODES];
    int images[PIPELINE_MAX_NODES], outputs[PIPELINE_MAX_OUTPUTS];
    pipeline_traits(pipeline, input, false, traits);
    TRY(planner_source(planner, input));
    images[0] = planner->image;
    for (int node = 1; node <= pipeline->count; node++) {
        const Op *op = pipeline_op(pipeline, node);
        planner->node = node;
        if (op->file) {
            TRY(planner_source(planner, traits[node].format));
        } else {
            if (!(planner->style & PLAN_FUSED) || !only_leads_on(pipeline, node - 1))
                planner_resume(planner, images[op->from]);
            planner->on_mask = traits[op->from].is_mask;
            const bool has_operand = op->other != NO_NODE;
            const Op beside = has_operand ? op_beside(op, traits[op->other].format) : *op;
            TRY(lower_op(planner, &beside, has_operand ? images[op->other] : NO_IMAGE, input));
        }
        images[node] = planner->image;
    }
    for (int i = 0; i < pipeline->output_count; i++)
        outputs[i] = images[pipeline->outputs[i]];
    if (planner->style & PLAN_TO_TENSOR) {
        planner->node = *pipeline->outputs;
        TRY(planner_tensor(planner));
        *outputs = planner->image;
    }
    return planner_finish(planner, outputs, pipeline->output_count);
}

imgpipe_status pipeline_plan(const imgpipe_pipeline *pipeline, imgpipe_format input, unsigned style,
                             const Plan **plan)
{
    _Atomic(Plan *) *slot = (_Atomic(Plan *) *)&pipeline->plans[input][style];
    if (!atomic_load(slot)) {
        Planner planner;
        Plan *none = NULL;
        imgpipe_status status = planner_start(&planner, style);
        if (!status)
            status = lower_pipeline(&planner, pipeline, input);
        if (status || !atomic_compare_exchange_strong(slot, &none, planner.plan))
            plan_free(planner.plan); /* or another thread was first */
        TRY(status);
    }
    *plan = atomic_load(slot);
    return IMGPIPE_OK;
}
