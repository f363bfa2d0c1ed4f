#include "src/ops/draft.h"

#include <string.h>

#include "src/ops/resolve.h"

/* Whether it treats each pixel by itself, and gives much the same before a shrink as after. */
static bool may_come_first(const Op *op)
{
    static const char *const others[] = {"channel", "depth", "flatten", "gray", "rgb", "srgb"};
    if (op->other != NO_NODE || op->plugin || op->traits & OP_MAKES_MASK)
        return false;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!strcmp(op_as_written(op)->type->name, others[i]))
            return true;
    return op_is_point(op);
}

static bool scales(const Op *op, imgpipe_format format)
{
    const KernelKind kind = op->type->kernel ? op->type->kernel(op, format).kind : KERNEL_NONE;
    return !op_measures(op) && (kind == KERNEL_RESIZE || kind == KERNEL_RESAMPLE);
}

imgpipe_shape pipeline_need(const imgpipe_pipeline *pipeline, imgpipe_shape input, uint64_t seed)
{
    Node nodes[PIPELINE_MAX_NODES];
    nodes_start(nodes, pipeline, input);
    bool is_unscaled[PIPELINE_MAX_NODES] = {true};
    imgpipe_shape need = {1, 1, input.format};
    for (int node = 1; node <= pipeline->count; node++) {
        Op op = *pipeline_op(pipeline, node);
        if (op.file || !is_unscaled[op.from])
            continue;
        is_unscaled[node] = may_come_first(&op);
        if ((!is_unscaled[node] && !scales(&op, nodes[op.from].shape.format)) ||
            resolve_node(&(Resolver){pipeline, nodes, .seed = seed}, node, &op))
            return input;
        if (!is_unscaled[node]) {
            need.width = imax(need.width, nodes[node].shape.width);
            need.height = imax(need.height, nodes[node].shape.height);
        }
    }
    for (int i = 0; i < pipeline->output_count; i++)
        if (is_unscaled[pipeline->outputs[i]])
            return input;
    return need;
}
