#include "src/ops/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/core/error.h"
#include "src/ops/plugin_call.h"
#include "src/plan/plan.h"

const char *pipeline_text(const imgpipe_pipeline *pipeline)
{
    return pipeline->count ? (const char *)pipeline->text.data : "";
}

static bool keeps_mask(const Op *op, imgpipe_format format)
{
    if (op_is_point(op))
        return op_level(op, 0, 255) % 255 == 0 && op_level(op, 255, 255) % 255 == 0;
    return (op->traits & OP_KEEPS_LEVELS) ||
           ((op->traits & OP_KEEPS_MASK) && format_colours(format) == 1);
}

bool op_leaves_mask(const Op *op, imgpipe_format format, bool from_mask)
{
    return (op->traits & OP_MAKES_MASK) || (from_mask && keeps_mask(op, format));
}

bool pipeline_makes_mask(const imgpipe_pipeline *pipeline, imgpipe_format input, bool from_mask)
{
    imgpipe_format format = input;
    bool mask = from_mask;
    for (const Op *op = pipeline->ops; op < pipeline->ops + pipeline->count; op++) {
        mask = op_leaves_mask(op, format, mask);
        format = op_output_format(op, format, input);
    }
    return mask;
}

bool pipeline_swaps_axes(const imgpipe_pipeline *pipeline)
{
    unsigned traits = 0;
    for (int i = 0; i < pipeline->count; i++)
        traits ^= pipeline->ops[i].traits;
    return traits & OP_SWAPS_AXES;
}

bool pipeline_stays_on_gpu(const imgpipe_pipeline *pipeline)
{
    for (int i = 0; i < pipeline->count; i++)
        if (pipeline->ops[i].call && !plugin_runs_on_gpu(pipeline->ops[i].call))
            return false;
    return true;
}

imgpipe_status pipeline_check_pixels(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                     uint64_t limit)
{
    imgpipe_shape shape = input;
    for (const Op *op = pipeline->ops; op < pipeline->ops + pipeline->count; op++) {
        TRY(op_output_shape(op, &shape, input.format));
        if (shape_pixels(shape) > limit)
            return fail(IMGPIPE_ERROR_LIMIT,
                        "%s: %dx%d is more than the limit of %" PRIu64 " pixels (see --max-pixels)",
                        op->type->name, shape.width, shape.height, limit);
    }
    return IMGPIPE_OK;
}

imgpipe_status imgpipe_output_shape(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                    imgpipe_shape *output)
{
    if (!pipeline || !output)
        return fail_null();
    TRY(shape_check(input));
    *output = input;
    for (int i = 0; i < pipeline->count; i++)
        TRY(op_output_shape(&pipeline->ops[i], output, input.format));
    return IMGPIPE_OK;
}

void imgpipe_pipeline_free(imgpipe_pipeline *pipeline)
{
    if (!pipeline)
        return;
    plan_cache_free(pipeline->plans);
    for (Op *op = pipeline->ops; op < pipeline->ops + pipeline->count; op++) {
        for (int i = 0; i < OP_MAX_PARAMS; i++)
            free(op->args[i].list);
        free(op->call);
    }
    buffer_free(&pipeline->text);
    free(pipeline);
}
